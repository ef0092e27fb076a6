// The views that need no look at the code: by kernel, launch, bound, hardware
// and run.

#include "report/views/Views.h"

#include "report/model/Bounds.h"
#include "report/model/Caveats.h"
#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "report/model/Names.h"
#include "report/views/Figures.h"
#include "support/Formatting.h"

#include <algorithm>
#include <ctime>
#include <fmt/format.h>

namespace cf::report {
namespace {

using profile::Backend;
using profile::LaunchStatus;

Cell rankCell(const profile::RunInfo &Run) {
  return cellIf(Run.Rank != profile::NoRank, Run.Rank);
}

std::string formatTime(uint64_t UnixNs) {
  const auto Seconds = static_cast<std::time_t>(UnixNs / 1'000'000'000);
  std::tm Parts = {};
  std::array<char, 32> Text = {};
  if (UnixNs != 0 && gmtime_r(&Seconds, &Parts))
    std::strftime(Text.data(), Text.size(), "%FT%TZ", &Parts);
  return Text.data();
}

void addOnce(std::vector<std::string> &Names, const std::string &Name) {
  if (std::ranges::count(Names, Name) == 0)
    Names.push_back(Name);
}

/// The CPU backend emulates a device, whose name would mislead.
void addDeviceNames(std::vector<std::string> &Names, const RunProfile &Run) {
  if (Run.Info.Where == Backend::Cpu)
    addOnce(Names, "the CPU");
  else if (Run.Devices.empty())
    addOnce(Names, "a GPU");
  else
    for (const profile::DeviceInfo &Device : Run.Devices)
      addOnce(Names, Device.Name);
}

Row probeCells(const KernelProfile &K,
               const std::vector<std::string_view> &Counters) {
  const auto Lines =
      K.Probed.empty() ? std::vector<LineCost>() : measureLines({&K});
  return mapped(Counters, [&](std::string_view Name) {
    return cellIf(!Lines.empty(), sumOf(Lines, [&](const LineCost &L) {
      return L.Probed.contains(Name) ? L.Probed.at(Name) : 0;
    }));
  });
}

Row trafficCells(const KernelProfile &K) {
  const Traffic T = K.Totals.traffic();
  return makeRow(T.DramReadBytes, T.DramWriteBytes, T.DramBytes,
                 T.L1.HitPercent, T.L2.HitPercent);
}

ColumnList trafficColumns(bool IsInDetail) {
  return {{"dram_read_bytes", IsInDetail ? "DRAM read" : "", Look::Bytes},
          {"dram_write_bytes", IsInDetail ? "DRAM written" : "", Look::Bytes},
          {"", IsInDetail ? "" : "DRAM", Look::Bytes},
          {"l1_hit_percent", IsInDetail ? "L1 hits" : "", Look::Percent},
          {"l2_hit_percent", IsInDetail ? "L2 hits" : "", Look::Percent}};
}

Row kernelRow(const Profile &P, const KernelProfile &K) {
  const LaunchTotals &T = K.Totals;
  const auto Counted = [&](auto Value) {
    return cellIf(T.counted() != 0, Value);
  };
  Collected Has({&K});
  if (K.IsMachinePartial)
    Has.Sass = Has.Stalls = false;
  return makeRow(
      kernelCells(K), K.Symbol, K.Unit ? K.Unit->Unit : "",
      cellIf(T.launches() != 0, T.launches()), T.counted(), T.Timed,
      cellIf(T.Timed != 0, microseconds(T.TrueNs)),
      cellIf(T.Timed != 0, percentOf(T.TrueNs, P.Totals.TrueNs)),
      Counted(T.Threads), Counted(T.Instructions),
      Counted(percentOf(T.Instructions, P.Totals.Instructions)),
      cellIf(T.Threads != 0, percentOf(T.Instructions, T.Threads) / 100),
      timeCell(T.GpuNs),
      cellIf(T.GpuNs != 0, percentOf(T.GpuNs, P.Totals.GpuNs)),
      timeCell(T.CpuNs), Counted(K.Cost.flops()),
      Counted(K.Cost.flops(Precision::Half)),
      Counted(K.Cost.flops(Precision::Single)),
      Counted(K.Cost.flops(Precision::Double)),
      Counted(K.Cost.flops(Precision::Tensor)),
      Counted(K.Cost.globalOrGenericBytes()),
      Counted(K.Cost.bytes(Space::Global)),
      Counted(K.Cost.bytes(Space::Generic)),
      Counted(K.Cost.bytes(Space::Shared)), Counted(K.Cost.bytes(Space::Local)),
      Counted(K.Cost.bytes(Space::Const)), K.Cost.intensity(),
      cellIf(K.Resources.Registers != 0, K.Resources.Registers),
      figureCells(Has, measureWarps(K), K.MachineTotal), describeUncounted(T),
      Counted(K.Cost.bytes(Space::Tensor)),
      Counted(K.isMachineCode() ? "sass" : "ptx"), K.Reason, trafficCells(K));
}

} // namespace

Table kernelView(const Profile &P) {
  // A true time takes the place of the instrumented one.
  const bool IsTimed = P.Totals.Timed != 0;
  const bool HasGeneric = std::ranges::any_of(P.Kernels, [](const auto *K) {
    return K->Cost.bytes(Space::Generic).value_or(0) != 0;
  });
  const ColumnList Figures =
      P.Totals.counted() != 0
          ? figureColumns({"lanes", "top_stall"})
          : figureColumns({"sass_warp_instructions", "sass_thread_instructions",
                           "stall_samples", "top_stall"});
  ColumnList Columns = {
      kernelColumns(),
      dataColumns({"symbol", "unit"}),
      {"launches", "launches"},
      dataColumns({"counted_launches", "timed_launches"}),
      {"time_us", "time", Look::Microseconds},
      {"time_percent", "share", Look::Percent},
      {"threads", ""},
      {"instructions", "instructions"},
      {"percent", IsTimed || P.Totals.GpuNs != 0 ? "" : "share", Look::Percent},
      {"instructions_per_thread", ""},
      {"gpu_time_us", IsTimed ? "" : "GPU time", Look::Microseconds},
      {"", IsTimed ? "" : "share", Look::Percent},
      {"cpu_time_us", "CPU time", Look::Microseconds},
      {"flops", "FLOPs", Look::Scaled},
      dataColumns({"flops_fp16", "flops_fp32", "flops_fp64", "flops_tensor"}),
      {"", HasGeneric ? "global+generic" : "global", Look::Bytes},
      dataColumns({"global_bytes", "generic_bytes", "shared_bytes",
                   "local_bytes", "const_bytes"}),
      {"flops_per_byte", "FLOP/B"},
      {"registers", ""},
      Figures,
      {"not_counted", "not counted", Look::Text},
      dataColumns({"tensor_memory_bytes", "code", "reason"}),
      trafficColumns(/*IsInDetail=*/false)};
  const std::vector<std::string_view> Counters = probeCounters(P.Kernels);
  addProbeColumns(Columns, Columns.size(), Counters);
  return {std::move(Columns), P.Kernels.size(), [&P, Counters](size_t Index) {
            const KernelProfile &K = *P.Kernels[Index];
            return makeRow(kernelRow(P, K), probeCells(K, Counters));
          }};
}

Table launchView(const Profile &P) {
  const auto RowAt = [&P](size_t Index) -> Row {
    const LaunchProfile &Launch = P.Launches[Index];
    const profile::Launch &L = Launch.Fields;
    const profile::RunInfo &Run = P.Runs[Launch.Run].Info;
    const bool IsCounted = L.Status == LaunchStatus::Counted;
    const std::string_view Status = profile::statusName(L.Status);
    return makeRow(
        Launch.Run + 1, cellIf(P.Runs.size() > 1, Launch.Run + 1),
        rankCell(Run), cellIf(L.Number != 0, L.Number),
        cellIf(Launch.Row != 0, Launch.Row), kernelCells(*Launch.Kernel),
        formatShape(L.Grid), formatShape(L.Block), L.Grid.X, L.Grid.Y, L.Grid.Z,
        L.Block.X, L.Block.Y, L.Block.Z, L.DynamicSharedBytes,
        cellIf(!P.IsFromFluxFiles, L.Device),
        cellIf(!P.IsFromFluxFiles && L.Number != 0, L.Stream),
        static_cast<uint64_t>(L.Mode), cellIf(IsCounted, Launch.Instructions),
        cellIf(IsCounted && Run.Where == Backend::Gpu &&
                   !Launch.Kernel->isMachineCode(),
               microseconds(L.DurationNs)),
        cellIf(IsCounted && Run.Where == Backend::Cpu,
               microseconds(L.DurationNs)),
        cellIf(Launch.True.IsKnown, microseconds(Launch.True.StartNs)),
        cellIf(Launch.True.IsKnown, microseconds(Launch.True.DurationNs)),
        Status,
        cellIf(!IsCounted && L.Status != LaunchStatus::Observed &&
                   L.Status != LaunchStatus::Probed,
               Status),
        Launch.Opening ? P.pathOf(P.Ranges[P.Openings[*Launch.Opening].Range])
                       : "");
  };
  return {{{"run", ""},
           {"", "run"},
           {"rank", "rank"},
           {"launch", "launch"},
           {"row", ""},
           kernelColumns(),
           {"", "grid"},
           {"", "block"},
           dataColumns(
               {"grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z"}),
           {"dynamic_shared_bytes", "shared", Look::Bytes},
           {"device", ""},
           {"stream", "stream"},
           {"sampling", ""},
           {"instructions", "instructions"},
           {"gpu_time_us", P.Totals.Timed != 0 ? "" : "GPU time",
            Look::Microseconds},
           {"cpu_time_us", "CPU time", Look::Microseconds},
           {"start_us", ""},
           {"time_us", "time", Look::Microseconds},
           {"status", ""},
           {"", "not counted", Look::Text},
           {"range", "range", Look::Text}},
          P.Launches.size(),
          RowAt};
}

Table boundView(const KernelList &Kernels) {
  const auto RowOf = [](const KernelProfile *K) {
    const Bounds B(*K);
    const profile::Launch &L = K->Heaviest;
    const bool HasShape = L.Number != 0;
    return makeRow(
        kernelCells(*K), cellIf(HasShape, L.Grid.volume()),
        cellIf(HasShape, L.Block.volume()),
        cellIf(K->Resources.Registers != 0, K->Resources.Registers),
        cellIf(HasShape && K->Listed,
               K->Resources.StaticSharedBytes + L.DynamicSharedBytes),
        B.Resident ? makeRow(B.Resident->Fit.Ctas, B.Resident->Percent,
                             B.Resident->Fit.Limit, B.Resident->Waves,
                             B.Resident->LastWavePercent)
                   : Row(5),
        B.BandwidthPercent, B.ArithmeticPercent, B.DramPercent);
  };
  return Table::of({kernelColumns(),
                    {"ctas", "CTAs"},
                    {"cta_threads", "threads"},
                    {"registers", "registers"},
                    {"cta_shared_bytes", "shared", Look::Bytes},
                    {"ctas_per_sm", ""},
                    {"occupancy_percent", "occupancy", Look::Percent},
                    {"occupancy_limit", "limit", Look::Text},
                    {"waves", "waves"},
                    {"last_wave_percent", "last", Look::Percent},
                    {"bandwidth_percent", "bandwidth", Look::Percent},
                    {"arithmetic_percent", "arithmetic", Look::Percent},
                    {"dram_percent", "DRAM", Look::Percent}},
                   Kernels, RowOf);
}

Table hardwareView(const KernelList &Kernels) {
  const auto RowOf = [](const KernelProfile *K) {
    const Traffic T = K->Totals.traffic();
    return makeRow(kernelCells(*K), K->Totals.selected(),
                   K->Totals.Hardware.measuredLaunches(), trafficCells(*K),
                   T.L1.Sectors, T.L2.Sectors, Bounds(*K).DramPercent);
  };
  return Table::of({kernelColumns(),
                    {"launches", "launches"},
                    {"measured_launches", ""},
                    trafficColumns(/*IsInDetail=*/true),
                    {"l1_sectors", "L1 sectors", Look::Scaled},
                    {"l2_sectors", "L2 sectors", Look::Scaled},
                    {"dram_percent", "of DRAM's peak", Look::Percent}},
                   Kernels, RowOf);
}

Table runView(const Profile &P) {
  std::vector<Row> Rows;
  for (const RunProfile &Run : P.Runs) {
    std::vector<std::string> Devices;
    addDeviceNames(Devices, Run);
    const LaunchTotals &T = Run.Totals;
    const double Percent = percentOf(T.Instructions, P.Totals.Instructions);
    Rows.push_back(
        {uint64_t{Rows.size() + 1}, rankCell(Run.Info), Run.Info.Host,
         cellIf(Run.Info.Pid != 0, Run.Info.Pid),
         formatTime(Run.Info.StartUnixNs), join(Run.Info.Command, " "),
         Run.Info.Where == Backend::Cpu ? "cpu" : "gpu", join(Devices, ", "),
         T.launches(), T.Instructions, Percent,
         Percent / 100 * static_cast<double>(P.Runs.size()), timeCell(T.GpuNs),
         timeCell(T.CpuNs), timeCell(T.TrueNs), Run.Info.Collect,
         uint64_t{Run.Complete}, describeUncounted(T)});
  }
  return Table::fromRows({{"run", "run"},
                          {"rank", "rank"},
                          {"host", "host", Look::Text},
                          {"pid", ""},
                          {"started", "started", Look::Text},
                          dataColumns({"command", "backend", "devices"}),
                          {"launches", "launches"},
                          {"instructions", "instructions"},
                          {"percent", "share", Look::Percent},
                          {"ratio_to_mean", "x mean"},
                          {"gpu_time_us", "GPU time", Look::Microseconds},
                          {"cpu_time_us", "CPU time", Look::Microseconds},
                          {"time_us", "time", Look::Microseconds},
                          dataColumns({"collected", "complete"}),
                          {"not_counted", "not counted", Look::Text}},
                         std::move(Rows));
}

std::vector<std::string> describeProfile(const Profile &P) {
  std::vector<std::string> Devices;
  for (const RunProfile &Run : P.Runs)
    addDeviceNames(Devices, Run);
  std::string What =
      P.IsFromFluxFiles ? "bbc.txt and PTX_Analysis.yml" : "A run";
  if (!P.Runs.empty() && !P.Runs.front().Info.Command.empty())
    What = clip(join(P.Runs.front().Info.Command, " "), 50);
  if (!P.IsFromFluxFiles && !Devices.empty())
    What += " on " + join(Devices, ", ");
  if (P.Runs.size() > 1)
    What += ", " + countOf(P.Runs.size(), "run", "runs");

  const LaunchTotals &T = P.Totals;
  std::string Totals =
      fmt::format("{} of {}", countOf(T.launches(), "launch", "launches"),
                  countOf(P.Kernels.size(), "kernel", "kernels"));
  if (const RankingMetric Rank(P.Kernels); T.counted() != 0 || Rank.Total != 0)
    Totals += fmt::format(": {} {}", formatCount(Rank.Total), Rank.Unit);
  if (T.Timed != 0)
    Totals += ", " + formatDuration(microseconds(T.TrueNs)) + " untouched";
  else if (T.GpuNs != 0)
    Totals += ", " + formatDuration(microseconds(T.GpuNs)) + " instrumented";
  return {What, Totals};
}

} // namespace cf::report
