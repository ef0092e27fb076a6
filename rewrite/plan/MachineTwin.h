// A twin in machine code, as the rewriter hands it to the runtime and as the
// cache keeps it, and how its counters become figures.

#pragma once

#include "profile/model/FlowSolver.h"
#include "profile/model/WarpRequest.h"
#include "rewrite/plan/WatchPlan.h"

#include <array>
#include <optional>

namespace cf::rewrite {

/// What a twin in machine code measures. Each includes the one before.
enum class Watch : uint8_t {
  Probe,
  Counts,
  Branches,
  Memory,
  Addresses,
  Paths
};
/// As in CF_COLLECT.
inline constexpr std::array WatchNames = {"probe",  "counts",    "warps",
                                          "memory", "addresses", "sass-trace"};

struct MachineTwin {
  /// Some values, less some others. A value is a counter, the launch's warps
  /// or, from there on, the threads of a block.
  struct Sum {
    std::vector<uint32_t> Added = {};
    std::vector<uint32_t> Subtracted = {};
  };

  struct Site {
    /// It has no figures yet.
    profile::SiteFigures Is;
    /// For each lane; 0 if that is unknown.
    uint32_t Bytes = 0;
    /// What the transactions of one word stand for.
    uint32_t Rows = 1;
    Sum Requests = {};
    Sum Lanes = {};
    Sum Transactions = {};
    Sum Excess = {};
  };

  /// A place in the cubin for the address of a variable of the program's own
  /// module, which the twin must share with the untouched kernels.
  struct Address {
    enum Part : uint8_t { Whole, Low, High, Last = High };

    std::string Symbol;
    uint64_t At = 0;
    uint64_t Addend = 0;
    Part Is = Whole;
  };

  /// Encoded. It has one kernel, which has a Refusal if there is no twin.
  std::string Listing;
  /// The kernel has its own name, and takes an abi::LaunchArgs.
  std::string Cubin;
  std::vector<Address> Addresses;
  /// A `__constant__` variable of the module, if it has any, and its offset.
  std::string Constant;
  uint64_t ConstantAt = 0;
  /// The twin reads its own copy of their bank, of which so much must be
  /// renewed before each launch.
  uint64_t ConstantBytes = 0;

  /// The words of a shard that hold counters, and how far shards lie apart.
  uint32_t Words = 0;
  uint32_t ShardWords = 0;
  /// Warps add to their shard as they go, and not just at their end.
  bool AddsOften = false;
  /// By counter. The listing's come first.
  std::vector<uint32_t> WordOf;
  /// By counter. A warp adds nothing if it has just these values. The counter
  /// Unusual has the warps for which that was not so.
  std::vector<uint32_t> Usual;
  uint32_t Unusual = 0;
  /// By block. There are no issues with a probe alone, and no splits unless
  /// branches are watched.
  std::vector<Sum> Issues;
  std::vector<Sum> Splits;
  std::vector<Sum> Tallies;
  bool HasMemory = false;
  std::vector<Site> Sites;
  /// By the site that a record in the ring names: what it does not tell itself.
  std::vector<profile::WarpRequest> Streamed;
  /// Why it watches less than was asked for; empty if it does not.
  std::string WhyUnwatched;

  /// Takes the sums of a launch's shards. The solver is that of its listing.
  /// Nothing if they contradict each other.
  [[nodiscard]] std::optional<WatchResult> read(std::span<const uint64_t> Sums,
                                                profile::FlowSolver &Solver,
                                                uint64_t Threads,
                                                uint64_t Warps) const;
};

// Both throw FormatError.
std::string encodeTwin(const MachineTwin &Twin);
MachineTwin decodeTwin(std::string_view Bytes);

} // namespace cf::rewrite
