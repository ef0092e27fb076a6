// What a file of addresses has of one warp's instruction.

#pragma once

#include "profile/model/WarpFigures.h"

#include <bit>

namespace cf::profile {

/// A shared address counts from the start of the CTA's memory, and a local one
/// is the same in all lanes for the same variable.
struct WarpRequest {
  /// With sass-trace, there are also marks, which have no addresses: the lanes
  /// have issued the block that starts at the instruction, or have its guard.
  enum Kind : uint8_t { Request, Issue, Guard, Last = Guard };

  /// x + X * (y + Y * z), in a grid of X by Y by Z.
  uint64_t Cta = 0;
  /// The active lane of rank k has First + k * Stride, unless there is a List.
  uint64_t First = 0;
  int64_t Stride = 0;
  const uint64_t *List = nullptr;
  /// As SiteFigures::Instruction.
  uint32_t Instruction = 0;
  /// The active lanes; never none.
  uint32_t Mask = 0;
  /// Within the CTA.
  uint8_t Warp = 0;
  /// Bytes for each lane.
  uint8_t Width = 0;
  Access What = Access::Load;
  MemorySpace Space = MemorySpace::Global;
  Kind Is = Request;

  [[nodiscard]] uint32_t lanes() const { return std::popcount(Mask); }
  [[nodiscard]] uint64_t address(uint32_t Rank) const {
    return List ? List[Rank] : First + (Rank * static_cast<uint64_t>(Stride));
  }
};

} // namespace cf::profile
