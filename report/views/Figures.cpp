// A column whose key or title says neither `warp` nor `sass` counts threads, or
// else no instructions at all.

#include "report/views/Figures.h"

#include <algorithm>
#include <set>

namespace cf::report {

ColumnList figureColumns(std::initializer_list<std::string_view> Shown) {
  ColumnList Columns = {{"warp_instructions", "warp instr."},
                        {"lanes", "lanes"},
                        {"split_branches", "splits"},
                        {"requests", "requests"},
                        {"sectors", "sectors"},
                        {"excess_sectors", "excess sectors"},
                        {"wavefronts", "wavefronts"},
                        {"excess_wavefronts", "conflicts"},
                        {"sass_warp_instructions", "warp SASS"},
                        {"sass_thread_instructions", "thread SASS"},
                        {"stall_samples", "samples"},
                        {"top_stall", "top stall", Look::Text}};
  for (Column &C : Columns)
    if (std::ranges::count(Shown, C.Key) == 0)
      C.Title = {};
  return Columns;
}

Row figureCells(const Collected &Has, const WarpWork &Warps,
                const MachineCost &Machine) {
  return makeRow(
      cellIf(Has.Warps, Warps.WarpInstructions), Warps.lanes(),
      cellIf(Has.Warps, Warps.Splits), cellIf(Has.Memory, Warps.Requests),
      cellIf(Has.Memory, Warps.Sectors),
      cellIf(Has.Memory, Warps.Sectors - Warps.IdealSectors),
      cellIf(Has.Memory, Warps.Wavefronts),
      cellIf(Has.Memory, Warps.Wavefronts - Warps.IdealWavefronts),
      cellIf(Has.Sass, Machine.Warps), cellIf(Has.Sass, Machine.Threads),
      cellIf(Has.Stalls, Machine.Samples),
      cellIf(Has.Stalls && Machine.Samples != 0,
             std::string(Machine.topStall())));
}

void addProbeColumns(ColumnList &Columns, size_t At,
                     const std::vector<std::string_view> &Counters) {
  // A column does not own its key.
  static std::set<std::string> Keys;
  for (const std::string_view Name : Counters) {
    std::string Key(Name);
    while (std::ranges::count(Columns, Key, &Column::Key) != 0)
      Key.insert(0, "probe_");
    Columns.insert(Columns.begin() + At++, {*Keys.insert(Key).first, Name});
  }
}

} // namespace cf::report
