// Hooks that record the traced warp's path (abi/Abi.h). A lane's cursor is the
// address of its next record, or 0 in a lane that records nothing.
//
// They must not yield (rewrite/sass/Yields.h), and all the lanes that come to a
// hook take the same way through it.

#pragma once

#include "passes/twins/device/Counting.h"

namespace cf::device {

inline constexpr uint64_t ChunkBytes = abi::TraceChunkRecords * WordBytes;

CF_INLINE uint64_t ownWord(Address Lane, size_t Offset) {
  uint64_t Value;
  asm volatile("ld.global.u64 %0, [%1];"
               : "=l"(Value)
               : "l"(Lane + Offset)
               : "memory");
  return Value;
}

CF_INLINE void setOwnWord(Address Lane, size_t Offset, uint64_t Value) {
  asm volatile("st.global.u64 [%0], %1;" ::"l"(Lane + Offset), "l"(Value)
               : "memory");
}

CF_INLINE Address headerOf(Address Buffer, uint64_t Chunk) {
  return Buffer + offsetof(abi::TraceBuffer, Headers) +
         (Chunk * sizeof(abi::TraceChunkHeader));
}

/// What an attempt to claim a chunk gives in place of one.
inline constexpr uint32_t IsTaken = abi::TraceChunks;
inline constexpr uint32_t HasStopped = IsTaken + 1;

/// Does nothing, and gives nothing of use, unless Wants.
CF_INLINE uint32_t tryToClaim(Address Lane, Address Buffer, bool Wants,
                              bool IsLong) {
  uint32_t Tag = ownWord(Lane, offsetof(abi::TraceLane, NextOwner)) >> 32;
  Address Claims = ownWord(Lane, offsetof(abi::TraceLane, Claims));
  uint32_t Ticket = 0;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0;"
               " @p atom.global.add.u32 %0, [%1], 1; }"
               : "+r"(Ticket)
               : "l"(Claims + offsetof(abi::TraceClaims, NextChunk) +
                     (IsLong ? sizeof(uint32_t) : 0)),
                 "r"(Wants ? 1U : 0U)
               : "memory");
  uint32_t Outcome;
  asm volatile(
      "{ .reg .pred p, stops; .reg .b32 chunk, released, seen, late;\n"
      ".reg .b64 at; mov.b32 chunk, %7; mad.wide.u32 at, chunk, 4, %3;\n"
      "ld.volatile.global.u32 released, [at+%8];\n"
      "ld.volatile.global.u32 late, [%3+%9];\n"
      "mad.wide.u32 at, %4, 4, %3; ld.volatile.global.u32 seen, [at+%10];\n"
      "setp.eq.u32 stops, seen, %5; setp.ne.or.u32 stops, late, 0, stops;\n"
      "setp.ne.and.u32 p, %1, 0, !stops; mad.wide.u32 at, chunk, 4, %2;\n"
      "add.u32 seen, released, 1;\n"
      "@p atom.global.cas.b32 seen, [at], released, seen;\n"
      "setp.eq.u32 p, seen, released; selp.b32 chunk, chunk, %11, p;\n"
      "selp.b32 chunk, %12, chunk, stops; st.global.u32 [%6], chunk;\n"
      // The same address, which ptxas cannot know.
      "mov.u32 seen, %%nwarpid; shr.u32 seen, seen, 16;\n"
      "mad.wide.u32 at, seen, 4, %6; ld.global.u32 %0, [at]; }"
      : "=r"(Outcome)
      : "r"(Wants ? 1U : 0U), "l"(Claims), "l"(Buffer),
        "r"(abi::unwantedWordOf(Tag)), "r"(Tag),
        "l"(Lane + offsetof(abi::TraceLane, Scratch)),
        "r"(abi::chunkFor(Ticket, IsLong)),
        "n"(offsetof(abi::TraceBuffer, Released)),
        "n"(offsetof(abi::TraceBuffer, HasTimedOut)),
        "n"(offsetof(abi::TraceBuffer, Unwanted)), "n"(IsTaken), "n"(HasStopped)
      : "memory");
  static_assert(offsetof(abi::TraceClaims, Claimed) == 0);
  return Outcome;
}

/// Returns the chunk's first record.
CF_INLINE Address openChunkIf(bool Holds, Address Lane, Address Buffer,
                              uint32_t Chunk, uint64_t Owner) {
  Address Header = headerOf(Buffer, Chunk);
  storeIf(Holds, Header + offsetof(abi::TraceChunkHeader, Owner), Owner);
  storeIf(Holds, Header + offsetof(abi::TraceChunkHeader, Clock),
          __nvvm_read_ptx_sreg_clock64());
  setOwnWord(Lane, offsetof(abi::TraceLane, NextOwner),
             Owner + (Holds ? WarpSize : 0));
  return Buffer + (Chunk * ChunkBytes);
}

/// For all of Lanes, which are traced. One that Wants seals its chunk, if it
/// has one, and gets the first record of another, or 0 if tracing has stopped.
/// It keeps a long chunk until it is in the last part of that.
extern "C" [[gnu::noinline]] Address
__cf_trace_renew(Address Lane, uint32_t Lanes, Address Cursor, bool Wants) {
  Address Buffer = ownWord(Lane, offsetof(abi::TraceLane, Buffer));
  uint32_t Record = static_cast<uint32_t>(Cursor - Buffer) / WordBytes;
  uint32_t Room = abi::recordsIn(Record / abi::TraceChunkRecords);
  uint32_t Used = Record & (Room - 1);
  Wants &= (Cursor == 0) | (Used + abi::TraceChunkRecords >= Room);
  if (!anyLane(Lanes, Wants))
    return Cursor;
  // The high half of the timer ticks every four seconds, and saves a register.
  constexpr uint32_t Patience = (abi::TraceTimeoutNs >> 32) + 1;
  uint32_t Since = nanoseconds() >> 32;
  storeIf(Wants && Cursor != 0,
          headerOf(Buffer, (Record - Used) / abi::TraceChunkRecords) +
              offsetof(abi::TraceChunkHeader, Seal),
          Used + 1);
  bool IsLong = Cursor != 0;
#pragma nounroll
  do {
    asm volatile("pmevent.mask 0;");
    storeIf(static_cast<uint32_t>(nanoseconds() >> 32) - Since > Patience,
            Buffer + offsetof(abi::TraceBuffer, HasTimedOut), 1);
    uint32_t Chunk = tryToClaim(Lane, Buffer, Wants, IsLong);
    IsLong = false;
    Address First =
        openChunkIf(Wants & (Chunk < IsTaken), Lane, Buffer, Chunk,
                    ownWord(Lane, offsetof(abi::TraceLane, NextOwner)));
    First = Chunk < IsTaken ? First : 0;
    Cursor = Wants ? First : Cursor;
    Wants &= Chunk == IsTaken;
  } while (anyLane(Lanes, Wants));
  return Cursor;
}

/// The lane that has none of its Rivals among the lanes writes a record, and
/// gets the next cursor. No chunk crosses a multiple of 2^32.
#define CF_APPEND_RECORD                                                       \
  "and.b32 lanes, lanes, %1; setp.eq.u32 p, lanes, 0;\n"                       \
  "@p st.global.u64 [%0], record; mov.b64 {low, high}, %0;\n"                  \
  "@p add.u32 low, low, 8; mov.b64 %0, {low, high}; }"

#define CF_RECORD_REGISTERS                                                    \
  "{ .reg .pred p; .reg .b32 lanes, low, high; .reg .b64 record;\n"

CF_INLINE Address append(Address Cursor, uint32_t Rivals, uint32_t Lanes,
                         uint64_t Record) {
  asm volatile(CF_RECORD_REGISTERS
               "mov.b32 lanes, %2; mov.b64 record, %3;\n" CF_APPEND_RECORD
               : "+l"(Cursor)
               : "r"(Rivals), "r"(Lanes), "l"(Record));
  return Cursor;
}

extern "C" {

/// As __cf_trace_lane, for a thread that is known to be traced.
Address __cf_traced_lane(Args A) {
  return A->Slot -
         ((WarpSize - __nvvm_read_ptx_sreg_laneid()) * sizeof(abi::TraceLane));
}

/// Returns the address of this thread's TraceLane; 0 if it is not traced.
Address __cf_trace_lane(Args A) {
  bool IsTraced = A->TraceTag != 0 && isInMiddleCta() && isInMiddleWarp();
  return IsTraced ? __cf_traced_lane(A) : 0;
}

/// Returns the first cursor.
Address __cf_trace_begin(Args A, Address Lane) {
  if (Lane == 0)
    return 0;
  uint32_t Own = __nvvm_read_ptx_sreg_laneid();
  bool IsGranted = abi::hasGrant(A->TraceTag);
  setOwnWord(Lane, offsetof(abi::TraceLane, Claims), A->TraceClaims);
  setOwnWord(Lane, offsetof(abi::TraceLane, Buffer), A->TraceBuffer);
  Address Granted = openChunkIf(IsGranted, Lane, A->TraceBuffer,
                                abi::grantedChunk(A->TraceTag, Own),
                                uint64_t{A->TraceTag} << 32 | Own);
  return IsGranted ? Granted : __cf_trace_renew(Lane, activeLanes(), 0, true);
}

/// The lanes to which this one leaves a record that they all come to.
uint32_t __cf_trace_rivals(Address Cursor) {
  return Cursor != 0 ? __nvvm_read_ptx_sreg_lanemask_lt() : FullWarp;
}

// These four have no branch, so they can stand in the middle of a block.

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

Address __cf_trace_point(Address Cursor, uint32_t Rivals, uint32_t Point) {
  asm volatile("// cf.first\n" // See passes/codegen/TwinFusion.h.
               CF_RECORD_REGISTERS
               "activemask.b32 lanes; mov.u64 record, %%clock64;\n"
               "mov.b64 {low, high}, record; mad.lo.u32 high, high, %3, %2;\n"
               "mov.b64 record, {low, high};\n" CF_APPEND_RECORD
               : "+l"(Cursor)
               : "r"(Rivals), "r"(Point + 1), "n"(1U << abi::TracePointBits));
  return Cursor;
}

Address __cf_trace_lanes(Address Cursor, uint32_t Rivals) {
  asm volatile("// cf.first\n" CF_RECORD_REGISTERS
               "activemask.b32 lanes; mov.b32 high, %2;\n"
               "mov.b64 record, {lanes, high};\n" CF_APPEND_RECORD
               : "+l"(Cursor)
               : "r"(Rivals), "n"(abi::TraceActiveLanes));
  return Cursor;
}

// A loop's record and its points must lie in one chunk. Other lanes may join
// between them, so the first of the same Lanes writes them all.

// The warp goes round as often as its longest lane does.

uint64_t __cf_most_trips_redux(uint32_t Lanes, uint64_t Trips) {
  asm volatile("{ .reg .pred p; .reg .b32 low, high, most;\n"
               "mov.b64 {low, high}, %0; redux.sync.max.u32 most, high, %1;\n"
               "setp.eq.u32 p, high, most; selp.b32 low, low, 0, p;\n"
               "redux.sync.max.u32 low, low, %1; mov.b64 %0, {low, most}; }"
               : "+l"(Trips)
               : "r"(Lanes));
  return Trips;
}

uint64_t __cf_most_trips_shuffle(uint32_t Lanes, uint64_t Trips) {
  uint64_t Most = 0;
#pragma nounroll
  while (uint32_t Longer = unmaskedBallot(Lanes, Trips > Most) & Lanes) {
    uint32_t Lane = __builtin_ctz(Longer);
    Most = fromLaneByAsm(Lanes, Trips, Lane) |
           uint64_t{fromLaneByAsm(Lanes, Trips >> 32, Lane)} << 32;
  }
  return Most;
}

/// Says that the next Length points are a loop.
Address __cf_trace_loop(Address Cursor, uint32_t Rivals, uint32_t Lanes,
                        uint64_t Trips, uint32_t Length) {
  Trips = Trips < abi::MostTraceLoopTrips ? Trips : abi::MostTraceLoopTrips;
  return append(Cursor, Rivals, Lanes,
                abi::traceRecord(Trips << abi::TraceLoopLengthBits | Length,
                                 abi::TraceLoop));
}

Address __cf_trace_loop_point(Address Cursor, uint32_t Rivals, uint32_t Lanes,
                              uint32_t Point) {
  return append(Cursor, Rivals, Lanes,
                abi::traceRecord(__nvvm_read_ptx_sreg_clock64(), Point + 1));
}

/// Makes room for so many records, and for TraceEnd, in every active lane.
Address __cf_trace_reserve(Address Lane, Address Cursor, uint32_t Records) {
  uint32_t Lanes = activeLanes();
  bool IsFull = static_cast<uint32_t>(Cursor) % ChunkBytes >=
                ChunkBytes - (Records * WordBytes);
  if (__builtin_expect(anyLane(Lanes, IsFull), false))
    return __cf_trace_renew(Lane, Lanes, Cursor, IsFull);
  return Cursor;
}

void __cf_trace_end(Address Cursor) {
  storeIf(Cursor != 0, Cursor, abi::traceRecord(0, abi::TraceEnd));
}

} // extern "C"

} // namespace cf::device
