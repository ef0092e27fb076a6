// Operations that mean something else under nvcc than under clang.

#include "passes/nvcc/NvccPasses.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

SyncScope::ID legacyScope(const Module &M) {
  return M.getContext().getOrInsertSyncScopeID("counterflow-legacy");
}

} // namespace

/// `(unsigned char)300.f` is undefined, and image code relies on nvcc's 44.
void convertThrough32Bits(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (!isa<FPToSIInst, FPToUIInst>(I) ||
          I.getType()->getScalarSizeInBits() >= 32)
        continue;
      IRBuilder<> Builder(&I);
      Value *Wide =
          Builder.CreateCast(cast<CastInst>(I).getOpcode(), I.getOperand(0),
                             I.getType()->getWithNewBitWidth(32));
      I.replaceAllUsesWith(Builder.CreateTrunc(Wide, I.getType()));
      I.eraseFromParent();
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
