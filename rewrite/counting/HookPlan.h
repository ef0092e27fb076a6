// What a twin in machine code counts, and where.
//
// Threads are conserved, so only the blocks off a spanning tree count theirs.
// Issues are not, since warps split and rejoin, and nearly every block counts
// its own. Where there is a choice, the counter is for the rare case, such as
// the lanes that leave early or whose guard fails: a warp whose counters are
// all as usual need not add them to memory.

#pragma once

#include "isa/sass/analysis/Effects.h"
#include "profile/model/Listing.h"
#include "rewrite/counting/TracePlan.h"

namespace cf::rewrite {

/// The lanes in which all predicates hold or, if it is inverted, the others.
struct Condition {
  std::vector<std::string> Predicates = {};
  bool IsInverted = false;
};

/// The requests of one instruction to one space.
struct Request {
  /// An index into the instruction's operands.
  size_t Address = 0;
  ptx::MemorySpace Space = ptx::MemorySpace::Global;
  /// The address is generic, and only the lanes in that space take part.
  bool IsGeneric = false;
  /// For each lane.
  uint32_t Bytes = 0;
  /// Unless this is 0, only so many lanes give an address.
  uint32_t RowLanes = 0;
  bool IsAtomic = false;
  /// Neighbours that read the same place can share a part of a wavefront.
  bool MayPair = false;
  /// The counter of its transactions, before that of their excess.
  uint32_t Costs = 0;
};

struct Hook {
  enum Kind : uint8_t {
    /// Adds the lanes of the condition to Lanes, and 1 to Issues.
    Count,
    /// On an EXIT: if all active lanes leave, adds 1 to Issues, and flushes.
    Leave,
    /// Adds 1 to Issues if the branch parts the lanes.
    Split,
    /// Adds what the request costs, and counts it as Count does if any lane
    /// takes part.
    Measure,
  };

  Kind Is = Count;
  uint32_t Section = 0;
  /// It can stand before any line from First to Last. It is about the last.
  uint32_t First = 0;
  uint32_t Last = 0;
  Condition Of = {};
  /// The kernel's registers that it looks at.
  sass::RegisterSet Reads = {};
  std::optional<uint32_t> Lanes = {};
  std::optional<uint32_t> Issues = {};
  Request Access = {};
  bool IsCollective = false;
  /// It stands both before and behind the line Last.
  bool Encloses = false;
};

struct HookPlan {
  struct Counter {
    /// As CodeBlock::Weight; 0 if it cannot be kept in a register.
    double Weight = 0;
    /// A warp adds at most 32 in all.
    bool IsSmall = false;
    /// What a small one is for most warps.
    uint32_t Usual = 0;
  };

  /// Gives the listing its flow graphs and tallies, which do not depend on what
  /// is watched, and the twin its sums. Probe may be null.
  HookPlan(const KernelCode &Code, Watch Wanted, const MachineProbe *Probe,
           profile::Listing &Unit, MachineTwin &Twin);

  std::vector<Counter> Counters;
  std::vector<Hook> Hooks;
  std::unique_ptr<TraceHooks> Tracing;
  /// A probe's, or those of Tracing.
  std::vector<ProbeCall> Probed;
  /// Unless all counters are usually 0: as MachineTwin::Unusual.
  std::optional<uint32_t> Unusual;
};

} // namespace cf::rewrite
