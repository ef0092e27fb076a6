#include "passes/codegen/Backend.h"

#include "abi/Abi.h"
#include "passes/codegen/MachineObserver.h"
#include "passes/codegen/TwinFusion.h"

#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/PassInfo.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cf::passes {
namespace {

StringRef argumentOf(const Pass &P) {
  const PassInfo *Info = Pass::lookupPassInfo(P.getPassID());
  return Info ? Info->getPassArgument() : "";
}

bool movesCodeBetweenBlocks(StringRef Argument) {
  return is_contained({"early-tailduplication", "early-machinelicm",
                       "machine-cse", "machine-sink", "branch-folder",
                       "tailduplication", "block-placement"},
                      Argument);
}

/// Runs one of the plugin's functions as a machine pass.
class MachineStep : public MachineFunctionPass {
public:
  enum class Keeps : uint8_t { Nothing, ControlFlow, All };
  using Callback = std::function<bool(MachineFunction &)>;
  static inline char ID = 0;

  MachineStep(Keeps Kept, Callback Run)
      : MachineFunctionPass(ID), Kept(Kept), Run(std::move(Run)) {}

  StringRef getPassName() const override { return "Counterflow machine step"; }
  bool runOnMachineFunction(MachineFunction &MF) override { return Run(MF); }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    if (Kept == Keeps::All)
      Usage.setPreservesAll();
    else if (Kept == Keeps::ControlFlow)
      Usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

private:
  Keeps Kept;
  Callback Run;
};

/// Stands between the target, which adds its passes, and the pass manager.
class PipelineFilter : public legacy::PassManagerBase {
public:
  PipelineFilter(legacy::PassManager &Passes, Stages Which,
                 MachineObserver *Observer)
      : Passes(Passes), Which(Which), Observer(Observer) {}

  void add(Pass *Added) override {
    std::unique_ptr<Pass> P(Added);
    StringRef Argument = argumentOf(*P);
    if (Argument == "nvptx-isel")
      Now = Phase::Selection;
    if (!isWanted(*P, Argument))
      return;

    if (Argument == "nvptx-asm-printer") {
      Now = Phase::Printed;
      observe(&MachineObserver::recordPrinted);
      if (Observer)
        Observer->attachTo(static_cast<AsmPrinter &>(*P));
    }
    // The next after machine-sink, which nvcc's lines do without.
    if (Argument == "peephole-opt" && Which == Stages::FromSelection)
      Passes.add(new MachineStep(MachineStep::Keeps::ControlFlow, raiseHooks));
    Passes.add(P.release());
    if (Now == Phase::Machine)
      observe(&MachineObserver::follow);
    if (Argument == "finalize-isel") {
      Now = Phase::Machine;
      if (Which == Stages::FromSelection)
        Passes.add(new MachineStep(MachineStep::Keeps::Nothing, joinTables));
      observe(&MachineObserver::recordSelected);
    }
  }

  bool isComplete() const { return Now == Phase::Printed; }

private:
  enum class Phase : uint8_t { IR, Selection, Machine, Printed };

  void observe(void (MachineObserver::*Look)(MachineFunction &)) {
    auto Run = [By = Observer, Look](MachineFunction &MF) {
      (By->*Look)(MF);
      return false;
    };
    if (Observer)
      Passes.add(new MachineStep(MachineStep::Keeps::All, Run));
  }

  bool isWanted(Pass &P, StringRef Argument) const {
    if (Which == Stages::All || P.getAsImmutablePass())
      return true;
    if (Now == Phase::IR)
      return Argument == "stack-protector"; // Selection reads its result.
    return Which != Stages::SelectionOnly || !movesCodeBetweenBlocks(Argument);
  }

  legacy::PassManager &Passes;
  Stages Which;
  MachineObserver *Observer;
  Phase Now = Phase::IR;
};

} // namespace

std::string runBackend(Module &M, TargetMachine &Target, Stages Which,
                       MachineObserver *Observer) {
  SmallString<0> Ptx;
  raw_svector_ostream Out(Ptx);
  {
    // The analyses that clang gives its own code generation.
    legacy::PassManager Passes;
    const TargetOptions &Options = Target.Options;
    Passes.add(
        createTargetTransformInfoWrapperPass(Target.getTargetIRAnalysis()));
    Passes.add(new TargetLibraryInfoWrapperPass(
        TargetLibraryInfoImpl(M.getTargetTriple(), Options.VecLib)));
    Passes.add(new RuntimeLibraryInfoWrapper(
        M.getTargetTriple(), Options.ExceptionModel, Options.FloatABIType,
        Options.EABIVersion, Options.MCOptions.ABIName, Options.VecLib));

    PipelineFilter Filter(Passes, Which, Observer);
    if (Target.addPassesToEmitFile(Filter, Out, nullptr,
                                   CodeGenFileType::AssemblyFile) ||
        !Filter.isComplete())
      reportFatalInternalError("counterflow: this LLVM's NVPTX pipeline is not "
                               "the one that the plugin was written for");
    Passes.run(M);
  }
  return Ptx.str().str();
}

std::unique_ptr<Module>
extractFunctions(const Module &M,
                 function_ref<bool(const Function &)> IsChosen) {
  ValueToValueMapTy Map;
  std::unique_ptr<Module> Copy = CloneModule(M, Map, [&](const GlobalValue *G) {
    if (const auto *F = dyn_cast<Function>(G))
      return IsChosen(*F);
    // The back end may declare a shared variable inside the one function that
    // uses it, where the copy's functions would not see it.
    return G->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED ||
           G->getName().starts_with(abi::LinkPrefix) ||
           G->getName().starts_with("__cf_probe_");
  });
  StripDebugInfo(*Copy);
  Copy->setModuleInlineAsm("");
  for (GlobalVariable &Variable : make_early_inc_range(Copy->globals()))
    if (Variable.getName().starts_with("llvm."))
      Variable.eraseFromParent();
  return Copy;
}

} // namespace cf::passes
