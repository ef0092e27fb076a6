// What each line of source costs.

#pragma once

#include "report/model/WarpCosts.h"

#include <functional>

namespace cf::report {

struct LineCost {
  SourceLine Where;
  /// The work of the instructions that belong to the line itself.
  Work Own;
  /// With the work of system headers moved to the user's line that called them.
  /// Like Own, this sums to the total.
  Work Users;
  /// The line's instructions and those of all that is inlined at it.
  uint64_t Inclusive = 0;
  /// The count of its most frequent block, summed over the places where it is
  /// compiled. 0 means that no thread came here.
  uint64_t Executions = 0;
  /// Warps and Machine are given to the user's lines, as Users is.
  WarpWork Warps;
  MachineCost Machine;
  /// The counters of a probe's sites, by name.
  std::map<std::string_view, uint64_t> Probed;
};

/// Those that the kernels' probes have, in their order.
std::vector<std::string_view> probeCounters(const KernelList &Kernels);

/// What lines are ranked by: thread-level PTX instructions, or if there are no
/// counts, what CUPTI measured.
struct RankingMetric {
  explicit RankingMetric(const KernelList &Kernels);

  /// `stall samples`
  std::string Unit;
  std::function<uint64_t(const LineCost &)> Of;
  uint64_t Total = 0;
};

/// Every line that has code, in the order of files and lines.
std::vector<LineCost> measureLines(const KernelList &Kernels);

/// The user's line that each instruction of a kernel works for.
class UserLines {
public:
  UserLines(const profile::Listing &Unit,
            const std::vector<CountedFunction> &Functions);

  /// Falls back to the innermost line.
  [[nodiscard]] SourceLine of(size_t Function, uint32_t Position) const;

private:
  const profile::Listing &Unit;
  /// For a function that is not inlined: the one user's line from which all its
  /// calls came, if there is one.
  std::vector<SourceLine> CalledFrom;
  SourceLine LaunchedFrom;
};

/// The source lines of a kernel's machine instructions.
class MachineLines {
public:
  explicit MachineLines(const KernelProfile &K);

  [[nodiscard]] SourceLine users(const PtxPlace &From) const;

private:
  const KernelProfile &K;
  /// Only for a kernel with counts.
  std::optional<UserLines> Counted;
};

struct PlacedInstruction {
  const KernelProfile *Kernel;
  MachineInstruction I;
  /// Its innermost line, and the user's line that it works for.
  SourceLine Own;
  SourceLine Users;
};

/// All of the kernels' machine code, in its order.
std::vector<PlacedInstruction> listMachineCode(const KernelList &Kernels);

} // namespace cf::report
