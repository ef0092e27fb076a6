// The plugin's entry point. Under clang it takes over the device's code
// generation and adds the host pass. Under opt, each step has a name:
//
//   cf-settle-products  the rounding of products that a loop carries
//   cf-mark             late IR, matched and with markers
//   cf-probe            the same, with the hooks of -cf-probe-ir
//   print<cf-listing>   the listing and the counter plan
//   cf-twins            the same as cf-mark, with the GPU's twins added
//   cf-register         the host pass
//   cf-cpu-*            fuse, lower and connect: the steps of --cf-cpu

#include "passes/codegen/Backend.h"
#include "passes/codegen/SymbolNames.h"
#include "passes/core/Options.h"
#include "passes/counters/MarkedUnit.h"
#include "passes/cpu/addresses/Addresses.h"
#include "passes/cpu/lower/Cpu.h"
#include "passes/host/HostPasses.h"
#include "passes/listing/ListingPrinter.h"
#include "passes/numerics/CarriedProducts.h"
#include "passes/nvcc/NvccPipeline.h"
#include "passes/twins/Twins.h"
#include "support/Demangle.h"

#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace cf::passes {
namespace {

void diagnose(Module &M, llvm::Error Failure) {
  if (Failure)
    M.getContext().emitError("counterflow: " + toString(std::move(Failure)));
}

/// Surrounds every step, since the libraries throw and LLVM cannot be unwound.
void catchErrors(Module &M, function_ref<void()> Run) {
  try {
    Run();
  } catch (const std::exception &Failure) {
    diagnose(M, createStringError(Twine(Failure.what())));
  }
}

/// Bypasses the context's diagnostics, where -Werror would fail a sound build.
void warnOfOmissions(const profile::Listing &Listing) {
  for (const profile::Kernel &Kernel : Listing.Kernels)
    if (!Kernel.Refusal.empty())
      errs() << Listing.Unit << ": warning: counterflow cannot count "
             << demangled(Kernel.Name)
             << " exactly, so it runs untouched: " << Kernel.Refusal << '\n';
  if (!Listing.Probing.Path.empty() &&
      all_of(Listing.Functions, [](auto &F) { return F.Sites.empty(); }))
    errs() << Listing.Unit << ": warning: the probe " << Listing.Probing.Path
           << " matches nothing in this file\n";
}

MarkedUnit markForTarget(Module &M, TargetMachine &Target) {
  if (!cpu::isRequested())
    return markUnit(M, Target, nullptr);
  uint32_t CalleeSlots = 0;
  return markUnit(M, Target, [&](Function &F, auto &Record, auto &Code) {
    return cpu::findAddressSources(F, Record, Code, CalleeSlots);
  });
}

bool generateDeviceCode(Module &M, TargetMachine &Chip, CodeGenFileType Type,
                        raw_pwrite_stream &Out) {
  if (!M.getTargetTriple().isNVPTX() || Type != CodeGenFileType::AssemblyFile)
    return false;
  const std::unique_ptr<TargetMachine> Family = targetFamily(M, Chip);
  TargetMachine &Target = Family ? *Family : Chip;
  if (options::Plain) {
    if (Family)
      Out << runBackend(M, Target, Stages::All);
    return Family != nullptr;
  }
  catchErrors(M, [&] {
    MarkedUnit Unit = markForTarget(M, Target);
    warnOfOmissions(Unit.Listing);
    if (cpu::isRequested())
      cpu::compileUnit(M, Unit.Listing, Target, options::Unit, Out);
    else
      diagnose(M, twins::writeDeviceImage(M, Unit, Target, Out));
  });
  return true;
}

void mendRelocatableCode(Module &M) {
  declareLaunchedKernels(M);
  joinRenamedStatics(M);
  renameImage(M, options::Unit);
}

void prepareHost(Module &M) {
  if (M.getTargetTriple().isNVPTX())
    return;
  registerUnit(M);
  if (cpu::isRequested())
    cpu::connectHost(M, options::Unit);
}

/// Under opt, the architecture is that of the module's functions.
llvm::Error markUnderOpt(Module &M, StringRef Pass) {
  std::string Problem;
  const Triple &Machine = M.getTargetTriple();
  const llvm::Target *Backend = TargetRegistry::lookupTarget(Machine, Problem);
  if (!Backend || !Machine.isNVPTX())
    return createStringError("this pass needs NVPTX code");
  StringRef Architecture = "sm_90";
  for (const Function &F : M)
    if (!F.isDeclaration() && F.hasFnAttribute("target-cpu"))
      Architecture = F.getFnAttribute("target-cpu").getValueAsString();
  std::unique_ptr<TargetMachine> Target(Backend->createTargetMachine(
      Machine, Architecture, "+ptx88", TargetOptions(), std::nullopt));
  if (Pass == "cf-probe" && options::Probe.empty())
    return createStringError("cf-probe needs -cf-probe-ir=FILE");
  MarkedUnit Unit = markForTarget(M, *Target);
  if (Pass == "cf-twins")
    return twins::addTwins(M, Unit.Listing).takeError();
  if (Pass == "print<cf-listing>")
    printListing(Unit.Listing, outs());
  return llvm::Error::success();
}

struct Step : PassInfoMixin<Step> {
  explicit Step(std::function<void(Module &)> Run) : Run(std::move(Run)) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    catchErrors(M, [&] { Run(M); });
    return PreservedAnalyses::none();
  }
  std::function<void(Module &)> Run;
};

bool addNamedStep(StringRef Name, ModulePassManager &Passes,
                  ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "cf-settle-products")
    Passes.addPass(createModuleToFunctionPassAdaptor(SettleCarriedProducts()));
  else if (is_contained(
               {"cf-mark", "cf-probe", "print<cf-listing>", "cf-twins"}, Name))
    Passes.addPass(Step([Name = Name.str()](Module &M) {
      diagnose(M, markUnderOpt(M, Name));
    }));
  else if (Name == "cf-register")
    Passes.addPass(Step(prepareHost));
  else if (Name == "cf-cpu-fuse")
    Passes.addPass(Step(cpu::fuseUnderOpt));
  else if (Name == "cf-cpu-lower")
    Passes.addPass(Step(cpu::lowerUnderOpt));
  else if (Name == "cf-cpu-connect")
    Passes.addPass(Step([](Module &M) { cpu::connectHost(M, "test"); }));
  else
    return false;
  return true;
}

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(addNamedStep);
  if (options::Nvcc)
    Builder.registerPipelineStartEPCallback(
        [](ModulePassManager &Passes, OptimizationLevel) {
          Passes.addPass(Step(dropHostCalls));
          Passes.addPass(Step(localizeSharedAddresses));
          Passes.addPass(Step(skipUnconfiguredLaunches));
        });
  nvcc::registerPasses(Builder);
  Builder.registerOptimizerLastEPCallback([](ModulePassManager &Passes,
                                             OptimizationLevel,
                                             ThinOrFullLTOPhase) {
    if (options::Nvcc)
      Passes.addPass(Step(keepParametersInPlace));
    Passes.addPass(createModuleToFunctionPassAdaptor(SettleCarriedProducts()));
    Passes.addPass(Step(checkSymbolNames));
  });
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        for (auto *Run : {mendRelocatableCode, lowerKernelAttributes,
                          lowerTextureReferences, lowerManagedVariables})
          Passes.addPass(Step(Run));
        if (!options::Plain)
          Passes.addPass(Step(prepareHost));
      });
}

} // namespace
} // namespace cf::passes

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Counterflow", COUNTERFLOW_VERSION,
          cf::passes::registerPasses, cf::passes::generateDeviceCode};
}
