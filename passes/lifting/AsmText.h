// The inline PTX of a function, read as one text: a brace, a register or a
// label of one `asm` statement can serve another.

#pragma once

#include "isa/ptx/Scopes.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/Error.h"

namespace cf::passes {

/// An operand of a statement that is cut. It lives in a register of that name.
struct HeldOperand {
  std::string Name;
  /// The letter of its constraint.
  char Class = 'r';
  /// Null for a result.
  llvm::Value *Input = nullptr;
};

struct AsmStatement {
  llvm::CallBase *Call = nullptr;
  /// Its part of AsmText::Code.
  size_t First = 0;
  size_t End = 0;
  /// It becomes several pieces, with none of its own operands.
  bool IsCut = false;
  bool HasLabel = false;
  llvm::SmallVector<HeldOperand, 0> Held = {};
};

struct AsmText {
  /// With its number, names an operand of a statement that is not cut.
  static constexpr llvm::StringLiteral OperandPrefix = "%__cf_operand_";

  std::vector<AsmStatement> Statements;
  std::vector<ptx::Statement> Code;
  /// The labels that each `bra` and `brx` of Code leads to.
  llvm::DenseMap<size_t, std::vector<size_t>> Targets;
  /// The labels at the end of Code that stand for those of an `asm goto`.
  llvm::DenseMap<size_t, llvm::BasicBlock *> Gotos;
};

/// Whether a statement that is cut has a cut before and behind S.
bool partsPieces(const ptx::Statement &S);

/// Empty if F has nothing to cut. An error says why it cannot be done.
llvm::Expected<AsmText> readAsmText(llvm::Function &F);

} // namespace cf::passes
