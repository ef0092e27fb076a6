// Decides which counters a function holds in registers, and until when.
//
// Usually all are held until it returns. Loops that follow each other, or
// hundreds of branches, would run out of registers that way. Their counters are
// held in stages, each flushed where the paths through its blocks have met
// again.

#include "passes/twins/CountLowering.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/CycleInfo.h"

using namespace llvm;

namespace cf::passes::twins {
namespace {

/// A stage is one word of bits; a short last one may take two words of fields.
constexpr unsigned StageCounters = 32;
constexpr unsigned StageRegisters = 2;
constexpr unsigned MaxStagesAtOnce = 8;
/// Up to this many words of bits are simply held until the end.
constexpr unsigned MaxUnstagedWords = 3;

/// Loops share a stage while their counters fit in so many registers.
constexpr unsigned SharedStageRegisters = 4;

constexpr unsigned Unlimited = ~0U;

/// Counters, and the blocks that add to them.
struct Group {
  CounterRanges Counters;
  SmallVector<BasicBlock *> Blocks;

  void add(const Group &More) {
    Counters.insert(More.Counters.begin(), More.Counters.end());
    append_range(Blocks, More.Blocks);
  }
  unsigned registers() const {
    return registersOf(packCounters(Counters, Unlimited));
  }
};

bool isReducible(const Cycle *C) {
  return C->isReducible() && all_of(C->children(), isReducible);
}

class StagePlanner {
public:
  StagePlanner(Function &F, ArrayRef<CountSite> Sites, unsigned Registers,
               bool MayBeNarrow)
      : Registers(Registers), Joins(F) {
    Cycles.compute(F);
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      Order.try_emplace(Block, Order.size());
    CounterRanges Wide;
    DenseMap<const Cycle *, unsigned> SitesIn;
    for (const auto &[At, Count] : Sites)
      if (Count.Bound != 1) {
        Wide[Count.Counter].Bound = Count.Bound;
        ++SitesIn[Cycles.getCycle(At->getParent())];
      }
    bool IsNarrow =
        MayBeNarrow && all_of(Cycles.toplevel_cycles(), isReducible) &&
        registersOf(packCounters(Wide, Unlimited)) > MostWideRegisters;
    for (const auto &[At, Count] : Sites) {
      Group &Own = (Count.Bound == 1 ? Once : Repeated)[Count.Counter];
      Own.Blocks.push_back(At->getParent());
      CounterRange &Range = Own.Counters[Count.Counter];
      Range.Bound = Count.Bound;
      // A tight loop adds to one wide counter faster than it tests a field.
      const Cycle *Around = Cycles.getCycle(At->getParent());
      bool IsAlone = Around && Around->getNumChildren() == 0 &&
                     SitesIn.lookup(Around) == 1;
      if (IsAlone)
        Range.Step = Unlimited;
      else if (IsNarrow)
        Range.Step = SaturatingAdd(Range.Step,
                                   largestOf(*Count.Amount, F.getDataLayout()));
    }
  }

  std::vector<CounterStage> plan() {
    Stages.emplace_back();
    const Group Last = stageLoops();
    Group All = Last;
    for (const Group &Single : make_second_range(Once))
      All.add(Single);
    if (All.registers() <= Registers &&
        Once.size() <= MaxUnstagedWords * StageCounters) {
      Stages.front().Words = packCounters(All.Counters, Registers);
    } else {
      Stages.front().Words = packCounters(Last.Counters, Registers);
      stageBranches();
    }
    return std::move(Stages);
  }

private:
  /// The first block outside all cycles that every thread passes after Blocks.
  BasicBlock *joinOf(ArrayRef<BasicBlock *> Blocks) const {
    BasicBlock *Join = Blocks.front();
    for (BasicBlock *Block : Blocks)
      if (Join)
        Join = Joins.findNearestCommonDominator(Join, Block);
    while (Join && Cycles.getCycle(Join))
      Join = Joins.getNode(Join)->getIDom()->getBlock();
    return Join;
  }

  /// The place in Order, of the outermost cycle if Block is in one.
  unsigned placeOf(BasicBlock *Block) const {
    const Cycle *Around = Cycles.getCycle(Block);
    while (Around && Around->getParentCycle())
      Around = Around->getParentCycle();
    return Order.lookup(Around ? Around->getHeader() : Block);
  }

  bool hasCycle(const Group &G) const {
    return any_of(G.Blocks,
                  [&](auto *Block) { return Cycles.getCycle(Block); });
  }

  /// Returns the counters that are held to the end.
  Group stageLoops() {
    std::map<unsigned, Group> Nests;
    for (const Group &Single : make_second_range(Repeated))
      Nests[placeOf(Single.Blocks.front())].add(Single);
    Group Held;
    for (const auto &[Place, Nest] : Nests) {
      // A trip count before its loop is not worth a flush.
      if (hasCycle(Held) && hasCycle(Nest) &&
          Held.registers() + Nest.registers() > SharedStageRegisters)
        if (BasicBlock *End = joinOf(Held.Blocks);
            End && Order.lookup(End) < Place) {
          Stages.push_back({packCounters(Held.Counters, Registers), End});
          Held = {};
        }
      Held.add(Nest);
    }
    return Held;
  }

  void stageBranches() {
    // The first and the last place in Order at which each stage is held.
    std::vector<std::pair<unsigned, unsigned>> Spans;
    for (auto Next = Once.begin(); Next != Once.end();) {
      Group Stage;
      for (; Next != Once.end() && Stage.Counters.size() < StageCounters;
           ++Next)
        Stage.add(Next->second);
      BasicBlock *End = joinOf(Stage.Blocks);
      std::pair Span(~0U, End ? Order.lookup(End) : ~0U);
      for (const BasicBlock *Block : Stage.Blocks)
        Span.first = std::min(Span.first, Order.lookup(Block));
      if (count_if(Spans, [&](auto Other) {
            return Other.first <= Span.second && Span.first <= Other.second;
          }) >= MaxStagesAtOnce)
        continue;
      Spans.push_back(Span);
      Stages.push_back({packCounters(Stage.Counters, StageRegisters), End});
    }
  }

  const unsigned Registers;
  const PostDominatorTree Joins;
  CycleInfo Cycles;
  DenseMap<const BasicBlock *, unsigned> Order;
  /// A group for each counter, by whether it can pass 1.
  std::map<uint32_t, Group> Once;
  std::map<uint32_t, Group> Repeated;
  std::vector<CounterStage> Stages;
};

} // namespace

std::vector<CounterStage> planStages(Function &F, ArrayRef<CountSite> Sites,
                                     unsigned Registers, bool MayBeNarrow) {
  if (Registers == 0 || Sites.empty())
    return {};
  return StagePlanner(F, Sites, Registers, MayBeNarrow).plan();
}

} // namespace cf::passes::twins
