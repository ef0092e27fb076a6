// LLVM generates code for a family of chips, such as sm_100f, but clang has no
// name for one. So clang compiles for sm_100, and the target changes here.

#include "passes/host/HostPasses.h"

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cf::passes {

static cl::opt<bool> ForFamily("cf-family",
                               cl::desc("Generate code for the chip's family"));

std::unique_ptr<TargetMachine> targetFamily(Module &M,
                                            const TargetMachine &Chip) {
  if (!ForFamily)
    return nullptr;
  const std::string Family = (Chip.getTargetCPU() + "f").str();
  for (Function &F : M)
    if (F.hasFnAttribute("target-cpu"))
      F.addFnAttr("target-cpu", Family);
  return std::unique_ptr<TargetMachine>(Chip.getTarget().createTargetMachine(
      Chip.getTargetTriple(), Family, Chip.getTargetFeatureString(),
      Chip.Options, Chip.getRelocationModel(), Chip.getCodeModel(),
      Chip.getOptLevel()));
}

} // namespace cf::passes
