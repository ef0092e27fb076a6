// What the device allows a kernel: the CTAs that fit on an SM, and the peaks of
// memory and arithmetic.

#pragma once

#include "report/model/Profile.h"

namespace cf::report {

struct Occupancy {
  /// On each SM, and at least 1.
  uint32_t Ctas = 0;
  /// `threads`, `registers`, `shared memory` or `CTAs`.
  const char *Limit = nullptr;
};

/// Nothing if the profile lacks the device's limits. Registers that are unknown
/// limit nothing.
std::optional<Occupancy> occupancyOf(const profile::DeviceInfo &Device,
                                     const profile::KernelResources &Uses,
                                     const profile::Launch &L);

/// FLOPs and bytes for each second.
struct Peaks {
  uint64_t Single = 0;
  uint64_t Double = 0;
  uint64_t Bytes = 0;
};

std::optional<Peaks> peaksOf(const profile::DeviceInfo &Device);

struct Bounds {
  explicit Bounds(const KernelProfile &K);

  /// Of the kernel's heaviest launch.
  struct Residence {
    Occupancy Fit;
    /// The part of an SM's warps.
    double Percent = 0;
    double Waves = 0;
    double LastWavePercent = 0;
  };
  std::optional<Residence> Resident;
  /// Of the peaks, over the true time.
  std::optional<double> BandwidthPercent;
  std::optional<double> ArithmeticPercent;
  /// As BandwidthPercent, of what the hardware counted.
  std::optional<double> DramPercent;

  /// Empty if nothing is known.
  [[nodiscard]] std::string describe() const;
};

} // namespace cf::report
