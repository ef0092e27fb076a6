// The figures that `counterflow diff` compares.

#pragma once

#include "report/model/LineCosts.h"

namespace cf::report {

struct Metric {
  /// As --metric takes it, and in the names of columns.
  std::string_view Name;
  std::string_view OldKey;
  std::string_view NewKey;
  /// With `{}` for the code that was counted.
  std::string_view Title;
  /// The item of CF_COLLECT that collects it.
  std::string_view Needs;
  /// Missing if it was not collected for the kernel.
  std::optional<uint64_t> (*OfKernel)(const KernelProfile &K);
  /// Null for a metric that lines do not have.
  uint64_t (*OfLine)(const LineCost &L) = nullptr;
  /// Text shows the lines where it changed even when another metric is chosen.
  bool ShowsCause = false;

  /// Missing if no kernel has it.
  [[nodiscard]] std::optional<uint64_t> total(const Profile &P) const;
};

/// Instructions first.
std::span<const Metric> allMetrics();

} // namespace cf::report
