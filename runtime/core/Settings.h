// The environment variables that steer a run, parsed and checked.

#pragma once

#include "profile/model/Run.h"
#include "support/Pattern.h"
#include "support/Ranges.h"

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace cf::runtime {

enum class LogLevel : uint8_t { Off, Error, Warn, Info, Debug };

using profile::Sampling;

struct Settings {
  /// False if the untouched kernels run.
  bool Counts = true;
  bool Traces = true;
  /// Each of these implies the one before.
  bool Warps = false;
  bool Memory = false;
  bool Addresses = false;
  /// Of every warp, in machine code.
  bool Paths = false;
  /// Whether a kernel with a probe runs just that. Unless CF_COLLECT tells, it
  /// does on a GPU.
  std::optional<bool> ProbesAlone;
  /// What CUPTI measures of the untouched kernels.
  bool Time = false;
  bool Sass = false;
  bool Stalls = false;
  bool Hardware = false;
  /// `counterflow run` repeats the program for the hardware's counters that one
  /// run has no room for.
  bool IsSecondPass = false;
  // These three are for the attached library.
  /// The kernels of clang_cf++ are counted in machine code too.
  bool MachineLevel = false;
  /// The path of edited machine code to run; empty for none.
  std::string Replacement;
  /// The folder in which `counterflow run` has built a probe; empty for none.
  std::string ProbeFolder;
  /// The file to load CUPTI from; empty to search for it.
  std::string CuptiPath;
  /// The folder, with its placeholders such as %p.
  std::string Output;
  /// Where one of these is absent, everything is selected.
  std::optional<Pattern> Kernels;
  std::optional<Ranges> Launches;
  uint64_t TraceLaunches = 300;
  /// Whether each kernel's first launch is traced beyond that number.
  bool TracesFirstLaunches = true;
  uint64_t TraceLimitBytes = uint64_t{64} << 20;
  bool Append = false;
  LogLevel Log = LogLevel::Info;
  Sampling Mode = Sampling::AllThreads;
  /// Whether launches count before the first cudaProfilerStart.
  bool FromStart = true;
  /// How long the end of the program waits while no launch finishes.
  std::chrono::seconds ExitWait{10};

  [[nodiscard]] bool usesCupti() const {
    return Time || Sass || Stalls || Hardware;
  }
  /// False for CF_COLLECT=off.
  [[nodiscard]] bool collects() const { return Counts || usesCupti(); }
  /// Only tracing twins can keep the middle CTA's counts apart.
  [[nodiscard]] bool usesTraceTwins() const {
    return Traces || Mode != Sampling::AllThreads;
  }
  [[nodiscard]] bool selectsKernel(const std::string &DemangledName) const {
    return !Kernels || Kernels->isFoundIn(DemangledName);
  }
  [[nodiscard]] bool selectsLaunch(uint64_t Number) const {
    return !Launches || Launches->contains(Number);
  }
};

/// `Lookup` works like getenv. An empty variable is an unset one. Throws an
/// Error that names the variable and what it accepts.
Settings parseSettings(const std::function<const char *(const char *)> &Lookup);

} // namespace cf::runtime
