// Runs a command that Provides something, while the plan goes on.

#pragma once

#include "driver/plan/Plan.h"

#include <sys/types.h>

namespace cf::driver {

class OptionalCommand {
public:
  OptionalCommand() = default;
  OptionalCommand(const OptionalCommand &) = delete;
  OptionalCommand &operator=(const OptionalCommand &) = delete;
  /// Ends the command if it still runs.
  ~OptionalCommand();

  void start(const Command &C);
  /// If Words has what the command provides, waits for it, and takes that word
  /// out if it failed.
  void settle(Arguments &Words);

private:
  Command Started;
  pid_t Child = 0;
};

} // namespace cf::driver
