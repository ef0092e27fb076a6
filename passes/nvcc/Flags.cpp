// Packs into words the flags that only tell which way a block was reached.
//
// Where a value is a different constant on each way in, LLVM gives every test
// of it a flag of its own. Each way then sets them all, and a thread has only
// seven predicate registers.

#include "passes/nvcc/NvccPasses.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

constexpr size_t MostLooseFlags = 4, FlagsInWord = 32;

bool isKnownOnEachWay(const PHINode &Flag) {
  return Flag.getType()->isIntegerTy(1) &&
         all_of(Flag.incoming_values(), IsaPred<ConstantInt>);
}

/// Each use tests the word anew, so that no flag is held in between.
void pack(ArrayRef<PHINode *> Flags) {
  IRBuilder<> Builder(Flags.front());
  PHINode *Word = Builder.CreatePHI(Builder.getInt32Ty(), 0, "flags");
  for (BasicBlock *From : Flags.front()->blocks()) {
    uint32_t Bits = 0;
    for (auto [Bit, Flag] : enumerate(Flags))
      if (cast<ConstantInt>(Flag->getIncomingValueForBlock(From))->isOne())
        Bits |= 1U << Bit;
    Word->addIncoming(Builder.getInt32(Bits), From);
  }
  for (auto [Bit, Flag] : enumerate(Flags)) {
    SmallDenseMap<Instruction *, Value *> TestBefore;
    for (Use &U : make_early_inc_range(Flag->uses())) {
      auto *At = cast<Instruction>(U.getUser());
      if (auto *Join = dyn_cast<PHINode>(At))
        At = Join->getIncomingBlock(U)->getTerminator();
      Builder.SetInsertPoint(At);
      Value *&Test = TestBefore[At];
      if (!Test)
        Test = Builder.CreateIsNotNull(Builder.CreateAnd(Word, 1U << Bit));
      U.set(Test);
    }
    Flag->eraseFromParent();
  }
}

} // namespace

bool packFlags(Function &F) {
  bool HasChanged = false;
  for (BasicBlock &Block : F) {
    SmallVector<PHINode *> Flags;
    for (PHINode &Flag : Block.phis())
      if (isKnownOnEachWay(Flag))
        Flags.push_back(&Flag);
    for (ArrayRef<PHINode *> Rest = Flags; Rest.size() > MostLooseFlags;
         Rest = Rest.drop_front(std::min(Rest.size(), FlagsInWord))) {
      pack(Rest.take_front(FlagsInWord));
      HasChanged = true;
    }
  }
  return HasChanged;
}

} // namespace cf::passes::nvcc
