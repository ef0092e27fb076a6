// A program can call a kernel's stub with no `<<<>>>`, through a pointer or a
// template. nvcc's stub then returns, and the runtime keeps an error. clang's
// would launch with whatever is on its stack.

#include "passes/host/HostPasses.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cf::passes {

void skipUnconfiguredLaunches(Module &Host) {
  Function *Pop = Host.getFunction("__cudaPopCallConfiguration");
  if (!Pop)
    return;
  for (User *U : Pop->users()) {
    auto *Call = dyn_cast<CallInst>(U);
    if (!Call || !Call->use_empty() ||
        !Call->getFunction()->getName().contains("__device_stub__"))
      continue;
    IRBuilder<> Builder(Call->getNextNode());
    Instruction *End = SplitBlockAndInsertIfThen(Builder.CreateIsNotNull(Call),
                                                 Builder.GetInsertPoint(),
                                                 /*Unreachable=*/true);
    ReplaceInstWithInst(End, ReturnInst::Create(Host.getContext()));
  }
}

} // namespace cf::passes
