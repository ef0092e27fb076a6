// A model of a GPU's caches, which docs/reference/caches.md describes. It makes
// its own order of a launch's requests, so a run on the CPU gives what one on a
// GPU does.

#pragma once

#include "report/traces/TracedLaunches.h"

#include <optional>

namespace cf::report {

/// What one level of cache saw. All count sectors.
struct CacheFigures {
  /// Entry N counts the distances of N bits, and the last all others.
  using Histogram = std::array<uint64_t, 33>;

  uint64_t Sectors = 0;
  uint64_t Hits = 0;
  /// Since the program last used the sector.
  Histogram Reuses = {};
  /// What a cache must span to hit. That is less for a store to L2, and for a
  /// sector that came with its neighbour.
  Histogram Needs = {};

  CacheFigures &operator+=(const CacheFigures &Other);
  [[nodiscard]] std::optional<double> hitPercent() const;
  /// The least power of two of bytes that holds half of the reuses.
  [[nodiscard]] std::optional<uint64_t> medianReuseBytes() const;
  /// In a cache of 2^Bits sectors.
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

/// Whether an access of PTX or machine code asks to be served by L2.
bool bypassesL1(std::string_view Opcode);

/// In the order of Profile::Kernels, and on all cores. Throws Error.
std::vector<ModelledKernel> modelCaches(const Profile &P,
                                        std::span<const TracedLaunch> Launches);

} // namespace cf::report
