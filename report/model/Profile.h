// A folder's profile in memory, with each kernel's launches summed. Every
// command of `counterflow` but merge starts from this.

#pragma once

#include "profile/model/Run.h"
#include "profile/model/WarpFigures.h"
#include "report/machine/MachineCode.h"
#include "report/model/Hardware.h"
#include "report/model/InstructionCost.h"
#include "support/Errors.h"

#include <deque>
#include <map>
#include <memory>
#include <span>

namespace cf::report {

/// Sums over some launches. Instructions, threads and instrumented times cover
/// only those with counts.
struct LaunchTotals {
  std::array<uint64_t, static_cast<size_t>(profile::LaunchStatus::Last) + 1>
      Launches = {};
  uint64_t Instructions = 0;
  uint64_t Threads = 0;
  /// The instrumented kernels' time, by where they ran.
  uint64_t GpuNs = 0;
  uint64_t CpuNs = 0;
  /// The launches that CUPTI timed untouched, and their time.
  uint64_t Timed = 0;
  uint64_t TrueNs = 0;
  HardwareSums Hardware;

  LaunchTotals &operator+=(const LaunchTotals &Other);

  [[nodiscard]] uint64_t launches() const;
  [[nodiscard]] uint64_t launches(profile::LaunchStatus Status) const {
    return Launches[static_cast<size_t>(Status)];
  }
  [[nodiscard]] uint64_t counted() const {
    return launches(profile::LaunchStatus::Counted);
  }
  /// Those that the run's settings did not leave out.
  [[nodiscard]] uint64_t selected() const {
    return launches() - launches(profile::LaunchStatus::Filtered);
  }
  /// Launches that ran untouched for CUPTI, or with only a probe.
  [[nodiscard]] uint64_t uncountedByChoice() const {
    return launches(profile::LaunchStatus::Observed) +
           launches(profile::LaunchStatus::Probed);
  }
  /// Launches that ran instrumented and yet have no counts.
  [[nodiscard]] uint64_t lost() const;
  /// For a part of Whole: its true time if Whole has any, else its instrumented
  /// time on a GPU.
  [[nodiscard]] uint64_t bestNs(const LaunchTotals &Whole) const {
    return Whole.Timed != 0 ? TrueNs : GpuNs;
  }
  /// As bestNs, or its instructions if Whole has no such time.
  [[nodiscard]] uint64_t weight(const LaunchTotals &Whole) const {
    return Whole.bestNs(Whole) != 0 ? bestNs(Whole) : Instructions;
  }
  [[nodiscard]] Traffic traffic() const { return {Hardware, selected()}; }
};

/// Adds one launch's tallies. The sums stay empty once a launch lacks them.
void addTallies(std::vector<uint64_t> &Sums, std::span<const uint64_t> Tallies,
                bool IsFirst);

/// A kernel's warp-level figures, summed over the launches that have them.
struct WarpProfile {
  /// Fewer than the kernel's counted launches, if some have only counts.
  uint64_t Launches = 0;
  uint64_t MemoryLaunches = 0;
  /// One for each block, like KernelProfile::Counts; empty without launches.
  /// Threads are the counts of just these launches.
  std::vector<uint64_t> Issues;
  std::vector<uint64_t> Threads;
  std::vector<uint64_t> Splits;
  /// Sorted by instruction.
  std::vector<profile::SiteFigures> Sites;

  void add(const profile::WarpFigures &Figures,
           std::span<const uint64_t> BlockCounts);
};

/// Where a launch's addresses are.
struct AddressTrace {
  /// An index into Profile::Runs.
  size_t Run = 0;
  std::string Folder;
  profile::AddressRecord Record;
};

struct KernelProfile;

/// One function, with the counts that it has under one kernel.
struct CountedFunction {
  const profile::Function *Code = nullptr;
  std::span<const uint64_t> Counts;
  const KernelProfile *Kernel = nullptr;
  /// Empty if the tallies are unknown.
  std::span<const uint64_t> Tallies = {};

  [[nodiscard]] uint64_t calls() const {
    return Counts.empty() ? 0 : Counts.front();
  }

  /// Calls Visit(Instruction, Count).
  void forEachInstruction(auto &&Visit) const {
    for (size_t Index = 0; Index < Counts.size(); ++Index)
      for (const profile::Instruction &I : Code->Blocks[Index].Instructions)
        Visit(I, Counts[Index]);
  }
  /// Calls Visit(Instruction, Count, Work). What never ran costs nothing.
  void forEachCost(auto &&Visit) const {
    CostMeter Meter(*Code, Tallies);
    forEachInstruction([&](const profile::Instruction &I, uint64_t Count) {
      Visit(I, Count, Count == 0 ? Work() : Meter.costOf(I, Count));
    });
  }
};

struct KernelProfile {
  /// Mangled, as in bbc.txt.
  std::string Symbol;
  /// Demangled, with its parameters.
  std::string Name;
  /// For people: short, and unique in the profile.
  std::string ShortName;
  /// Both null for a kernel of which only the name is known.
  const profile::Listing *Unit = nullptr;
  const profile::Kernel *Listed = nullptr;
  profile::KernelResources Resources;
  /// The file that Resources.SiteFile names, if a system header defines the
  /// kernel.
  std::shared_ptr<const profile::SourceFile> Launcher;

  LaunchTotals Totals;
  /// Why its first launch without counts has none.
  std::string Reason;
  /// Launches in which only the middle CTA or warp was counted.
  uint64_t SampledLaunches = 0;
  /// Each block's count, summed over its launches. Empty if none has counts.
  std::vector<uint64_t> Counts;
  /// Each tally, summed over its launches. Empty if a launch lacks them.
  std::vector<uint64_t> Tallies;
  /// The same for a probe's, also over the launches that ran only that.
  std::vector<uint64_t> Probed;
  Work Cost;
  WarpProfile Warps;
  /// Its launch with the most instructions, or else threads.
  profile::Launch Heaviest;
  uint64_t HeaviestInstructions = 0;
  /// The GPU that ran that launch, if its SMs are known.
  std::optional<profile::DeviceInfo> Device;

  /// Its own code first. Empty unless it was counted in machine code, or CUPTI
  /// measured that.
  std::vector<MachineFunction> Machine;
  MachineCost MachineTotal;
  /// The machine figures are right for their instructions, but their sum is not
  /// the kernel's (profile::PartialMetric).
  bool IsMachinePartial = false;

  [[nodiscard]] bool isMachineCode() const {
    return Unit && Unit->IsMachineCode;
  }
  /// A library's kernel can have figures and no record of a launch.
  [[nodiscard]] bool hasRun() const {
    return Totals.launches() != 0 || !Machine.empty();
  }
  /// Its own code first. Empty if it has no counts.
  [[nodiscard]] std::vector<CountedFunction> functions() const {
    return functions(Counts, Tallies);
  }
  /// The same with the sums of only some of its launches.
  [[nodiscard]] std::vector<CountedFunction>
  functions(std::span<const uint64_t> BlockSums,
            std::span<const uint64_t> TallySums) const;
  /// Calls Visit(Instruction, Work) for each instruction that ran.
  void forEachCost(auto &&Visit) const {
    for (const CountedFunction &F : functions())
      F.forEachCost([&](const auto &I, uint64_t Count, const Work &Cost) {
        if (Count != 0)
          Visit(I, Cost);
      });
  }
};

using KernelList = std::vector<const KernelProfile *>;

/// What their counts are of: `PTX` or `SASS`.
const char *codeName(const KernelList &Kernels);
uint64_t totalInstructions(const KernelList &Kernels);
Work totalWork(const KernelList &Kernels);
MachineCost totalMachineCost(const KernelList &Kernels);

/// Which of CF_COLLECT's items at least one of the kernels has figures from.
struct Collected {
  explicit Collected(const KernelList &Kernels);

  bool Counts = false;
  bool Warps = false;
  bool Memory = false;
  bool Sass = false;
  bool Stalls = false;
  bool Probe = false;
};

struct RunProfile {
  profile::RunInfo Info;
  std::vector<profile::DeviceInfo> Devices;
  /// The process reached its normal end.
  bool Complete = false;
  LaunchTotals Totals;
};

/// When the untouched kernel ran.
struct DeviceSpan {
  uint64_t StartNs = 0;
  uint64_t DurationNs = 0;
  uint32_t Stream = 0;
  bool IsKnown = false;
};

struct LaunchProfile {
  /// Its number is 0 if only CUPTI saw it.
  profile::Launch Fields;
  const KernelProfile *Kernel = nullptr;
  /// An index into Profile::Runs.
  size_t Run = 0;
  /// Its row in its folder's bbc.txt, from 1; 0 if it has none.
  uint64_t Row = 0;
  uint64_t Instructions = 0;
  DeviceSpan True = {};
  /// Its innermost range, as an index into Profile::Openings.
  std::optional<size_t> Opening = {};
};

/// The NVTX ranges of one name in one parent, with all that is within them.
struct RangeProfile {
  std::string Name;
  /// An index into Profile::Ranges.
  std::optional<size_t> Parent;
  /// From 1; 0 for the launches that are in no range.
  uint64_t Depth = 0;
  /// How often it was opened, and something launched in it.
  uint64_t Openings = 0;
  LaunchTotals Totals = {};
  Work Cost = {};
  std::map<const KernelProfile *, LaunchTotals> Kernels = {};
};

struct RangeOpening {
  /// Indices into Profile::Ranges and Profile::Openings.
  size_t Range = 0;
  std::optional<size_t> Parent;
};

/// For the cache model, in place of the device's. In bytes.
struct CacheSizes {
  std::optional<uint64_t> L1;
  std::optional<uint64_t> L2;
};

struct Profile {
  std::vector<RunProfile> Runs;
  /// The launched kernels: by true time, by time on a GPU, then by
  /// instructions.
  KernelList Kernels;
  /// The other kernels of the same source files, with counts of zero.
  KernelList NeverLaunched;
  /// By run, then by number. Only if LoadOptions::KeepLaunches was set.
  std::deque<LaunchProfile> Launches;
  /// Each is followed by those within it. Empty if no launch is in a range, or
  /// without LoadOptions::KeepRanges.
  std::vector<RangeProfile> Ranges;
  /// Each follows its parent. Only if LoadOptions::KeepLaunches was set.
  std::vector<RangeOpening> Openings;
  std::vector<AddressTrace> Addresses;
  CacheSizes Caches;
  LaunchTotals Totals;
  /// What a reader must know to trust the figures.
  std::vector<std::string> Notes;
  bool IsCutOff = false;
  /// Set to the reason if some launches may have no record at all.
  std::optional<std::string> Unseen;
  /// Read from bbc.txt and PTX_Analysis.yml: no operands, source or branches.
  bool IsFromFluxFiles = false;

  std::vector<std::shared_ptr<const profile::Listing>> Units;
  std::vector<std::unique_ptr<KernelProfile>> KernelStorage;

  /// Kernels and NeverLaunched: all code whose coverage is known.
  [[nodiscard]] KernelList allKernels() const;
  /// `step/forward`
  [[nodiscard]] std::string pathOf(const RangeProfile &R) const;
  /// All indices into Ranges. The weightiest Count come first and in their own
  /// order, so that each follows its parent.
  [[nodiscard]] std::vector<size_t> rangesWithWeightiest(size_t Count) const;
  /// The weightiest first.
  [[nodiscard]] std::vector<std::pair<const KernelProfile *, LaunchTotals>>
  kernelsIn(const RangeProfile &R) const;
  /// Throws Error, saying that What needs it, if there is no source.
  void requireSource(const std::string &What) const;
  /// Throws such an Error if kernels ran only for CUPTI, or for a probe.
  void requireCounts(const std::string &What) const;
};

/// The code that a kernel is counted in.
enum class Level : uint8_t { Ptx, Sass };

struct LoadOptions {
  /// A cf::Pattern, as for CF_KERNELS; other kernels are left out.
  std::string Kernels = {};
  /// `3,10-20`; other launches are left out.
  std::string Launches = {};
  /// A cf::Pattern; launches are left out unless the path of one of their
  /// ranges has it.
  std::string Ranges = {};
  bool KeepLaunches = false;
  /// KeepLaunches implies it.
  bool KeepRanges = false;
  /// Folders to search for source files.
  std::vector<std::string> SourceRoots = {};
  /// No total adds the two, so launches that were counted in the other code
  /// pass for observed. If it is not given and a run has both, it is PTX.
  std::optional<Level> Code = {};
};

/// Takes the result of findInputs, and of its ranks those of the newest job.
/// Throws Error.
Profile loadProfile(const std::vector<std::string> &Inputs,
                    const LoadOptions &Options = {});

} // namespace cf::report
