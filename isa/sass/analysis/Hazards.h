// Finds where an instruction comes too soon after another: it reads a register
// that the other has yet to write, or writes one that it has yet to read or
// write.

#pragma once

#include "isa/sass/Function.h"
#include "isa/sass/analysis/Timing.h"

#include <functional>

namespace cf::sass {

struct Hazard {
  enum Kind : uint8_t {
    /// It lacks Cycles.
    TooSoon,
    /// It must wait for one of Barriers, which has none if no barrier would do.
    NoWait,
    /// It waits for a barrier in the cycle after that is raised, which is
    /// missed.
    EarlyWait,
    /// A warpgroup's product reads what was written since its WARPGROUP.ARRIVE.
    NoArrive,
    /// It gets an old value from the reuse cache.
    StaleReuse,
  };

  Kind Is = TooSoon;
  /// Indices of lines.
  uint32_t Earlier = 0;
  uint32_t Later = 0;
  /// A RegisterId.
  uint16_t Register = 0;
  /// What the earlier line does with it.
  bool IsWritten = false;
  uint8_t Cycles = 0;
  uint8_t Barriers = 0;
  Unit In = Unit::Unknown;
};

/// What stands before a line, in addition to the code.
struct Delay {
  uint8_t Cycles = 0;
  uint8_t Waits = 0;
  /// A bit for each Unit that is left to finish.
  uint32_t Drained = 0;
};

/// Those that would be a mistake in code by ptxas, each pair of lines once. All
/// lines must have a control field.
std::vector<Hazard> findHazards(const Function &F, uint32_t Architecture);

/// Follows all paths, and passes on each hazard that cannot be ruled out where
/// one of the lines IsNew. Avoid may add to the delay before the later line,
/// which then counts for all that follows. Returns the delays.
std::vector<Delay>
avoidHazards(const Function &F, uint32_t Architecture,
             const std::vector<bool> &IsNew,
             const std::function<void(const Hazard &, Delay &)> &Avoid);

} // namespace cf::sass
