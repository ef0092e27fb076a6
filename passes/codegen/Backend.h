// Runs the NVPTX back end, whole or in part, and returns its PTX.

#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace cf::passes {

class MachineObserver;

enum class Stages : uint8_t {
  /// Every pass that clang would run. Leaves the module as late IR.
  All,
  /// For a module that is late IR already: IR passes would change its floating
  /// point and its control flow if they ran again.
  FromSelection,
  /// As FromSelection, but keeps the blocks and branches that selection makes.
  SelectionOnly,
};

std::string runBackend(llvm::Module &M, llvm::TargetMachine &Target,
                       Stages Which, MachineObserver *Observer = nullptr);

/// A copy of late IR without debug information, in which only the chosen
/// functions, the shared variables, the unit's link table and a probe's
/// variables are definitions.
/// Its PTX refers to everything else by the name that it has in M's.
std::unique_ptr<llvm::Module>
extractFunctions(const llvm::Module &M,
                 llvm::function_ref<bool(const llvm::Function &)> IsChosen);

} // namespace cf::passes
