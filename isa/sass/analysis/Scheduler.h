// Chooses control fields for the lines that have none. It never reorders, and
// never changes a field that is there: where one is too short for a new
// neighbour, an instruction that only waits goes in between.

#pragma once

#include "isa/sass/Function.h"

#include <span>

namespace cf::sass {

/// Whether a field can be chosen for I.
bool canSchedule(const Instruction &I, uint32_t Architecture);

struct ScheduledLine {
  /// Its index before, or that of the line that it was added in front of.
  uint32_t Was = 0;
  bool IsAdded = false;
  /// It had no field.
  bool IsNew = false;
};

/// Returns an entry for each line that F then has. A line with an Inherited
/// field waits and stalls at least as that does, and raises its barriers if it
/// needs any.
std::vector<ScheduledLine>
schedule(Function &F, uint32_t Architecture,
         std::span<const std::optional<Control>> Inherited = {});

} // namespace cf::sass
