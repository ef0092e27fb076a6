#include "report/model/Bounds.h"

#include "abi/OccupancyCard.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace cf::report {
namespace {

/// The results that one SM gives per cycle, from the CUDA programming guide's
/// table of instruction throughput.
struct SmWidth {
  uint32_t Single;
  uint32_t Double;
};

SmWidth widthOf(uint32_t Architecture) {
  if (Architecture == 70 || Architecture == 80)
    return {64, 32};
  if (Architecture == 90 || Architecture == 100)
    return {128, 64};
  return {Architecture < 80 ? 64U : 128U, 2};
}

} // namespace

std::optional<Occupancy> occupancyOf(const profile::DeviceInfo &Device,
                                     const profile::KernelResources &Uses,
                                     const profile::Launch &L) {
  const cudaOccDeviceProp Card =
      abi::occupancyCard(Device.ComputeCapability, Device.Multiprocessors,
                         {Device.MostThreads, Device.SharedBytes});
  if (std::cmp_greater(L.Block.volume(), Card.maxThreadsPerBlock) ||
      Uses.Registers > 255 || Device.SharedBytes < Card.sharedMemPerBlock ||
      Device.MostCtas == 0)
    return std::nullopt;

  cudaOccFuncAttributes Kernel;
  Kernel.maxThreadsPerBlock = Card.maxThreadsPerBlock;
  Kernel.numRegs = static_cast<int>(Uses.Registers);
  Kernel.sharedSizeBytes = Uses.StaticSharedBytes;
  Kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  Kernel.maxDynamicSharedSizeBytes = L.DynamicSharedBytes;
  Kernel.numBlockBarriers = 1;

  const cudaOccDeviceState State;
  cudaOccResult Found{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(
          &Found, &Card, &Kernel, &State, static_cast<int>(L.Block.volume()),
          L.DynamicSharedBytes) != CUDA_OCC_SUCCESS ||
      Found.activeBlocksPerMultiprocessor <= 0)
    return std::nullopt;
  const auto Ctas =
      std::min<uint32_t>(Found.activeBlocksPerMultiprocessor, Device.MostCtas);
  const auto Allows = [Ctas](int Most) { return std::cmp_equal(Most, Ctas); };
  return Occupancy{Ctas, Allows(Found.blockLimitWarps)       ? "threads"
                         : Allows(Found.blockLimitRegs)      ? "registers"
                         : Allows(Found.blockLimitSharedMem) ? "shared memory"
                                                             : "CTAs"};
}

std::optional<Peaks> peaksOf(const profile::DeviceInfo &Device) {
  // A fused multiply-add is two FLOPs, and memory moves on both clock edges.
  const uint64_t PerLane =
      uint64_t{2000} * Device.ClockKhz * Device.Multiprocessors;
  const uint64_t Bytes =
      uint64_t{2000} * Device.MemoryClockKhz * Device.MemoryBusBits / 8;
  if (PerLane == 0 || Bytes == 0)
    return std::nullopt;
  const SmWidth Width = widthOf(Device.ComputeCapability);
  return Peaks{PerLane * Width.Single, PerLane * Width.Double, Bytes};
}

Bounds::Bounds(const KernelProfile &K) {
  if (!K.Device)
    return;
  const uint64_t Ctas = K.Heaviest.Grid.volume();
  if (const auto Fit = occupancyOf(*K.Device, K.Resources, K.Heaviest);
      Fit && K.Resources.Registers != 0 && Ctas != 0) {
    const uint64_t Warps =
        (K.Heaviest.Block.volume() + abi::WarpSize - 1) / abi::WarpSize;
    const uint64_t Wave = uint64_t{Fit->Ctas} * K.Device->Multiprocessors;
    Resident = {
        *Fit,
        percentOf(Fit->Ctas * Warps * abi::WarpSize, K.Device->MostThreads),
        percentOf(Ctas, Wave) / 100, percentOf(((Ctas - 1) % Wave) + 1, Wave)};
  }

  const std::optional<Peaks> Peak = peaksOf(*K.Device);
  if (!Peak || K.Totals.TrueNs == 0)
    return;
  const auto PercentOfPeak = [&K](uint64_t Amount, uint64_t EachSecond) {
    return percentOf(Amount, EachSecond) * 1e9 /
           static_cast<double>(K.Totals.TrueNs);
  };
  // The time must be that of just the work that was measured or counted.
  if (const auto Bytes = K.Totals.traffic().DramBytes;
      Bytes && K.Totals.Timed == K.Totals.selected())
    DramPercent = PercentOfPeak(*Bytes, Peak->Bytes);
  if (K.Totals.Timed != K.Totals.counted() || K.SampledLaunches != 0)
    return;
  if (const auto Bytes = K.Cost.globalOrGenericBytes())
    BandwidthPercent = PercentOfPeak(*Bytes, Peak->Bytes);
  const auto Single = K.Cost.flops(Precision::Single);
  const auto Double = K.Cost.flops(Precision::Double);
  if (Single && Double && K.Cost.flops() == *Single + *Double)
    ArithmeticPercent = std::max(PercentOfPeak(*Single, Peak->Single),
                                 PercentOfPeak(*Double, Peak->Double));
}

std::string Bounds::describe() const {
  std::vector<std::string> Parts;
  if (Resident) {
    Parts.push_back("occupancy up to " + formatPercent(Resident->Percent));
    if (Resident->Percent < 100)
      Parts.back() += fmt::format(" (limited by {})", Resident->Fit.Limit);
    Parts.push_back(formatReal(Resident->Waves) +
                    (Resident->Waves == 1 ? " wave" : " waves"));
  }
  if (DramPercent)
    Parts.push_back(formatPercent(*DramPercent) + " of DRAM's peak");
  else if (BandwidthPercent)
    Parts.push_back(formatPercent(*BandwidthPercent) + " of peak bandwidth");
  if (ArithmeticPercent)
    Parts.push_back(formatPercent(*ArithmeticPercent) + " of peak arithmetic");
  return join(Parts, ", ");
}

} // namespace cf::report
