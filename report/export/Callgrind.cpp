// The callgrind format: functions, each with a cost line per source line.
//
//   fl=(1) /src/saxpy.cu
//   fn=(1) saxpy(int, float, float*, float*)
//   12 4096 2048 12288 0 0 0

#include "report/export/Exports.h"

#include "report/model/Calls.h"
#include "report/model/Names.h"
#include "report/model/SourceLines.h"
#include "support/Formatting.h"

#include <array>
#include <fmt/format.h>
#include <map>
#include <utility>

namespace cf::report {
namespace {

constexpr std::array EventNames = {"Instructions", "Flops",       "GlobalBytes",
                                   "GenericBytes", "SharedBytes", "LocalBytes"};
using Events = std::vector<uint64_t>;

/// The format cannot mark a figure as missing, so an event that is missing
/// anywhere is left out of the file.
class EventSet {
public:
  explicit EventSet(const Work &Total) : Totals(figuresOf(Total)) {}

  [[nodiscard]] Events of(const Work &W) const {
    Events Values;
    const Figures Own = figuresOf(W);
    for (size_t Index = 0; Index < Own.size(); ++Index)
      if (Totals[Index])
        Values.push_back(Own[Index].value_or(0));
    return Values;
  }

  [[nodiscard]] std::string names(bool AreKnown) const {
    std::vector<std::string> Names;
    for (size_t Index = 0; Index < Totals.size(); ++Index)
      if (Totals[Index].has_value() == AreKnown)
        Names.emplace_back(EventNames[Index]);
    return join(Names, " ");
  }

private:
  using Figures = std::array<std::optional<uint64_t>, EventNames.size()>;

  static Figures figuresOf(const Work &W) {
    return {W.Instructions,         W.flops(),
            W.bytes(Space::Global), W.bytes(Space::Generic),
            W.bytes(Space::Shared), W.bytes(Space::Local)};
  }

  Figures Totals;
};

void add(Events &Sum, const Events &More) {
  for (size_t Index = 0; Index < Sum.size(); ++Index)
    Sum[Index] += More[Index];
}

Output &operator<<(Output &Out, const Events &Values) {
  for (const uint64_t Value : Values)
    Out << " " << Value;
  return Out << "\n";
}

/// The format spells a name once, and later gives only its number.
class NameTable {
public:
  std::string operator()(std::string_view Name) {
    const auto [Entry, IsNew] = Numbers.emplace(Name, Numbers.size() + 1);
    if (!IsNew)
      return fmt::format("({})\n", Entry->second);
    return fmt::format("({}) {}\n", Entry->second,
                       Name.empty() ? "???" : printable(Name));
  }

private:
  std::unordered_map<std::string, size_t> Numbers;
};

class KernelWriter {
public:
  KernelWriter(const KernelProfile &K, const EventSet &Shown, NameTable &Files,
               NameTable &Names, Output &Out)
      : K(K), Shown(Shown), Functions(K.functions()),
        Calls(findCalls(Functions)), Files(Files), Names(Names), Out(Out),
        Lines(Functions.size()), Inclusive(Functions.size()) {
    std::erase_if(Calls, [&](const CallSite &Call) {
      return !Call.Callee || Call.Count == 0 ||
             Functions[*Call.Callee].calls() == 0;
    });
    for (size_t Index = 0; Index < Functions.size(); ++Index) {
      Starts.push_back(firstLine(*K.Unit, *Functions[Index].Code));
      Functions[Index].forEachCost(
          [&](const profile::Instruction &I, uint64_t Count, const Work &Cost) {
            if (Count != 0)
              Lines[Index][innermostLine(*K.Unit, I.Position)] += Cost;
          });
    }
    CallCosts.resize(Calls.size());
  }

  void write() {
    for (size_t Index = 0; Index < Functions.size(); ++Index) {
      if (Lines[Index].empty())
        continue;
      measure(Index);
      Out << "\nfl=" << Files(Starts[Index].path())
          << "fn=" << Names(nameOf(Index));
      Current = Starts[Index].File;
      for (const auto &[Where, Cost] : Lines[Index])
        moveTo(Where, Starts[Index]) << Where.Line << Shown.of(Cost);
      for (size_t Call = 0; Call < Calls.size(); ++Call)
        if (Calls[Call].Caller == Index)
          writeCall(Calls[Call], CallCosts[Call]);
    }
  }

private:
  [[nodiscard]] std::string nameOf(size_t Function) const {
    return Function == 0 ? K.Name
                         : readableName(Functions[Function].Code->Name);
  }

  /// Shares each callee's cost among its callers by their numbers of calls. A
  /// recursive call gets nothing, since its cost is in the outer call's.
  const Events &measure(size_t Function) {
    if (Inclusive[Function])
      return *Inclusive[Function];
    Events Sum = Shown.of({});
    Inclusive[Function] = Sum;
    for (const auto &[Where, Cost] : Lines[Function])
      add(Sum, Shown.of(Cost));
    for (size_t Index = 0; Index < Calls.size(); ++Index) {
      const CallSite &Call = Calls[Index];
      if (Call.Caller != Function)
        continue;
      CallCosts[Index] = measure(*Call.Callee);
      const uint64_t FromOthers =
          std::max(Functions[*Call.Callee].calls() - selfCalls(*Call.Callee),
                   Call.Count);
      for (uint64_t &Value : CallCosts[Index])
        Value = static_cast<uint64_t>(static_cast<__uint128_t>(Value) *
                                      Call.Count / FromOthers);
      add(Sum, CallCosts[Index]);
    }
    return Inclusive[Function].emplace(Sum);
  }

  [[nodiscard]] uint64_t selfCalls(size_t Function) const {
    uint64_t Count = 0;
    for (const CallSite &Call : Calls)
      if (Call.Caller == Function && Call.Callee == Function)
        Count += Call.Count;
    return Count;
  }

  /// Work with no line stays in the function's own file, as line 0.
  Output &moveTo(SourceLine Where, SourceLine Start) {
    const profile::SourceFile *File = Where.File ? Where.File : Start.File;
    if (std::exchange(Current, File) != File)
      Out << (File == Start.File ? "fe=" : "fi=")
          << Files(SourceLine{File, 0}.path());
    return Out;
  }

  void writeCall(const CallSite &Call, const Events &Cost) {
    const SourceLine Where = innermostLine(*K.Unit, Call.Position);
    const SourceLine Target = Starts[*Call.Callee];
    moveTo(Where, Starts[Call.Caller]);
    Out << "cfi=" << Files(Target.path())
        << "cfn=" << Names(nameOf(*Call.Callee));
    Out << "calls=" << Call.Count << " " << Target.Line << "\n"
        << Where.Line << Cost;
  }

  const KernelProfile &K;
  const EventSet &Shown;
  std::vector<CountedFunction> Functions;
  std::vector<CallSite> Calls;
  NameTable &Files;
  NameTable &Names;
  Output &Out;
  /// Lines, Inclusive and Starts have an element for each function.
  std::vector<std::map<SourceLine, Work>> Lines;
  std::vector<std::optional<Events>> Inclusive;
  std::vector<SourceLine> Starts;
  std::vector<Events> CallCosts;
  const profile::SourceFile *Current = nullptr;
};

} // namespace

void writeCallgrind(const Profile &P, Output &Out) {
  const Work Total = totalWork(P.Kernels);
  Out << "# callgrind format\nversion: 1\ncreator: "
         "counterflow " COUNTERFLOW_VERSION "\n";
  if (!P.Runs.empty() && !P.Runs.front().Info.Command.empty())
    Out << "cmd: " << printable(join(P.Runs.front().Info.Command, " ")) << "\n";
  const EventSet Shown(Total);
  if (const std::string Missing = Shown.names(false); !Missing.empty())
    Out << "desc: Missing: " << Missing << "\n";
  Out << "positions: line\nevent: Instructions : Thread-level "
      << codeName(P.Kernels) << " instructions\n"
      << "events: " << Shown.names(true) << "\nsummary:" << Shown.of(Total);

  NameTable Files;
  NameTable Names;
  for (const KernelProfile *K : P.Kernels)
    KernelWriter(*K, Shown, Files, Names, Out).write();
  Out << "\ntotals:" << Shown.of(Total);
}

} // namespace cf::report
