// The measures of an instruction that only its run can tell, such as the size
// of a bulk copy, and the PTX that computes them.

#pragma once

#include "isa/ptx/OpcodeTable.h"

#include <functional>
#include <optional>

namespace cf::ptx {

/// The measure as this instruction has it: a `cp.async` with no size for its
/// source reads its whole size.
Measure measureIn(const Instruction &I, Measure Of);

/// The measure's value where the guard holds, if the text tells it.
std::optional<uint32_t> fixedValue(const Instruction &I, Measure Of);

/// The address of the map of a tensor copy, and its mask of CTAs.
std::pair<std::string, std::string> tensorOperands(const Instruction &I);

/// An upper bound on the measure's value.
uint32_t mostValue(const Instruction &I, Measure Of);

/// The different measures of I that only a tally can tell.
std::vector<Measure> talliedMeasures(const Instruction &I);

/// PTX with no branch, to stand right before I. It sets the 32-bit register
/// Result to the measure, or to 0 where the guard is false.
std::string
measuringCode(const Instruction &I, Measure Of, const std::string &Result,
              const std::function<bool(std::string_view)> &IsPredicate);

} // namespace cf::ptx
