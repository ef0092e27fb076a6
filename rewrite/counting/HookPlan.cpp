#include "rewrite/counting/HookPlan.h"

#include "abi/Abi.h"
#include "abi/Hardware.h"
#include "isa/sass/analysis/Effects.h"
#include "isa/sass/analysis/Work.h"
#include "profile/model/CounterPlacement.h"

#include "llvm/ADT/IntEqClasses.h"

#include <set>

namespace cf::rewrite {
namespace {

using profile::FlowEdge;
using ptx::MemorySpace;
using sass::Instruction;
using Sum = MachineTwin::Sum;

/// Until all counters are known, the values behind them are numbered from here.
constexpr uint32_t WarpsValue = 1U << 30;

constexpr double UsualShare = 0.9;

Sum threadsOf(const CodeBlock &B) { return {{WarpsValue + 1 + B.Position}}; }

bool isUniform(const std::string &Predicate) {
  return Predicate.find('U') != std::string::npos;
}

bool leavesInPart(const Instruction &I) {
  return I.is("EXIT") && !conditionsOf(I).empty();
}

Condition leavingAt(const Instruction &Exit) {
  Condition Leaving{conditionsOf(Exit)};
  if (std::ranges::any_of(Leaving.Predicates, isUniform))
    throw Refusal("it exits on a uniform predicate");
  return Leaving;
}

/// Threads flow from block to block without loss, so the end of a block and the
/// starts of its successors are one node, and the block is an edge.
llvm::IntEqClasses joinBlocks(const Routine &R) {
  // 0 is the outside, and each block has a start and an end.
  llvm::IntEqClasses Nodes((2 * R.Blocks.size()) + 1);
  for (uint32_t Index = 0; Index < R.Blocks.size(); ++Index) {
    const CodeBlock &B = R.Blocks[Index];
    if (B.IsEntered)
      Nodes.join(0, (2 * Index) + 1);
    if (B.IsLeft)
      Nodes.join(0, (2 * Index) + 2);
    for (const uint32_t Next : B.Successors)
      if (!B.IsCollective && !R.Blocks[Next].IsCollective)
        Nodes.join((2 * Index) + 2, (2 * Next) + 1);
  }
  Nodes.compress();
  return Nodes;
}

class Planner {
public:
  Planner(const KernelCode &Code, HookPlan &Plan, MachineTwin &Twin)
      : Code(Code), Plan(Plan), Twin(Twin) {
    static_assert(abi::EscapeCounter == 0);
    Plan.Counters.emplace_back();
  }

  void countBlocks(const Routine &R, profile::Function &F) {
    const Counted Threads = placeCounters(R, F);
    std::vector<uint32_t> Ways(R.Blocks.size());
    for (const CodeBlock &B : R.Blocks)
      for (const uint32_t Next : B.Successors)
        ++Ways[Next];
    // The issues of the next block, if they follow from this one's.
    std::optional<Sum> Known;
    if (&R == Code.Routines.data())
      Known = Sum{{WarpsValue}};
    for (uint32_t Index = 0; Index < R.Blocks.size(); ++Index) {
      const CodeBlock &B = R.Blocks[Index];
      Hook Own{.Section = R.Section,
               .First = B.First,
               .Last = B.End - 1,
               .Lanes = Threads.Blocks[Index],
               .IsCollective = B.IsCollective};
      if (!Known) {
        Own.Issues = addCounter(B);
        Plan.Counters.back().Usual = B.RunsOnce && B.Weight > UsualShare;
      }
      if (Own.Lanes || Own.Issues)
        Plan.Hooks.push_back(Own);
      Twin.Issues.push_back(Known ? *Known : Sum{{*Own.Issues}});
      Known.reset();

      const Instruction &Last = Code.linesOf(R, B).back().Text;
      if (!Last.is("EXIT"))
        continue;
      const Condition Leaving = leavingAt(Last);
      if (Threads.Exits[Index])
        addHook(Hook::Count, R, B, B.End - 1, Leaving).Lanes =
            Threads.Exits[Index];
      Hook &Whole = addHook(Hook::Leave, R, B, B.End - 1, Leaving);
      if (!B.Successors.empty() && Ways[Index + 1] == 1) {
        Whole.Issues = addCounter(B);
        Known = Twin.Issues.back();
        Known->Subtracted.push_back(*Whole.Issues);
      }
    }
  }

  /// For a twin that counts no blocks.
  void flushAtExits(const Routine &R) {
    for (const CodeBlock &B : R.Blocks)
      if (const Instruction &Last = Code.linesOf(R, B).back().Text;
          Last.is("EXIT"))
        addHook(Hook::Leave, R, B, B.End - 1, leavingAt(Last));
  }

  /// Instructions with one opcode and position share a tally.
  void countGuards(const Routine &R, profile::Function &F) {
    using Key = std::tuple<uint32_t, std::string, ptx::Measure>;
    std::map<Key, Sum> Sums;
    std::map<Key, profile::Tally> Guarded;
    for (uint32_t Index = 0; Index < R.Blocks.size(); ++Index) {
      const CodeBlock &B = R.Blocks[Index];
      for (uint32_t Line = 0; Line < B.End - B.First; ++Line) {
        const Instruction &I = Code.linesOf(R, B)[Line].Text;
        for (const ptx::Measure Of : measuresOf(sass::factsOf(I))) {
          std::vector<std::string> Predicates = conditionsOf(I);
          if (Of == ptx::Measure::Runs)
            Predicates.resize(I.isGuarded() ? 1 : 0);
          if (Predicates.empty() || std::ranges::any_of(Predicates, isUniform))
            continue;
          const Key Own{F.Blocks[Index].Instructions[Line].Position, I.Opcode,
                        Of};
          Guarded.try_emplace(Own, profile::Tally{Index, Line, Of});
          const Sum Part = lanesWhere(R, B, B.First + Line, Predicates);
          Sum &Total = Sums[Own];
          Total.Added.insert(Total.Added.end(), Part.Added.begin(),
                             Part.Added.end());
          Total.Subtracted.insert(Total.Subtracted.end(),
                                  Part.Subtracted.begin(),
                                  Part.Subtracted.end());
        }
      }
    }
    for (const auto &[Own, T] : Guarded) {
      F.Tallies.push_back(T);
      Twin.Tallies.push_back(std::move(Sums[Own]));
    }
  }

  void watchBranches(const Routine &R) {
    for (const CodeBlock &B : R.Blocks) {
      const Instruction &I = Code.linesOf(R, B).back().Text;
      std::vector<std::string> Predicates = conditionsOf(I);
      const bool CanSplit =
          I.is("BRX") ||
          (I.is("BRA CALL EXIT RET") && !I.has("U") && !Predicates.empty() &&
           std::ranges::none_of(Predicates, isUniform));
      Twin.Splits.emplace_back();
      if (!CanSplit)
        continue;
      Hook &H = addHook(Hook::Split, R, B, B.End - 1, {std::move(Predicates)});
      H.Reads |= sass::setOf(sass::Effects(I).Reads);
      H.Issues = addCounter();
      Twin.Splits.back() = {{*H.Issues}};
    }
  }

  void watchRequests(const Routine &R) {
    for (const CodeBlock &B : R.Blocks)
      for (uint32_t Line = B.First; Line < B.End; ++Line, ++Instructions) {
        const ptx::OpcodeFacts Facts = sass::factsOf(textAt(R, Line));
        for (const ptx::Transfer &Moved : Facts.Transfers)
          if (Facts.HasLaneAddresses && Moved.Space == MemorySpace::Generic)
            for (const MemorySpace Space :
                 {MemorySpace::Global, MemorySpace::Shared, MemorySpace::Local})
              addSite(R, B, Line, Facts, Moved, Space);
          else
            addSite(R, B, Line, Facts, Moved, Moved.Space);
      }
  }

  void numberValues() {
    const auto Number = [&](Sum &S) {
      for (auto *Values : {&S.Added, &S.Subtracted})
        for (uint32_t &Value : *Values)
          Value -= Value < WarpsValue ? 0 : WarpsValue - Plan.Counters.size();
    };
    for (auto *Sums : {&Twin.Issues, &Twin.Splits, &Twin.Tallies})
      std::ranges::for_each(*Sums, Number);
    for (MachineTwin::Site &S : Twin.Sites)
      for (Sum *Each : {&S.Requests, &S.Lanes, &S.Transactions, &S.Excess})
        Number(*Each);
  }

private:
  /// By block, the counters of its threads and of those that exit at its end.
  struct Counted {
    std::vector<std::optional<uint32_t>> Blocks;
    std::vector<std::optional<uint32_t>> Exits;
  };

  [[nodiscard]] const Instruction &textAt(const Routine &R,
                                          uint32_t Line) const {
    return Code.Sections[R.Section].Code.Lines[Line].Text;
  }

  /// One that is added to in memory.
  uint32_t addCounter() {
    Plan.Counters.emplace_back();
    return Plan.Counters.size() - 1;
  }

  uint32_t addCounter(const CodeBlock &B) {
    Plan.Counters.push_back({std::max(B.Weight, ColdWeight), B.RunsOnce});
    return Plan.Counters.size() - 1;
  }

  Counted placeCounters(const Routine &R, profile::Function &F) {
    // Weights become whole numbers, and those of exits stay below all others.
    constexpr double Scale = 1 << 20;
    constexpr double Heaviest = 0x1p62;
    const llvm::IntEqClasses Nodes = joinBlocks(R);
    profile::FlowGraph &Flow = F.Flow;
    Flow.NodeCount = Nodes.getNumClasses();
    std::vector<uint64_t> Weights;
    std::vector<std::pair<uint32_t, bool>> Owners;
    const auto AddEdge = [&](FlowEdge E, uint64_t Weight, uint32_t Block,
                             bool IsExit) {
      Flow.Edges.push_back(E);
      Weights.push_back(Weight);
      Owners.emplace_back(Block, IsExit);
    };
    if (&R == Code.Routines.data())
      AddEdge({0, Nodes[1], FlowEdge::EveryThread}, 0, 0, false);
    for (uint32_t Index = 0; Index < R.Blocks.size(); ++Index) {
      const CodeBlock &B = R.Blocks[Index];
      const uint32_t Middle = Flow.NodeCount++;
      const uint32_t End = Nodes[(2 * Index) + 2];
      F.Blocks[Index].FlowNodes = {Middle};
      AddEdge({Nodes[(2 * Index) + 1], Middle},
              1 + static_cast<uint64_t>(std::min(B.Weight * Scale, Heaviest)),
              Index, false);
      AddEdge({Middle, End}, UINT64_MAX, Index, false);
      if (leavesInPart(Code.linesOf(R, B).back().Text))
        AddEdge({End, 0}, 0, Index, true);
    }
    Counted Result;
    Result.Blocks.resize(R.Blocks.size());
    Result.Exits.resize(R.Blocks.size());
    for (const uint32_t Edge : profile::chooseCountedEdges(Flow, Weights)) {
      const auto [Block, IsExit] = Owners[Edge];
      (IsExit ? Result.Exits : Result.Blocks)[Block] =
          Flow.Edges[Edge].Counter = addCounter(R.Blocks[Block]);
    }
    return Result;
  }

  /// The first line of the block from which the registers keep the values that
  /// they have at Line.
  [[nodiscard]] uint32_t settledFrom(const Routine &R, const CodeBlock &B,
                                     uint32_t Line,
                                     const sass::RegisterSet &Read) const {
    while (
        Line > B.First &&
        (sass::setOf(sass::Effects(textAt(R, Line - 1)).Writes) & Read).none())
      --Line;
    return Line;
  }

  static sass::RegisterSet registersOf(const Condition &C) {
    sass::RegisterSet Set;
    for (const std::string &Name : C.Predicates)
      if (const char Digit = Name.back(); Digit != 'T')
        Set.set(sass::RegisterId::of(sass::Atom::Predicate, Digit - '0'));
    return Set;
  }

  Hook &addHook(Hook::Kind Is, const Routine &R, const CodeBlock &B,
                uint32_t Line, Condition Of) {
    const sass::RegisterSet Reads = registersOf(Of);
    const uint32_t First =
        Is == Hook::Count ? settledFrom(R, B, Line, Reads) : Line;
    return Plan.Hooks.emplace_back(Hook{.Is = Is,
                                        .Section = R.Section,
                                        .First = First,
                                        .Last = Line,
                                        .Of = std::move(Of),
                                        .Reads = Reads,
                                        .IsCollective = B.IsCollective});
  }

  static std::set<ptx::Measure> measuresOf(const ptx::OpcodeFacts &Facts) {
    std::set<ptx::Measure> Measures;
    if (Facts.Flops)
      Measures.insert(Facts.Flops.Of);
    for (const ptx::Transfer &Moved : Facts.Transfers)
      Measures.insert(Moved.Bytes.Of);
    Measures.erase(ptx::Measure::Unknown);
    return Measures;
  }

  /// The threads for which the predicates hold at a line. Lines that see the
  /// same values share a counter, also with the opposite guard.
  Sum lanesWhere(const Routine &R, const CodeBlock &B, uint32_t Line,
                 const std::vector<std::string> &Predicates) {
    if (Predicates.empty())
      return threadsOf(B);
    const Condition Failing{Predicates, /*IsInverted=*/true};
    const uint32_t From = settledFrom(R, B, Line, registersOf(Failing));
    if (const std::string &Only = Predicates[0]; Predicates.size() == 1)
      if (const auto Opposite =
              Failures.find({R.Section, From, {opposite(Only)}});
          Opposite != Failures.end())
        return {{Opposite->second}};
    const auto [Entry, IsNew] =
        Failures.try_emplace({R.Section, From, Predicates});
    if (IsNew)
      addHook(Hook::Count, R, B, Line, Failing).Lanes = Entry->second =
          addCounter(B);
    return {threadsOf(B).Added, {Entry->second}};
  }

  void addSite(const Routine &R, const CodeBlock &B, uint32_t Line,
               const ptx::OpcodeFacts &Facts, const ptx::Transfer &Moved,
               MemorySpace Space) {
    const Instruction &I = textAt(R, Line);
    const bool IsSource = &Moved == Facts.Transfers.data();
    Condition Of{conditionsOf(I)};
    if (!IsSource)
      Of.Predicates.resize(I.isGuarded() ? 1 : 0);
    MachineTwin::Site Site{
        {Instructions, Moved.What, Space, Facts.HasLaneAddresses},
        Moved.Bytes.Of == ptx::Measure::Unknown ? 0 : Moved.Bytes.Factor};
    Site.Requests = Twin.Issues[B.Position];
    Site.Lanes = threadsOf(B);
    if (std::ranges::any_of(Of.Predicates, isUniform))
      return;
    Request Access{.Space = Space, .IsGeneric = Space != Moved.Space};
    if (Facts.HasLaneAddresses) {
      for (size_t Index = 0; Index < I.Operands.size(); ++Index)
        if (I.Operands[Index].Pattern.ends_with(']') &&
            (IsSource || Access.Bytes == 0)) {
          Access.Address = Index;
          Access.Bytes = Facts.Transfers.back().Bytes.Factor;
        }
      Access.RowLanes = sass::rowLanesOf(I);
      Access.Bytes = Access.RowLanes != 0 ? ptx::MatrixRowBytes : Access.Bytes;
      Access.IsAtomic = Moved.What >= ptx::Access::Atomic;
      Access.MayPair = Moved.What == ptx::Access::Load && Access.RowLanes == 0;
      // Local memory holds each word of a wide access in a row of its own.
      Site.Rows =
          Space == MemorySpace::Local ? std::max(Access.Bytes / 4, 1U) : 1;
    }
    if (Facts.HasLaneAddresses || !Of.Predicates.empty()) {
      const Hook &H = hookFor(R, B, Line, std::move(Of), Access);
      if (H.Issues)
        Site.Requests = {{*H.Issues}};
      if (H.Lanes)
        Site.Lanes = {{*H.Lanes}};
      if (Access.Bytes != 0) {
        Site.Transactions = {{H.Access.Costs}};
        Site.Excess = {{H.Access.Costs + 1}};
      }
    }
    Twin.Sites.push_back(std::move(Site));
  }

  /// Requests whose addresses differ by a harmless constant share a hook.
  const Hook &hookFor(const Routine &R, const CodeBlock &B, uint32_t Line,
                      Condition Of, Request Access) {
    const Instruction &I = textAt(R, Line);
    sass::RegisterSet Read = registersOf(Of);
    std::string Address;
    if (Access.Bytes != 0) {
      for (const sass::Access &A : sass::Effects(I).Reads)
        if (A.Operand == Access.Address)
          Read |= sass::setOf({A});
      const sass::Operand &O = I.Operands[Access.Address];
      const uint64_t Period = Access.Space == MemorySpace::Const    ? 1
                              : Access.Space == MemorySpace::Global ? 32
                              : Access.IsGeneric                    ? 32
                                                                    : 4;
      Address = O.Pattern;
      for (const sass::Atom &A : O.Atoms)
        Address +=
            ',' + std::to_string(A.isNumber() ? A.Value % Period : A.Value);
    }
    const uint32_t From = settledFrom(R, B, Line, Read);
    const auto [Entry, IsNew] = Requests.try_emplace(
        {R.Section, From, Of.Predicates, Address, Access.Space,
         Access.IsGeneric, Access.Bytes, Access.RowLanes, Access.IsAtomic,
         Access.MayPair && Access.Bytes > 4},
        Plan.Hooks.size());
    if (!IsNew)
      return Plan.Hooks[Entry->second];
    const bool HasOwnLanes = !Of.Predicates.empty() || Access.IsGeneric;
    Hook &H = addHook(Hook::Measure, R, B, Line, std::move(Of));
    H.First = From;
    H.Reads = Read;
    H.Access = Access;
    H.Access.Costs = addCounter();
    addCounter();
    if (HasOwnLanes)
      std::tie(H.Issues, H.Lanes) = std::pair{addCounter(), addCounter()};
    return H;
  }

  const KernelCode &Code;
  HookPlan &Plan;
  MachineTwin &Twin;
  using Predicates = std::vector<std::string>;
  /// By section and the line from which the predicates stay, the counter of the
  /// lanes in which one of them fails.
  std::map<std::tuple<uint32_t, uint32_t, Predicates>, uint32_t> Failures;
  /// The index of a hook, by all that its figures depend on.
  std::map<std::tuple<uint32_t, uint32_t, Predicates, std::string, MemorySpace,
                      bool, uint32_t, uint32_t, bool, bool>,
           size_t>
      Requests;
  /// As SiteFigures::Instruction.
  uint32_t Instructions = 0;
};

} // namespace

HookPlan::HookPlan(const KernelCode &Code, Watch Wanted,
                   const MachineProbe *Probe, profile::Listing &Unit,
                   MachineTwin &Twin) {
  Planner Steps(Code, *this, Twin);
  if (Wanted >= Watch::Addresses) {
    Tracing = std::make_unique<TraceHooks>(Code.Architecture);
    Probed = planTrace(*Tracing, Code, Wanted == Watch::Paths, Twin);
  }
  if (Probe)
    Unit.Probing = Probe->Info;
  const auto AddTally = [&](const CodeBlock &B,
                            ProbeAdditions Are) -> uint32_t {
    using enum ProbeAdditions;
    const bool IsSmall = B.RunsOnce && Are >= OneAtMost;
    Twin.Tallies.push_back({{static_cast<uint32_t>(Counters.size())}});
    Counters.push_back(
        {Are == OfAnySize ? 0 : std::max(B.Weight, ColdWeight), IsSmall,
         IsSmall && Are == LikelyOne && B.Weight > UsualShare ? abi::WarpSize
                                                              : 0});
    return Counters.size() - 1;
  };
  for (size_t Index = 0; Index < Code.Routines.size(); ++Index) {
    if (Wanted == Watch::Probe) {
      Steps.flushAtExits(Code.Routines[Index]);
    } else {
      Steps.countBlocks(Code.Routines[Index], Unit.Functions[Index]);
      Steps.countGuards(Code.Routines[Index], Unit.Functions[Index]);
    }
    if (Probe)
      std::ranges::move(planProbe(*Probe, Code, Index, Unit, AddTally),
                        std::back_inserter(Probed));
  }
  if (std::ranges::any_of(Counters, &Counter::Usual)) {
    Unusual = Counters.size();
    Counters.push_back(
        {std::numeric_limits<double>::max() / 2, /*IsSmall=*/true});
  }
  Unit.Kernels.front().CounterCount = Counters.size();
  for (const Routine &R : Code.Routines) {
    if (Wanted >= Watch::Branches)
      Steps.watchBranches(R);
    if (Wanted >= Watch::Memory)
      Steps.watchRequests(R);
  }
  Twin.HasMemory = Wanted >= Watch::Memory;
  Steps.numberValues();
}

} // namespace cf::rewrite
