// nvcc's dialect of `asm` statements.

#pragma once

#include "passes/frontend/TokenRun.h"

#include "clang/Sema/Sema.h"

namespace cf::frontend {

/// For a run that starts with `asm`. Supplies the commas between operands, and
/// on the device's side the second `%` of `%laneid`.
void respellAssembly(TokenRun &Run, bool OnDevice);

/// For a declaration on the device's side, before its code is generated. Puts
/// the text of "C" operands into their templates, and converts operands that
/// are objects, whose bytes clang would pass.
void completeAssembly(clang::Sema &S, clang::Decl &D);

} // namespace cf::frontend
