// Orders the steps of the lowering, and offers them to the plugin and to opt.

#include "passes/cpu/lower/Cpu.h"

#include "passes/core/Fusion.h"
#include "passes/core/Options.h"
#include "passes/cpu/addresses/Addresses.h"
#include "passes/cpu/instructions/Calls.h"
#include "passes/cpu/lower/Lowering.h"
#include "passes/lifting/LiftedFlow.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace cf::passes::cpu {
namespace {

cl::opt<bool> Requested("cf-cpu", cl::desc("Build kernels for the CPU"));

cl::opt<bool> Baseline("cf-cpu-baseline",
                       cl::desc("Build kernels that run on any x86-64"));

/// Returns whether all of the unit can run on a CPU.
bool lower(UnitPlan &Unit, StringRef UnitId, bool FusesEverywhere,
           bool UseAvx2) {
  if (Unit.M.getDataLayout().getPointerSizeInBits(SharedSpace) != 64) {
    Unit.M.getContext().emitError(
        "--cf-cpu cannot run code with short pointers");
    return false;
  }
  Unit.IsRelocatable = options::Relocatable;
  // The back end fuses nothing in a function that is not to be optimised.
  for (Function &F : Unit.M)
    if (!F.hasOptNone())
      for (BasicBlock &Block : F)
        fuseMultiplyAdds(Block, FusesEverywhere);
  for (Function &F : Unit.M) {
    // For the functions that no kernel counts. A jump that stays is rejected
    // with its line, if a kernel can reach it.
    consumeError(liftInlineFlow(F, FusesEverywhere).takeError());
    markAddresses(F);
  }
  adoptSymbols(Unit, UnitId);
  for (LoweredFunction &Code : Unit.Functions) {
    pinSemantics(Code);
    translateCalls(Code, Unit.IsRelocatable);
  }
  findCallees(Unit);
  rejectClusterBarriers(Unit);
  if (Unit.Lines.hasRejected())
    return false;
  addWaits(Unit);
  testAlignment(Unit);
  lowerSharedMemory(Unit);
  lowerMarkers(Unit);
  describeUnit(Unit, UnitId, UseAvx2);

  std::string Problems;
  raw_string_ostream Stream(Problems);
  bool IgnoredDebugInfo = false;
  if (!verifyModule(Unit.M, &Stream, &IgnoredDebugInfo))
    return true;
  Unit.M.getContext().emitError("--cf-cpu made invalid code: " + Problems);
  return false;
}

} // namespace

bool isRequested() { return Requested; }

void compileUnit(Module &Marked, const profile::Listing &Listing,
                 const TargetMachine &Device, StringRef UnitId,
                 raw_pwrite_stream &Out) {
  UnitPlan Unit(Marked, Listing);
  bool UseAvx2 = !Baseline && hostHasAvx2();
  if (lower(Unit, UnitId, Device.Options.AllowFPOpFusion == FPOpFusion::Fast,
            UseAvx2))
    emitObject(Unit, UseAvx2, Out);
}

void fuseUnderOpt(Module &M) {
  for (Function &F : M)
    for (BasicBlock &Block : F)
      fuseMultiplyAdds(Block, /*Everywhere=*/false);
}

void lowerUnderOpt(Module &M) {
  profile::Listing Empty;
  UnitPlan Unit(M, Empty);
  lower(Unit, "test", /*FusesEverywhere=*/false, /*UseAvx2=*/false);
}

} // namespace cf::passes::cpu
