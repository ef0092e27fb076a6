// Adds statements and results to a piece of inline PTX.

#pragma once

#include "isa/ptx/Statements.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"

namespace cf::passes {

class AsmEditor {
public:
  explicit AsmEditor(llvm::CallInst &Call);

  /// In the statements, immediate operands are numbers, and the others names
  /// that inserted text can use too.
  llvm::ArrayRef<ptx::Statement> statements() const { return Statements; }

  /// Goes by the last declaration of Name before Offset, here or in the
  /// function's earlier inline PTX.
  bool isPredicate(llvm::StringRef Name, size_t Offset) const;

  /// Null unless Name is that of an input in a register.
  llvm::Value *inputNamed(llvm::StringRef Name) const;

  /// Returns the name of a new 32-bit result.
  std::string addResult();
  /// Offset is that of a statement. Calls must come in ascending order of it.
  void insert(size_t Offset, llvm::StringRef More);

  /// Replaces the call, and returns the new results.
  llvm::SmallVector<llvm::Value *> apply();

private:
  std::string withOperands(llvm::StringRef Named) const;

  llvm::CallInst &Call;
  const llvm::InlineAsm &Asm;
  llvm::SmallVector<llvm::Type *> ResultTypes;
  /// One for each operand; null for a result.
  llvm::SmallVector<llvm::Value *> Inputs;
  /// What the IR escapes with `$`, as it spells that, by its name's number.
  llvm::SmallVector<std::string> Escapes;
  std::string Text;
  std::vector<ptx::Statement> Statements;
  size_t InsertedBytes = 0;
  unsigned AddedResults = 0;
};

} // namespace cf::passes
