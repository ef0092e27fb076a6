#pragma once

#include "llvm/IR/Module.h"

namespace cf::passes {

/// PTX has only ASCII names. The back end respells those that stay within the
/// file, and crashes on the others. This gives an error for each of them.
void checkSymbolNames(llvm::Module &M);

} // namespace cf::passes
