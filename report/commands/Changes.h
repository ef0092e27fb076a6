// What changed from one run to another: the tables of `counterflow diff`, and
// the verdict of its gate.

#pragma once

#include "report/commands/Comparison.h"
#include "report/commands/Metrics.h"
#include "report/text/Table.h"

namespace cf::report {

/// One metric's change from the old run to the new.
struct Change {
  uint64_t Old = 0;
  uint64_t New = 0;

  [[nodiscard]] int64_t amount() const {
    return static_cast<int64_t>(New - Old);
  }
  [[nodiscard]] uint64_t size() const {
    return std::max(Old, New) - std::min(Old, New);
  }
  [[nodiscard]] Cell percent() const;
  /// `100 -> 150 (+50.0%)`
  [[nodiscard]] std::string describe() const;
};

/// A kernel that was not launched did no work; one with no figure may have.
std::optional<uint64_t> amountOf(const Metric &M, const KernelProfile *K);
Change changeOf(const Metric &M, const KernelPair &Pair);

/// The two runs, paired.
struct Runs {
  const Profile &Old;
  const Profile &New;
  /// The chosen metric first, then the others that both runs have.
  std::vector<const Metric *> Metrics = {};
  /// Those of them that the gate judges.
  std::vector<const Metric *> Gated = {};
  std::vector<KernelPair> Kernels = pairKernels(Old, New);
  /// Those of both profiles.
  std::vector<std::string> Notes = {};

  [[nodiscard]] const Metric &chosen() const { return *Metrics.front(); }
  [[nodiscard]] auto others() const { return std::span(Metrics).subspan(1); }
  [[nodiscard]] auto sides() const {
    return std::array{std::pair("old", &Old), std::pair("new", &New)};
  }
  [[nodiscard]] bool hasLines() const {
    return !Old.IsFromFluxFiles && !New.IsFromFluxFiles;
  }
  [[nodiscard]] Change total(const Metric &M) const {
    return {M.total(Old).value_or(0), M.total(New).value_or(0)};
  }
};

/// Refers to R.
Table kernelTable(const Runs &R);
/// The lines on which any of the metrics changed, by the change in the first.
Table lineTable(const std::vector<LinePair> &Pairs,
                std::vector<const Metric *> Metrics);
/// For each metric that shows a cause, the lines where it changed most.
Table causeTable(const Runs &R, const std::vector<LinePair> &Pairs);

struct Verdict {
  /// A kernel, or with none the whole run, that grew past the limit.
  struct Excess {
    const Metric *Of;
    const KernelProfile *Kernel;
    Change Figures;
  };
  double LimitPercent = 0;
  std::vector<Excess> Excesses = {};
  /// Why the runs cannot be judged; empty if they can.
  std::string Doubt = {};
};

/// Takes `2%` or `0.5`. Throws Error.
double parseLimit(std::string_view Given);
Verdict judge(const Runs &R, double LimitPercent, bool AllowUnseen);

} // namespace cf::report
