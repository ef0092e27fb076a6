// Offsets of code that a cubin holds as constants: the tables of switches, and
// those that turn a pointer into one of a kernel's routines.

#pragma once

#include "rewrite/cubin/Assembly.h"

namespace cf::rewrite {

/// Changes the constants, and the attribute that lists the tables. Symbols must
/// not have moved yet. Throws Error.
void moveJumpTables(cubin::CubinEditor &File, const EditedFunction &F,
                    const cubin::Moves &M,
                    std::vector<cubin::CubinEditor::Function> CalledBy,
                    std::vector<cubin::Attribute> &Attributes,
                    Messages &Problems);

} // namespace cf::rewrite
