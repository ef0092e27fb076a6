// The tables that `counterflow report --by` offers. Views.cpp lists them.

#pragma once

#include "report/model/Profile.h"
#include "report/text/Table.h"

namespace cf::report {

/// The figures without which a view would read as if nothing had run.
enum class Needs : uint8_t {
  Nothing,
  Counts,
  /// Counts, with the source lines and branches that CUDA Flux's files lack.
  Source,
  Ranges,
  Hardware,
  // The rest are warp-level.
  Warps,
  Memory,
  Addresses,
  /// From `sass` or from `stalls`.
  MachineCode,
  Stalls,
};

struct View {
  using OfProfile = Table (*)(const Profile &);
  using OfKernels = Table (*)(const KernelList &);
  enum Trait : uint8_t {
    /// Its rows sum over kernels, so --per-kernel can split them.
    SumsKernels = 1,
    /// It is also given the kernels that were never launched.
    NeverLaunched = 2,
    /// It reads Profile::Launches, which is otherwise left empty.
    Launches = 4,
    /// Its JSON also has the findings.
    Findings = 8,
    /// For CUDA Flux's files, it notes that they have no source lines.
    Lines = 16,
  };

  /// As --by takes it.
  std::string_view Name;
  /// The table may refer to the profile.
  std::variant<OfProfile, OfKernels> Make;
  Needs Figures = Needs::Nothing;
  unsigned Traits = 0;
  /// Gives lines for text to show above the table.
  std::string (*Preface)(const KernelList &) = nullptr;

  [[nodiscard]] bool isWarpLevel() const { return Figures >= Needs::Warps; }
  /// Throws Error, saying how to collect them, if P lacks the figures.
  [[nodiscard]] Table makeTable(const Profile &P, bool PerKernel) const;
};

/// The first is the default.
std::span<const View> allViews();

Table kernelView(const Profile &P);
Table launchView(const Profile &P);
Table runView(const Profile &P);
Table rangeView(const Profile &P);
Table boundView(const KernelList &Kernels);
Table hardwareView(const KernelList &Kernels);

Table opcodeView(const KernelList &Kernels);
Table mixView(const KernelList &Kernels);
Table functionView(const KernelList &Kernels);
Table lineView(const KernelList &Kernels);
Table blockView(const KernelList &Kernels);
Table loopView(const KernelList &Kernels);
Table neverRunView(const KernelList &Kernels);

Table memoryView(const KernelList &Kernels);
Table warpsView(const KernelList &Kernels);
Table branchView(const KernelList &Kernels);

// These two replay the files of addresses, and throw Error if there are none.
Table reuseView(const Profile &P);
Table cacheView(const Profile &P);
std::string describeCacheModel(const KernelList &);

/// Without nvdisasm, this prints a note and lacks the instructions' text.
Table sassView(const KernelList &Kernels);
/// Without nvdisasm, this throws Error.
Table sassOpcodeView(const KernelList &Kernels);
Table stallView(const KernelList &Kernels);

/// Named amounts, most first.
using Shares = std::vector<std::pair<std::string, uint64_t>>;
/// `61% long_scoreboard, 9% wait`
std::string describeShares(const Shares &Sorted, uint64_t Total, size_t Most);

/// Instructions by class, without those that never ran.
Shares measureMix(const KernelList &Kernels);

/// "./app on NVIDIA H100", and on a second line the totals.
std::vector<std::string> describeProfile(const Profile &P);

/// A line such as `Warp-level SASS: 30% FFMA, 12% LDG`, if there are figures.
std::string describeSassMix(const KernelList &Kernels);
/// The commonest reasons; empty without samples.
std::string describeStalls(const KernelList &Kernels);

/// Prints a note if some of the kernels' code cannot be disassembled.
void noteMissingText(const KernelList &Kernels);

/// `@%p1 bra $L__BB0_2`; empty for null.
std::string ptxText(const profile::Instruction *I);

} // namespace cf::report
