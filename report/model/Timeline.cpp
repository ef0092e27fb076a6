// Ranks are aligned by their hosts' clocks.

#include "report/model/Timeline.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <utility>

namespace cf::report {

namespace {

struct RangeSpan {
  size_t Run = 0;
  uint64_t Depth = 0;
  uint64_t StartNs = UINT64_MAX;
  uint64_t EndNs = 0;
  size_t Range = 0;

  auto operator<=>(const RangeSpan &) const = default;
};

std::vector<RangeSpan> spansOfRanges(const Profile &P, const Timeline &T) {
  std::vector<RangeSpan> Spans(P.Openings.size());
  for (size_t Index = 0; Index < P.Launches.size(); ++Index) {
    const LaunchProfile &Launch = P.Launches[Index];
    // The two kinds of time are of different runs of the program.
    if (P.Totals.Timed != 0 && !Launch.True.IsKnown)
      continue;
    const Timeline::Slice &Own = T.Slices[Index];
    for (auto In = Launch.Opening; In; In = P.Openings[*In].Parent) {
      const size_t Range = P.Openings[*In].Range;
      Spans[*In] = {Launch.Run, P.Ranges[Range].Depth,
                    std::min(Spans[*In].StartNs, Own.StartNs),
                    std::max(Spans[*In].EndNs, Own.StartNs + Own.DurationNs),
                    Range};
    }
  }
  std::erase_if(Spans, [](const RangeSpan &S) { return S.Depth == 0; });
  std::ranges::sort(Spans);
  return Spans;
}

/// Each depth has a track, and more where streams make its ranges overlap.
void placeRanges(const Profile &P, Timeline &T) {
  T.LaunchTracks = T.Tracks.size();
  std::pair<size_t, uint64_t> Level;
  /// The level's tracks, by when they are free.
  std::multimap<uint64_t, size_t> Free;
  for (const RangeSpan &S : spansOfRanges(P, T)) {
    if (const std::pair Own(S.Run, S.Depth); std::exchange(Level, Own) != Own)
      Free.clear();
    size_t Track = T.Tracks.size();
    if (const auto Busy = Free.upper_bound(S.StartNs); Busy != Free.begin())
      Track = Free.extract(std::prev(Busy)).mapped();
    else
      T.Tracks.push_back({S.Run, fmt::format("NVTX, level {}", S.Depth)});
    Free.emplace(S.EndNs, Track);
    T.Ranges.push_back({{S.StartNs, S.EndNs - S.StartNs, Track}, S.Range});
  }
}

} // namespace

Timeline makeTimeline(const Profile &P) {
  uint64_t Origin = UINT64_MAX;
  for (const RunProfile &Run : P.Runs)
    Origin = std::min(Origin, Run.Info.StartUnixNs);

  Timeline Result;
  Result.Slices.reserve(P.Launches.size());
  std::map<std::tuple<size_t, uint32_t, uint64_t, bool>, size_t> Tracks;
  std::vector<uint64_t> BusyUntil;
  for (const LaunchProfile &Launch : P.Launches) {
    const profile::Launch &L = Launch.Fields;
    const profile::RunInfo &Run = P.Runs[Launch.Run].Info;
    const DeviceSpan &True = Launch.True;
    const uint64_t Stream = True.IsKnown ? True.Stream : L.Stream;
    const auto [Entry, IsNew] = Tracks.try_emplace(
        {Launch.Run, L.Device, Stream, True.IsKnown}, Tracks.size());
    if (IsNew) {
      Result.Tracks.push_back(
          {Launch.Run,
           fmt::format(
               "{} {}, stream {}{}",
               Run.Where == profile::Backend::Cpu ? "CPU device" : "GPU",
               L.Device, Stream,
               P.Totals.Timed != 0 && !True.IsKnown ? ", not timed" : "")});
      BusyUntil.push_back(0);
    }
    const size_t Track = Entry->second;
    if (True.IsKnown) {
      Result.Slices.push_back(
          {Run.StartUnixNs - Origin + True.StartNs, True.DurationNs, Track});
      continue;
    }
    const uint64_t Start =
        std::max(Run.StartUnixNs - Origin + L.SubmitNs, BusyUntil[Track]);
    BusyUntil[Track] = Start + L.DurationNs;
    Result.Slices.push_back({Start, L.DurationNs, Track});
  }
  placeRanges(P, Result);
  return Result;
}

std::string runName(const Profile &P, size_t Run) {
  const uint32_t Rank = P.Runs[Run].Info.Rank;
  return Rank == profile::NoRank ? fmt::format("run {}", Run + 1)
                                 : fmt::format("rank {}", Rank);
}

} // namespace cf::report
