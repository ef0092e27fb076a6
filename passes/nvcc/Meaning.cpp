// Operations that mean something else under nvcc than under clang.

#include "passes/nvcc/NvccPasses.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

SyncScope::ID legacyScope(const Module &M) {
  return M.getContext().getOrInsertSyncScopeID("counterflow-legacy");
}

/// PTX's `cvt.rzi`, to 32 or 64 bits.
Intrinsic::ID conversionFor(const Function &F, bool FromDouble, bool IsSigned,
                            bool IsWide) {
  const bool Flushes =
      !FromDouble && F.getDenormalMode(APFloat::IEEEsingle()).inputsAreZero();
  return Intrinsic::lookupIntrinsicID(
      (Twine("llvm.nvvm.") + (FromDouble ? "d2" : "f2") +
       (IsSigned ? "" : "u") + (IsWide ? "ll" : "i") + ".rz" +
       (Flushes ? ".ftz" : ""))
          .str());
}

Value *convert(IRBuilderBase &Builder, Value *From, Type *To, bool IsSigned) {
  if (To->isVectorTy() || To->getIntegerBitWidth() > 64)
    return IsSigned ? Builder.CreateFPToSI(From, To)
                    : Builder.CreateFPToUI(From, To);
  const bool FromDouble = From->getType()->isDoubleTy();
  if (!FromDouble)
    From = Builder.CreateFPCast(From, Builder.getFloatTy());
  const Intrinsic::ID Which =
      conversionFor(*Builder.GetInsertBlock()->getParent(), FromDouble,
                    IsSigned, To->getIntegerBitWidth() > 32);
  return Builder.CreateTrunc(Builder.CreateIntrinsic(Which, {}, From), To);
}

} // namespace

/// A float that does not fit its integer is undefined in C++, but programs rely
/// on what the instruction gives: `int Least = INFINITY`, or 44 for `(unsigned
/// char)300.f`. With -fno-strict-float-cast-overflow, clang has folded no cast.
void convertAsPtxDoes(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Cast = dyn_cast<IntrinsicInst>(&I);
      if (!Cast || !is_contained({Intrinsic::fptosi_sat, Intrinsic::fptoui_sat},
                                 Cast->getIntrinsicID()))
        continue;
      IRBuilder<> Builder(Cast);
      Cast->replaceAllUsesWith(
          convert(Builder, Cast->getArgOperand(0), Cast->getType(),
                  Cast->getIntrinsicID() == Intrinsic::fptosi_sat));
      Cast->eraseFromParent();
    }
}

/// clang's atomicCAS is sequentially consistent across the system, at the price
/// of two fences. nvcc's is relaxed and for the device, but its optimiser moves
/// no access across one, and locks rely on that. So the order stays until ours
/// has finished, and a scope of our own tells which ones to relax then.
void markLegacyAtomics(Module &M) {
  for (Function &F : M)
    if (F.getName().starts_with("_ZL") && F.getName().contains("AtomicCAS"))
      for (Instruction &I : instructions(F))
        if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
          Swap->setSyncScopeID(legacyScope(M));
}

void relaxLegacyAtomics(Module &M) {
  const SyncScope::ID Legacy = legacyScope(M);
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I);
      if (!Swap || Swap->getSyncScopeID() != Legacy)
        continue;
      Swap->setSyncScopeID(M.getContext().getOrInsertSyncScopeID("device"));
      Swap->setSuccessOrdering(AtomicOrdering::Monotonic);
      Swap->setFailureOrdering(AtomicOrdering::Monotonic);
    }
}

} // namespace cf::passes::nvcc
