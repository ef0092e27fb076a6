// The device's end of the ring (abi/Ring.h).

#ifndef COUNTERFLOW_RUNTIME_GPU_WATCH_DEVICE_STREAMING_H
#define COUNTERFLOW_RUNTIME_GPU_WATCH_DEVICE_STREAMING_H

#include "abi/Ring.h"
#include "runtime/gpu/watch/device/Lanes.h"

#include <stddef.h> // NOLINT(modernize-deprecated-headers)

namespace cf::runtime::gpu::watch {

/// Thousands of warps may wait, and their reads would crowd the records off the
/// bus. So one of them looks at the host's limit in this many nanoseconds.
inline constexpr uint32_t LookPeriod = 4096;

/// Runs Body in a loop of one trip, which ptxas cannot know. Where atomics or
/// volatile loads stand in no counted loop, it takes them for a spin and
/// yields, and lanes that wait to rejoin then go on alone.
CF_INLINE void withoutYield(auto Body) {
  uint32_t Trips;
  asm volatile("mov.u32 %0, %%nwarpid; min.u32 %0, %0, 1;" : "=r"(Trips));
#pragma nounroll
  do
    Body();
  while (--Trips != 0);
}

/// For one lane. Returns the place, or RingStopped.
CF_INLINE uint64_t claim(uint64_t Ring, uint64_t Buffer, uint32_t Words) {
  uint64_t Seen = Ring + offsetof(abi::RingControl, Limit);
  uint64_t Limit = load(Seen);
  if (Limit == abi::RingStopped)
    return Limit;
  uint64_t Place = fetchAdd(Ring + offsetof(abi::RingControl, Head), Words);
  for (; Place + Words > Limit; Limit = load(Seen)) {
    uint64_t Look = Ring + offsetof(abi::RingControl, LastLook);
    uint64_t Now = nanoseconds() / LookPeriod;
    uint64_t Last = load(Look);
    uint64_t Old = Last;
    if (Last != Now)
      asm volatile("atom.global.cas.b64 %0, [%1], %2, %3;"
                   : "=l"(Old)
                   : "l"(Look), "l"(Last), "l"(Now));
    if (Last != Now && Old == Last)
      fetchMax(Seen, load(Buffer + offsetof(abi::RingBuffer, Limit)));
    else
      asm volatile("nanosleep.u32 %0;" ::"n"(LookPeriod));
  }
  return Limit == abi::RingStopped ? Limit : Place;
}

CF_INLINE uint64_t bufferOf(uint64_t Ring) {
  return load(Ring + offsetof(abi::RingControl, Buffer));
}

CF_INLINE void put(uint64_t Buffer, uint64_t Place, uint64_t Word) {
  store(Buffer + (Place % abi::RingWords * sizeof(uint64_t)),
        (Word & ~abi::RingLapBit) | abi::ringLapOf(Place));
}

CF_INLINE uint64_t kindBits(abi::RingRecord Kind) {
  return static_cast<uint64_t>(Kind) << abi::RingKindShift;
}

/// For one lane.
CF_INLINE void streamWord(uint64_t Ring, uint64_t Word) {
  withoutYield([=] {
    uint64_t Buffer = bufferOf(Ring);
    if (uint64_t Place = claim(Ring, Buffer, 1); Place != abi::RingStopped)
      put(Buffer, Place, Word);
  });
}

/// Likewise.
CF_INLINE void streamPoint(uint64_t Ring, uint64_t Head, uint32_t Point) {
  streamWord(Ring & ~abi::RingWantsMask,
             Head | Point | kindBits(abi::RingRecord::Point));
}

CF_INLINE uint64_t linearCta() {
  uint64_t Row = __nvvm_read_ptx_sreg_ctaid_y() +
                 (static_cast<uint32_t>(__nvvm_read_ptx_sreg_nctaid_y()) *
                  __nvvm_read_ptx_sreg_ctaid_z());
  return __nvvm_read_ptx_sreg_ctaid_x() +
         (Row * __nvvm_read_ptx_sreg_nctaid_x());
}

CF_INLINE void streamRequest(uint64_t Ring, uint64_t Head, uint32_t Lanes,
                             uint64_t Address) {
  uint32_t Rank = laneCount(below(Lanes));
  uint32_t Count = laneCount(Lanes);
  uint32_t Leader = lowestOf(Lanes);
  uint64_t First = fromLane(Lanes, Address, Leader);
  uint32_t Second =
      fromLane(Lanes, static_cast<uint32_t>(Address),
               Count > 1 ? lowestOf(Lanes & (Lanes - 1)) : Leader);
  int32_t Stride =
      static_cast<int32_t>((Second - static_cast<uint32_t>(First)) << 1) >> 1;
  bool IsListed =
      ballot(Lanes, Address != First + (int64_t{Stride} * Rank)) != 0;

  uint64_t Buffer = 0;
  uint64_t Place = 0;
  withoutYield([&] {
    Buffer = bufferOf(Ring);
    if (Rank == 0)
      Place = claim(Ring, Buffer,
                    abi::RingRequestWords + (IsListed ? Count - 1 : 0));
  });
  Place = fromLane(Lanes, Place, Leader);
  if (Place == abi::RingStopped)
    return;

  Head |=
      kindBits(IsListed ? abi::RingRecord::Listed : abi::RingRecord::Strided);
  uint64_t Spread = Lanes | static_cast<uint64_t>(Stride) << 32;
  uint64_t Cta = linearCta();
  // With four lanes or more, the record crosses the bus in one write.
#pragma nounroll
  for (uint32_t Word = Rank; Word < abi::RingRequestWords; Word += Count)
    put(Buffer, Place + Word,
        Word == 0   ? Head
        : Word == 1 ? Spread
        : Word == 2 ? Cta
                    : First);
  if (IsListed && Rank != 0)
    put(Buffer, Place + abi::RingRequestWords - 1 + Rank, Address);
}

} // namespace cf::runtime::gpu::watch

#endif
