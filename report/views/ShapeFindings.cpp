// The rules for the sizes and the number of a kernel's launches.

#include "abi/Hardware.h"
#include "report/model/Bounds.h"
#include "report/model/WarpCosts.h"
#include "report/views/Findings.h"
#include "support/Formatting.h"

#include <cmath>
#include <fmt/format.h>

namespace cf::report {
namespace {

/// Tuned kernels often have few warps or waves, so a finding about those must
/// promise this much.
constexpr double NotableSpeedup = 1.3;

void add(Inspection &In, std::string_view Kind, std::string Figure,
         std::string_view Cure, Gain Estimate) {
  const KernelProfile &K = In.K;
  const SourceLine Where =
      K.Launcher
          ? launchLine(K)
          : firstLine(*K.Unit, K.Unit->Functions[K.Listed->Functions.front()]);
  In.Findings.push_back({Kind, &K, Where, std::move(Figure), Cure, Estimate});
  In.Findings.back().Weight = Estimate.Share / (Estimate.IsBound ? 2 : 1);
}

void checkPartialWarps(Inspection &In, const TimeModel &Model) {
  constexpr double LeastPercent = 10;
  const uint64_t Threads = In.K.Heaviest.Block.volume();
  const uint64_t Lanes =
      (Threads + abi::WarpSize - 1) / abi::WarpSize * abi::WarpSize;
  const double Idle = percentOf(Lanes - Threads, Lanes);
  if (Idle < LeastPercent)
    return;
  // Its other launches may have other blocks.
  const double MostIdle =
      1 - (measureWarps(In.K).lanes().value_or(0) / abi::WarpSize);

  add(In, "partial-warps",
      fmt::format("blocks of {} leave {} of the warps' lanes idle",
                  countOf(Threads, "thread", "threads"), formatPercent(Idle)),
      "Make the block size a multiple of 32.",
      Model.gainOf(Model.idleWork(std::min(Idle / 100, MostIdle)),
                   Shortens::Any));
}

std::string_view cureOfLimit(std::string_view Limit) {
  if (Limit == "registers")
    return "Keep fewer values live, or cap the registers with "
           "__launch_bounds__.";
  return Limit == "shared memory"
             ? "Use less shared memory in each block, or more threads."
             : "Use larger blocks.";
}

/// Adds at most one finding.
void checkResidence(Inspection &In, const TimeModel &Model) {
  const KernelProfile &K = In.K;
  const LaunchShape &Shape = Model.shape();
  const Gain OfFilling = Model.gainOf(Model.filled());
  const uint64_t Multiprocessors = K.Device ? K.Device->Multiprocessors : 0;
  if (const uint64_t Ctas = K.Heaviest.Grid.volume();
      2 * Ctas <= Multiprocessors && Ctas != 0)
    return add(
        In, "small-grid",
        fmt::format("a grid of {} leaves most of the {} SMs idle",
                    countOf(Ctas, "block", "blocks"),
                    formatCount(Multiprocessors)),
        "Split the work into more blocks, or run other kernels beside it.",
        OfFilling);

  // Tensor cores hide their latency without many warps.
  const auto Resident = Bounds(K).Resident;
  if (!Resident || K.Cost.flops(Precision::Tensor) != 0)
    return;
  const auto &[Fit, Percent, Waves, LastWavePercent] = *Resident;
  if (Waves <= 0.5 && OfFilling.speedup() >= NotableSpeedup)
    return add(In, "few-threads",
               fmt::format(
                   "its {} fill {} of the GPU, too few to hide waits",
                   countOf(K.Heaviest.Grid.volume() * K.Heaviest.Block.volume(),
                           "thread", "threads"),
                   formatPercent(Percent * Waves)),
               "Give each thread less of the work, as with a warp for each "
               "row, and launch more.",
               {OfFilling.Share, /*IsBound=*/true});

  LaunchShape Denser = Shape;
  Denser.CtasPerSm *= 2;
  if (const Gain OfDenser = Model.gainOf(Denser);
      Percent <= 50 && OfDenser.speedup() >= NotableSpeedup)
    return add(In, "low-occupancy",
               fmt::format("its occupancy is at most {}, limited by {}",
                           formatPercent(Percent), Fit.Limit),
               cureOfLimit(Fit.Limit), OfDenser);

  if (Waves <= 1 || LastWavePercent > 50)
    return;
  LaunchShape Whole = Shape;
  Whole.Ctas =
      std::floor(Waves) * Fit.Ctas * static_cast<double>(Multiprocessors);
  if (const Gain OfWhole = Model.gainOf(Whole);
      OfWhole.speedup() >= NotableSpeedup)
    add(In, "last-wave",
        fmt::format("the last of its {:.0f} waves of blocks is {} full",
                    std::ceil(Waves), formatPercent(LastWavePercent)),
        "Launch a whole number of waves, and let each block loop over the "
        "work.",
        OfWhole);
}

void checkTinyLaunches(Inspection &In, const TimeModel &Model) {
  constexpr uint64_t ManyLaunches = 1000;
  constexpr uint64_t ShortLaunchNs = 10'000;
  const LaunchTotals &Totals = In.K.Totals;
  const uint64_t Launches = Totals.counted();
  if (const uint64_t Ns =
          Totals.Timed == Launches ? Totals.TrueNs : Totals.GpuNs;
      Launches >= ManyLaunches && Ns != 0 && Ns < Launches * ShortLaunchNs)
    add(In, "tiny-launches",
        fmt::format("{} launches take {} each", formatCount(Launches),
                    formatDuration(percentOf(Ns, Launches) / 1e5)),
        "Give each launch more work, fuse it with its neighbours, or use a "
        "graph.",
        Model.gainOfFusing());
}

} // namespace

void checkShape(Inspection &In, const TimeModel &Model) {
  checkPartialWarps(In, Model);
  checkResidence(In, Model);
  checkTinyLaunches(In, Model);
}

} // namespace cf::report
