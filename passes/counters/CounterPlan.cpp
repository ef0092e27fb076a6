#include "passes/counters/CounterPlan.h"

#include "passes/core/AddedBlocks.h"
#include "passes/core/CallGraph.h"
#include "passes/core/Debug.h"
#include "passes/core/Markers.h"
#include "profile/model/CounterPlacement.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cf::passes {
namespace {

Statistic NumEdges("counters", "edges in flow graphs");
Statistic NumOnEdges("counters", "counters on their edge");
Statistic NumFromTrips("counters", "counters from a trip count");
Statistic NumFromIndices("counters", "counters from a loop index");
Statistic NumInvariant("counters", "counters that one CTA keeps");

using profile::FlowEdge;
using profile::FlowGraph;

/// An edge on which nothing can be inserted must be on the tree.
constexpr uint64_t Uncountable = ~uint64_t{0};

/// `if (i >= n) return;` is rarely taken, whatever the compare suggests. With
/// the counter there, most warps have nothing to flush.
constexpr uint64_t EarlyReturnDiscount = 8;

/// Counting a conditional edge in a loop takes a select besides the add, and
/// often a second compare.
constexpr uint64_t ConditionalCost = 2;

/// A typical number of CTAs, of which only one counts an invariant edge.
constexpr uint64_t InvariantDiscount = 256;

bool onlyReturns(const BasicBlock &Block) {
  return isa<ReturnInst>(Block.getFirstNonPHIIt());
}

/// Whether V follows from the thread's place and the parameters in a few steps.
bool isIndexMath(const Value &V, unsigned Depth = 8) {
  const auto *I = dyn_cast<Instruction>(&V);
  if (const auto *Load = dyn_cast_or_null<LoadInst>(I))
    return Load->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_PARAM;
  return !I || (Depth > 0 && !isa<PHINode>(I) && !I->mayReadFromMemory() &&
                all_of(I->operand_values(), [&](const Value *Operand) {
                  return isIndexMath(*Operand, Depth - 1);
                }));
}

/// Whether the edge goes around code that a test of an index's range guards.
bool skipsAtBoundary(const BasicBlock &From, const BasicBlock &To) {
  const auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
  if (!Branch || !Branch->isConditional())
    return false;
  const BasicBlock *Guarded =
      Branch->getSuccessor(Branch->getSuccessor(0) == &To ? 1 : 0);
  const auto *Compare = dyn_cast<ICmpInst>(Branch->getCondition());
  // `i != 0` is a test of range too, but `i == 0` picks one thread.
  bool PicksOne = Compare && Compare->isEquality() &&
                  (Compare->getPredicate() == ICmpInst::ICMP_EQ) ==
                      (Guarded == Branch->getSuccessor(0));
  return Guarded->getSingleSuccessor() == &To && !PicksOne &&
         isIndexMath(*Branch->getCondition());
}

} // namespace

/// An edge's weight is what it would cost to count.
struct CounterPlan::Estimates {
  Estimates(const Function &F, const LoopInfo &Loops)
      : Probabilities(F, Loops), Frequencies(F, Probabilities, Loops) {}

  uint64_t of(const BasicBlock &Block) const {
    return Frequencies.getBlockFreq(&Block).getFrequency() /
           (2 * ConditionalCost); // Leaves room below Uncountable.
  }
  uint64_t of(const BasicBlock &From, const BasicBlock &To) const {
    return Probabilities.getEdgeProbability(&From, &To).scale(of(From));
  }

  BranchProbabilityInfo Probabilities;
  BlockFrequencyInfo Frequencies;
};

CounterPlan::CounterPlan(Function &F, ArrayRef<BasicBlock *> Exiting,
                         uint32_t FirstCounter)
    : Facts(F), Exits(from_range, Exiting) {
  if (isKernel(F) && Exits.empty())
    Invariance.emplace(F);
  for (BasicBlock &Block : F)
    Nodes[&Block] = Graph.NodeCount++;
  for (BasicBlock *Block : Exiting)
    addEdge(nodeOf(*Block), FlowGraph::Outside, {.Reason = "a thread can exit"},
            Uncountable);

  Estimates Likely(F, Facts.loops());
  BasicBlock &Entry = F.getEntryBlock();
  addEdge(FlowGraph::Outside, nodeOf(Entry), {nullptr, &Entry},
          Likely.of(Entry));
  if (isKernel(F))
    Graph.Edges.back().Counter = FlowEdge::EveryThread;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    addEdgesFrom(*Block, Likely);

  Counted = profile::chooseCountedEdges(Graph, Weights);
  orderCounters();
  for (auto [Index, Edge] : enumerate(Counted))
    Graph.Edges[Edge].Counter = FirstCounter + Index;
  report(F, Likely.of(Entry));
}

/// Neighbours share a register. So the edges of one nest of loops stay
/// together, the costliest first, and those that add one at a time come in
/// pairs. Edges that run at most once follow in program order, where they pack
/// well and are done with soon.
void CounterPlan::orderCounters() {
  auto NestOf = [&](uint32_t Edge) -> const Loop * {
    const Site &Where = Sites[Edge];
    const Loop *L = Facts.loops().getLoopFor(Where.From);
    return L && Where.Bound != 1 ? L->getOutermostLoop() : nullptr;
  };
  auto Rank = [&](uint32_t Edge) {
    bool RunsOnce = Sites[Edge].Bound == 1;
    return std::tuple(Sites[Edge].IsInvariant, RunsOnce,
                      RunsOnce ? 0 : ~Weights[Edge], Edge);
  };
  sort(Counted, [&](uint32_t A, uint32_t B) { return Rank(A) < Rank(B); });

  using Pair = SmallVector<uint32_t, 2>;
  using Nest = std::tuple<unsigned, unsigned, const Loop *>;
  MapVector<Nest, std::vector<Pair>> Nests;
  // The edge of a loop that still lacks its neighbour.
  DenseMap<std::pair<Nest, const Loop *>, size_t> Singles;
  for (uint32_t Edge : Counted) {
    const Site &Where = Sites[Edge];
    const Nest Own{Where.IsInvariant, Where.Bound == 1, NestOf(Edge)};
    std::vector<Pair> &Pairs = Nests[Own];
    if (!Where.Countable && Where.Indices.empty() && Where.Bound != 1) {
      auto [Single, IsNew] = Singles.try_emplace(
          {Own, Facts.loops().getLoopFor(Where.From)}, Pairs.size());
      if (!IsNew) {
        Pairs[Single->second].push_back(Edge);
        Singles.erase(Single);
        continue;
      }
    }
    Pairs.push_back({Edge});
  }
  Counted.clear();
  for (const std::vector<Pair> &Pairs : make_second_range(Nests))
    for (const Pair &Edges : Pairs)
      append_range(Counted, Edges);
}

void CounterPlan::report(const Function &F, uint64_t EntryWeight) const {
  NumEdges += Sites.size();
  for (auto [Edge, Where, Weight] : zip_equal(Graph.Edges, Sites, Weights)) {
    const bool IsCounted = Edge.Counter != FlowEdge::Solved &&
                           Edge.Counter != FlowEdge::EveryThread;
    CF_DEBUG("counters", "{}: {} -> {} {}: costs {:.3g} ({}{})", F.getName(),
             Where.From ? Where.From->getName() : "*",
             Where.To ? Where.To->getName() : "*",
             IsCounted ? fmt::format("gets counter {}", Edge.Counter)
                       : "needs no counter",
             static_cast<double>(Weight) / static_cast<double>(EntryWeight),
             Where.Reason, Where.IsInvariant ? "; one CTA counts for all" : "");
    if (!IsCounted)
      continue;
    assert(Weight != Uncountable && "the edge of an exit is on the tree");
    ++(Where.Countable         ? NumFromTrips
       : Where.Indices.empty() ? NumOnEdges
                               : NumFromIndices);
    NumInvariant += Where.IsInvariant;
  }
}

void CounterPlan::addEdge(uint32_t From, uint32_t To, Site Where,
                          uint64_t Weight) {
  if (Invariance && Where.From)
    Where.IsInvariant = Where.To ? Invariance->holdsForBranchOf(*Where.From)
                                 : Invariance->holdsFor(*Where.From);
  Graph.Edges.push_back({From, To});
  Sites.push_back(Where);
  Weights.push_back(Where.IsInvariant ? Weight / InvariantDiscount : Weight);
}

/// A thread that exits neither finishes its trips nor takes a way out.
bool CounterPlan::holdsExit(const Loop &L) const {
  return any_of(Exits,
                [&](const BasicBlock *Exit) { return L.contains(Exit); });
}

/// A block that ends in `unreachable` gets no edge out: no launch that has
/// counts has been there.
void CounterPlan::addEdgesFrom(BasicBlock &From, const Estimates &Likely) {
  uint32_t Node = nodeOf(From);
  if (isa<ReturnInst>(From.getTerminator()))
    addEdge(Node, FlowGraph::Outside, {&From}, Likely.of(From));

  SmallSetVector<BasicBlock *, 2> Ways(succ_begin(&From), succ_end(&From));
  // An edge through the block offers a plain add in place of a conditional one.
  if (Ways.size() > 1 && Facts.areInOneCycle(From, From)) {
    addEdge(Node, Graph.NodeCount,
            {&From, nullptr, nullptr, Facts.bound(From, From)},
            Likely.of(From));
    Node = Graph.NodeCount++;
  }

  for (BasicBlock *To : Ways) {
    uint64_t Weight = Likely.of(From, *To);
    const Loop *Countable = Facts.loopClosedBy(From, *To);
    if (!Countable && Ways.size() > 1)
      Countable = Facts.loopThatRepeats(From);
    if (Countable && holdsExit(*Countable))
      Countable = nullptr;
    Site Where{&From, To, Countable, Facts.bound(From, *To)};
    // A slice need not have the index, and is cheap enough without it.
    const Loop *Entered = Facts.loops().getLoopFor(To);
    if (!Countable && Entered && !holdsExit(*Entered) &&
        !(Invariance && Invariance->holdsForBranchOf(From)))
      Where.Indices = Facts.indexOfLoop(From, *To);

    auto Weigh = [&](uint64_t Cost, const char *Reason) {
      Weight = Cost;
      Where.Reason = Reason;
    };
    if (Countable)
      Weigh(Likely.of(*Countable->getLoopPreheader()), "a known trip count");
    else if (!Where.Indices.empty())
      Weigh(Likely.of(*Entered->getLoopPreheader()) * ConditionalCost,
            "an index tells the trips");
    else if (Ways.size() > 1 && onlyReturns(*To))
      Weigh(Weight / EarlyReturnDiscount, "an early return");
    else if (Where.Bound == 1 && skipsAtBoundary(From, *To))
      Weigh(Weight / EarlyReturnDiscount, "a boundary");
    else if (isAdded(From) && Facts.areInOneCycle(From, *To) &&
             From.getUniquePredecessor())
      Weigh(Likely.of(*From.getUniquePredecessor()) * ConditionalCost,
            "one more block in a loop");
    else if (Ways.size() > 1 && (!To->getUniquePredecessor() || isAdded(*To)) &&
             Facts.areInOneCycle(From, *To))
      Weigh(Likely.of(From) * ConditionalCost, "a conditional add in a loop");
    addEdge(Node, nodeOf(*To), Where, Weight);
  }
}

void CounterPlan::apply() {
  struct LateMark {
    uint32_t Edge;
    Value *Trips;
    Loop::Edge WayOut;
  };
  // Trip counts first: splitting an edge outdates the analyses that they need.
  std::vector<LateMark> Late;
  for (uint32_t Edge : Counted) {
    const Site &Where = Sites[Edge];
    const Loop *L = Where.Countable;
    if (!L)
      continue;
    Value *Trips = Facts.expandBackEdgeCount(*L);
    // Behind the loop, its branches' counters take no registers from it.
    if (SmallVector<Loop::Edge> Ways = Facts.waysOut(*L);
        Where.To != L->getHeader() && !Where.IsInvariant && L->isOutermost() &&
        Ways.size() == 1)
      Late.push_back({Edge, Trips, Ways.front()});
    else
      markFromTrips(Edge, Trips, L->getLoopPreheader()->getTerminator());
  }
  for (auto [Edge, Trips, WayOut] : Late)
    markFromTrips(Edge, Trips, placeOn(WayOut.first, WayOut.second));
  for (uint32_t Edge : Counted)
    if (!Sites[Edge].Countable && Sites[Edge].Indices.empty())
      markOnEdge(Edge);
  for (uint32_t Edge : Counted)
    for (const SteppedIndex &Index : Sites[Edge].Indices) {
      IRBuilder<> Builder(placeOn(Index.From, Index.To));
      mark(Edge, Index.backEdgeCount(Builder), Builder);
    }
}

void CounterPlan::markFromTrips(uint32_t Edge, Value *Trips,
                                Instruction *Before) {
  const Site &Where = Sites[Edge];
  IRBuilder<> Builder(Before);
  Value *Amount = Trips;
  if (Where.To != Where.Countable->getHeader()) {
    auto *Branch = cast<BranchInst>(Where.From->getTerminator());
    Value *Taken = Builder.CreateAdd(Trips, Builder.getInt64(1));
    Value *Other = Builder.getInt64(0);
    if (Branch->getSuccessor(0) != Where.To)
      std::swap(Taken, Other);
    Value *Condition = Branch->getCondition();
    if (!Where.Countable->isLoopInvariant(Condition))
      Condition = Builder.Insert(cast<Instruction>(Condition)->clone());
    Amount = Builder.CreateSelect(Condition, Taken, Other);
  }
  mark(Edge, Amount, Builder);
}

void CounterPlan::markOnEdge(uint32_t Edge) {
  BasicBlock *From = Sites[Edge].From;
  BasicBlock *To = Sites[Edge].To;
  IRBuilder<> Builder((From ? From : To)->getTerminator());
  Value *Amount = Builder.getInt64(1);
  if (!To || (From && From->getUniqueSuccessor())) {
    // The marker goes at the end of From, which is behind any exit in it.
  } else if (auto *Branch = dyn_cast<BranchInst>(&*Builder.GetInsertPoint());
             From && Branch && !To->getUniquePredecessor() &&
             Facts.areInOneCycle(*From, *To)) {
    // Adding the condition spares a loop one more block and branch.
    Value *Condition = Branch->getCondition();
    Amount = Builder.CreateZExt(Branch->getSuccessor(0) == To
                                    ? Condition
                                    : Builder.CreateNot(Condition),
                                Builder.getInt64Ty());
  } else {
    Builder.SetInsertPoint(placeOn(From, To));
  }
  mark(Edge, Amount, Builder);
}

/// An instruction that runs exactly when the edge is taken.
Instruction *CounterPlan::placeOn(BasicBlock *From, BasicBlock *To) {
  BasicBlock *&Added = Splits[{From, To}];
  // A hook at the start could come between a multiplication that the back end
  // sinks there and its addition. Only an exit rules out the end.
  if (!Added && (!From || To->getUniquePredecessor()))
    return Exits.contains(To) ? &*To->getFirstNonPHIOrDbgOrAlloca()
                              : To->getTerminator();
  if (!Added) {
    Added = SplitBlockPredecessors(To, {From}, ".counted");
    noteAdded(*Added);
  }
  return Added->getTerminator();
}

void CounterPlan::mark(uint32_t Edge, Value *Amount, IRBuilderBase &Builder) {
  const Site &Where = Sites[Edge];
  CountMarker{Graph.Edges[Edge].Counter, Amount, Where.Bound, Where.IsInvariant}
      .insert(Builder);
}

} // namespace cf::passes
