// Sums launches by the NVTX ranges that they are in, for a Profile that is
// being built. The ranges of one name in one parent are summed, over all runs.

#pragma once

#include "report/model/Profile.h"
#include "report/model/Selection.h"

#include <map>

namespace cf::report {

class RangeSums {
public:
  RangeSums(Profile &Result, const Selection &Selected,
            const LoadOptions &Options)
      : Result(Result), Selected(Selected), KeepLaunches(Options.KeepLaunches),
        KeepRanges(Options.KeepRanges || KeepLaunches) {}

  void beginRun();
  void addRange(const profile::NvtxRange &R);

  [[nodiscard]] bool isSelected(profile::RangeId Id) const {
    return Opened[Id].IsSelected;
  }
  /// What the kernel did right in that range, and in none within it.
  LaunchTotals &totalsIn(profile::RangeId Id, const KernelProfile &K) {
    return Paths[Opened[Id].Path].Kernels[&K].Totals;
  }
  /// For each selected launch of a run that repeats no other. Returns its
  /// LaunchProfile::Opening.
  std::optional<size_t> noteLaunch(profile::RangeId Id);
  void addCounts(profile::RangeId Id, const KernelProfile &K,
                 std::span<const uint64_t> Counts,
                 std::span<const uint64_t> Tallies);

  /// Fills Profile::Ranges, unless no launch was in one.
  void finish();

private:
  struct KernelSums {
    LaunchTotals Totals;
    std::vector<uint64_t> Counts;
    std::vector<uint64_t> Tallies;
  };

  struct Path {
    size_t Parent = 0;
    std::string Name = {};
    uint64_t Openings = 0;
    std::map<const KernelProfile *, KernelSums> Kernels = {};
    std::vector<size_t> Children = {};
  };

  struct RunRange {
    size_t Path = 0;
    profile::RangeId Parent = 0;
    bool IsSelected = false;
    /// Set at its first launch.
    std::optional<size_t> Opening = {};
  };

  size_t pathOf(size_t Parent, const std::string &Name);
  [[nodiscard]] std::string nameOf(size_t Index) const;
  void sumOutside();
  /// Adds the path's row and those within it, if they have launches.
  void list(size_t Index, std::optional<size_t> Parent);

  Profile &Result;
  const Selection &Selected;
  bool KeepLaunches;
  bool KeepRanges;
  bool IsFull = false;
  /// The first stands for no range.
  std::vector<Path> Paths = {{}};
  std::map<std::pair<size_t, std::string>, size_t> PathsByName;
  /// By RangeId.
  std::vector<RunRange> Opened;
  /// Each path's index in Profile::Ranges.
  std::vector<size_t> Rows;
};

} // namespace cf::report
