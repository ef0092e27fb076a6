// The rules for warp-level figures. Each names a kernel's line with the most
// waste, if there is enough of it.

#include "report/model/JoinedAccesses.h"
#include "report/views/Findings.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>

namespace cf::report {
namespace {

using profile::SiteFigures;
using ptx::Access;
using ptx::MemorySpace;

struct AccessRule {
  std::string_view Kind;
  MemorySpace Space;
  /// Without it, the rule is for both loads and stores.
  std::optional<Access> What;
  const char *Name;
  const char *Unit;
  /// Roughly how many threads' instructions fit in the time of one unit.
  double Price;
  std::string_view Cure;
};

constexpr std::array<AccessRule, 5> AccessRules = {{
    {"uncoalesced-load", MemorySpace::Global, Access::Load, "uncoalesced load",
     "sectors", 64,
     "Let neighbouring threads read neighbouring addresses, or stage the data "
     "in shared memory."},
    {"uncoalesced-store", MemorySpace::Global, Access::Store,
     "uncoalesced store", "sectors", 64,
     "Let neighbouring threads write neighbouring addresses, or stage the data "
     "in shared memory."},
    {"bank-conflict", MemorySpace::Shared, std::nullopt, "bank conflict",
     "wavefronts", 128,
     "Pad each row of the array by one element, or swizzle the index, so that "
     "lanes use different banks."},
    {"shared-atomics", MemorySpace::Shared, Access::Atomic,
     "colliding shared atomics", "wavefronts", 128,
     "Combine the values in registers or across the warp first, or give each "
     "warp its own copy."},
    {"divergent-constant", MemorySpace::Const, std::nullopt,
     "divergent read of constant memory", "addresses", 128,
     "Constant memory serves one address at a time; keep this table in shared "
     "or global memory."},
}};

constexpr std::string_view SplitCopyCure =
    "If this copies a float4 or a like struct, clang has split it: copy member "
    "by member. Else give neighbouring threads neighbouring addresses.";

/// Whole warps use 8 bytes of every 16.
bool looksLikeSplitCopy(const SiteFigures &S) {
  return S.Space == MemorySpace::Global && S.Bytes == 256 * S.Requests &&
         S.Transactions == 16 * S.Requests;
}

/// A row that merely starts off a sector's edge wastes a fifth.
constexpr double LeastWastePercent = 30;

/// A finding's weight must reach this share of its kernel's instructions.
constexpr double LeastWeightShare = 0.02;

std::string perRequest(uint64_t Amount, const SiteFigures &S) {
  return formatReal(ratioOf(Amount, S.Requests).value_or(0));
}

void checkAccesses(const KernelProfile &K, double LeastWeight,
                   std::vector<Finding> &Findings) {
  const std::vector<LineAccesses> Lines = measureAccesses(K);
  for (const AccessRule &Rule : AccessRules) {
    const LineAccesses *Worst = nullptr;
    for (const LineAccesses &Line : Lines) {
      const SiteFigures &S = Line.Sum;
      if (S.Space == Rule.Space &&
          (Rule.What ? S.What == *Rule.What : S.What != Access::Atomic) &&
          percentOf(S.Excess, S.Transactions) >= LeastWastePercent &&
          (!Worst || S.Excess > Worst->Sum.Excess) &&
          isConflictCertain(K, Line))
        Worst = &Line;
    }
    if (!Worst)
      continue;
    const SiteFigures &S = Worst->Sum;
    const double Weight = Rule.Price * static_cast<double>(S.Excess);
    if (Weight >= LeastWeight)
      Findings.push_back(
          {Rule.Kind, &K, Worst->Where,
           fmt::format("{}: {} {} per request, where {} would do", Rule.Name,
                       perRequest(S.Transactions, S), Rule.Unit,
                       perRequest(S.Transactions - S.Excess, S)),
           !K.isMachineCode() && looksLikeSplitCopy(S) ? SplitCopyCure
                                                       : Rule.Cure,
           Weight});
  }
}

void checkBranches(const KernelProfile &K, double LeastWeight,
                   std::vector<Finding> &Findings) {
  const std::vector<WarpBlock> Blocks = measureWarpBlocks(K);
  const auto Worst =
      std::ranges::max_element(Blocks, {}, &WarpBlock::IdleLanes);
  if (Worst == Blocks.end() || Worst->IdleLanes < 5 * LeastWeight)
    return;
  Findings.push_back(
      {"divergent-branch", &K, Worst->Last,
       fmt::format("divergent branch: it splits {} of its warps, and the "
                   "kernel averages {} of 32 lanes",
                   formatPercent(percentOf(Worst->Splits, Worst->Issues)),
                   formatReal(measureWarps(K).lanes().value_or(0))),
       "Group the work so that the threads of a warp go the same way, or "
       "compute both sides and select.",
       Worst->IdleLanes});
}

} // namespace

void checkWarps(const KernelProfile &K, std::vector<Finding> &Findings) {
  const uint64_t Instructions = measureWarps(K).ThreadInstructions;
  if (Instructions == 0)
    return;
  const double LeastWeight =
      LeastWeightShare * static_cast<double>(Instructions);
  checkAccesses(K, LeastWeight, Findings);
  checkBranches(K, LeastWeight, Findings);
}

} // namespace cf::report
