#include "driver/run/OptionalCommand.h"

#include "support/Process.h"

#include <algorithm>
#include <cassert>
#include <csignal>
#include <fcntl.h>
#include <unistd.h>
#include <utility>

namespace cf::driver {

OptionalCommand::~OptionalCommand() {
  if (Child == 0)
    return;
  kill(Child, SIGTERM);
  waitFor(Child);
}

void OptionalCommand::start(const Command &C) {
  assert(Child == 0);
  Started = C;
  const int Nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
  Child = Subprocess{.Words = C.Words,
                     .Input = Nowhere,
                     .Output = Nowhere,
                     .Errors = Nowhere,
                     .KeepsIgnoredSignals = true}
              .start();
  close(Nowhere);
}

void OptionalCommand::settle(Arguments &Words) {
  if (Child == 0 || std::ranges::count(Words, Started.Provides) == 0)
    return;
  if (waitFor(std::exchange(Child, 0)) != 0 ||
      runProcess(Started.Check, Capture::Everything).Status != 0)
    std::erase(Words, Started.Provides);
  else if (Started.Afterwards)
    Started.Afterwards();
}

} // namespace cf::driver
