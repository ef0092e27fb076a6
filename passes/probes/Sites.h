// What an instruction of late IR is to a probe.

#pragma once

#include "rewrite/probes/Declarations.h"

#include "llvm/IR/Instruction.h"

namespace cf::passes {

struct IrSite {
  /// Hooks stand before it, or behind it.
  llvm::Instruction *At = nullptr;
  rewrite::SiteFacts Facts = {};
  // Each is null where the site has none.
  llvm::Value *Guard = nullptr;
  /// A pointer, or an integer.
  llvm::Value *Address = nullptr;
  llvm::Value *Result = nullptr;
  llvm::SmallVector<llvm::Value *, probe::abi::MostOperands> Operands = {};
};

/// None for what becomes no code, and two for a copy. They lack positions.
llvm::SmallVector<IrSite, 1> sitesOf(llvm::Instruction &I);

} // namespace cf::passes
