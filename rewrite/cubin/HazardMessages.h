// Tells users where their control fields fall short, and what is slow.

#pragma once

#include "rewrite/cubin/Assembly.h"

namespace cf::rewrite {

/// What the old code had too is left out: its compiler knows better than we do.
void warnOfHazards(const EditedFunction &F, const sass::Assembler &Tool,
                   Messages &Problems);

/// By the index of its line, each conflict as in `R0, R2 and R4 are in one
/// bank`.
std::map<uint32_t, std::string>
describeBankConflicts(const sass::Function &F, const sass::Assembler &Tool);

} // namespace cf::rewrite
