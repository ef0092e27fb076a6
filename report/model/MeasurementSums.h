// Adds times and the figures of machine instructions to a Profile that is being
// built.

#pragma once

#include "profile/model/Measurements.h"
#include "report/model/Profile.h"

namespace cf::report {

class MeasurementSums {
public:
  explicit MeasurementSums(Profile &Result) : Result(Result) {}

  /// For Profile::Launches. `Run` is an index into Profile::Runs.
  void addTiming(size_t Run, KernelProfile &K, const profile::Timing &T,
                 std::optional<size_t> Opening);
  void addCubin(std::string_view Compressed);
  /// Throws FormatError for a damaged cubin.
  void addFigures(KernelProfile &K, const profile::MachineFigures &Figures);
  /// By block, for one launch that was counted in machine code.
  void addCounts(KernelProfile &K, std::span<const uint64_t> Issues,
                 std::span<const uint64_t> Threads);
  void endRun() { RunCubins.clear(); }

  /// Gives Profile::Launches their times, and adds those with no number.
  void finish();

private:
  struct StoredCubin {
    std::string Compressed;
    std::shared_ptr<CubinFile> File;
  };

  struct Timed {
    size_t Run;
    uint64_t Number;
    DeviceSpan Span;
  };

  struct Counted {
    uint64_t Issues = 0;
    uint64_t Threads = 0;
  };

  static void listCounts(KernelProfile &K, std::span<const Counted> Blocks);

  Profile &Result;
  std::map<KernelProfile *, std::vector<Counted>> Counts;
  /// By hash, so that all runs and ranks share one.
  std::map<uint64_t, StoredCubin> Cubins;
  std::vector<StoredCubin *> RunCubins;
  std::deque<Timed> Numbered;
  std::vector<LaunchProfile> Unnumbered;
};

} // namespace cf::report
