// What CF_COLLECT=warps, memory and addresses add to a launch.

#pragma once

#include "isa/ptx/Instruction.h"

#include <cstdint>
#include <string>
#include <vector>

namespace cf::profile {

using ptx::Access;
using ptx::MemorySpace;

/// The requests that one instruction made of one space. A request is one warp's
/// execution of it, with at least one lane taking part.
struct SiteFigures {
  /// Counts through the kernel's blocks, in the order of a launch's counts.
  uint32_t Instruction = 0;
  Access What = Access::Load;
  MemorySpace Space = MemorySpace::Global;
  /// Without addresses, Transactions and Excess are unknown.
  bool HasAddresses = true;
  uint64_t Requests = 0;
  /// What the lanes asked for; 0 if the instruction does not say.
  uint64_t Bytes = 0;
  /// Sectors in global and local memory, wavefronts in shared memory, and
  /// different addresses in constant memory.
  uint64_t Transactions = 0;
  /// How many of those the best layout would have saved.
  uint64_t Excess = 0;

  bool operator==(const SiteFigures &) const = default;
};

struct WarpFigures {
  /// For each block, how often a warp, or a part of one, issued it.
  std::vector<uint64_t> Issues;
  /// For each block, how many of those issues parted at its last branch. Empty
  /// if machine code was only counted, which gives the issues alone.
  std::vector<uint64_t> Splits;
  bool HasMemory = false;
  /// Only the sites that made a request.
  std::vector<SiteFigures> Sites;

  bool operator==(const WarpFigures &) const = default;
};

/// A launch's file in address_traces/ (AddressFile.h).
struct AddressRecord {
  uint64_t LaunchNumber = 0;
  std::string FileName;
  uint64_t Requests = 0;
  uint64_t Bytes = 0;
  /// False if the file holds only the launch's first requests.
  bool IsWhole = true;
};

} // namespace cf::profile
