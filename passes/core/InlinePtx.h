// What the passes need to know about a piece of inline PTX.

#pragma once

#include "isa/ptx/Statements.h"

#include "llvm/IR/Instruction.h"

namespace cf::passes {

/// The text of I as the IR spells it; empty unless I is inline PTX.
llvm::StringRef inlinePtxOf(const llvm::Instruction &I);

/// The PTX that such a text stands for. In it, `$1` or `${1:x}` is an operand,
/// `${:uid}` a number unique to the statement, and `$$` a dollar sign.
std::string expandTemplate(llvm::StringRef Template,
                           llvm::ArrayRef<std::string> Operands, size_t Unique);

/// Empty unless I is inline PTX. Its operands read `$0`, `$1` and so on.
std::vector<ptx::Statement> statementsOf(const llvm::Instruction &I);

/// I is inline PTX with an `exit` in it, or the intrinsic for one.
bool holdsExit(const llvm::Instruction &I);

/// I ends every thread that reaches it, and does nothing else.
bool isJustExit(const llvm::Instruction &I);

/// I is inline PTX that declares a name outside of braces, so that a second
/// copy of it in the same function would not assemble.
bool declaresOpenly(const llvm::Instruction &I);

} // namespace cf::passes
