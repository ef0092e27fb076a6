// What in a profile is worth changing: each finding has a place, a figure, the
// usual cure and an estimate of its gain.

#pragma once

#include "report/model/OwnLines.h"
#include "report/model/TimeModel.h"
#include "report/text/Json.h"

namespace cf::report {

struct Finding {
  /// Names the rule, for scripts: `integer-division`.
  std::string_view Kind;
  /// Null for a finding about the whole run.
  const KernelProfile *Kernel = nullptr;
  SourceLine Where;
  std::string Figure;
  std::string_view Cure;
  std::optional<Gain> Estimate = {};
  /// The column of the view by line that shows it.
  std::string_view Metric = "instructions";
  /// The instruction to look at, numbered as for SiteFigures::Instruction.
  std::optional<uint32_t> Instruction = {};
  /// What orders findings. A rule gives a part of the kernel's time, if the
  /// estimate is not to.
  std::optional<double> Weight = {};
  /// The part of the run's time on a GPU that its kernel takes, if that is
  /// known.
  std::optional<double> KernelPercent = {};

  /// `saxpy.cu:12 in saxpy`
  [[nodiscard]] std::string place() const;
  /// `Estimated gain: 2.3x, 21% of the GPU time.`; empty if there is none.
  [[nodiscard]] std::string describeGain() const;
};

/// What the rules look at, and where they put what they find.
struct Inspection {
  explicit Inspection(const KernelProfile &K);

  const KernelProfile &K;
  const OwnLines Owned;
  /// Only for a kernel with counts.
  std::optional<TimeModel> Model;
  std::vector<Finding> Findings;
};

/// The rule for stall samples. Adds at most one finding, after the others.
void checkStalls(Inspection &In);
/// The rules for uncoalesced accesses, bank conflicts and divergent branches.
void checkWarps(Inspection &In, const TimeModel &Model);
/// The rules for the sizes and the number of a kernel's launches.
void checkShape(Inspection &In, const TimeModel &Model);

/// Where to start, for want of better advice. Nothing if the kernel has no
/// lines.
std::optional<Finding> findHottestLine(const Inspection &In);
/// The command that could explain a kernel with that share of the time. Nothing
/// if its figures have all been collected.
std::optional<Finding> findNextCollection(const Inspection &In,
                                          SourceLine Where, double Percent,
                                          bool IsTrueTime);

/// Applies all rules. The finding with the most weight comes first.
std::vector<Finding> findFindings(const Profile &P);

void writeFindings(JsonWriter &Json, const std::vector<Finding> &Findings);

} // namespace cf::report
