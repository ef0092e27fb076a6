// Reads and releases the chunks of a trace buffer.

#include "runtime/gpu/twins/TraceChannel.h"

#include "profile/model/LanesMarks.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace cf::runtime::gpu {

/// A kernel does not wait for its records to reach the host, so they may come
/// a few microseconds after its result. This is for lanes that mark no end.
static constexpr std::chrono::milliseconds LongestLag{2};

/// A record holds the clock's low bits, and was made close to `Near`.
static uint64_t wholeClock(uint64_t Record, uint64_t Near) {
  const auto Distance = static_cast<int64_t>((abi::clockOf(Record) - Near)
                                             << abi::TracePointBits);
  return Near + (Distance >> abi::TracePointBits);
}

bool TraceChannel::allocate() {
  if (const std::scoped_lock Lock(Mutex); Buffer || Stopped)
    return true;
  constexpr size_t Alignment = abi::recordsIn(0) * sizeof(uint64_t);
  // With no lock, so two threads may both allocate, and the first one's serves.
  const CUdeviceptr NewClaims = Stream.allocateZeroed(sizeof(abi::TraceClaims));
  auto Memory = NewClaims
                    ? PinnedMemory::make(sizeof(abi::TraceBuffer) + Alignment)
                    : nullptr;
  if (!Memory)
    return false;
  const std::scoped_lock Lock(Mutex);
  if (!Buffer) {
    const size_t Skipped = -Memory->device() % Alignment;
    Buffer = reinterpret_cast<abi::TraceBuffer *>(
        static_cast<char *>(Memory->host()) + Skipped);
    BufferOnDevice = Memory->device() + Skipped;
    Claims = NewClaims;
  }
  Allocations.push_back(std::move(Memory));
  return true;
}

bool TraceChannel::wantsPoll() {
  // A poll takes as long as ten launches, and may free no grant.
  constexpr uint32_t LaunchesForPoll = 32;
  const std::scoped_lock Lock(Mutex);
  return UsedGrants == UINT64_MAX &&
         LaunchesWithoutGrant++ % LaunchesForPoll == 0;
}

bool TraceChannel::open(const Slot &S, abi::LaunchArgs &Args, bool CanExit) {
  Trace &T = *S.Holder.Tracing;
  if (!allocate()) {
    Owner.dropTrace(T, "there is no memory for the trace buffer");
    return false;
  }
  const std::scoped_lock Lock(Mutex);
  if (Stopped) {
    Owner.dropTrace(T, {});
    return false;
  }
  LastTag = std::max(LastTag + abi::TraceTagStep, abi::TraceTagStep);
  const uint32_t Grant = std::countr_one(UsedGrants);
  if (Grant != abi::TraceGrants)
    UsedGrants |= uint64_t{1} << Grant;
  Args.TraceTag = LastTag + Grant;
  const uint64_t Threads = volume(S.Holder.Block);
  const uint64_t BeforeWarp =
      divideUp<uint64_t>(Threads, WarpLanes) / 2 * WarpLanes;
  OpenTrace &Opened = Open[Args.TraceTag];
  Opened.Target = &T;
  Opened.Running = std::min<uint64_t>(Threads - BeforeWarp, WarpLanes);
  Opened.CanExit = CanExit;
  OpenCount = Open.size();
  Args.TraceClaims = Claims;
  Args.TraceBuffer = BufferOnDevice;
  return true;
}

void TraceChannel::forget(uint32_t Tag) {
  const std::scoped_lock Lock(Mutex);
  Open.erase(Tag);
  OpenCount = Open.size();
}

bool TraceChannel::close(uint32_t Tag) {
  const std::scoped_lock Lock(Mutex);
  const auto Found = Open.find(Tag);
  if (Found == Open.end())
    return true;
  OpenTrace &T = Found->second;
  // Such a launch has a collector, which comes late enough.
  T.IsOver |= T.CanExit;
  if (!T.Due)
    T.Due = std::chrono::steady_clock::now() + LongestLag;
  return T.IsOver || !T.Target;
}

size_t TraceChannel::pollAfterResults() {
  if (isIdle())
    return 0;
  const std::scoped_lock Lock(Mutex);
  if (!Stopped && loadShared(Buffer->HasTimedOut) != 0)
    stop();

  const auto Now = std::chrono::steady_clock::now();
  for (auto &[Tag, T] : Open)
    T.IsOver |= T.Due && Now > *T.Due;
  Claimed.clear();
  for (uint32_t Chunk = 0; Chunk < abi::TraceChunks; ++Chunk)
    if (const uint64_t ChunkOwner = loadShared(Buffer->Headers[Chunk].Owner)) {
      Claimed.emplace_back(ChunkOwner, Chunk);
      __builtin_prefetch(recordsOf(Chunk).data(), /*rw=*/1);
    }
  std::ranges::sort(Claimed);
  size_t Taken = 0;
  for (const auto &[ChunkOwner, Chunk] : Claimed)
    if (take(Chunk, ChunkOwner))
      Taken += abi::recordsIn(Chunk) / abi::TraceChunkRecords;

  std::erase_if(Open, [this](const auto &Entry) {
    const auto &[Tag, T] = Entry;
    const bool IsDone = T.IsOver || T.Running == 0;
    if (IsDone && abi::hasGrant(Tag))
      UsedGrants &= ~(uint64_t{1} << abi::grantOf(Tag));
    return IsDone;
  });
  OpenCount = Open.size();
  return Taken;
}

bool TraceChannel::take(uint32_t Chunk, uint64_t ChunkOwner) {
  const auto Found = Open.find(ChunkOwner >> 32);
  if (Found == Open.end())
    return false;
  OpenTrace &T = Found->second;
  const uint32_t Lane = ChunkOwner % WarpLanes;
  abi::TraceChunkHeader &Header = Buffer->Headers[Chunk];
  const uint64_t Seal = loadShared(Header.Seal);
  const uint64_t Clock = loadShared(Header.Clock);
  const bool InTurn =
      static_cast<uint32_t>(ChunkOwner) / WarpLanes == T.NextChunk[Lane];
  if (!T.IsOver && (!InTurn || (Seal == 0 && !T.Due) || Clock == 0))
    return false;

  Copy.clear();
  for (uint64_t &Word : recordsOf(Chunk)) {
    const uint64_t Record = loadShared(Word);
    if (Record == 0)
      break;
    Copy.push_back(Record);
  }
  const bool Ends = !Copy.empty() && abi::pointOf(Copy.back()) == abi::TraceEnd;
  const bool Whole =
      InTurn && (Seal == 0 ? Ends || T.IsOver : Copy.size() == Seal - 1);
  if (!Whole && !T.IsOver)
    return false;

  release(Chunk, Whole ? Copy.size() : abi::recordsIn(Chunk));
  ++T.NextChunk[Lane];
  if (Ends) {
    Copy.pop_back();
    --T.Running;
  }
  // Most lanes never come first, and record only their end.
  if (!T.Target || (Whole && Copy.empty()))
    return true;
  if (!Whole)
    Owner.dropTrace(*T.Target, "some of its records never arrived");
  if (!Whole || !pass(*T.Target, Lane, Copy, Clock)) {
    T.Target = nullptr;
    storeShared(Buffer->Unwanted[abi::unwantedWordOf(Found->first)],
                Found->first);
  }
  return true;
}

std::span<uint64_t> TraceChannel::recordsOf(uint32_t Chunk) const {
  return std::span(Buffer->Records)
      .subspan(size_t{Chunk} * abi::TraceChunkRecords, abi::recordsIn(Chunk));
}

bool TraceChannel::pass(Trace &To, uint32_t Lane,
                        std::span<const uint64_t> Records, uint64_t Clock) {
  constexpr size_t BatchEvents = 4096;
  const auto Flush = [&] {
    const bool WantsMore = Owner.appendTrace(To, Lane, Events);
    Events.clear();
    return WantsMore;
  };
  while (!Records.empty()) {
    uint64_t Length = 1;
    uint64_t Trips = 1;
    std::optional<uint32_t> Lanes;
    if (abi::pointOf(Records.front()) == abi::TraceActiveLanes &&
        Records.size() > 1) {
      Lanes = abi::clockOf(Records.front());
      Records = Records.subspan(1);
    }
    if (abi::pointOf(Records.front()) == abi::TraceLoop) {
      const uint64_t Fields = abi::clockOf(Records.front());
      Length = Fields % (1U << abi::TraceLoopLengthBits);
      Trips = Fields >> abi::TraceLoopLengthBits;
      Records = Records.subspan(1);
    }
    if (Length == 0 || Length > Records.size() ||
        Trips == abi::MostTraceLoopTrips) {
      Owner.dropTrace(To, "it has a loop that is too long to record");
      Events.clear();
      return false;
    }
    Clock = wholeClock(Records.front(), Clock);
    if (Lanes)
      for (const uint32_t Mark : profile::lanesMarks(*Lanes))
        Events.push_back({Clock, Mark});
    for (; Trips > 0; --Trips) {
      for (const uint64_t Record : Records.first(Length))
        Events.push_back({Clock, abi::pointOf(Record) - 1});
      if (Events.size() >= BatchEvents && !Flush())
        return false;
    }
    Records = Records.subspan(Length);
  }
  return Flush();
}

void TraceChannel::release(uint32_t Chunk, uint32_t Records) {
  std::ranges::fill(recordsOf(Chunk).first(Records), 0);
  Buffer->Headers[Chunk] = {};
  storeShared(Buffer->Released[Chunk], Buffer->Released[Chunk] + 1);
}

/// Lanes stop at different times, so no trace that is still running is whole.
void TraceChannel::stop() {
  Stopped = true;
  Owner.stopTracing();
  for (auto &[Tag, T] : Open)
    if (T.Target)
      Owner.dropTrace(*std::exchange(T.Target, nullptr),
                      "the host did not take it in time, so tracing stops");
}

} // namespace cf::runtime::gpu
