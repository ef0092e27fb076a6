// A model of a GPU's caches, which docs/reference/caches.md describes. It makes
// its own order of a launch's requests, so a run on the CPU gives what one on a
// GPU does.

#pragma once

#include "report/traces/TracedLaunches.h"

#include <optional>

namespace cf::report {

/// What one level of cache saw. All count sectors.
struct CacheFigures {
  /// Entry N has the reuse distances of N bits, and the last all others.
  static constexpr size_t Bins = 33;

  uint64_t Sectors = 0;
  uint64_t Hits = 0;
  std::array<uint64_t, Bins> ByDistance = {};

  CacheFigures &operator+=(const CacheFigures &Other);
  [[nodiscard]] std::optional<double> hitPercent() const;
  /// The least power of two of bytes that holds half of the reuses.
  [[nodiscard]] std::optional<uint64_t> medianReuseBytes() const;
  /// Those with a distance that a cache of 2^Bits sectors is too small for.
  [[nodiscard]] uint64_t missesWith(unsigned Bits) const;
};

struct ModelledCaches {
  CacheFigures L1;
  CacheFigures L2;
  uint64_t DramReadBytes = 0;
  uint64_t DramWriteBytes = 0;

  ModelledCaches &operator+=(const ModelledCaches &Other);
};

struct ModelledKernel {
  /// L1 is modelled to so many sectors, as a power of two.
  static constexpr unsigned MostL1Bits = 15;

  const KernelProfile *Kernel = nullptr;
  uint64_t Launches = 0;
  /// Those of its first launch.
  uint64_t L1Bytes = 0;
  uint64_t L2Bytes = 0;
  /// By SiteFigures::Instruction.
  std::map<uint32_t, ModelledCaches> Sites;

  [[nodiscard]] ModelledCaches total() const;
};

/// In the order of Profile::Kernels, and on all cores. Throws Error.
std::vector<ModelledKernel> modelCaches(const Profile &P,
                                        std::span<const TracedLaunch> Launches);

} // namespace cf::report
