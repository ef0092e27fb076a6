// A profile in other tools' formats.

#pragma once

#include "report/model/Profile.h"
#include "report/text/Output.h"

namespace cf::report {

/// For KCachegrind and callgrind_annotate.
void writeCallgrind(const Profile &P, Output &Out);

/// For genhtml and coverage services: the lines, functions and branches of the
/// user's own device code.
void writeLcov(const Profile &P, Output &Out);

/// A timeline in the JSON trace format that Perfetto opens. Needs the launches.
void writePerfetto(const Profile &P, Output &Out);

// These two need the launches. They replace an earlier export, and nothing
// else. Out gets a summary, with the opcodes that were respelled.

/// The folder that PPT-GPU reads, with app_config.py, memory_traces/, and
/// ptx_traces/ or sass_traces/.
void exportPptGpu(const Profile &P, const std::string &Folder, Output &Out);
/// kernelslist.g, and a trace of each launch.
void exportAccelSim(const Profile &P, const std::string &Folder, Output &Out);

struct ExportFormat {
  /// As --format takes it.
  std::string_view Name;
  /// Exactly one of these two is set.
  void (*WriteFile)(const Profile &, Output &) = nullptr;
  void (*WriteFolder)(const Profile &, const std::string &, Output &) = nullptr;
  /// It reads Profile::Launches. A format that does not needs counts.
  bool NeedsLaunches = false;
  bool NeedsSource = false;
  bool NeedsMachineCode = false;
};

inline constexpr auto ExportFormats = std::to_array<ExportFormat>({
    {.Name = "accel-sim",
     .WriteFolder = exportAccelSim,
     .NeedsLaunches = true,
     .NeedsMachineCode = true},
    {.Name = "callgrind", .WriteFile = writeCallgrind},
    {.Name = "lcov", .WriteFile = writeLcov, .NeedsSource = true},
    {.Name = "perfetto", .WriteFile = writePerfetto, .NeedsLaunches = true},
    {.Name = "ppt-gpu", .WriteFolder = exportPptGpu, .NeedsLaunches = true},
});

} // namespace cf::report
