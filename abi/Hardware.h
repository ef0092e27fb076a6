// Sizes that all of NVIDIA's GPUs share.
//
// This header is also compiled for the device, with no standard library.

#pragma once

#include <stdint.h> // NOLINT(modernize-deprecated-headers)

namespace cf::abi {

inline constexpr uint32_t WarpSize = 32;
/// What one transaction moves between global memory and a cache.
inline constexpr uint32_t SectorBytes = 32;
/// Shared memory has a bank for each lane, and a row has a word of each bank.
inline constexpr uint32_t BankBytes = 4;
inline constexpr uint32_t RowBytes = WarpSize * BankBytes;

} // namespace cf::abi
