// Places launches in time. CUPTI says when a launch ran. Of any other, a
// profile knows when the host made it and how long it ran, so it is drawn as
// early as its stream allows.

#pragma once

#include "report/model/Profile.h"

namespace cf::report {

struct Track {
  /// An index into Profile::Runs.
  size_t Run = 0;
  /// `GPU 0, stream 2` or `NVTX, level 1`
  std::string Name;
};

struct Timeline {
  struct Slice {
    /// Since the earliest run began.
    uint64_t StartNs = 0;
    uint64_t DurationNs = 0;
    size_t Track = 0;
  };

  /// Those of the launches come first.
  std::vector<Track> Tracks;
  size_t LaunchTracks = 0;
  /// One for each of Profile::Launches.
  std::vector<Slice> Slices;
  /// Each opening of a range lasts from its first launch's start to its last
  /// one's end. The second is an index into Profile::Ranges.
  std::vector<std::pair<Slice, size_t>> Ranges;
};

Timeline makeTimeline(const Profile &P);

/// `rank 3` or `run 2`.
std::string runName(const Profile &P, size_t Run);

} // namespace cf::report
