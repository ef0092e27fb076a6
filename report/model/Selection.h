// Which kernels and launches a command looks at: --kernel and --launch, which
// take what CF_KERNELS and CF_LAUNCHES take, and --range.

#pragma once

#include "report/model/Profile.h"
#include "support/Pattern.h"
#include "support/Ranges.h"

namespace cf::report {

class Selection {
public:
  /// Throws Error for a bad expression or list.
  explicit Selection(const LoadOptions &Options);

  [[nodiscard]] bool hasKernel(const KernelProfile &K) const {
    return hasName(K.Name);
  }
  /// Takes a demangled name.
  [[nodiscard]] bool hasName(const std::string &Name) const {
    return !Kernels || Kernels->isFoundIn(Name);
  }
  [[nodiscard]] bool hasLaunch(uint64_t Number) const {
    return !Launches || Launches->contains(Number);
  }
  /// Takes a path, such as `step/forward`.
  [[nodiscard]] bool hasRange(const std::string &Path) const {
    return !RangePaths || RangePaths->isFoundIn(Path);
  }
  [[nodiscard]] bool hasAllKernels() const { return !Kernels; }
  [[nodiscard]] bool hasAllRanges() const { return !RangePaths; }
  [[nodiscard]] bool hasAllLaunches() const { return !Launches && !RangePaths; }
  /// `--kernel and --launch`; empty if all is selected.
  [[nodiscard]] std::string options() const;

private:
  std::optional<Pattern> Kernels;
  std::optional<Ranges> Launches;
  std::optional<Pattern> RangePaths;
};

} // namespace cf::report
