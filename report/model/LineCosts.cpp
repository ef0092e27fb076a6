// Work is summed by position first, so that each chain is walked only once.

#include "report/model/LineCosts.h"

#include "report/model/Calls.h"
#include "report/model/Lists.h"

#include <algorithm>
#include <utility>

namespace cf::report {
namespace {

struct LineHash {
  size_t operator()(const SourceLine &L) const {
    return std::hash<const void *>()(L.File) * 31 + L.Line;
  }
};

struct PositionCost {
  Work Cost;
  uint64_t HighestCount = 0;
};

class LineSums {
public:
  void add(const KernelProfile &K) {
    const std::vector<CountedFunction> Functions = K.functions();
    if (Functions.empty())
      return;
    const UserLines Users(*K.Unit, Functions);
    for (size_t Index = 0; Index < Functions.size(); ++Index) {
      std::unordered_map<uint32_t, PositionCost> ByPosition;
      Functions[Index].forEachCost(
          [&](const profile::Instruction &I, uint64_t Count, const Work &Cost) {
            PositionCost &Sum = ByPosition[I.Position];
            Sum.Cost += Cost;
            Sum.HighestCount = std::max(Sum.HighestCount, Count);
          });
      for (const auto &[Position, Sum] : ByPosition) {
        at(innermostLine(*K.Unit, Position)).Own += Sum.Cost;
        at(Users.of(Index, Position)).Users += Sum.Cost;
        addChain(*K.Unit, Position, Sum);
      }
      addExecutions();
    }
    // The line that launches counts as run by each thread of the kernel.
    if (K.Launcher) {
      uint64_t &Executions = at(launchLine(K)).Executions;
      Executions = std::max(Executions, K.Totals.Threads);
    }
  }

  void addProbe(const KernelProfile &K) {
    if (K.Probed.empty())
      return;
    const MachineLines Places(K);
    std::span<const uint64_t> Tallies = K.Probed;
    for (const uint32_t Index : K.Listed->Functions) {
      const profile::Function &F = K.Unit->Functions[Index];
      for (const profile::ProbeSite &Site : F.Sites)
        for (size_t Own = 0; Own < Site.Counters.size(); ++Own)
          at(Places.users({nullptr, Index, Site.Position}))
              .Probed[K.Unit->Probing.Counters[Site.Counters[Own]]] +=
              Tallies[Site.FirstTally + Own];
      Tallies = Tallies.subspan(F.Tallies.size());
    }
  }

  void addMachineCode(const KernelProfile &K) {
    if (K.Machine.empty())
      return;
    const MachineLines Places(K);
    for (const MachineFunction &F : K.Machine)
      for (const auto &[Offset, Cost] : F.Costs)
        at(Places.users(F.placeOf(Offset, K.Unit))).Machine += Cost;
  }

  void addWarps(const KernelProfile &K) {
    for (const auto &[Where, Cost] : measureWarpLines(K))
      at(Where).Warps += Cost;
  }

  std::vector<LineCost> sorted() const {
    auto Result = mapped(Lines, [](const auto &Entry) { return Entry.second; });
    std::ranges::sort(Result, std::less(), &LineCost::Where);
    return Result;
  }

private:
  /// A line as inlined at one call, or not at all.
  struct Instance {
    LineCost *Line;
    uint32_t InlinedAt;
    uint64_t Count;

    auto operator<=>(const Instance &) const = default;
  };

  LineCost &at(SourceLine Where) {
    Where = Files.unify(Where);
    LineCost &Line = Lines[Where];
    Line.Where = Where;
    return Line;
  }

  void addChain(const profile::Listing &Unit, uint32_t Position,
                const PositionCost &Sum) {
    if (!innermostLine(Unit, Position).File)
      at({}).Inclusive += Sum.Cost.Instructions;
    const size_t First = Instances.size();
    for (; Position != 0; Position = Unit.Positions[Position].InlinedAt) {
      const SourceLine Where = innermostLine(Unit, Position);
      if (!Where.File)
        continue;
      LineCost *Line = &at(Where);
      // A line that is twice in one chain must not get the work twice.
      if (std::none_of(Instances.begin() + First, Instances.end(),
                       [&](const Instance &I) { return I.Line == Line; }))
        Line->Inclusive += Sum.Cost.Instructions;
      Instances.push_back(
          {Line, Unit.Positions[Position].InlinedAt, Sum.HighestCount});
    }
  }

  void addExecutions() {
    std::sort(Instances.begin(), Instances.end(), std::greater());
    const Instance *Highest = nullptr;
    for (const Instance &I : Instances) {
      if (Highest && Highest->Line == I.Line &&
          Highest->InlinedAt == I.InlinedAt)
        continue;
      Highest = &I;
      I.Line->Executions += I.Count;
    }
    Instances.clear();
  }

  FileSet Files;
  std::unordered_map<SourceLine, LineCost, LineHash> Lines;
  std::vector<Instance> Instances;
};

} // namespace

UserLines::UserLines(const profile::Listing &Unit,
                     const std::vector<CountedFunction> &Functions)
    : Unit(Unit), CalledFrom(Functions.size()) {
  if (!Functions.empty() && Functions.front().Kernel)
    LaunchedFrom = launchLine(*Functions.front().Kernel);
  const std::vector<CallSite> Calls = findCalls(Functions);
  // Each round goes one call deeper into the system's code.
  for (bool Changed = !Calls.empty(); std::exchange(Changed, false);) {
    std::vector<SourceLine> Site(Functions.size());
    std::vector<uint64_t> CallsFromSite(Functions.size());
    for (const CallSite &Call : Calls) {
      if (!Call.Callee || Call.Count == 0)
        continue;
      const SourceLine Where = of(Call.Caller, Call.Position);
      if (!Site[*Call.Callee].File)
        Site[*Call.Callee] = Where;
      if (Where == Site[*Call.Callee])
        CallsFromSite[*Call.Callee] += Call.Count;
    }
    for (size_t Index = 0; Index < Functions.size(); ++Index) {
      if (CalledFrom[Index].File || !Site[Index].isUsers() ||
          Functions[Index].Counts.empty() ||
          CallsFromSite[Index] != Functions[Index].Counts.front())
        continue;
      CalledFrom[Index] = Site[Index];
      Changed = true;
    }
  }
  // What has no line in the user's own function does not belong to its caller.
  for (size_t Index = 0; Index < Functions.size(); ++Index)
    if (CalledFrom[Index].File &&
        firstLine(Unit, *Functions[Index].Code).isUsers())
      CalledFrom[Index] = {};
}

SourceLine UserLines::of(size_t Function, uint32_t Position) const {
  const SourceLine Where = bestLine(Unit, Position);
  if (Where.isUsers())
    return Where;
  return CalledFrom[Function].File ? CalledFrom[Function]
         : LaunchedFrom.File       ? LaunchedFrom
                                   : Where;
}

MachineLines::MachineLines(const KernelProfile &K) : K(K) {
  if (!K.Counts.empty())
    Counted.emplace(*K.Unit, K.functions());
}

SourceLine MachineLines::users(const PtxPlace &From) const {
  if (!K.Unit)
    return {};
  if (Counted && (From.Code || From.Position != 0)) {
    const std::vector<uint32_t> &Reached = K.Listed->Functions;
    if (const auto Found = std::ranges::find(Reached, From.Function);
        Found != Reached.end())
      return Counted->of(Found - Reached.begin(), From.Position);
  }
  const SourceLine Where = bestLine(*K.Unit, From.Position);
  return !Where.isUsers() && K.Launcher ? launchLine(K) : Where;
}

std::vector<PlacedInstruction> listMachineCode(const KernelList &Kernels) {
  std::vector<PlacedInstruction> Code;
  for (const KernelProfile *K : Kernels) {
    const MachineLines Lines(*K);
    for (const MachineFunction &F : K->Machine)
      for (const MachineInstruction &I : listInstructions(F, K->Unit))
        Code.push_back(
            {K, I,
             K->Unit ? innermostLine(*K->Unit, I.From.Position) : SourceLine(),
             Lines.users(I.From)});
  }
  return Code;
}

RankingMetric::RankingMetric(const KernelList &Kernels)
    : Unit(std::string("thread-level ") + codeName(Kernels) + " instructions"),
      Of([](const LineCost &L) { return L.Users.Instructions; }),
      Total(totalInstructions(Kernels)) {
  const MachineCost Machine = totalMachineCost(Kernels);
  if (Total == 0 && Machine.Samples != 0) {
    Unit = "stall samples";
    Of = [](const LineCost &L) { return L.Machine.Samples; };
    Total = Machine.Samples;
  } else if (Total == 0 && Machine.Warps != 0) {
    Unit = "warp-level SASS instructions";
    Of = [](const LineCost &L) { return L.Machine.Warps; };
    Total = Machine.Warps;
  } else if (const auto Names = probeCounters(Kernels);
             Total == 0 && Collected(Kernels).Probe && !Names.empty()) {
    Unit = Names.front();
    Of = [Name = Names.front()](const LineCost &L) {
      return L.Probed.contains(Name) ? L.Probed.at(Name) : 0;
    };
    Total = sumOf(measureLines(Kernels), Of);
  }
}

std::vector<std::string_view> probeCounters(const KernelList &Kernels) {
  std::vector<std::string_view> Names;
  for (const KernelProfile *K : Kernels)
    if (K->Unit)
      for (const std::string &Name : K->Unit->Probing.Counters)
        if (!Name.empty() && std::ranges::count(Names, Name) == 0)
          Names.emplace_back(Name);
  return Names;
}

std::vector<LineCost> measureLines(const KernelList &Kernels) {
  LineSums Sums;
  for (const KernelProfile *K : Kernels) {
    Sums.add(*K);
    Sums.addProbe(*K);
    Sums.addMachineCode(*K);
    Sums.addWarps(*K);
  }
  return Sums.sorted();
}

} // namespace cf::report
