// Turns the inline PTX of one function into IR.

#pragma once

#include "isa/ptx/Statements.h"
#include "passes/cpu/instructions/Operation.h"

namespace cf::passes::cpu {

/// Scopes, registers and the carry flag can outlive one `asm` statement, so a
/// function's statements must be given in order.
class InlinePtx {
public:
  explicit InlinePtx(LoweredFunction &Code)
      : Code(Code), B(Code.F.getContext()) {}

  /// Replaces Call, or reports why it cannot.
  void translate(llvm::CallInst &Call);

  /// Turns the registers, which are variables until then, into values.
  void finish();

private:
  using Scope = llvm::StringMap<llvm::AllocaInst *>;

  llvm::AllocaInst *makeRegister(unsigned Bits);
  llvm::AllocaInst *findRegister(llvm::StringRef Name) const;
  bool bindOperands(llvm::SmallVectorImpl<std::string> &Names);
  bool declare(const ptx::Statement &S);
  /// Reports the statement and returns false if it cannot be translated.
  bool run(const ptx::Statement &S);
  llvm::Value *read(llvm::StringRef Operand);
  llvm::Value *readAddress(llvm::StringRef Sum);

  LoweredFunction &Code;
  llvm::IRBuilder<> B;
  llvm::CallInst *Current = nullptr;
  llvm::SmallVector<Scope, 2> Scopes{1};
  llvm::SmallVector<llvm::AllocaInst *> AllRegisters;
  llvm::AllocaInst *Carry = nullptr;
};

} // namespace cf::passes::cpu
