// What a listing knows of the user's probe in its twins.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cf::profile {

/// A place where one hook runs.
struct ProbeSite {
  static constexpr uint32_t NoBlock = UINT32_MAX;

  /// Unique in a process, and never 0.
  uint64_t Id = 0;
  /// An index into Probe::Hooks.
  uint32_t Hook = 0;
  /// One probe::Class.
  uint32_t Class = 0;
  /// An index into Listing::Positions.
  uint32_t Position = 0;
  /// Of its function, for the class Block.
  uint32_t Block = NoBlock;
  std::string Opcode;
  /// Indices into Probe::Counters. The function's tallies from FirstTally on
  /// hold their sums, and have Measure::Unknown.
  std::vector<uint32_t> Counters = {};
  uint32_t FirstTally = 0;

  bool operator==(const ProbeSite &) const = default;
};

struct Probe {
  /// Of its source. Empty if there is no probe.
  std::string Path;
  std::vector<std::string> Hooks;
  std::vector<std::string> Counters;
  /// For rewrite::decodeProbeImage, in the run alone.
  std::string Image;

  bool operator==(const Probe &) const = default;
};

} // namespace cf::profile
