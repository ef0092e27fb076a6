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

/// Each warp of a kernel that is not brief notes its end in a relay. Beyond so
/// many, that costs more than the collector does.
static constexpr uint64_t RelayWarps = 32768;
static constexpr uint32_t MostRelayedWords = 512;
static constexpr uint32_t MostRelayedShards = 32;
static constexpr size_t MostBriefInstructions = 1000;

static constexpr uint64_t WarpsForShard = 128;
/// A kernel with many counters gets fewer shards, to keep its slots this small.
static constexpr uint32_t MostShardWordsInSlot = 32768;

/// Whether the kernel is short, and has no loop and no call.
static bool isBrief(const KnownKernel &Known) {
  const profile::Function &F =
      Known.Listing->Functions[Known.Info->Functions.front()];
  size_t Instructions = 0;
  for (const profile::Block &B : F.Blocks)
    for (const profile::Instruction &I : B.Instructions)
      if (++Instructions > MostBriefInstructions || I.Opcode.starts_with("call"))
        return false;
  return !profile::hasCycle(F.Flow);
}

CompiledTwin::CompiledTwin(const DeviceFunction &Function,
                           const KnownKernel &Known, Sampling Mode,
                           bool IsTraceTwin, TraceChannel *Traces)
    : NeedsCollector(Known.Info->NeedsCollector), IsBrief(isBrief(Known)),
      Mode(Mode), IsTraceTwin(IsTraceTwin), Traces(Traces) {
  Code = Function;
  Counters = Known.Info->CounterCount;
  CanRelay = Mode == Sampling::AllThreads;
  StackFactor = IsTraceTwin ? TracingStack : CountingStack;
}

abi::LaunchArgs CompiledTwin::layOut(const Launch &L, Place Where) const {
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
  const uint32_t Relayed = abi::relayedWords(Counters);
  const uint32_t RelayShards = std::min(SmShards, MostRelayedShards);
  if (NeedsCollector) {
    // A thread that exits tells nobody.
  } else if (Where == Place::Graph) {
    // The collector could only follow the whole graph, which would add the
    // later nodes to the launch's time, and lose it if one of them faults.
    SmShards = std::min(SmShards, MostSelfPublishedShards);
    Args.Ending = Ctas * CtaThreads;
  } else if (Where == Place::Relay && (IsBrief || Warps <= RelayWarps) &&
             Relayed <= abi::SpreadShardWords &&
             Relayed * RelayShards <= MostRelayedWords) {
    SmShards = RelayShards;
    Args.Ending = abi::NotesEnd | (IsBrief ? L.Grid[0] - 1 : 0);
  } else if (Warps <= SelfPublishWarps &&
             Counters * (1 + Samples) <= SelfPublishWords) {
    SmShards = 1;
    Args.Ending = Ctas * CtaThreads;
  }
  Args.Counters = Counters;
  Args.ShardMask = SmShards - 1;
  Args.Shards = SmShards + Samples;
  Args.ShardWords = shardWords(SmShards > 1 || Args.Ending >= abi::NotesEnd);
  Args.SummedShards = Mode == Sampling::MiddleCta    ? abi::MiddleCtaShard + 1
                      : Mode == Sampling::MiddleWarp ? abi::MiddleWarpShard + 1
                                                     : Args.Shards;
  return Args;
}

} // namespace cf::runtime::gpu
