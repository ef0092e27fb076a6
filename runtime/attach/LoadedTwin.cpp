#include "runtime/attach/LoadedTwin.h"

#include "runtime/gpu/launch/ProbeMemory.h"
#include "support/Errors.h"

#include <bit>
#include <cstring>
#include <utility>

namespace cf::runtime::gpu {

static CUdeviceptr addressOf(CUmodule Module, const std::string &Variable) {
  CUdeviceptr Address = 0;
  if (driver().cuModuleGetGlobal(&Address, nullptr, Module, Variable.c_str()) !=
      CUDA_SUCCESS)
    throw Error("the driver does not give the address of " + Variable);
  return Address;
}

static uint64_t warpsOf(const Launch &L) {
  return volume(L.Grid) * divideUp<uint64_t>(volume(L.Block), WarpLanes);
}

LoadedTwin::LoadedTwin(const LoadedKernel &Kernel, rewrite::MachineTwin Made,
                       RequestRing &Ring, CUfunction RingEnd)
    : Twin(std::move(Made)), Ring(Ring),
      Solver(*Kernel.Known.Listing, *Kernel.Known.Info) {
  using Address = rewrite::MachineTwin::Address;
  std::string Cubin = std::exchange(Twin.Cubin, {});
  for (const Address &A : Twin.Addresses) {
    const uint64_t Value = (addressOf(Kernel.Module, A.Symbol) + A.Addend) >>
                           (A.Is == Address::High ? 32 : 0);
    const size_t Bytes = A.Is == Address::Whole ? 8 : 4;
    checkFormat(A.At + Bytes <= Cubin.size(), "its twin is damaged");
    std::memcpy(&Cubin[A.At], &Value, Bytes);
  }
  if (!Twin.Constant.empty())
    ProgramConstants =
        addressOf(Kernel.Module, Twin.Constant) - Twin.ConstantAt;
  if (const CUresult Status = driver().cuModuleLoadDataEx(&Module, Cubin.data(),
                                                          0, nullptr, nullptr);
      Status != CUDA_SUCCESS)
    throw Error("the driver refused its rewritten code: " + describe(Status));
  if (hasConstants())
    OwnConstants = addressOf(Module, Twin.Constant) - Twin.ConstantAt;
  Code = DeviceFunction::load(Module, Kernel.Known.Name);
  Counters = Twin.Words;
  CanRelay = Twin.Streamed.empty();
  ChannelEnd = CanRelay ? nullptr : RingEnd;
  ProbeState = Kernel.Probed ? Kernel.Probed->Address : 0;
}

CUresult LoadedTwin::renewConstants(CUfunction Renewer, CUstream Stream) const {
  abi::LaunchArgs Args{};
  Args.Slot = OwnConstants;
  Args.ProgramConstants = ProgramConstants;
  Args.Counters = divideUp<uint64_t>(Twin.ConstantBytes, sizeof(uint32_t));
  return launchWith(Renewer, Args,
                    divideUp(Args.Counters, abi::CollectorThreads),
                    abi::CollectorThreads, Stream);
}

abi::LaunchArgs LoadedTwin::layOut(const Launch &L, Place Where) const {
  constexpr uint64_t WarpsForShard = 16;
  constexpr uint32_t MostWordsInSlot = 8 * 32768;
  abi::LaunchArgs Args{};
  Args.Counters = Counters;
  Args.ProgramConstants = ProgramConstants;
  Args.ProbeState = ProbeState;
  Args.ShardWords = Twin.ShardWords;
  Args.Shards = Args.SummedShards = std::bit_floor(std::clamp<uint64_t>(
      std::min<uint64_t>({MostWordsInSlot / Twin.ShardWords, volume(L.Grid),
                          warpsOf(L) / WarpsForShard}),
      1, abi::MostSmShards));
  // A warp that adds only at its end can share its shard with more others.
  constexpr uint64_t WarpsForRelayedShard = 128;
  if (const uint32_t Relayed = std::bit_floor(std::clamp<uint64_t>(
          Twin.AddsOften ? Args.Shards : warpsOf(L) / WarpsForRelayedShard, 1,
          MostRelayedShards));
      Where == Place::Relay && fitsRelay(Relayed)) {
    Args.PublishedBy = abi::Publisher::Relay;
    Args.Shards = Args.SummedShards = Relayed;
  }
  Args.ShardMask = Args.Shards - 1;
  return Args;
}

bool LoadedTwin::openChannel(const Slot &S, abi::LaunchArgs &Args) const {
  if (!Ring.open(S.Holder, Twin.Streamed, Args))
    return false;
  Args.Ring = Args.TraceClaims & ~abi::RingWantsMask;
  Args.ProgramConstants = ProgramConstants;
  return true;
}

void LoadedTwin::report(Session &Owner, const Launch &L, uint64_t DurationNs,
                        std::span<const uint64_t> Sums) const {
  std::optional<rewrite::WatchResult> Result =
      Twin.read(Sums, Solver, volume(L.Grid) * volume(L.Block), warpsOf(L));
  // No launch has 0 threads, so the session finds this inconsistent.
  if (!Result)
    Result.emplace().BlockCounts = {0};
  Owner.finishWatched(L, DurationNs, std::move(*Result));
}

} // namespace cf::runtime::gpu
