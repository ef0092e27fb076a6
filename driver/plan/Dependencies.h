// The files that a compilation depends on. Each side of a CUDA file, and each
// architecture, may include others, so every one writes a rule of its own.

#pragma once

#include "driver/plan/Backend.h"

namespace cf::driver {

/// The prerequisites of the first of make's Rules, spelled as they are there.
Arguments prerequisitesOf(std::string_view Rules);

/// Rules, in which the first also has the prerequisites that it lacked of More.
std::string withPrerequisites(std::string Rules, const Arguments &More,
                              bool AsTargetsToo);

/// Plans one dependency file, if the request wants any.
class DependencyFile {
public:
  /// Target is the file that is made.
  DependencyFile(const Request &R, Plan &P, const std::string &Target);

  /// Flags for the compilation that writes the rule itself. Empty if none does.
  const Arguments &flags() const { return Flags; }
  /// Has one more compilation note what it reads.
  void watch(Arguments &Command);
  void watchDeviceSide(CudaUnit &Unit);
  /// Completes the file after the plan's last command.
  void finish() const;

private:
  const Request &R;
  Plan &P;
  Arguments Flags;
  /// `-` stands for standard output.
  std::string Destination;
  /// The rule itself, then those of the other compilations.
  Arguments Parts;
};

} // namespace cf::driver
