// Carried products (CarriedProducts.h) in a loop that is all inline PTX.

#pragma once

#include "llvm/ADT/StringRef.h"

namespace cf::passes {

/// The text of an asm statement, with `.rn` on each such multiplication.
std::string roundCarriedInside(llvm::StringRef Template);

} // namespace cf::passes
