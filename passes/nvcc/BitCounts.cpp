// Turns a loop that counts the bits of a word into `popc`. LLVM knows such
// loops, but its NVPTX target does not say that the instruction is fast.

#include "passes/nvcc/NvccPasses.h"

#include "llvm/Analysis/TargetTransformInfoImpl.h"
#include "llvm/Transforms/Scalar/LoopIdiomRecognize.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

struct CountsBitsFast : TargetTransformInfoImplCRTPBase<CountsBitsFast> {
  explicit CountsBitsFast(const DataLayout &Layout)
      : TargetTransformInfoImplCRTPBase(Layout) {}

  TTI::PopcntSupportKind getPopcntSupport(unsigned) const override {
    return TTI::PSK_FastHardware;
  }
};

} // namespace

PreservedAnalyses CountBits::run(Loop &L, LoopAnalysisManager &Analyses,
                                 LoopStandardAnalysisResults &Known,
                                 LPMUpdater &Updater) {
  if (Known.SE.hasLoopInvariantBackedgeTakenCount(&L))
    return PreservedAnalyses::all();
  TargetTransformInfo Target(
      std::make_unique<CountsBitsFast>(L.getHeader()->getDataLayout()));
  LoopStandardAnalysisResults WithTarget{Known.AA, Known.AC,  Known.DT,
                                         Known.LI, Known.SE,  Known.TLI,
                                         Target,   Known.MSSA};
  return LoopIdiomRecognizePass().run(L, Analyses, WithTarget, Updater);
}

} // namespace cf::passes::nvcc
