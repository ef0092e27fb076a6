// Decides which edges of a matched function are counted, and marks them.
//
// The hottest edges form a spanning tree and are solved on the host
// (profile/model/CounterPlacement.h). A back edge whose trip count is known in
// advance is as cheap as its preheader, so it usually stays off the tree and
// leaves its loop with no counter inside. The same goes for a branch that such
// a loop takes alike in every trip, and for the back edge of a loop whose index
// tells afterwards how often it went round. Cheaper still is an edge that one
// CTA can count for all.

#pragma once

#include "passes/counters/CtaInvariance.h"
#include "passes/counters/LoopFacts.h"
#include "profile/model/FlowGraph.h"

namespace cf::passes {

class CounterPlan {
public:
  /// Threads can end at the ends of the Exiting blocks. The counters are
  /// numbered from FirstCounter, those that most need a register first.
  CounterPlan(llvm::Function &F, llvm::ArrayRef<llvm::BasicBlock *> Exiting,
              uint32_t FirstCounter);

  const profile::FlowGraph &graph() const { return Graph; }
  uint32_t nodeOf(const llvm::BasicBlock &Block) const {
    return Nodes.at(&Block);
  }
  uint32_t counterCount() const { return Counted.size(); }

  /// Inserts a CountMarker for each counter. Call it once.
  void apply();

private:
  struct Estimates;

  /// From is null for the entry, and To for a return or for a whole block.
  struct Site {
    llvm::BasicBlock *From = nullptr;
    llvm::BasicBlock *To = nullptr;
    const llvm::Loop *Countable = nullptr;
    uint64_t Bound = 1;
    bool IsInvariant = false;
    /// If there are any, the edge is counted on these ways out of its loop.
    llvm::SmallVector<SteppedIndex, 0> Indices = {};
    /// What the weight is based on, for -cf-debug.
    const char *Reason = "how often it is taken";
  };

  void addEdge(uint32_t From, uint32_t To, Site Where, uint64_t Weight);
  void addEdgesFrom(llvm::BasicBlock &From, const Estimates &Likely);
  void orderCounters();
  void report(const llvm::Function &F, uint64_t EntryWeight) const;
  void markFromTrips(uint32_t Edge, llvm::Value *Trips,
                     llvm::Instruction *Before);
  void markOnEdge(uint32_t Edge);
  void mark(uint32_t Edge, llvm::Value *Amount, llvm::IRBuilderBase &Builder);
  llvm::Instruction *placeOn(llvm::BasicBlock *From, llvm::BasicBlock *To);
  bool holdsExit(const llvm::Loop &L) const;

  LoopFacts Facts;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 2> Exits;
  std::optional<CtaInvariance> Invariance;
  llvm::DenseMap<const llvm::BasicBlock *, uint32_t> Nodes;
  profile::FlowGraph Graph;
  /// Sites and Weights have an element for each edge of Graph.
  std::vector<Site> Sites;
  std::vector<uint64_t> Weights;
  std::vector<uint32_t> Counted;
  /// The blocks that were put on edges.
  llvm::DenseMap<llvm::Loop::Edge, llvm::BasicBlock *> Splits;
};

} // namespace cf::passes
