// A wild write can put anything in the ring, so every index is checked.

#include "runtime/gpu/twins/RequestRing.h"

#include <utility>

namespace cf::runtime::gpu {

/// This many requests stay in the cache while they are sorted.
static constexpr size_t RequestsPerChunk = size_t{1} << 15;
static constexpr size_t PointsPerBatch = size_t{1} << 12;
/// A launch whose trace was given up goes on streaming, since only the whole
/// ring can be stopped. So many points take some seconds.
static constexpr uint64_t MostPointsInVain = uint64_t{1} << 22;
/// Room is announced in steps, so that the warps can refill it meanwhile.
static constexpr uint64_t RoomStepWords = abi::RingWords / 16;

bool RequestRing::allocate() {
  if (const std::scoped_lock Lock(Mutex); Buffer || Stopped)
    return true;
  // With no lock, so two threads may both allocate, and the first one's serves.
  const CUdeviceptr NewControl =
      Stream.allocateZeroed(sizeof(abi::RingControl));
  auto Memory =
      NewControl ? PinnedMemory::make(sizeof(abi::RingBuffer)) : nullptr;
  if (!Memory)
    return false;
  const abi::RingControl Start{.Head = 0,
                               .Limit = abi::RingWords,
                               .LastLook = 0,
                               .Buffer = Memory->device()};
  const bool IsReady =
      Stream.write(NewControl, &Start, sizeof Start) == CUDA_SUCCESS;
  const std::scoped_lock Lock(Mutex);
  if (IsReady && !Buffer) {
    Buffer = static_cast<abi::RingBuffer *>(Memory->host());
    Control = NewControl;
  }
  Allocations.push_back(std::move(Memory));
  return IsReady;
}

bool RequestRing::open(const Launch &L, std::vector<profile::WarpRequest> Sites,
                       abi::LaunchArgs &Args) {
  const bool HasMemory = allocate();
  if (!HasMemory && L.Addresses)
    Owner.logOnce(LogLevel::Warn, "there is no memory to collect addresses in");
  const std::scoped_lock Lock(Mutex);
  if (!HasMemory || Stopped) {
    if (L.Tracing)
      Owner.dropTrace(*L.Tracing,
                      Stopped ? "" : "there is no memory for the trace buffer");
    return false;
  }
  LastTag = (LastTag % (abi::RingTags - 1)) + 1;
  Open.emplace(LastTag, OpenStream{L.Tracing,
                                   L.Addresses,
                                   std::move(Sites),
                                   profile::AddressEncoder(RequestsPerChunk),
                                   {},
                                   {},
                                   false});
  OpenCount = Open.size();
  Args.TraceTag = LastTag;
  Args.TraceClaims = Control | abi::RingWantsPath |
                     (L.Addresses ? abi::RingWantsRequests : 0U);
  return true;
}

bool RequestRing::close(uint32_t Tag) {
  const std::scoped_lock Lock(Mutex);
  const auto Found = Open.find(Tag);
  if (Found != Open.end() && !Found->second.HasEnded)
    return false;
  Open.erase(Tag);
  OpenCount = Open.size();
  return true;
}

void RequestRing::forget(uint32_t Tag) {
  const std::scoped_lock Lock(Mutex);
  if (const auto Found = Open.find(Tag); Found != Open.end())
    pass(Found->second);
  Open.erase(Tag);
  OpenCount = Open.size();
}

void RequestRing::abandon() {
  const std::scoped_lock Lock(Mutex);
  stopLocked();
}

void RequestRing::stopLocked() {
  if (std::exchange(Stopped, true) || !Buffer)
    return;
  storeShared(Buffer->Limit, abi::RingStopped);
  for (auto &[Tag, Own] : Open) {
    if (std::exchange(Own.HasEnded, true))
      continue;
    if (Own.Tracing)
      Owner.dropTrace(*Own.Tracing, {});
    if (Own.Log)
      Owner.cutAddresses(*Own.Log);
  }
}

void RequestRing::pass(OpenStream &From) {
  if (From.Tracing && !From.Path.empty() &&
      !Owner.appendTrace(*From.Tracing, 0, From.Path))
    From.Tracing = nullptr;
  From.Path.clear();
  if (From.Log && !Owner.appendAddresses(*From.Log, From.Encoder.take()))
    stopLocked();
}

void RequestRing::addPoint(OpenStream &To, uint32_t Point, uint32_t Lanes) {
  if (To.Log)
    To.Encoder.addPoint(Point, Lanes);
  if (To.Tracing)
    To.Marker.add(Point, Lanes,
                  [&To](uint32_t Word) { To.Path.push_back({0, Word}); });
}

uint32_t RequestRing::take(uint64_t Place) {
  std::array<uint64_t, abi::RingRequestWords + WarpLanes> Words;
  uint32_t Length = 0;
  const auto ReadUpTo = [&](uint32_t End) {
    for (; Length < End; ++Length) {
      const uint64_t At = Place + Length;
      Words[Length] =
          loadShared(Buffer->Words[At % abi::RingWords]) ^ abi::ringLapOf(At);
      if (Words[Length] & abi::RingLapBit)
        return false;
    }
    return true;
  };
  if (!ReadUpTo(1))
    return 0;
  const uint64_t Head = Words[0];
  const auto Index = static_cast<uint32_t>(Head);
  const auto Kind =
      static_cast<abi::RingRecord>((Head >> abi::RingKindShift) % 4);
  const bool IsListed = Kind == abi::RingRecord::Listed;
  const bool IsRequest = IsListed || Kind == abi::RingRecord::Strided;
  if (!ReadUpTo(IsRequest ? abi::RingRequestWords : abi::RingMarkWords))
    return 0;
  const uint32_t Mask = Words[1];
  if (IsListed && !ReadUpTo(abi::RingRequestWords - 1 + std::popcount(Mask)))
    return 0;

  const auto Found = Open.find(Head >> abi::RingTagShift);
  if (Found == Open.end() || Found->second.HasEnded)
    return Length;
  OpenStream &To = Found->second;
  if (Kind == abi::RingRecord::Point) {
    addPoint(To, Index, Mask);
    if (!To.Tracing && !To.Log && ++PointsInVain > MostPointsInVain)
      stopLocked();
  } else if (IsRequest && Mask != 0 && To.Log && Index < To.Sites.size()) {
    profile::WarpRequest R = To.Sites[Index];
    const uint64_t *First = &Words[abi::RingRequestWords - 1];
    R.Cta = Words[2];
    R.First = *First;
    R.Stride = static_cast<int64_t>(Words[1] << 1) >> 33;
    R.List = IsListed ? First : nullptr;
    R.Mask = Mask;
    R.Warp = (Head >> abi::RingWarpShift) % WarpLanes;
    R.Space = static_cast<ptx::MemorySpace>((Head >> abi::RingSpaceShift) % 4);
    To.Encoder.add(R);
  }
  To.HasEnded = Kind == abi::RingRecord::End;
  if (To.HasEnded || To.Encoder.isFull() || To.Path.size() >= PointsPerBatch)
    pass(To);
  return Length;
}

size_t RequestRing::pollBeforeResults() try {
  if (isIdle())
    return 0;
  const std::scoped_lock Lock(Mutex);
  const uint64_t Start = Taken;
  uint64_t Place = Start;
  for (uint32_t Length = 1;
       Length != 0 && !Stopped && Place - Start < abi::RingWords;) {
    const uint64_t StepEnd = Place + RoomStepWords;
    while (Place < StepEnd && !Stopped && (Length = take(Place)) != 0)
      Place += Length;
    if (!Stopped)
      storeShared(Buffer->Limit, Place + abi::RingWords);
  }
  Taken = Place;
  return (Place - Start) / abi::TraceChunkRecords;
} catch (...) {
  // Warps would wait for ever for records that were half taken.
  abandon();
  throw;
}

} // namespace cf::runtime::gpu
