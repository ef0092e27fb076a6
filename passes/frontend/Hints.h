// Cures for the errors that programs for nvcc, or for an older CUDA, still
// meet.

#pragma once

#include "clang/Basic/Diagnostic.h"

namespace cf::frontend {

/// Empty if there is none for this error or note.
llvm::StringRef hintFor(const clang::Diagnostic &Message);

/// The class that an argument of a message names, or nothing.
llvm::StringRef classInArgument(const clang::Diagnostic &Message, unsigned At);

} // namespace cf::frontend
