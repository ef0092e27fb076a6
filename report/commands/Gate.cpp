// The gate of `counterflow diff`. It never passes runs that it cannot compare.

#include "report/commands/Changes.h"

#include "report/model/Caveats.h"
#include "support/Formatting.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fmt/format.h>

namespace cf::report {
namespace {

/// Empty if the two runs' totals measure the same thing.
std::string whyNotComparable(const Runs &R, const Metric &M) {
  for (const auto &[Side, P] : R.sides()) {
    if (!M.total(*P))
      return fmt::format("the {} run has no counted launch", Side);
    if (P->Totals.lost() != 0)
      return fmt::format("the {} run lacks counts ({})", Side,
                         describeUncounted(P->Totals));
    if (P->IsCutOff || !std::ranges::all_of(P->Runs, &RunProfile::Complete))
      return fmt::format("the {} run is cut off", Side);
  }
  const auto Coverage = [&M](const KernelProfile &K) {
    const uint64_t Counted = K.Totals.counted();
    const uint64_t Covered = M.Needs == "warps"    ? K.Warps.Launches
                             : M.Needs == "memory" ? K.Warps.MemoryLaunches
                                                   : Counted;
    return std::tuple(M.OfKernel(K).has_value(), Covered == Counted,
                      Counted == K.Totals.launches(), K.SampledLaunches != 0,
                      K.Heaviest.Mode);
  };
  for (const auto [Old, New] : R.Kernels)
    if (Old && New && Coverage(*Old) != Coverage(*New))
      return New->ShortName +
             " was not counted or sampled alike in the two runs";
  return "";
}

/// Empty unless work that has no figure may have grown.
std::string describeUnseenWork(const Runs &R) {
  for (const auto &[Side, P] : R.sides())
    if (P->Unseen)
      return fmt::format("the {} run may be incomplete: {}", Side, *P->Unseen);
  const auto Untouched = [](const KernelProfile *K) {
    return K ? K->Totals.launches(profile::LaunchStatus::Untouched) +
                   K->Totals.uncountedByChoice()
             : 0;
  };
  for (const auto [Old, New] : R.Kernels)
    if (Untouched(New) > Untouched(Old))
      return fmt::format(
          "the launches of {}, which runs untouched, went from {} to {}",
          New->ShortName, formatCount(Untouched(Old)),
          formatCount(Untouched(New)));
  return "";
}

bool isAbove(Change C, double Percent) {
  return C.New > C.Old && (C.Old == 0 || percentOf(C.size(), C.Old) > Percent);
}

} // namespace

double parseLimit(std::string_view Given) {
  std::string_view Text = trim(Given);
  if (Text.ends_with('%'))
    Text = trim(Text.substr(0, Text.size() - 1));
  double Percent = -1;
  const char *Begin = Text.data();
  if (std::from_chars(Begin, Begin + Text.size(), Percent).ptr !=
          Begin + Text.size() ||
      !std::isfinite(Percent) || Percent < 0)
    throw Error(fmt::format(
        "--fail-above takes a percentage such as 2% or 0.5%, not '{}'", Given));
  return Percent;
}

Verdict judge(const Runs &R, double LimitPercent, bool AllowUnseen) {
  Verdict Found{.LimitPercent = LimitPercent};
  for (const Metric *M : R.Gated) {
    if (std::string Why = whyNotComparable(R, *M); !Why.empty())
      return {.LimitPercent = LimitPercent, .Doubt = std::move(Why)};
    // A new kernel may be an old one renamed, so it counts only in the total.
    for (const KernelPair &Pair : R.Kernels)
      if (const Change C = changeOf(*M, Pair);
          Pair.Old && amountOf(*M, Pair.Old) && isAbove(C, LimitPercent))
        Found.Excesses.push_back({M, &Pair.either(), C});
    if (isAbove(R.total(*M), LimitPercent))
      Found.Excesses.push_back({M, nullptr, R.total(*M)});
  }
  // CUPTI measures every launch, whoever built or made it.
  const bool SeesAll = std::ranges::all_of(R.Gated, [](const Metric *M) {
    return M->Needs == "time" || M->Needs == "sass";
  });
  // A counted excess fails the gate whatever else ran.
  if (Found.Excesses.empty() && !AllowUnseen && !SeesAll)
    if (const std::string Why = describeUnseenWork(R); !Why.empty())
      Found.Doubt = Why + "; --allow-unseen judges the counted launches alone";
  return Found;
}

} // namespace cf::report
