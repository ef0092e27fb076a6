// The view by NVTX range: a tree, in which a row includes those below it.

#include "report/views/Views.h"

#include "report/model/Caveats.h"
#include "report/views/Figures.h"
#include "support/Formatting.h"

namespace cf::report {
namespace {

Row rangeRow(const Profile &P, const RangeProfile &R) {
  const LaunchTotals &T = R.Totals;
  const auto Counted = [&](auto Value) {
    return cellIf(T.counted() != 0, Value);
  };
  const auto [Top, TopTotals] = P.kernelsIn(R).front();
  const uint64_t Weight = T.weight(P.Totals);
  const Traffic Moved = T.traffic();
  return makeRow(
      R.Name, P.pathOf(R), R.Depth,
      R.Depth == 0 ? "(in no range)"
                   : std::string(2 * (R.Depth - 1), ' ') + R.Name,
      cellIf(R.Openings != 0, R.Openings), T.launches(), T.counted(),
      cellIf(T.Timed != 0, microseconds(T.TrueNs)),
      cellIf(T.Timed != 0, percentOf(T.TrueNs, P.Totals.TrueNs)),
      Counted(T.Instructions),
      Counted(percentOf(T.Instructions, P.Totals.Instructions)),
      timeCell(T.GpuNs),
      cellIf(T.GpuNs != 0, percentOf(T.GpuNs, P.Totals.GpuNs)),
      timeCell(T.CpuNs), Counted(R.Cost.flops()),
      Counted(R.Cost.globalOrGenericBytes()),
      Counted(R.Cost.bytes(Space::Global)),
      Counted(R.Cost.bytes(Space::Generic)), Moved.DramReadBytes,
      Moved.DramWriteBytes, Moved.DramBytes, std::string_view(Top->Name),
      std::string_view(Top->ShortName),
      cellIf(Weight != 0, percentOf(TopTotals.weight(P.Totals), Weight)),
      describeUncounted(T));
}

} // namespace

Table rangeView(const Profile &P) {
  const bool IsTimed = P.Totals.Timed != 0;
  return {{dataColumns({"range", "path", "depth"}),
           {"", "range", Look::Text},
           {"calls", "calls"},
           {"launches", "launches"},
           {"counted_launches", ""},
           {"time_us", "time", Look::Microseconds},
           {"time_percent", "share", Look::Percent},
           {"instructions", "instructions"},
           {"percent", IsTimed || P.Totals.GpuNs != 0 ? "" : "share",
            Look::Percent},
           {"gpu_time_us", IsTimed ? "" : "GPU time", Look::Microseconds},
           {"", IsTimed ? "" : "share", Look::Percent},
           {"cpu_time_us", ""},
           {"flops", "FLOPs", Look::Scaled},
           {"", "bytes", Look::Bytes},
           dataColumns({"global_bytes", "generic_bytes", "dram_read_bytes",
                        "dram_write_bytes"}),
           {"", "DRAM", Look::Bytes},
           {"top_kernel", ""},
           {"", "top kernel", Look::Text},
           {"top_kernel_percent", "its share", Look::Percent},
           {"not_counted", "not counted", Look::Text}},
          P.Ranges.size(),
          [&P](size_t Index) { return rangeRow(P, P.Ranges[Index]); }};
}

} // namespace cf::report
