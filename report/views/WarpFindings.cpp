// The rules for warp-level figures. Each weighs all of a kernel's waste of one
// kind, and names the line with the most.

#include "report/model/JoinedAccesses.h"
#include "report/model/Lists.h"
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
  /// Roughly how many threads' instructions fit in the time of one unit. It
  /// decides what is worth a finding.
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

/// ` (inside lib.h:3)` for a library's line, and ` (called from app.cu:9)` for
/// one that does better for another caller.
std::string describeContext(const KernelProfile &K, SourceLine Own,
                            const LineAccesses &Worst,
                            const std::vector<const LineAccesses *> &Alike,
                            const std::vector<uint32_t> &Positions) {
  const auto CallersOf = [&](const LineAccesses &Line) {
    return callersOf(*K.Unit, Positions[Line.Sum.Instruction], Own);
  };
  const auto CostOf = [](const LineAccesses &Line) {
    return percentOf(Line.Sum.Transactions,
                     Line.Sum.Transactions - Line.Sum.Excess);
  };
  const std::vector<SourceLine> Callers = CallersOf(Worst);
  for (const LineAccesses *Other : Alike)
    if (Other->Where == Worst.Where && CostOf(*Other) < 0.9 * CostOf(Worst))
      if (const std::vector<SourceLine> Others = CallersOf(*Other);
          !Others.empty())
        if (const auto Parting = std::ranges::mismatch(Callers, Others).in1;
            Parting != Callers.end())
          return " (called from " + Parting->brief() + ")";
  return describeInside(Own, Worst.Where);
}

void checkAccesses(Inspection &In, const TimeModel &Model, double LeastWeight) {
  const KernelProfile &K = In.K;
  const std::vector<LineAccesses> Lines = measureAccesses(K, /*ByCaller=*/true);
  const std::vector<uint32_t> Positions = positionsOfInstructions(K);
  const auto OwnLineOf = [&](const LineAccesses &Line) {
    return In.Owned.of(Positions[Line.Sum.Instruction], Line.Where);
  };
  for (const AccessRule &Rule : AccessRules) {
    std::vector<const LineAccesses *> Alike;
    std::vector<const LineAccesses *> Wasteful;
    std::map<SourceLine, uint64_t> Excess;
    Demand Waste;
    for (const LineAccesses &Line : Lines) {
      const SiteFigures &S = Line.Sum;
      if (S.Space != Rule.Space ||
          (Rule.What ? S.What != *Rule.What : S.What == Access::Atomic))
        continue;
      Alike.push_back(&Line);
      if (percentOf(S.Excess, S.Transactions) >= LeastWastePercent &&
          isConflictCertain(K, Line)) {
        Wasteful.push_back(&Line);
        Excess[OwnLineOf(Line)] += S.Excess;
        Waste.add(Model.wasteOf(S));
      }
    }
    const double Weight =
        Rule.Price * static_cast<double>(sumOf(Wasteful, [](const auto *Line) {
          return Line->Sum.Excess;
        }));
    if (Weight < LeastWeight)
      continue;
    const LineAccesses &Worst =
        *std::ranges::max(Wasteful, {}, [&](const auto *Line) {
          return std::pair(Excess[OwnLineOf(*Line)], Line->Sum.Excess);
        });
    const SourceLine Own = OwnLineOf(Worst);
    const SiteFigures &S = Worst.Sum;
    In.Findings.push_back(
        {Rule.Kind, &K, Own,
         fmt::format("{}{}: {} {} per request, where {} would do", Rule.Name,
                     describeContext(K, Own, Worst, Alike, Positions),
                     perRequest(S.Transactions, S), Rule.Unit,
                     perRequest(S.Transactions - S.Excess, S)),
         !K.isMachineCode() && looksLikeSplitCopy(S) ? SplitCopyCure
                                                     : Rule.Cure,
         Model.gainOf(Waste, Shortens::Memory),
         Rule.Space == MemorySpace::Shared ? "excess_wavefronts"
                                           : "excess_sectors",
         Worst.WorstInstruction});
  }
}

void checkBranches(Inspection &In, const TimeModel &Model, double LeastWeight) {
  const KernelProfile &K = In.K;
  const std::vector<WarpBlock> Blocks = measureWarpBlocks(K);
  const std::vector<double> Idle = idleLanesWithCallees(K, Blocks);
  // No one branch need take many lanes.
  const double Weight = sumOf(Idle, std::identity());
  if (Weight < 5 * LeastWeight)
    return;
  const WarpBlock &Worst =
      Blocks[std::ranges::max_element(Idle) - Idle.begin()];
  uint32_t Position = 0;
  for (const profile::Instruction &I : Worst.Block->Instructions)
    Position = bestLine(*K.Unit, I.Position).File ? I.Position : Position;
  const SourceLine Own = In.Owned.of(Position, Worst.Last);
  const WarpWork All = measureWarps(K);
  const double IdleShare =
      Weight / (Weight + static_cast<double>(All.ThreadInstructions));
  In.Findings.push_back(
      {"divergent-branch", &K, Own,
       fmt::format("divergent branch{}: it splits {} of its warps, and the "
                   "kernel averages {} of 32 lanes",
                   describeInside(Own, Worst.Last),
                   formatPercent(percentOf(Worst.Splits, Worst.Issues)),
                   formatReal(All.lanes().value_or(0))),
       "Group the work so that the threads of a warp go the same way, or "
       "compute both sides and select.",
       Model.gainOf(Model.idleWork(IdleShare), Shortens::Any), "split_branches",
       Worst.LastInstruction});
}

} // namespace

void checkWarps(Inspection &In, const TimeModel &Model) {
  const uint64_t Instructions = measureWarps(In.K).ThreadInstructions;
  if (Instructions == 0)
    return;
  const double LeastWeight =
      LeastWeightShare * static_cast<double>(Instructions);
  checkAccesses(In, Model, LeastWeight);
  checkBranches(In, Model, LeastWeight);
}

} // namespace cf::report
