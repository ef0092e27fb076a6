// The pieces of a statement end up in different blocks, which the back end lays
// out as it likes, so no brace can span them. What such braces declare gets a
// name of its own, and is declared at the start of the function:
//
//   { .reg .pred p; L: setp... p; @p bra L; }      .reg .pred __cf_s1_p;

#pragma once

#include "passes/lifting/AsmText.h"

namespace cf::passes {

struct SharedNames {
  /// Also those of the held operands.
  std::string Declarations;
  /// For each statement of the code: it is a brace or a declaration that goes.
  std::vector<bool> IsDropped;
  /// For each asm statement: its text has changed.
  std::vector<bool> IsChanged;
};

/// Renames them in the code of Text.
SharedNames shareNames(AsmText &Text);

/// The PTX type of the registers that a constraint's letter stands for.
llvm::StringRef registerType(char Class);

} // namespace cf::passes
