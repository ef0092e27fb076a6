// Each unit of an SM, DRAM, and a warp's own chain of waits would each take
// some time alone. They overlap in part, so the model takes a norm of them. The
// constants are an H200's, from the tutorial's kernels and bench/Cures.cu.

#include "report/model/TimeModel.h"

#include "abi/Hardware.h"
#include "report/model/Lists.h"
#include "support/Strings.h"

#include <cmath>

namespace cf::report {
namespace {

using profile::SiteFigures;
using ptx::Access;
using ptx::MemorySpace;

constexpr double LaunchNs = 700;
constexpr double Schedulers = 4;
// In cycles.
constexpr double StepLatency = 4;
constexpr double CtaLatency = 700;
constexpr double HitLatency = 40;
constexpr double L2Latency = 300;
constexpr double MissLatency = 600;
constexpr double SpecialCycles = 2;
constexpr double ScatteredStoreCycles = 3;
constexpr double ConstantCycles = 4;
constexpr double AtomicSectorCycles = 2;
constexpr double CollidingLaneCycles = 4;

/// With 1 the times would add up, and with infinity only the longest count.
constexpr double Overlap = 1.5;
constexpr double TensorFlopsPerCycle = 4096;
constexpr double ReachableBandwidth = 0.85;
/// A warp with more loads than this is taken to read some data again.
constexpr double MostFreshLoads = 64;

profile::DeviceInfo deviceOf(const KernelProfile &K) {
  if (K.Device && peaksOf(*K.Device))
    return *K.Device;
  return {.Name = {},
          .ComputeCapability = 90,
          .Multiprocessors = K.Device ? K.Device->Multiprocessors : 132,
          .ClockKhz = 1'980'000,
          .MemoryClockKhz = 2'619'000,
          .MemoryBusBits = 5120,
          .MostThreads = 2048,
          .MostCtas = 32,
          .SharedBytes = 228 << 10};
}

double real(uint64_t Value) { return static_cast<double>(Value); }

bool isOffChip(MemorySpace Space) {
  return Space == MemorySpace::Global || Space == MemorySpace::Generic;
}

/// Of one warp, without its accesses. DoubleCycles is for one instruction.
Demand arithmeticOf(const profile::Instruction &I, double DoubleCycles) {
  const ptx::OpcodeFacts &Facts = factsOf(I);
  const std::string_view Opcode = I.Opcode;
  const bool IsWide = Opcode.ends_with("64");
  // ptxas makes routines of these.
  if (isAmong(Opcode, "div.rn* sqrt.rn* rcp.rn*"))
    return {.Steps = IsWide ? 20.0 : 8.0,
            .Special = 2 * SpecialCycles,
            .Double = IsWide ? 8 * DoubleCycles : 0};
  if (isAmong(Opcode, "div.s* div.u* rem.*"))
    return I.Operands.substr(I.Operands.rfind(',') + 1).find('%') ==
                   std::string::npos
               ? Demand{.Steps = 5}
               : Demand{.Steps = 20, .Special = 3 * SpecialCycles};
  const bool IsSpecial =
      Facts.Class == InstructionClass::Special ||
      isAmong(Opcode, "div.* FCHK F2F.* F2I* I2F I2F.* FRND*") ||
      (Opcode.starts_with("cvt.") && Opcode.find(".f64") != Opcode.npos);
  return {.Steps = 1,
          .Special = IsSpecial ? SpecialCycles : 0,
          .Double = Facts.Class == InstructionClass::Double ? DoubleCycles : 0,
          .Tensor = Facts.Class == InstructionClass::Tensor
                        ? real(Facts.Flops.Factor) * abi::WarpSize /
                              TensorFlopsPerCycle
                        : 0};
}

/// Without `memory`, an access is taken to have the best layout.
SiteFigures bestSite(const ptx::Transfer &Moved, double Warps, uint64_t Lanes) {
  const auto Requests = static_cast<uint64_t>(std::ceil(Warps));
  const uint64_t Bytes = Lanes * Moved.Bytes.Factor;
  const uint64_t Each =
      Moved.Space == MemorySpace::Shared ? abi::RowBytes : abi::SectorBytes;
  // Most atomics either meet in one word, or scatter.
  return {.What = Moved.What,
          .Space = Moved.Space,
          .Requests = Requests,
          .Bytes = Bytes,
          .Transactions = Moved.Space == MemorySpace::Const ? Requests
                          : Moved.What > Access::Store && isOffChip(Moved.Space)
                              ? Lanes
                              : std::max(Requests, Bytes / Each)};
}

} // namespace

Demand &Demand::add(const Demand &Other, double Times) {
  for (double Demand::*Part :
       {&Demand::Steps, &Demand::Special, &Demand::Double, &Demand::Tensor,
        &Demand::Memory, &Demand::DramBytes, &Demand::Waits})
    this->*Part = std::max(0.0, this->*Part + (Times * Other.*Part));
  return *this;
}

TimeModel::TimeModel(const KernelProfile &K)
    : K(K), Device(deviceOf(K)), Peak(peaksOf(Device).value_or(Peaks())),
      Launches(real(std::max<uint64_t>(K.Totals.counted(), 1))),
      Heavy(real(K.Totals.Instructions) /
            real(std::max<uint64_t>(K.HeaviestInstructions, 1))) {
  const double Threads = real(std::max<uint64_t>(K.Heaviest.Block.volume(), 1));
  const auto Fit = occupancyOf(Device, K.Resources, K.Heaviest);
  Shape = {std::max(1.0, real(K.Heaviest.Grid.volume())),
           std::ceil(Threads / abi::WarpSize), Fit ? Fit->Ctas : 1.0};

  Scale = Shape.Ctas * Threads /
          real(std::max<uint64_t>(K.Heaviest.countedThreads(), 1));
  const double Warps = Heavy * Shape.Ctas * Shape.CtaWarps / Scale;
  double Loads = 0;
  for (const CountedFunction &F : K.functions())
    F.forEachInstruction([&](const profile::Instruction &I, uint64_t Count) {
      for (const ptx::Transfer &Moved : factsOf(I).Transfers)
        if (Moved.What == Access::Load && isOffChip(Moved.Space))
          Loads += real(Count) / abi::WarpSize / Warps;
    });
  NeededFromDram = std::sqrt(MostFreshLoads / std::max(Loads, MostFreshLoads));
  // A warp's other loads tend to use the rest of a sector.
  ExcessFromDram = 1 / std::max(Loads, 1.0);
  if (const auto Bytes = K.Totals.traffic().DramBytes;
      Bytes && K.Warps.MemoryLaunches == K.Totals.selected() &&
      K.SampledLaunches == 0) {
    double Needed = 1;
    double Excess = 1;
    for (const SiteFigures &S : K.Warps.Sites)
      if (isOffChip(S.Space)) {
        Needed += real(S.Transactions - S.Excess);
        Excess += real(S.Excess);
      }
    const double Sectors = real(*Bytes) / abi::SectorBytes;
    NeededFromDram = std::min(1.0, Sectors / Needed);
    ExcessFromDram = std::max(0.0, Sectors - Needed) / Excess;
  }
  price();
}

void TimeModel::price() {
  const double DoubleCycles = 2e3 * abi::WarpSize * Device.ClockKhz *
                              Device.Multiprocessors / real(Peak.Double);
  const std::optional<double> L1Percent = K.Totals.traffic().L1.HitPercent;
  const double LoadLatency =
      L1Percent ? std::lerp(std::lerp(L2Latency, MissLatency, NeededFromDram),
                            HitLatency, *L1Percent / 100)
                : std::lerp(HitLatency, MissLatency, NeededFromDram);
  const double UsualLanes =
      K.isMachineCode() && K.MachineTotal.Warps != 0
          ? std::max(1.0,
                     real(K.Totals.Instructions) / real(K.MachineTotal.Warps))
          : std::max(1.0, real(K.Heaviest.Block.volume()) / Shape.CtaWarps);
  size_t Block = 0;
  for (const CountedFunction &F : K.functions())
    for (size_t Index = 0; Index < F.Counts.size(); ++Index, ++Block) {
      const uint64_t Lanes = F.Counts[Index];
      const bool IsWatched = K.Warps.Launches != 0 && K.Warps.Threads[Block];
      const double Warps =
          real(Lanes) * (IsWatched ? real(K.Warps.Issues[Block]) /
                                         real(K.Warps.Threads[Block])
                                   : 1 / UsualLanes);
      // The loads of one block wait together.
      bool Waits = false;
      for (const profile::Instruction &I : F.Code->Blocks[Index].Instructions) {
        Demand &Own = Instructions.emplace_back(Priced{Scale * Warps, {}}).Own;
        if (Lanes == 0)
          continue;
        Own.add(arithmeticOf(I, DoubleCycles), Scale * Warps);
        for (const ptx::Transfer &Moved : factsOf(I).Transfers) {
          Waits |= Moved.What == Access::Load && isOffChip(Moved.Space);
          if (K.Warps.MemoryLaunches == 0)
            Own.add(demandOf(bestSite(Moved, Warps, Lanes)));
        }
      }
      if (Waits)
        Total.Waits += Scale * Warps * LoadLatency;
    }
  for (const SiteFigures &Site : K.Warps.Sites)
    Instructions[Site.Instruction].Own.add(demandOf(Site));
  for (const Priced &Each : Instructions)
    Total.add(Each.Own);
}

Demand TimeModel::demandOf(const SiteFigures &Site) const {
  const double Requests = real(Site.Requests);
  const double All = std::max(Requests, real(Site.Transactions));
  const double Excess = real(Site.Excess);
  const double Needed = All - Excess;
  // The more of its sectors a request wastes, the fewer share a line.
  const double Scattered = Excess * Excess / std::max(All, 1.0);
  Demand D;
  if (Site.Space == MemorySpace::Shared)
    D.Memory = All;
  else if (Site.Space == MemorySpace::Const)
    D.Memory = ConstantCycles * std::max(0.0, All - Requests);
  else if (Site.What == Access::Load)
    D.Memory = std::max(Requests, Needed / 4) + Scattered;
  else if (Site.What == Access::Store)
    D.Memory = Needed + (ScatteredStoreCycles * Scattered);
  else
    D.Memory = std::max(AtomicSectorCycles * All,
                        CollidingLaneCycles *
                            (real(Site.Bytes) - (abi::SectorBytes * All)) / 4);
  if (isOffChip(Site.Space))
    D.DramBytes = abi::SectorBytes *
                  ((Needed * NeededFromDram) + (Excess * ExcessFromDram));
  // The figures of `memory` may cover only some launches.
  const uint64_t Covered = K.Warps.MemoryLaunches;
  return Demand().add(D, Scale * (Covered == 0 ? 1 : Launches / real(Covered)));
}

Demand TimeModel::wasteOf(const SiteFigures &Site) const {
  SiteFigures Best = Site;
  Best.Transactions -= std::exchange(Best.Excess, 0);
  return demandOf(Site).add(demandOf(Best), -1);
}

Demand TimeModel::idleWork(double Share) const {
  Demand Idle = Demand().add(Total, Share);
  // Fuller warps make fewer requests, but for the same data.
  Idle.Memory /= 2;
  Idle.DramBytes = 0;
  return Idle;
}

LaunchShape TimeModel::filled() const {
  return {std::max(Shape.Ctas, Shape.CtasPerSm * Device.Multiprocessors),
          Shape.CtaWarps, Shape.CtasPerSm};
}

std::array<double, 7> TimeModel::loads(const Demand &D,
                                       const LaunchShape &S) const {
  const double Rounds = std::ceil(S.Ctas / Device.Multiprocessors);
  const double OfBusiestSm = Rounds / S.Ctas;
  const double BytesPerCycle =
      ReachableBandwidth * real(Peak.Bytes) / (1e3 * Device.ClockKhz);
  const double Chain =
      (CtaLatency * Heavy) +
      (((StepLatency * D.Steps) + D.Waits) / S.Ctas / S.CtaWarps);
  return {Chain * std::ceil(Rounds / S.CtasPerSm),
          OfBusiestSm * D.Steps / Schedulers,
          OfBusiestSm * D.Special,
          OfBusiestSm * D.Double,
          OfBusiestSm * D.Tensor,
          OfBusiestSm * D.Memory,
          D.DramBytes / BytesPerCycle};
}

double TimeModel::cycles(const Demand &D, const LaunchShape &S) const {
  const auto Raised = [](double Load) { return std::pow(Load, Overlap); };
  return std::pow(sumOf(loads(D, S), Raised), 1 / Overlap);
}

double TimeModel::nanoseconds() const {
  return (LaunchNs * Launches) + (1e6 * cycles(Total, Shape) / Device.ClockKhz);
}

double TimeModel::fixedShare() const {
  const double Ns = K.Totals.TrueNs != 0 && K.SampledLaunches == 0
                        ? real(K.Totals.TrueNs) / real(K.Totals.Timed)
                        : nanoseconds() / Launches;
  return std::min(LaunchNs / Ns, 0.9);
}

Gain TimeModel::gainAt(double Cycles, Shortens Which) const {
  double Share = std::max(0.0, 1 - (Cycles / cycles(Total, Shape)));
  // No cure saves the time that warps stood still for another reason.
  if (const MachineCost &Sampled = K.MachineTotal;
      Sampled.hasEnoughSamples() && Which != Shortens::Any) {
    uint64_t Others = 0;
    for (const auto &[Reason, Samples] : Sampled.Stalls)
      if (isAmong(Reason, Which == Shortens::Memory
                              ? "math_pipe_throttle no_instructions gmma"
                              : "long_scoreboard lg_throttle drain membar"))
        Others += Samples;
    Share = std::min(Share, 1 - (real(Others) / real(Sampled.Samples)));
  }
  return {Share * (1 - fixedShare())};
}

Gain TimeModel::gainOf(const Demand &Saved, Shortens Which) const {
  return gainAt(cycles(Demand(Total).add(Saved, -1), Shape), Which);
}

Gain TimeModel::gainOf(const LaunchShape &Cured) const {
  return gainAt(cycles(Total, Cured), Shortens::Any);
}

Gain TimeModel::gainOfFusing() const {
  LaunchShape Fused = Shape;
  Fused.Ctas *= Heavy;
  // The model has Heavy launches of any shape, and so as many times the work.
  const double Work = cycles(Demand().add(Total, Heavy), Fused) / Heavy;
  return {gainAt(Work, Shortens::Any).Share +
          (fixedShare() * (1 - 1 / Launches))};
}

std::optional<Gain> TimeModel::gainOfNoWaits() const {
  const auto All = loads(Total, Shape);
  const double Busiest = *std::max_element(All.begin() + 1, All.end());
  if (K.Totals.Timed != K.Totals.counted() || K.SampledLaunches != 0)
    return Gain{gainAt(std::max(Busiest, 1.0), Shortens::Any).Share, true};
  const double Ns = (LaunchNs * Launches) + (1e6 * Busiest / Device.ClockKhz);
  constexpr double Tolerance = 1.2;
  if (Ns > Tolerance * real(K.Totals.TrueNs))
    return std::nullopt;
  return Gain{std::max(0.0, 1 - (Ns / real(K.Totals.TrueNs))), true};
}

} // namespace cf::report
