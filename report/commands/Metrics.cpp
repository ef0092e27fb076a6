// Every metric but time repeats exactly for one program and input. Only time
// and SASS instructions need a GPU.

#include "report/commands/Metrics.h"

namespace cf::report {
namespace {

std::optional<uint64_t> amountIf(bool IsKnown, uint64_t Amount) {
  return IsKnown ? std::optional(Amount) : std::nullopt;
}

template <uint64_t WarpWork::*Field, uint64_t WarpProfile::*Launches>
std::optional<uint64_t> warpsOfKernel(const KernelProfile &K) {
  return amountIf(K.Warps.*Launches != 0, measureWarps(K).*Field);
}

template <uint64_t WarpWork::*Field> uint64_t warpsOfLine(const LineCost &L) {
  return L.Warps.*Field;
}

#define CF_METRIC_NAMES(Name) Name, "old_" Name, "new_" Name

constexpr auto Metrics = std::to_array<Metric>({
    {CF_METRIC_NAMES("instructions"), "Thread-level {} instructions", "counts",
     [](const KernelProfile &K) {
       return amountIf(K.Totals.counted() != 0, K.Totals.Instructions);
     },
     [](const LineCost &L) { return L.Users.Instructions; }},
    {CF_METRIC_NAMES("warp_instructions"), "Warp-level {} instructions",
     "warps",
     warpsOfKernel<&WarpWork::WarpInstructions, &WarpProfile::Launches>,
     warpsOfLine<&WarpWork::WarpInstructions>},
    {CF_METRIC_NAMES("split_branches"), "Branches that split a warp", "warps",
     warpsOfKernel<&WarpWork::Splits, &WarpProfile::Launches>,
     warpsOfLine<&WarpWork::Splits>, true},
    {CF_METRIC_NAMES("sectors"), "Global and local sectors", "memory",
     warpsOfKernel<&WarpWork::Sectors, &WarpProfile::MemoryLaunches>,
     warpsOfLine<&WarpWork::Sectors>, true},
    {CF_METRIC_NAMES("wavefronts"), "Shared-memory wavefronts", "memory",
     warpsOfKernel<&WarpWork::Wavefronts, &WarpProfile::MemoryLaunches>,
     warpsOfLine<&WarpWork::Wavefronts>, true},
    {CF_METRIC_NAMES("sass_warp_instructions"), "Warp-level SASS instructions",
     "sass",
     [](const KernelProfile &K) {
       return amountIf(K.MachineTotal.Warps != 0 && !K.IsMachinePartial,
                       K.MachineTotal.Warps);
     },
     [](const LineCost &L) { return L.Machine.Warps; }},
    {CF_METRIC_NAMES("time_ns"), "Nanoseconds, untouched", "time",
     [](const KernelProfile &K) {
       return amountIf(K.Totals.Timed != 0, K.Totals.TrueNs);
     }},
});

} // namespace

std::optional<uint64_t> Metric::total(const Profile &P) const {
  std::optional<uint64_t> Total;
  for (const KernelProfile *K : P.Kernels)
    if (const std::optional<uint64_t> Amount = OfKernel(*K))
      Total = Total.value_or(0) + *Amount;
  return Total;
}

std::span<const Metric> allMetrics() { return Metrics; }

} // namespace cf::report
