// What CUPTI measured of the untouched kernels, as counterflow.prof keeps it.

#pragma once

#include "profile/model/Run.h"

#include <string_view>

namespace cf::profile {

/// Counts from 0 within a run, in order of first use.
using CubinId = uint32_t;
inline constexpr CubinId NoCubin = ~CubinId{0};

/// When one launch ran on the device.
struct Timing {
  /// 0 for a launch that has no number, such as a library's.
  uint64_t Number = 0;
  KernelId Kernel = 0;
  Dim3 Grid;
  Dim3 Block;
  uint64_t DynamicSharedBytes = 0;
  uint32_t Device = 0;
  /// CUPTI's number for the stream, which is not Launch::Stream.
  uint64_t Stream = 0;
  /// Since the start of the run.
  uint64_t StartNs = 0;
  uint64_t DurationNs = 0;
  RangeId Range = 0;
};

/// The caches' counters are of sectors.
enum class HardwareCounter : uint8_t {
  DramReadBytes,
  DramWriteBytes,
  L1Hits,
  L1Misses,
  L2Hits,
  L2Misses,
  Last = L2Misses
};

struct HardwareValue {
  /// A HardwareCounter, or one that only a later version knows.
  uint32_t Counter = 0;
  uint64_t Value = 0;
};

/// What the GPU counted during one launch. One run cannot have all counters.
struct HardwareFigures {
  /// As in Timing.
  uint64_t Number = 0;
  KernelId Kernel = 0;
  RangeId Range = 0;
  /// A launch with no number also has a record with none, which stands for it.
  std::vector<HardwareValue> Values = {};
};

/// The names of the metrics of a machine instruction: how many warps issued it,
/// how many of their threads were active, and for how many its guard held.
inline constexpr std::string_view WarpsMetric = "warps";
inline constexpr std::string_view ThreadsMetric = "threads";
inline constexpr std::string_view GuardedThreadsMetric = "guarded_threads";
/// Followed by a reason, `long_scoreboard`: samples of warps that stood there.
inline constexpr std::string_view StallMetricPrefix = "stall_";
/// No figure, but a mark: the kernel's sums are not those of just its selected
/// launches, or lack what a function did for it.
inline constexpr std::string_view PartialMetric = "partial";

struct MachineFigure {
  /// In bytes from the start of the function's section.
  uint32_t Offset = 0;
  /// An index into MachineFigures::Metrics.
  uint32_t Metric = 0;
  uint64_t Value = 0;
};

/// One function of a cubin, summed over some launches of one kernel. Figures
/// that are zero are left out.
struct MachineFigures {
  KernelId Kernel = 0;
  CubinId Cubin = NoCubin;
  std::string Function;
  std::vector<std::string> Metrics;
  std::vector<MachineFigure> Figures;
};

/// Says that the run made the launches of an earlier one again, to measure
/// them. It has no launch records, and its timings bear the earlier numbers.
struct Repetition {
  /// These two identify the earlier run.
  uint32_t Pid = 0;
  uint64_t StartUnixNs = 0;
};

} // namespace cf::profile
