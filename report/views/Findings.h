// What in a profile is worth changing: each finding has a place, a figure and
// the usual cure.

#pragma once

#include "report/model/OwnLines.h"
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
  /// A guess at the work at stake, in instructions. It only orders findings.
  double Weight = 0;
  /// The column of the view by line that shows it.
  std::string_view Metric = "instructions";
  /// The instruction to look at, numbered as for SiteFigures::Instruction.
  std::optional<uint32_t> Instruction = {};

  /// `saxpy.cu:12 in saxpy`
  [[nodiscard]] std::string place() const;
};

/// What a weight is a part of: the kernel's instructions, or else its samples.
uint64_t workOf(const KernelProfile &K);

/// The rule for stall samples. Adds at most one finding.
void checkStalls(const KernelProfile &K, const OwnLines &Owned,
                 std::vector<Finding> &Findings);
/// The rules for uncoalesced accesses, bank conflicts and divergent branches.
void checkWarps(const KernelProfile &K, const OwnLines &Owned,
                std::vector<Finding> &Findings);

/// Where to start, for want of better advice. Nothing if the kernel has no
/// lines.
std::optional<Finding> findHottestLine(const KernelProfile &K,
                                       const OwnLines &Owned);
/// The command that could explain a kernel with that share of the time. Nothing
/// if its figures have all been collected.
std::optional<Finding> findNextCollection(const KernelProfile &K,
                                          const OwnLines &Owned, double Percent,
                                          bool IsTrueTime);

/// Applies all rules. The finding with the most weight comes first.
std::vector<Finding> findFindings(const Profile &P);

void writeFindings(JsonWriter &Json, const std::vector<Finding> &Findings);

} // namespace cf::report
