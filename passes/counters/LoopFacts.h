// What loops tell the counter plan: how often code can run at most, and trip
// counts that are known before or after the loop and so need no counting in it.

#pragma once

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

namespace cf::passes {

/// An index that a loop steps, as it stands on one of the loop's ways out.
struct SteppedIndex {
  llvm::BasicBlock *From;
  llvm::BasicBlock *To;
  llvm::Value *Start;
  llvm::Value *End;
  /// A power of two, or the negative of one.
  int64_t Step;
  /// End has taken the last trip's step too.
  bool IsAhead;
  /// The count is below 2^31.
  bool IsShort;

  /// How often the back edge was taken, as an i64.
  llvm::Value *backEdgeCount(llvm::IRBuilderBase &Builder) const;
};

class LoopFacts {
public:
  /// Gives each loop of F a preheader.
  explicit LoopFacts(llvm::Function &F);

  const llvm::LoopInfo &loops() const { return Loops; }

  /// How often one call can take the edge; 0 if that is unknown.
  uint64_t bound(const llvm::BasicBlock &From, const llvm::BasicBlock &To);

  bool areInOneCycle(const llvm::BasicBlock &A,
                     const llvm::BasicBlock &B) const;

  /// L has one back edge, and a few instructions in its preheader can say how
  /// often that will be taken.
  bool isCountable(const llvm::Loop &L);

  /// The countable loop whose back edge this is; or null.
  const llvm::Loop *loopClosedBy(const llvm::BasicBlock &From,
                                 const llvm::BasicBlock &To);

  /// The countable loop in which Block branches once in every trip, and always
  /// the same way; or null.
  const llvm::Loop *loopThatRepeats(const llvm::BasicBlock &Block);
  /// The countable loop that runs Block once in each trip, the last one too.
  const llvm::Loop *loopThatAlwaysRuns(const llvm::BasicBlock &Block);

  /// Computes a countable loop's back edge count in its preheader, as an i64.
  llvm::Value *expandBackEdgeCount(const llvm::Loop &L);

  /// All of L's ways out, if they are few and code can go on each without
  /// adding a block to a loop; else none.
  llvm::SmallVector<llvm::Loop::Edge> waysOut(const llvm::Loop &L) const;

  /// An index for each way out of the loop whose only back edge this is; or
  /// none.
  llvm::SmallVector<SteppedIndex> indexOfLoop(const llvm::BasicBlock &From,
                                              const llvm::BasicBlock &To);

private:
  bool isShort(const llvm::Loop &L);
  const llvm::Loop *loopWithLatch(const llvm::BasicBlock &From,
                                  const llvm::BasicBlock &To) const;
  const llvm::Cycle *commonCycle(const llvm::BasicBlock &A,
                                 const llvm::BasicBlock &B) const;

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::CycleInfo Cycles;
  llvm::TargetLibraryInfoImpl LibraryFacts;
  llvm::TargetLibraryInfo Library;
  llvm::AssumptionCache Assumptions;
  llvm::ScalarEvolution Evolution;
};

} // namespace cf::passes
