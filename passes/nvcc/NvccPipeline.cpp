#include "passes/nvcc/NvccPipeline.h"

#include "passes/core/Options.h"
#include "passes/nvcc/NvccPasses.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

struct OnModule : PassInfoMixin<OnModule> {
  void (*Run)(Module &);

  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    Run(M);
    return PreservedAnalyses::none();
  }
};

struct OnFunction : PassInfoMixin<OnFunction> {
  bool (*Run)(Function &, FunctionAnalysisManager &);

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) const {
    return Run(F, Analyses) ? PreservedAnalyses::none()
                            : PreservedAnalyses::all();
  }
};

template <bool (*Run)(Function &)> OnFunction onFunction() {
  return {{}, [](Function &F, FunctionAnalysisManager &) { return Run(F); }};
}

/// Only leaves requests for LLVM's unroller, which runs right behind it.
struct OnLoop : PassInfoMixin<OnLoop> {
  static PreservedAnalyses run(Loop &L, LoopAnalysisManager &,
                               LoopStandardAnalysisResults &Known,
                               LPMUpdater &) {
    requestFullUnrolling(L, Known.SE);
    return PreservedAnalyses::all();
  }
};

/// Only leaves requests for LLVM's inliner, which comes to the callers later.
struct OnCallGraph : PassInfoMixin<OnCallGraph> {
  static PreservedAnalyses run(LazyCallGraph::SCC &Functions,
                               CGSCCAnalysisManager &, LazyCallGraph &,
                               CGSCCUpdateResult &) {
    if (Functions.size() == 1)
      requestInlining(Functions.begin()->getFunction());
    return PreservedAnalyses::all();
  }
};

void adoptMeaning(Module &M) {
  convertAsPtxDoes(M);
  markLegacyAtomics(M);
  placeVariables(M);
  lowerPackedIntegers(M);
  linkMathBuiltins(M, options::Libdevice);
}

} // namespace

void registerPasses(PassBuilder &Builder) {
  if (!options::Nvcc || options::Libdevice.empty())
    return;
  Builder.registerPipelineStartEPCallback([&Builder](ModulePassManager &Passes,
                                                     OptimizationLevel Level) {
    if (!options::Relocatable) {
      Passes.addPass(OnModule{{}, internalizeFunctions});
      Passes.addPass(GlobalDCEPass());
    }
    Passes.addPass(OnModule{{}, adoptMeaning});
    // The target's own run of this came before the library was linked.
    cantFail(Builder.parsePassPipeline(Passes, "nvvm-reflect"));
    if (Level != OptimizationLevel::O0)
      Passes.addPass(
          createModuleToFunctionPassAdaptor(onFunction<copyLocalsAsVectors>()));
  });
  Builder.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(createModuleToFunctionPassAdaptor(
            OnFunction{{}, noteSignedStrides}));
      });
  // This point is between inlining into a function and simplifying it.
  Builder.registerCGSCCOptimizerLateEPCallback([](CGSCCPassManager &Passes,
                                                  OptimizationLevel Level) {
    if (Level == OptimizationLevel::O0)
      return;
    Passes.addPass(OnCallGraph());
    Passes.addPass(
        createCGSCCToFunctionPassAdaptor(onFunction<copyLocalsAsVectors>()));
  });
  Builder.registerLateLoopOptimizationsEPCallback(
      [](LoopPassManager &Passes, OptimizationLevel Level) {
        if (Level == OptimizationLevel::O0)
          return;
        Passes.addPass(CountBits());
        Passes.addPass(OnLoop());
      });
  Builder.registerVectorizerStartEPCallback(
      [&Builder](FunctionPassManager &Passes, OptimizationLevel Level) {
        if (Level == OptimizationLevel::O0)
          return;
        Passes.addPass(onFunction<expandCopies>());
        cantFail(Builder.parsePassPipeline(
            Passes, "sroa,instcombine<no-verify-fixpoint>,loop(loop-rotate)"));
        Passes.addPass(OnFunction{{}, unrollPartly});
      });
  Builder.registerOptimizerLastEPCallback([&Builder](ModulePassManager &Passes,
                                                     OptimizationLevel Level,
                                                     ThinOrFullLTOPhase) {
    Passes.addPass(OnModule{{}, relaxLegacyAtomics});
    if (Level == OptimizationLevel::O0)
      return;
    // The back end joins neighbouring accesses by their alignment, which a
    // generic address hides.
    Passes.addPass(
        createModuleToFunctionPassAdaptor(onFunction<alignLocalArrays>()));
    cantFail(Builder.parsePassPipeline(
        Passes, "function(infer-address-spaces,infer-alignment)"));
    Passes.addPass(createModuleToFunctionPassAdaptor(onFunction<packFlags>()));
    Passes.addPass(
        createModuleToFunctionPassAdaptor(OnFunction{{}, branchBackOnTrue}));
    if (!options::Relocatable)
      Passes.addPass(OnModule{{}, markGlobalPointers});
  });
}

} // namespace cf::passes::nvcc
