// Which kernels and launches a command looks at: --kernel and --launch, which
// take what CF_KERNELS and CF_LAUNCHES take.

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
  [[nodiscard]] bool hasAllKernels() const { return !Kernels; }
  [[nodiscard]] bool hasAllLaunches() const { return !Launches; }

private:
  std::optional<Pattern> Kernels;
  std::optional<Ranges> Launches;
};

} // namespace cf::report
