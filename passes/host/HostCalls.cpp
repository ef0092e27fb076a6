// What nvcc leaves out of device code, with a warning or none: calls of host
// functions, which the front-end plugin has marked, and the `throw` of a
// constexpr function. A result is zero, and what would not return traps.

#include "passes/host/HostPasses.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cf::passes {
namespace {

bool startsThrow(const Function &F) {
  return F.getName() == "__cxa_allocate_exception" ||
         F.getName() == "__cxa_rethrow";
}

CallInst *anyCallOf(Function &F) {
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallInst>(U);
        Call && Call->getCalledOperand() == &F)
      return Call;
  return nullptr;
}

} // namespace

void dropHostCalls(Module &M) {
  if (!M.getTargetTriple().isNVPTX())
    return;
  for (Function &F : M) {
    if (!F.isDeclaration() ||
        !(F.getSection() == "__cf_host_only" || startsThrow(F)))
      continue;
    while (CallInst *Call = anyCallOf(F)) {
      if (Call->doesNotReturn() || startsThrow(F)) {
        Function &Caller = *Call->getFunction();
        IRBuilder<>(Call).CreateIntrinsic(Intrinsic::trap, {});
        changeToUnreachable(Call);
        removeUnreachableBlocks(Caller);
        continue;
      }
      if (!Call->use_empty())
        Call->replaceAllUsesWith(Constant::getNullValue(Call->getType()));
      Call->eraseFromParent();
    }
    F.replaceAllUsesWith(Constant::getNullValue(F.getType()));
  }
}

} // namespace cf::passes
