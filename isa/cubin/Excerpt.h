// Cuts a cubin down to some of its functions. A library's cubin can hold
// thousands, and a copy that serves one kernel should not bring them all.

#pragma once

#include "isa/cubin/CubinEditor.h"

namespace cf::cubin {

/// The function, and then those that its code names, directly or not.
std::vector<CubinEditor::Function>
functionsNamedFrom(const CubinEditor &File, const CubinEditor::Function &First);

/// A linked cubin with these functions and all variables, but no debug
/// information. Data that pointed to another function no longer does. Throws
/// FormatError.
std::string excerptOf(const CubinEditor &File,
                      const std::vector<CubinEditor::Function> &Kept);

} // namespace cf::cubin
