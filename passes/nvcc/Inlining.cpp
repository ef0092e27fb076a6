// nvcc inlines every function until all its copies together are very large. A
// call that stays costs a stack frame, and hides its pointers' address spaces.

#include "passes/nvcc/NvccPasses.h"

#include "passes/core/CallGraph.h"
#include "passes/core/Debug.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

/// nvcc 13 makes 16 copies of 1,000 instructions, but not 8 of 4,000.
constexpr uint64_t MostInlined = 20'000;

} // namespace

unsigned sizeOf(const Instruction &I) {
  if (const auto *Address = dyn_cast<GetElementPtrInst>(&I))
    return Address->hasAllConstantIndices() ? 0 : 1;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->isAssumeLikeIntrinsic() ? 0 : 1;
  return isa<PHINode, AllocaInst, BitCastInst, AddrSpaceCastInst, FreezeInst,
             ExtractElementInst, InsertElementInst, ExtractValueInst,
             InsertValueInst>(I)
             ? 0
             : 1;
}

/// Without relocatable code, no other file can call a device function. Those
/// that no kernel reaches then go, with whatever they call that has no body.
void internalizeFunctions(Module &M) {
  for (Function &F : M)
    if (!F.isDeclaration() && !isKernel(F)) {
      F.setLinkage(GlobalValue::InternalLinkage);
      F.setComdat(nullptr);
    }
}

bool requestInlining(Function &F) {
  if (F.isDeclaration() || isKernel(F) ||
      F.hasFnAttribute(Attribute::NoInline) ||
      F.hasFnAttribute(Attribute::AlwaysInline))
    return false;
  uint64_t Size = 0;
  for (const Instruction &I : instructions(F)) {
    if (is_contained(I.operand_values(), &F))
      return false;
    Size += sizeOf(I);
  }
  const uint64_t Copies = F.getNumUses();
  CF_DEBUG("nvcc", "{}: {} copies of {} instructions", F.getName(), Copies,
           Size);
  if (Copies > 1 && Size * Copies > MostInlined)
    return false;
  F.addFnAttr(Attribute::AlwaysInline);
  return true;
}

} // namespace cf::passes::nvcc
