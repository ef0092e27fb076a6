// Runs other programs, never through a shell.

#pragma once

#include <csignal>
#include <string>
#include <sys/types.h>
#include <utility>
#include <vector>

namespace cf {

/// Empty if the variable is not set.
std::string environment(const char *Name);

struct Subprocess {
  /// The program, which is looked up on the PATH, and its arguments.
  std::vector<std::string> Words;
  /// Variables to set on top of our own.
  std::vector<std::pair<std::string, std::string>> Environment = {};
  /// Its working directory; empty keeps ours.
  std::string Folder = {};
  /// Descriptors for its standard streams; -1 keeps ours.
  int Input = -1;
  int Output = -1;
  int Errors = -1;
  /// Otherwise the child gets the default action for SIGINT, SIGPIPE and
  /// SIGQUIT.
  bool KeepsIgnoredSignals = false;
  /// Null keeps ours.
  const sigset_t *BlockedSignals = nullptr;

  /// Throws Error if it cannot be started.
  [[nodiscard]] pid_t start() const;
};

/// Returns the status as waitpid gives it.
int waitFor(pid_t Child);
/// `exited with status 3`, `was ended by signal 11 (Segmentation fault)`
std::string describeStatus(int Status);

enum class Capture {
  Nothing,
  /// Standard error, which is also passed on as it comes.
  Messages,
  /// Standard error, of which nothing is passed on.
  HeldMessages,
  /// Standard output and standard error, of which nothing is passed on.
  Everything,
};

struct Outcome {
  /// As a shell gives it: 128 + N after signal N.
  int Status = 0;
  std::string Text;
};

/// Thrown by runProcess, so that temporary files go before the tool ends.
struct Interrupted {
  int Signal;
};

/// From now on, the signals that end a build are passed to the running child.
void catchInterrupts();

/// Throws Error if the program cannot be started.
Outcome runProcess(const std::vector<std::string> &Words, Capture What);

/// Returns all that it printed. Throws Error, with its last line, if it fails.
std::string captureOutput(Subprocess Program);

} // namespace cf
