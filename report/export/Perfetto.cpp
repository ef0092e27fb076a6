// Each run is a process, each stream a thread, and each launch a slice. NVTX
// ranges are slices on threads of their own.
//
//   {"ph":"X","pid":1,"tid":1,"name":"saxpy","ts":310.2,"dur":12.5,"args":{...}}

#include "report/export/Exports.h"

#include "report/model/Timeline.h"
#include "report/text/Json.h"
#include "support/Formatting.h"

#include <fmt/format.h>

namespace cf::report {
namespace {

/// Fill adds the fields that come after those of every event.
void writeEvent(JsonWriter &Json, const char *Phase, size_t Run, size_t Track,
                std::string_view Name, auto &&Fill) {
  Json.newLine().object([&] {
    Json.key("ph").value(Phase);
    Json.key("pid").value(Run + 1);
    Json.key("tid").value(Track + 1);
    Json.key("name").value(Name);
    Fill();
  });
}

void writeName(JsonWriter &Json, const char *Of, size_t Run, size_t Track,
               const std::string &Name) {
  writeEvent(Json, "M", Run, Track, Of, [&] {
    Json.key("args").object([&] { Json.key("name").value(Name); });
  });
}

/// In microseconds.
void writeTimes(JsonWriter &Json, Timeline::Slice Slice, bool HasDuration) {
  Json.key("ts").value(static_cast<double>(Slice.StartNs) / 1000);
  if (HasDuration)
    Json.key("dur").value(static_cast<double>(Slice.DurationNs) / 1000);
}

void writeLaunch(JsonWriter &Json, const LaunchProfile &Launch,
                 Timeline::Slice Slice) {
  const profile::Launch &L = Launch.Fields;
  const bool IsCounted = L.Status == profile::LaunchStatus::Counted;
  const bool HasDuration =
      (IsCounted && !Launch.Kernel->isMachineCode()) || Launch.True.IsKnown;
  // With no duration, a launch is an instant.
  writeEvent(
      Json, HasDuration ? "X" : "i", Launch.Run, Slice.Track,
      Launch.Kernel->ShortName, [&] {
        writeTimes(Json, Slice, HasDuration);
        Json.key("args").object([&] {
          if (L.Number != 0)
            Json.key("launch").value(L.Number);
          Json.key("grid").list(std::array{L.Grid.X, L.Grid.Y, L.Grid.Z});
          Json.key("block").list(std::array{L.Block.X, L.Block.Y, L.Block.Z});
          if (IsCounted)
            Json.key("instructions").value(Launch.Instructions);
          else
            Json.key("status").value(profile::statusName(L.Status));
        });
      });
}

} // namespace

void writePerfetto(const Profile &P, Output &Out) {
  const Timeline T = makeTimeline(P);
  JsonWriter Json(Out);
  Json.object([&] {
    Json.key("displayTimeUnit").value("ns");
    Json.key("traceEvents").array([&] {
      for (size_t Index = 0; Index < T.Tracks.size(); ++Index) {
        const size_t Run = T.Tracks[Index].Run;
        if (Index < T.LaunchTracks &&
            (Index == 0 || T.Tracks[Index - 1].Run != Run))
          writeName(Json, "process_name", Run, Index,
                    fmt::format("{} ({}) {}", runName(P, Run),
                                P.Runs[Run].Totals.Timed != 0 ? "untouched"
                                                              : "instrumented",
                                join(P.Runs[Run].Info.Command, " ")));
        writeName(Json, "thread_name", Run, Index, T.Tracks[Index].Name);
      }
      for (size_t Index = 0; Index < P.Launches.size(); ++Index)
        writeLaunch(Json, P.Launches[Index], T.Slices[Index]);
      for (const auto &[Slice, Range] : T.Ranges)
        writeEvent(Json, "X", T.Tracks[Slice.Track].Run, Slice.Track,
                   P.Ranges[Range].Name, [&] {
                     Json.key("cat").value("nvtx");
                     writeTimes(Json, Slice, /*HasDuration=*/true);
                   });
    });
  });
  Out << "\n";
}

} // namespace cf::report
