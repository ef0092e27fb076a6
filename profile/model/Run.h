// What a profile says about one process: the run, its devices, its kernels and
// their launches.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cf::profile {

/// Each of these counts from 0 within a run, in order of first use.
using ListingId = uint32_t;
using KernelId = uint32_t;

/// Counts from 1 within a run, and 0 stands for no range.
using RangeId = uint32_t;

inline constexpr uint32_t NoRank = ~uint32_t{0};
inline constexpr ListingId NoListing = ~ListingId{0};

enum class Backend : uint8_t { Gpu, Cpu, Last = Cpu };

struct RunInfo {
  Backend Where = Backend::Gpu;
  /// The program and its arguments.
  std::vector<std::string> Command;
  std::string Host;
  uint32_t Pid = 0;
  uint32_t Rank = NoRank;
  /// The launcher's name for the job of all ranks; empty if unknown.
  std::string Job;
  uint64_t StartUnixNs = 0;
  /// The value of CF_COLLECT.
  std::string Collect;
  std::string ToolVersion = COUNTERFLOW_VERSION;
  /// The value of CF_RUN_TAG, by which `counterflow run` knows its processes.
  std::string Tag = {};

  bool operator==(const RunInfo &) const = default;
};

/// This process's command, host, pid, MPI or Slurm rank, and the time now.
RunInfo describeThisProcess();

struct DeviceInfo {
  /// As in Launch::Device.
  uint32_t Ordinal = 0;
  std::string Name;
  /// 90 for sm_90.
  uint32_t ComputeCapability = 0;
  uint32_t Multiprocessors = 0;
  /// Peak values; 0 where unknown.
  uint32_t ClockKhz = 0;
  uint32_t MemoryClockKhz = 0;
  uint32_t MemoryBusBits = 0;
  /// For the cache model; 0 where unknown. The last three are of one SM.
  uint32_t L2Bytes = 0;
  uint32_t MostThreads = 0;
  uint32_t MostCtas = 0;
  uint32_t SharedBytes = 0;

  bool operator==(const DeviceInfo &) const = default;
};

/// What the untouched kernel needs; 0 where unknown.
struct KernelResources {
  uint32_t Registers = 0;
  uint64_t StaticSharedBytes = 0;
  uint64_t LocalBytes = 0;
  /// The one line of the user's host code that can launch the kernel, if there
  /// is one.
  std::string SiteFile = {};
  uint32_t SiteLine = 0;

  bool operator==(const KernelResources &) const = default;
};

struct Dim3 {
  uint32_t X = 1;
  uint32_t Y = 1;
  uint32_t Z = 1;

  [[nodiscard]] uint64_t volume() const { return uint64_t{X} * Y * Z; }
  bool operator==(const Dim3 &) const = default;
};

/// The values of MEKONG_PROFILINGMODE.
enum class Sampling : uint8_t {
  AllThreads,
  MiddleCta,
  MiddleWarp,
  Last = MiddleWarp
};

/// Only a Counted launch has counts, and a row in bbc.txt.
enum class LaunchStatus : uint8_t {
  Counted,
  /// Left out by the user's selection. It has no comment in bbc.txt.
  Filtered,
  /// The kernel could not be instrumented, or another compiler built it.
  Untouched,
  Faulted,
  /// Its counters never arrived: the process or the device ended first.
  Unfinished,
  /// It ran code that is not in the listing.
  Incomplete,
  /// Its counters contradict each other, as after a wild write.
  Inconsistent,
  /// It ran untouched, for CUPTI to measure. It has no comment in bbc.txt.
  Observed,
  /// It ran a user's probe, and has only that one's tallies. It has no comment
  /// in bbc.txt.
  Probed,
  Last = Probed
};

/// One opening of an NVTX range, in which something was launched.
struct NvtxRange {
  RangeId Parent = 0;
  /// Empty for the default domain.
  std::string Domain;
  std::string Name;

  /// What is nested deeper counts for the range at this depth.
  static constexpr size_t MostDepth = 64;
};

struct Launch {
  /// From 1, in the order in which the process launched.
  uint64_t Number = 0;
  KernelId Kernel = 0;
  LaunchStatus Status = LaunchStatus::Counted;
  Sampling Mode = Sampling::AllThreads;
  Dim3 Grid;
  Dim3 Block;
  uint64_t DynamicSharedBytes = 0;
  uint32_t Device = 0;
  /// Any small number that tells streams apart; 0 for the default stream.
  uint64_t Stream = 0;
  /// When the host made the launch, since the start of the run.
  uint64_t SubmitNs = 0;
  /// The time that the twin took, not the untouched kernel.
  uint64_t DurationNs = 0;
  /// The innermost one.
  RangeId Range = 0;

  /// How many threads its sampling mode counts.
  [[nodiscard]] uint64_t countedThreads() const;
  bool operator==(const Launch &) const = default;
};

enum class NoteKind : uint8_t { Warning, LimitReached, Last = LimitReached };

/// Something that a reader of the profile should know.
struct Note {
  NoteKind Kind = NoteKind::Warning;
  std::string Text;
  /// The note tells of launches that may have run, and that no record stands
  /// for.
  bool IsOfUnseenLaunches = false;

  bool operator==(const Note &) const = default;
};

/// Says that a run had edited machine code from a file.
inline std::string replacementNote(const std::string &Path) {
  return "the machine code in " + Path + " runs in place of the program's own";
}

/// One lower-case word: `counted`, `faulted`.
const char *statusName(LaunchStatus Status);

} // namespace cf::profile
