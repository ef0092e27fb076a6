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
  /// What its integers hold.
  probe::Type OfIntegers = probe::Type::Bits;
  /// It is inline PTX with an access whose address cannot be told.
  bool HidesAccess = false;

  // These pass over what a hook cannot have as words.
  void addResult();
  void addOperand(llvm::Value *Operand);
};

/// A hook gets a struct as a vector, and the result of a compare-and-swap
/// without its flag. Null if there is no such type.
llvm::Type *plainTypeOf(const llvm::Instruction &I);

/// None for what becomes no code, and two for a copy. They lack positions.
/// It may add instructions without effects, but none behind I but for a phi.
llvm::SmallVector<IrSite, 1> sitesOf(llvm::Instruction &I);

} // namespace cf::passes
