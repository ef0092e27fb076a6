// Runs jobs as the twins and the collector would.

#include "test/runtime/mock/Device.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

namespace cf::mock {

std::atomic<bool> HasFaulted{false};
std::atomic<uint64_t> StepsDone{0};

void require(bool Holds, const char *What) {
  if (Holds)
    return;
  std::fprintf(stderr, "mock: expected %s\n", What);
  std::abort();
}

namespace {

constexpr size_t QueueDepth = 1024;
constexpr uint64_t DurationNs = 7000;

void pause() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

std::span<uint64_t> slotOf(const abi::LaunchArgs &A) {
  return {reinterpret_cast<uint64_t *>(A.Slot),
          abi::SlotHeaderWords + (A.Shards * A.ShardWords)};
}

void publish(const abi::LaunchArgs &A) {
  const std::span<uint64_t> Slot = slotOf(A);
  std::vector<uint64_t> Words(abi::ResultHeaderWords + A.Counters);
  Words[0] = DurationNs;
  for (uint32_t Shard = 0; Shard < A.SummedShards; ++Shard)
    for (uint32_t C = 0; C < A.Counters; ++C)
      Words[abi::ResultHeaderWords + C] +=
          Slot[abi::SlotHeaderWords + (Shard * A.ShardWords) + C];
  // ThreadSanitizer would see a memset, but not what orders it.
  for (uint64_t &Word : Slot)
    std::atomic_ref(Word).store(0, std::memory_order_relaxed);
  for (size_t I = 0; I < Words.size(); ++I)
    require(std::atomic_ref(reinterpret_cast<uint64_t *>(A.Result)[I])
                    .exchange(Words[I]) == abi::Unpublished,
            "an unpublished result");
}

/// As the start of a twin does it, twice like two of its CTAs.
void copyEarlier(const abi::LaunchArgs &A) {
  const auto *Slot = reinterpret_cast<const uint64_t *>(A.EarlierSlot);
  auto *Result = reinterpret_cast<uint64_t *>(A.Result);
  const uint32_t Words = 2U << A.EarlierPairBits;
  for (const bool IsFirst : {true, false})
    for (uint32_t I = 0; I < abi::RelayHeaderWords + (2 * A.EarlierPairs);
         ++I) {
      const uint32_t InShards = I - abi::RelayHeaderWords;
      const uint64_t Word =
          Slot[I < abi::RelayHeaderWords
                   ? I
                   : abi::SlotHeaderWords + (InShards % Words) +
                         (InShards / Words * abi::SpreadShardWords)];
      require(std::atomic_ref(Result[I]).exchange(Word) ==
                  (IsFirst ? abi::Unpublished : Word),
              "a result that is kept for as long as it is copied");
    }
}

void noteTimes(const abi::LaunchArgs &A) {
  static std::atomic<uint64_t> Now{1};
  const std::span<uint64_t> Slot = slotOf(A);
  require(A.ShardWords == abi::SpreadShardWords, "spread shards in a relay");
  Slot[abi::SlotStartTime] = Now.fetch_add(2 * DurationNs);
  Slot[abi::SlotHeaderWords + (A.ShardMask * A.ShardWords) + A.Counters] =
      Slot[abi::SlotStartTime] + DurationNs;
}

class TracedLane {
public:
  TracedLane(const abi::LaunchArgs &A, uint32_t Lane, uint64_t Clock)
      : Buffer(*reinterpret_cast<abi::TraceBuffer *>(A.TraceBuffer)),
        Claims(*reinterpret_cast<abi::TraceClaims *>(A.TraceClaims)),
        NextOwner(uint64_t{A.TraceTag} << 32 | Lane),
        HasGrant(abi::hasGrant(A.TraceTag)),
        Chunk(abi::grantedChunk(A.TraceTag, Lane)) {
    HasChunk = claim(Clock);
  }

  void record(uint64_t Clock, uint32_t Point) {
    if (HasChunk && Used + 1 == abi::recordsIn(Chunk))
      HasChunk = claim(Clock);
    if (HasChunk)
      write(abi::traceRecord(Clock, Point + 1));
  }

  void end() {
    if (HasChunk)
      write(abi::traceRecord(0, abi::TraceEnd));
  }

private:
  [[nodiscard]] std::span<uint64_t> records() const {
    return std::span(Buffer.Records)
        .subspan(size_t{Chunk} * abi::TraceChunkRecords, abi::recordsIn(Chunk));
  }

  void write(uint64_t Record) {
    std::atomic_ref(records()[Used++]).store(Record);
  }

  bool claim(uint64_t Clock) {
    if (HasChunk)
      std::atomic_ref(Buffer.Headers[Chunk].Seal) = Used + 1;
    for (uint32_t Tries = 1; !std::exchange(HasGrant, false); ++Tries) {
      if (const uint32_t Tag = NextOwner >> 32;
          std::atomic_ref(Buffer.Unwanted[abi::unwantedWordOf(Tag)]) == Tag)
        return false;
      const bool IsLong = HasChunk && Tries == 1;
      Chunk = abi::chunkFor(std::atomic_ref(Claims.NextChunk[IsLong ? 1 : 0])++,
                            IsLong);
      uint32_t Released = std::atomic_ref(Buffer.Released[Chunk]);
      if (std::atomic_ref(Claims.Claimed[Chunk])
              .compare_exchange_strong(Released, Released + 1))
        break;
      if (Tries % abi::TraceChunks == 0)
        pause();
    }
    require(std::ranges::count(records(), 0) == abi::recordsIn(Chunk),
            "a cleared chunk");
    std::atomic_ref(Buffer.Headers[Chunk].Owner) = NextOwner;
    std::atomic_ref(Buffer.Headers[Chunk].Clock) = Clock;
    NextOwner += 32;
    Used = 0;
    return true;
  }

  abi::TraceBuffer &Buffer;
  abi::TraceClaims &Claims;
  uint64_t NextOwner;
  bool HasChunk = false;
  bool HasGrant;
  uint32_t Chunk;
  uint32_t Used = 0;
};

/// The sixth lane runs block `b`, or else the last one does.
void trace(const Job &J, uint32_t LaneCount) {
  for (abi::TraceLane &Lane :
       std::span(reinterpret_cast<abi::TraceLane *>(J.Args.Slot) - 32, 32))
    std::atomic_ref(Lane.Cursor) = 0xbad;
  // The bits of the clock that a record keeps wrap around early in the trace.
  uint64_t Clock = (uint64_t{3} << (64 - abi::TracePointBits)) - 4;
  std::vector<TracedLane> Lanes;
  Lanes.reserve(LaneCount);
  for (uint32_t Lane = 0; Lane < LaneCount; ++Lane)
    Lanes.emplace_back(J.Args, Lane, Clock);
  TracedLane &First = Lanes.front();
  TracedLane &Other = Lanes[std::min(LaneCount - 1, 5U)];
  First.record(Clock++, 0);
  for (uint64_t Step = 0; Step < J.What.Steps; ++Step)
    Step % 3 == 2 ? Other.record(Clock++, 2) : First.record(Clock++, 1);
  First.record(Clock, 3);
  if (J.Kernel->Spec->Name != std::string_view("exits"))
    std::ranges::for_each(Lanes, &TracedLane::end);
}

void count(const Job &J) {
  const abi::LaunchArgs &A = J.Args;
  const std::span<uint64_t> Slot = slotOf(A);
  if (A.PublishedBy == abi::Publisher::Relay)
    noteTimes(A);
  else
    require(std::ranges::count(Slot, 0) == std::ssize(Slot), "a zeroed slot");
  const auto Add = [&](uint32_t Shard, uint64_t Threads) {
    require(Shard < A.Shards, "a shard inside the slot");
    uint64_t *Counters = &Slot[abi::SlotHeaderWords + (Shard * A.ShardWords)];
    Counters[1] += Threads * (J.What.Steps - (J.What.Steps / 3));
    Counters[2] += Threads * (J.What.Steps / 3);
  };
  if (J.Kernel->Kind == Counting) {
    Add(A.ShardMask, J.Ctas * J.CtaThreads);
    return;
  }
  const uint64_t Before = (J.CtaThreads + 31) / 32 / 2 * 32;
  const uint64_t Lanes = std::min<uint64_t>(32, J.CtaThreads - Before);
  Add(abi::MiddleWarpShard, Lanes);
  Add(abi::MiddleCtaShard, J.CtaThreads - Lanes);
  Add(abi::SampleShards + A.ShardMask, (J.Ctas - 1) * J.CtaThreads);
  if (A.TraceTag != 0)
    trace(J, Lanes);
}

void run(const Job &J) {
  if (J.Args.EarlierSlot != 0 && !HasFaulted)
    copyEarlier(J.Args);
  while (J.What.Start && !*J.What.Start)
    pause();
  if (J.What.Faults)
    HasFaulted = true;
  if (HasFaulted)
    return;
  if (J.Kernel->Kind == Collector) {
    require(J.Args.PublishedBy == abi::Publisher::Collector,
            "no collector for this launch");
    if (J.Args.EarlierSlot == 0)
      publish(J.Args);
    return;
  }
  StepsDone += J.Ctas * J.CtaThreads * J.What.Steps;
  if (J.Kernel->Kind == Untouched || J.Kernel->Kind == Rewritten)
    return;
  count(J);
  if (J.Args.PublishedBy == abi::Publisher::LastThread) {
    require(J.Args.EarlierSlot == 0 && J.Args.FirstEndingCta == 0,
            "all threads");
    publish(J.Args);
  }
}

} // namespace

Stream::Stream() {
  std::thread([this] { serve(); }).detach();
}

void Stream::push(const Job &J) {
  std::unique_lock Lock(Mutex);
  Changed.wait(Lock, [this] { return Queue.size() < QueueDepth; });
  Queue.push_back(J);
  Changed.notify_all();
}

void Stream::synchronize() {
  std::unique_lock Lock(Mutex);
  Changed.wait(Lock, [this] { return Queue.empty(); });
}

void Stream::serve() {
  std::unique_lock Lock(Mutex);
  for (;;) {
    Changed.wait(Lock, [this] { return !Queue.empty(); });
    const Job Next = Queue.front();
    Lock.unlock();
    run(Next);
    Lock.lock();
    Queue.pop_front();
    if (Queue.empty() || Queue.size() == QueueDepth / 2)
      Changed.notify_all();
  }
}

} // namespace cf::mock
