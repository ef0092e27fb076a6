// Hooks that record the traced warp's path (abi/Abi.h). A lane's cursor is the
// address of its next record, or 0 in a lane that records nothing.

#ifndef COUNTERFLOW_PASSES_GPU_DEVICE_TRACING_H
#define COUNTERFLOW_PASSES_GPU_DEVICE_TRACING_H

#include "passes/gpu/TraceReserve.h"
#include "passes/gpu/device/Counting.h"

#include <stddef.h> // NOLINT(modernize-deprecated-headers)

namespace cf::device {

inline constexpr uint64_t ChunkBytes = abi::TraceChunkRecords * WordBytes;

CF_INLINE uint32_t load32(Address At) {
  uint32_t Value;
  asm volatile("ld.volatile.global.u32 %0, [%1];" : "=r"(Value) : "l"(At));
  return Value;
}

CF_INLINE Address headerOf(Address Buffer, uint64_t Chunk) {
  return Buffer + offsetof(abi::TraceBuffer, Headers) +
         (Chunk * sizeof(abi::TraceChunkHeader));
}

CF_INLINE uint32_t nextChunk(Address Claims) {
  uint32_t Ticket;
  asm volatile("atom.global.add.u32 %0, [%1], 1;"
               : "=r"(Ticket)
               : "l"(Claims + offsetof(abi::TraceClaims, NextChunk)));
  return Ticket % abi::ClaimedTraceChunks;
}

/// Succeeds without a claim unless IsWanted.
CF_INLINE bool tryToClaim(Address Claims, uint32_t Chunk, uint32_t Released,
                          bool IsWanted) {
  uint32_t Claimed = Released;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %3, 0;"
               " @p atom.global.cas.b32 %0, [%1], %0, %2; }"
               : "+r"(Claimed)
               : "l"(Claims + offsetof(abi::TraceClaims, Claimed) +
                     (Chunk * sizeof(uint32_t))),
                 "r"(Released + 1), "r"(IsWanted ? 1U : 0U)
               : "memory");
  return Claimed == Released;
}

/// Returns the chunk's first record.
CF_INLINE Address openChunk(Address Buffer, uint32_t Chunk, uint64_t Owner) {
  Address Header = headerOf(Buffer, Chunk);
  store(Header + offsetof(abi::TraceChunkHeader, Owner), Owner);
  store(Header + offsetof(abi::TraceChunkHeader, Clock),
        __nvvm_read_ptx_sreg_clock64());
  return Buffer + (Chunk * ChunkBytes);
}

/// Waits for a free chunk, and returns its first record; 0 if tracing stopped.
CF_INLINE Address claimChunk(Address Lane, bool IsFirst) {
  // The high half of the timer ticks every four seconds, and saves a register.
  constexpr uint32_t Patience = (abi::TraceTimeoutNs >> 32) + 1;
  uint32_t Since = nanoseconds() >> 32;
  Address Buffer = load(Lane + offsetof(abi::TraceLane, Buffer));
  Address State = Buffer + offsetof(abi::TraceBuffer, State);
  uint32_t Chunk = 0;
  bool IsRunning = true;
  auto IsDone = [&] {
    Address Claims = load(Lane + offsetof(abi::TraceLane, Claims));
    Chunk = nextChunk(Claims);
    uint32_t Released = load32(Buffer + offsetof(abi::TraceBuffer, Released) +
                               (Chunk * sizeof(uint32_t)));
    IsRunning = load32(State) == abi::TraceRunning;
    return tryToClaim(Claims, Chunk, Released, IsRunning);
  };
  // ptxas yields in the loop, and lanes that wait to rejoin then go on alone.
  // Before the first claim there are none.
  if (IsFirst || !IsDone())
    while (!IsDone())
      if (static_cast<uint32_t>(nanoseconds() >> 32) - Since > Patience)
        asm volatile("st.volatile.global.u32 [%0], %1;" ::"l"(State),
                     "n"(abi::TraceTimedOut));
  if (!IsRunning)
    return 0;
  return openChunk(
      Buffer, Chunk,
      fetchAdd(Lane + offsetof(abi::TraceLane, NextOwner), WarpSize));
}

CF_INLINE void sealChunk(Address Lane, Address Cursor) {
  Address Buffer = load(Lane + offsetof(abi::TraceLane, Buffer));
  store(headerOf(Buffer, (Cursor - Buffer) / ChunkBytes) +
            offsetof(abi::TraceChunkHeader, Seal),
        (Cursor % ChunkBytes / WordBytes) + 1);
}

/// The first of Lanes writes a record, and gets the next cursor.
CF_INLINE Address append(Address Cursor, uint32_t Lanes, uint64_t High,
                         uint32_t Low) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0;"
               " @p st.global.u64 [%0], %1; @p add.u64 %0, %0, 8; }"
               : "+l"(Cursor)
               : "l"(High << abi::TracePointBits | Low),
                 "r"(Cursor != 0 && isFirstIn(Lanes) ? 1U : 0U));
  return Cursor;
}

extern "C" {

/// Returns the address of this thread's TraceLane; 0 if it is not traced.
Address __cf_trace_lane(Args A) {
  bool IsTraced = A->TraceTag != 0 && isInMiddleCta() && isInMiddleWarp();
  return IsTraced ? A->TraceLanes +
                        (__nvvm_read_ptx_sreg_laneid() * sizeof(abi::TraceLane))
                  : 0;
}

/// Returns the first cursor.
Address __cf_trace_begin(Args A, Address Lane) {
  uint32_t Lanes = activeLanes();
  Address Cursor = 0;
  if (Lane != 0) {
    uint32_t Own = __nvvm_read_ptx_sreg_laneid();
    uint64_t Owner = uint64_t{A->TraceTag} << 32 | Own;
    bool IsGranted = abi::hasGrant(A->TraceTag);
    store(Lane + offsetof(abi::TraceLane, NextOwner),
          Owner + (IsGranted ? WarpSize : 0));
    store(Lane + offsetof(abi::TraceLane, Claims), A->TraceClaims);
    store(Lane + offsetof(abi::TraceLane, Buffer), A->TraceBuffer);
    Cursor = IsGranted ? openChunk(A->TraceBuffer,
                                   abi::grantedChunk(A->TraceTag, Own), Owner)
                       : claimChunk(Lane, /*IsFirst=*/true);
  }
  syncLanes(Lanes);
  return Cursor;
}

// These three have no branch, so they can stand in the middle of a block.

Address __cf_trace_load(Address Lane) {
  Address Cursor = 0;
  asm volatile("{ .reg .pred p; setp.ne.u64 p, %1, 0;"
               " @p ld.global.u64 %0, [%1]; }"
               : "+l"(Cursor)
               : "l"(Lane + offsetof(abi::TraceLane, Cursor)));
  return Cursor;
}

void __cf_trace_save(Address Lane, Address Cursor) {
  asm volatile("{ .reg .pred p; setp.ne.u64 p, %0, 0;"
               " @p st.global.u64 [%0], %1; }" ::"l"(
                   Lane + offsetof(abi::TraceLane, Cursor)),
               "l"(Cursor));
}

Address __cf_trace_point(Address Cursor, uint32_t Point) {
  asm volatile("// cf.first\n" // See passes/codegen/HookRaising.h.
               "{ .reg .pred p; .reg .b32 lanes, below; .reg .b64 record;\n"
               "activemask.b32 lanes; mov.u32 below, %%lanemask_lt;\n"
               "and.b32 below, below, lanes; setp.eq.u32 p, below, 0;\n"
               "setp.ne.and.u64 p, %0, 0, p;\n"
               "mov.u64 record, %%clock64; shl.b64 record, record, %2;\n"
               "or.b64 record, record, %1;\n"
               "@p st.global.u64 [%0], record; @p add.u64 %0, %0, 8; }"
               : "+l"(Cursor)
               : "l"(uint64_t{Point} + 1), "n"(abi::TracePointBits));
  return Cursor;
}

// A loop's record and its points must lie in one chunk. Other lanes may join
// between them, so the first of the same Lanes writes them all.

/// Says that the next Length points are a loop. The warp goes round as often as
/// its longest lane does.
Address __cf_trace_loop(Address Cursor, uint32_t Lanes, uint64_t Trips,
                        uint32_t Length) {
  Trips = Trips < abi::MostTraceLoopTrips ? Trips : abi::MostTraceLoopTrips;
  uint64_t Most = 0;
#pragma nounroll
  while (uint32_t Longer = ballot(Lanes, Cursor != 0 && Trips > Most) & Lanes) {
    uint32_t Lane = __builtin_ctz(Longer);
    Most = fromLane(Lanes, Trips, Lane) |
           uint64_t{fromLane(Lanes, Trips >> 32, Lane)} << 32;
  }
  return append(Cursor, Lanes, Most << abi::TraceLoopLengthBits | Length,
                abi::TraceLoop);
}

Address __cf_trace_loop_point(Address Cursor, uint32_t Lanes, uint32_t Point) {
  return append(Cursor, Lanes, __nvvm_read_ptx_sreg_clock64(), Point + 1);
}

/// Makes room for gpu::ReservedPoints records in every active lane.
Address __cf_trace_reserve(Address Lane, Address Cursor) {
  uint32_t Lanes = activeLanes();
  bool IsFull = static_cast<uint32_t>(Cursor) % ChunkBytes >=
                ChunkBytes - (passes::gpu::ReservedPoints * WordBytes);
  if (__builtin_expect(anyLane(Lanes, IsFull), false)) {
    if (IsFull) {
      // Once, which ptxas cannot know. It puts a yield at the head of the loop
      // or function that holds the atomics, and that must not be the program's.
      uint32_t Turns;
      asm volatile("mov.u32 %0, %%nwarpid; min.u32 %0, %0, 1;" : "=r"(Turns));
#pragma nounroll
      do {
        sealChunk(Lane, Cursor);
        Cursor = claimChunk(Lane, /*IsFirst=*/false);
      } while (--Turns != 0);
    }
    syncLanes(Lanes); // The hook must not part lanes that came together.
  }
  return Cursor;
}

/// The records must be with the host before the result is.
void __cf_trace_end(Address Lane, bool HasRelease) {
  if (Lane != 0)
    releaseToHost(Lane + offsetof(abi::TraceLane, Cursor), HasRelease);
}

} // extern "C"

} // namespace cf::device

#endif
