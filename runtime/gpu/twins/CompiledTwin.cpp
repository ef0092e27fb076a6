#include "runtime/gpu/twins/CompiledTwin.h"

#include <algorithm>
#include <bit>

namespace cf::runtime::gpu {

/// Up to this many warps, a launch can publish itself. Beyond it, their atomics
/// on one word would cost more than the collector does.
static constexpr uint64_t SelfPublishWarps = 256;

/// One warp publishes a slot, a few words at a time, so a larger one is quicker
/// through the collector.
static constexpr uint32_t SelfPublishWords = 128;
static constexpr uint32_t MostSelfPublishedShards = 8;

/// In a relay, each warp of an uneven kernel notes its end. Beyond so many,
/// that costs more than the collector does.
static constexpr uint64_t RelayWarps = 65536;

static constexpr uint64_t WarpsForShard = 128;
/// A kernel with many counters gets fewer shards, to keep its slots this small.
static constexpr uint32_t MostShardWordsInSlot = 32768;

CompiledTwin::CompiledTwin(const DeviceFunction &Function,
                           const profile::Kernel &Info, Sampling Mode,
                           bool IsTraceTwin, TraceChannel *Traces)
    : NeedsCollector(Info.NeedsCollector), Mode(Mode), IsTraceTwin(IsTraceTwin),
      Traces(Traces) {
  Code = Function;
  Counters = Info.CounterCount;
  CanRelay = Mode == Sampling::AllThreads;
  StackFactor = IsTraceTwin ? TracingStack : CountingStack;
}

abi::LaunchArgs CompiledTwin::layOut(const Launch &L, Place Where) const {
  using enum abi::Publisher;
  const uint64_t Ctas = volume(L.Grid);
  const uint64_t CtaThreads = volume(L.Block);
  const uint64_t Warps = std::min<uint64_t>(Ctas, UINT32_MAX) *
                         divideUp<uint64_t>(CtaThreads, WarpLanes);
  uint32_t SmShards = std::bit_floor(std::clamp<uint64_t>(
      std::min<uint64_t>(Warps / WarpsForShard,
                         MostShardWordsInSlot / shardWords(true)),
      1, abi::MostSmShards));

  abi::LaunchArgs Args{};
  const uint32_t Samples = IsTraceTwin ? abi::SampleShards : 0;
  const uint32_t RelayShards = std::min(SmShards, MostRelayedShards);
  if (NeedsCollector) {
    // A thread that exits tells nobody.
  } else if (Where == Place::Graph) {
    // The collector could only follow the whole graph, which would add the
    // later nodes to the launch's time, and lose it if one of them faults.
    SmShards = std::min(SmShards, MostSelfPublishedShards);
    Args.PublishedBy = LastThread;
  } else if (Where == Place::Relay && Warps <= RelayWarps &&
             fitsRelay(RelayShards)) {
    SmShards = RelayShards;
    Args.PublishedBy = Relay;
  } else if (Warps <= SelfPublishWarps &&
             Counters * (1 + Samples) <= SelfPublishWords) {
    SmShards = 1;
    Args.PublishedBy = LastThread;
  }
  Args.FirstEndingCta = Args.PublishedBy == Collector ? UINT32_MAX
                        : Args.PublishedBy == Relay   ? L.Grid[0] - 1
                                                      : 0;
  Args.Counters = Counters;
  Args.ShardMask = SmShards - 1;
  Args.Shards = SmShards + Samples;
  Args.ShardWords = shardWords(SmShards > 1 || Args.PublishedBy == Relay);
  Args.SummedShards = Mode == Sampling::MiddleCta    ? abi::MiddleCtaShard + 1
                      : Mode == Sampling::MiddleWarp ? abi::MiddleWarpShard + 1
                                                     : Args.Shards;
  return Args;
}

} // namespace cf::runtime::gpu
