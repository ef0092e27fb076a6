// The modules are never unloaded, since that could wait for the device.

#include "runtime/gpu/twins/WatchingTwins.h"

#include "abi/CacheMode.h"
#include "abi/Occupancy.h"
#include "runtime/gpu/twins/PtxLoading.h"

#include <algorithm>
#include <bit>
#include <chrono>

namespace cf::runtime::gpu {

static constexpr uint32_t RegistersOfCta = 65536;
static constexpr uint32_t RegisterStep = 8;
/// Each quarter of an SM holds whole warps.
static constexpr uint32_t ThreadStep = 4 * WarpLanes;
/// A kernel with many counters gets fewer shards, to keep its slots this small.
static constexpr uint32_t MostWatchedWordsInSlot = 8 * 32768;

static bool bypassesL1(const LoadedKernel &Kernel) {
  const std::string Name = abi::BypassesL1Prefix + Kernel.Unit;
  CUdeviceptr Address = 0;
  size_t Bytes = 0;
  return driver().cuModuleGetGlobal(&Address, &Bytes, Kernel.Module,
                                    Name.c_str()) == CUDA_SUCCESS;
}

abi::LaunchArgs WatchingTwin::layOut(const Launch &L, Place /*Where*/) const {
  abi::LaunchArgs Args{};
  Args.Counters = Counters;
  Args.ShardWords = shardWords(/*IsSpread=*/volume(L.Grid) > 1);
  if (Mode != Sampling::AllThreads) {
    Args.Shards = 2;
    Args.SummedShards = 1;
    return Args;
  }
  Args.Shards = Args.SummedShards = std::bit_floor(std::clamp<uint64_t>(
      std::min<uint64_t>(MostWatchedWordsInSlot / Args.ShardWords,
                         volume(L.Grid)),
      1, abi::MostSmShards));
  Args.ShardMask = Args.Shards - 1;
  return Args;
}

bool WatchingTwin::openChannel(const Slot &S, abi::LaunchArgs &Args) const {
  std::vector<profile::WarpRequest> Sites(Plan->Sites.size());
  for (size_t Index = 0; Index < Sites.size(); ++Index) {
    const rewrite::WatchPlan::Site &Own = Plan->Sites[Index];
    Sites[Index] = {.Instruction = Own.Instruction,
                    .Width = static_cast<uint8_t>(Own.Text.Width),
                    .What = Own.Text.What};
  }
  return Ring.open(S.Holder, std::move(Sites), Args);
}

WatchingTwins::WatchingTwins(Context &Ctx, LoadedKernel &Kernel,
                             RequestRing &Ring, bool HasFirst)
    : Ctx(Ctx), Kernel(Kernel), Ring(Ring), HasFirst(HasFirst) {
  if (HasFirst)
    withRegisters(0, /*IsLoading=*/true);
}

void WatchingTwins::compile(WatchingTwin &Twin, uint32_t MostRegisters) const {
  const auto Start = std::chrono::steady_clock::now();
  const Settings &Config = Ctx.Owner.settings();
  Twin.Plan = std::make_shared<rewrite::WatchPlan>(
      *Kernel.Known.Listing, *Kernel.Known.Info, Config.Memory);
  const auto Symbols = Ctx.Source->symbolsOf(Kernel);
  rewrite::TwinText Text = rewrite::writeTwin(
      *Twin.Plan,
      {Config.Addresses, Config.Addresses || Config.Traces, Config.Mode,
       generationOf(currentDevice()), MostRegisters},
      *Symbols);
  CUmodule Module = loadTwin(Text, bypassesL1(Kernel));
  Twin.Code = DeviceFunction::load(Module, Text.EntryName);
  Kernel.addTwin(Twin.Code);
  Kernel.copyAttributes();
  Twin.ChannelEnd = DeviceFunction::load(Module, rewrite::EndKernelName).Handle;
  if (!Twin.Code.Handle || !Twin.ChannelEnd)
    throw rewrite::NoTwin("its instrumented version could not be loaded");
  Twin.Shard = std::move(Text.Shard);
  Twin.Counters = Twin.Shard.Words;
  const auto Taken = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::steady_clock::now() - Start);
  Ctx.Owner.log(LogLevel::Debug,
                "compiled the watching twin of " + Kernel.Known.Demangled +
                    " in " + std::to_string(Taken.count()) + " ms, with " +
                    std::to_string(Twin.Code.Registers) + " registers");
}

std::shared_ptr<const WatchingTwin>
WatchingTwins::withRegisters(uint32_t Most, bool IsLoading) {
  if (const std::scoped_lock Lock(Mutex); ByRegisters.contains(Most))
    return ByRegisters[Most];
  // With no lock, since loading can wait for the device.
  const RelaxedCapture Relaxed;
  auto Made = std::make_shared<WatchingTwin>(Ring, Ctx.Owner.settings().Mode);
  if (!Ctx.Pending.drain(IsLoading)) {
    Made->Obstacle =
        "its instrumented version cannot be loaded while other kernels run";
    return Made;
  }
  try {
    compile(*Made, Most);
  } catch (const rewrite::NoTwin &Why) {
    Made->Obstacle = Why.what();
  }
  const std::scoped_lock Lock(Mutex);
  return ByRegisters.emplace(Most, std::move(Made)).first->second;
}

std::shared_ptr<const WatchingTwin>
WatchingTwins::choose(const LaunchShape &Shape) {
  const uint32_t Threads =
      ThreadStep * divideUp<uint32_t>(volume(Shape.Block), ThreadStep);
  const uint32_t ToFitCta =
      RegistersOfCta / Threads / RegisterStep * RegisterStep;
  const uint32_t ToStayResident =
      abi::registersOfSameOccupancy(Kernel.Original.Registers);
  if (!HasFirst)
    return withRegisters(ToStayResident);

  std::shared_ptr<const WatchingTwin> Twin = withRegisters(0);
  for (const uint32_t Most : {ToFitCta, ToStayResident})
    if (Twin->Obstacle.empty() && Most < Twin->Code.Registers &&
        Kernel.isTooLarge(Twin->Code, Shape))
      Twin = withRegisters(Most);
  return Twin;
}

} // namespace cf::runtime::gpu
