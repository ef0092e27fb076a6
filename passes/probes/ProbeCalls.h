// A probe's hooks in one function. They are calls while its counters are
// planned, so that the plan trusts no value that a hook can change, and are
// inlined afterwards, so that they are not counted.

#pragma once

#include "passes/listing/SourcePositions.h"
#include "passes/probes/ProbeModule.h"
#include "passes/probes/Sites.h"

#include "llvm/IR/IRBuilder.h"

namespace cf::passes {

class ProbeCalls {
public:
  /// A block of the listing, and one of the IR that runs whenever that does.
  using Anchor = std::pair<uint32_t, llvm::BasicBlock *>;

  /// F is the unit's function of that index. Kernels are those that reach it;
  /// an empty name stands for those of other units. Throws Error.
  ProbeCalls(const ProbeModule &Probe, llvm::Function &F,
             profile::Listing &Unit, uint32_t Index, SourcePositions &Positions,
             llvm::ArrayRef<Anchor> Anchors,
             llvm::ArrayRef<std::string> Kernels);

  /// Adds the sites' counters as tallies, numbered from FirstCounter. Returns
  /// how many.
  uint32_t inlineAll(uint32_t FirstCounter);

private:
  std::vector<IrSite> findSites(SourcePositions &Positions,
                                llvm::ArrayRef<Anchor> Anchors) const;
  void call(uint32_t Hook, IrSite &Site, llvm::Instruction *Before);
  llvm::Value *state(llvm::IRBuilderBase &Builder) const;
  void replace(IrSite &Site, llvm::Instruction *Next);
  void keepWithoutState(llvm::Instruction &I) const;

  const ProbeModule &Probe;
  llvm::Function &F;
  profile::Listing &Unit;
  uint32_t Index;
  /// One for each of the function's sites.
  std::vector<llvm::CallInst *> Calls;
  /// On the CPU they stay, for the launches that are not selected.
  std::vector<llvm::Instruction *> Replaced;
};

} // namespace cf::passes
