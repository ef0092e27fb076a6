// The commands that carry out a request.

#pragma once

#include "driver/toolchain/Installation.h"

namespace cf::driver {

struct Command {
  /// The program and its arguments. No shell sees them.
  Arguments Words;
  /// For ptxas, whose input is its last word: a clang command, but for `-S -o`,
  /// that makes the untouched PTX with lines, to place errors in the source.
  Arguments PlainPtx = {};
  /// The user's own program, whose messages are none of our business.
  bool Foreign = false;
  /// What the driver itself does to the output, once the command has made it.
  std::function<void()> Afterwards = {};
  /// Makes the command optional. It runs beside those that follow, and says
  /// nothing. If it fails, this word is left out of the command that has it.
  std::string Provides = {};
  /// An optional command has also failed if this one then does.
  Arguments Check = {};
};

class Plan {
public:
  explicit Plan(std::string TemporaryDir)
      : TemporaryDir(std::move(TemporaryDir)) {}

  void add(Arguments Words) { Commands.push_back({std::move(Words)}); }

  /// Adds to the Afterwards of the last command.
  void afterwards(const std::function<void()> &Step);

  /// A path for an intermediate file: Name, numbered if that is taken.
  std::string temporary(const std::string &Name);

  /// Run in order, until one fails.
  std::vector<Command> Commands;
  /// Removed before the first command runs.
  Arguments StaleFiles;
  Arguments Warnings;
  /// Whether the kernels run on the CPU, by a flag or by how objects were
  /// built.
  bool ForCpu = false;

private:
  std::string TemporaryDir;
  Arguments Taken;
};

/// For a Command's Afterwards. Path may be a device, or `-` for standard
/// output.
void writeOutput(const std::string &Path, std::string_view Text, bool Append);

/// What the request's architectures come to with this toolkit: at least one
/// image, oldest first. Adds at most one warning.
std::vector<DeviceImage> chooseImages(const Request &R, const Installation &I,
                                      Arguments &Warnings);

/// Writes no file and runs nothing. Throws Error.
Plan makePlan(const Request &R, const Installation &I,
              const std::string &TemporaryDir);

} // namespace cf::driver
