// nvcc's kernel attributes that clang drops. The driver's prelude writes each
// as an annotation, and here it becomes what the back end reads:
//
//   __cluster_dims__(2, 3)   "nvvm.cluster_dim"="2,3,1"
//   __maxnreg__(40)          "nvvm.maxnreg"="40"

#include "passes/host/HostPasses.h"

#include "isa/ptx/Module.h"
#include "passes/core/Annotations.h"
#include "support/Demangle.h"

#include <fmt/ranges.h>

using namespace llvm;

namespace cf::passes {
namespace {

void requireClusters(const Function &Kernel) {
  uint32_t Generation =
      ptx::generationOf(Kernel.getFnAttribute("target-cpu").getValueAsString());
  if (Generation != 0 && Generation < 90)
    Kernel.getContext().emitError("the __cluster_dims__ of '" +
                                  demangled(Kernel.getName()) +
                                  "' needs -arch=sm_90 or newer");
}

} // namespace

void lowerKernelAttributes(Module &M) {
  if (!M.getTargetTriple().isNVPTX())
    return;
  for (auto &[Subject, Name, Numbers] : takeAnnotations(M, "__cf_nvvm.")) {
    auto *Kernel = dyn_cast<Function>(Subject);
    if (!Kernel)
      continue;
    if (Name == "cluster_dim") {
      requireClusters(*Kernel);
      // Zeros leave the size to the launch.
      Numbers.resize(3, Numbers.empty() ? 0 : 1);
    }
    Kernel->addFnAttr(("nvvm." + Name).str(),
                      fmt::format("{}", fmt::join(Numbers, ",")));
  }
}

} // namespace cf::passes
