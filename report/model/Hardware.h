// What the GPU's own counters say of some launches: DRAM traffic and cache
// hits.

#pragma once

#include "profile/model/Measurements.h"

#include <array>
#include <optional>

namespace cf::report {

class HardwareSums {
public:
  using Counter = profile::HardwareCounter;

  void add(const profile::HardwareFigures &Figures);
  HardwareSums &operator+=(const HardwareSums &Other);

  [[nodiscard]] uint64_t measuredLaunches() const;
  /// Nothing unless it was read for all of so many launches.
  [[nodiscard]] std::optional<uint64_t> total(Counter Which,
                                              uint64_t Launches) const;

private:
  struct Sum {
    uint64_t Value = 0;
    uint64_t Launches = 0;
  };
  std::array<Sum, static_cast<size_t>(Counter::Last) + 1> Sums = {};
};

/// Each figure is of all the launches, or else missing.
struct Traffic {
  Traffic(const HardwareSums &Sums, uint64_t Launches);

  struct Cache {
    std::optional<uint64_t> Sectors;
    std::optional<double> HitPercent;
  };

  std::optional<uint64_t> DramReadBytes;
  std::optional<uint64_t> DramWriteBytes;
  std::optional<uint64_t> DramBytes;
  Cache L1;
  Cache L2;
};

} // namespace cf::report
