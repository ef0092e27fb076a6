// Packs a function's counters into registers. A counter that is known to stay
// small shares a 32-bit word with its neighbours, in a field wide enough for
// the sum over a warp, so that one reduction sums them all. Where many
// counters are at most 1, each of those gets a single bit instead.
//
// A counter in a loop may need 64 bits, and a few of those would push the
// kernel's own values out of their registers. It can have a narrow field
// instead, which the loop flushes before it can overflow (FullWords.cpp).

#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace cf::passes::twins {

/// The sum of 32 values below 2^27 fits in 32 bits.
inline constexpr unsigned SummableBits = 27;

struct CounterRange {
  /// As CountMarker::Bound.
  uint64_t Bound = 0;
  /// The most that one trip of a loop adds; 0 if the field must not be narrow.
  uint64_t Step = 0;
};

using CounterRanges = std::map<uint32_t, CounterRange>;

/// Holds the counters [First, First + Fields), the first in the lowest bits.
struct CounterWord {
  uint32_t First = 0;
  unsigned Fields = 1;
  unsigned FieldBits = 32;
  /// The width of the register: 32 or 64.
  unsigned Bits = 32;
  /// The word's only counter can outgrow SummableBits.
  bool CanBeLarge = false;
  /// The bits that a field which is too narrow for its counter must not keep
  /// for longer than a trip.
  uint32_t FullBits = 0;

  bool holds(uint32_t Counter) const { return Counter - First < Fields; }
  bool canFill(uint32_t Counter) const {
    return (FullBits >> (((Counter - First + 1) * FieldBits) - 1) & 1) != 0;
  }
};

/// The last counters get no word if they do not fit in so many 32-bit
/// registers.
std::vector<CounterWord> packCounters(const CounterRanges &Ranges,
                                      unsigned Registers);

unsigned registersOf(const std::vector<CounterWord> &Words);

} // namespace cf::passes::twins
