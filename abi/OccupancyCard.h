// A GPU, as the toolkit's occupancy calculator takes it. Only for the host.

#pragma once

#include "abi/Hardware.h"

#include <algorithm>
#include <cuda.h>
#include <cuda_occupancy.h>

namespace cf::abi {

/// What one SM holds.
struct SmLimits {
  uint32_t Threads = 0;
  size_t SharedBytes = 0;
};

/// Architecture is 90 for sm_90. A block may have all of the shared memory that
/// the driver leaves.
inline cudaOccDeviceProp
occupancyCard(uint32_t Architecture, uint32_t Multiprocessors, SmLimits Each) {
  // The calculator refuses what is newer than itself; the sums have not
  // changed.
  constexpr uint32_t Newest = CUDA_VERSION < 12080 ? 90 : 120;
  Architecture = std::min(Architecture, Newest);
  cudaOccDeviceProp Card;
  Card.computeMajor = static_cast<int>(Architecture / 10);
  Card.computeMinor = static_cast<int>(Architecture % 10);
  Card.maxThreadsPerBlock = 1024;
  Card.maxThreadsPerMultiprocessor = static_cast<int>(Each.Threads);
  Card.regsPerBlock = Card.regsPerMultiprocessor = 64 << 10;
  Card.warpSize = WarpSize;
  Card.sharedMemPerBlock = 48 << 10;
  Card.sharedMemPerMultiprocessor = Each.SharedBytes;
  Card.reservedSharedMemPerBlock = Architecture >= 80 ? 1024 : 0;
  Card.sharedMemPerBlockOptin =
      Each.SharedBytes - Card.reservedSharedMemPerBlock;
  Card.numSms = static_cast<int>(Multiprocessors);
  return Card;
}

} // namespace cf::abi
