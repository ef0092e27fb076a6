// Where a twin's counters live while a warp runs. Uniform registers belong to
// the whole warp, most kernels use few of them, and using more costs no
// occupancy. So the busiest counters get those that the code never names, and
// the others are added to memory on the spot.

#pragma once

#include "rewrite/counting/HookPlan.h"

namespace cf::rewrite {

struct Homes {
  struct Home {
    /// Nothing for a counter in memory.
    std::optional<unsigned> Register;
    /// A small counter is a byte of its register, and any other a pair.
    std::optional<unsigned> Byte;
    /// In a shard.
    uint32_t Word = 0;
  };

  /// A register of four small counters, or a pair.
  struct Held {
    unsigned Register = 0;
    bool IsPair = false;
    uint32_t FirstWord = 0;
    /// What it holds at a warp's start, and at the end of a usual one.
    uint32_t Initial = 0;
    uint32_t Usual = 0;

    [[nodiscard]] uint32_t words() const { return IsPair ? 1 : 4; }
  };

  /// Gives the twin the layout of its shards. Each warp must clear and test its
  /// registers, so counters of no more than LeastWeight get none.
  Homes(const KernelCode &Code, const HookPlan &Plan, double LeastWeight,
        MachineTwin &Twin);

  /// By counter.
  std::vector<Home> Of;
  /// In the order of their words, the small counters' first.
  std::vector<Held> Registers;
  bool UsesMemory = false;
  /// False if most warps will count in a loop.
  bool MayBeUsual = true;
  /// A pair for the address of the warp's shard. Without it, there are no
  /// uniform registers at all.
  std::optional<unsigned> Shard;
  /// At least two, if there is a Shard.
  std::vector<unsigned> Temporaries;
  /// It holds 1, if any pair counts issues.
  std::optional<unsigned> One;
  /// The lanes that have not exited. Where lanes leave one by one, from a loop
  /// or by many exits, only the last of them flush.
  std::optional<unsigned> Alive;
  /// The pairs that each of a probe's hooks has.
  std::map<const HookBody *, std::vector<unsigned>> OfProbe;
  uint32_t ShardBytes = 0;
};

} // namespace cf::rewrite
