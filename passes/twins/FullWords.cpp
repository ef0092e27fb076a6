// Keeps the narrow fields of counter words from overflowing. Each trip of a
// loop that adds to them ends with
//
//   if (a field has one of its FullBits) { shard += the fields; words = 0; }
//
// That is rare enough for each lane to do alone, which takes few registers.

#include "passes/twins/CountLowering.h"

#include "passes/twins/TwinFunctions.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cf::passes::twins {

uint64_t largestOf(Value &Amount, const DataLayout &Layout) {
  using namespace PatternMatch;
  Value *One = nullptr;
  Value *Other = nullptr;
  if (match(&Amount, m_Select(m_Value(), m_Value(One), m_Value(Other))))
    return std::max(largestOf(*One, Layout), largestOf(*Other, Layout));
  if (Amount.getType()->isIntegerTy(64) &&
      match(&Amount, m_Add(m_Value(One), m_Value(Other))))
    return SaturatingAdd(largestOf(*One, Layout), largestOf(*Other, Layout));
  if (match(&Amount, m_NNegZExt(m_Value(One))))
    return std::min<uint64_t>(largestOf(*One, Layout),
                              maxIntN(One->getType()->getIntegerBitWidth()));
  return computeKnownBits(&Amount, Layout).getMaxValue().getZExtValue();
}

/// Whether a thread can leave the loop without coming to the end of a latch.
static bool canBeLeftEarly(const Loop &L) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  return any_of(Exiting, [&](auto *Block) { return !L.isLoopLatch(Block); });
}

static Value *isAnyFull(IRBuilderBase &Builder,
                        ArrayRef<const WordSlot *> Words) {
  // Words with the same mask share one test.
  MapVector<uint64_t, Value *> Masked;
  for (const WordSlot *Word : Words) {
    Value *&All = Masked[Word->Layout.FullBits];
    Value *Own = Variables::read(Builder, Word->Slot);
    All = All ? Builder.CreateOr(All, Own) : Own;
  }
  Value *Full = nullptr;
  for (auto [Mask, All] : Masked) {
    Value *Own = Builder.CreateAnd(All, Mask);
    Full = Full ? Builder.CreateOr(Full, Own) : Own;
  }
  return Builder.CreateIsNotNull(Full);
}

static void empty(IRBuilderBase &Builder, const WordSlot &Word, Value *Shard,
                  const Destination &To) {
  const CounterWord &Layout = Word.Layout;
  Value *Held = Variables::read(Builder, Word.Slot);
  for (unsigned Field = 0; Field < Layout.Fields; ++Field)
    To.Hooks.call(Builder, "add",
                  {Shard, Builder.getInt32(Layout.First + Field),
                   To.scale(Builder, fieldOf(Builder, Layout, Held, Field))});
  Builder.CreateStore(Builder.getInt32(0), Word.Slot);
}

void flushWhenFull(Function &Twin, ArrayRef<FillingSite> Sites,
                   const Destination &To) {
  if (Sites.empty())
    return;
  const LoopInfo Loops{DominatorTree(Twin)};
  MapVector<Instruction *, SetVector<const WordSlot *>> Tests;
  for (const auto &[At, Word] : Sites)
    for (const Loop *L = Loops.getLoopFor(At); L;
         L = canBeLeftEarly(*L) ? L->getParentLoop() : nullptr) {
      SmallVector<BasicBlock *, 1> Latches;
      L->getLoopLatches(Latches);
      for (BasicBlock *Latch : Latches)
        Tests[Latch->getTerminator()].insert(Word);
    }

  for (const auto &[End, Words] : Tests) {
    IRBuilder<> Builder(End);
    Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
        isAnyFull(Builder, Words.getArrayRef()), End, false,
        MDBuilder(Twin.getContext()).createUnlikelyBranchWeights()));
    Value *Shard = To.ShardOf(Builder);
    for (const WordSlot *Word : Words)
      empty(Builder, *Word, Shard, To);
  }
}

} // namespace cf::passes::twins
