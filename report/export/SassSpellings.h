// Machine opcodes for simulators, whose tables end at earlier GPUs.

#pragma once

#include "isa/sass/Instruction.h"

#include <span>

namespace cf::report {

/// Volta's mnemonics that PPT-GPU looks up, by the unit that it gives them.
struct UnitOpcodes {
  std::string_view Unit;
  std::string_view Names;
};
std::span<const UnitOpcodes> pptGpuUnits();

// Each gives the instruction's own opcode, if that is known.

/// For every GPU that PPT-GPU ships. A generic access stays as it is.
std::string pptGpuSpelling(const sass::Instruction &I);
/// For its table of Ampere.
std::string accelSimSpelling(const sass::Instruction &I);

} // namespace cf::report
