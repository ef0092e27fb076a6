#include "passes/codegen/SymbolNames.h"

#include "passes/core/CallGraph.h"
#include "support/Demangle.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cf::passes {

void checkSymbolNames(Module &M) {
  if (!M.getTargetTriple().isNVPTX())
    return;
  for (GlobalValue &Symbol : M.global_values()) {
    const auto *F = dyn_cast<Function>(&Symbol);
    if (isASCII(Symbol.getName()) ||
        (Symbol.hasLocalLinkage() && !(F && isKernel(*F))))
      continue;
    M.getContext().emitError("the name of '" + demangled(Symbol.getName()) +
                             "' is not ASCII, which PTX requires; rename it");
    // Code generation goes on after an error.
    Symbol.setName("__cf_" + toHex(Symbol.getName()));
  }
}

} // namespace cf::passes
