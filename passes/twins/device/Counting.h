// Hooks that add to a launch's slot and publish it (abi/Abi.h).

#pragma once

#include "abi/Abi.h"
#include "abi/device/Memory.h"

#include <stddef.h> // NOLINT(modernize-deprecated-headers)

namespace cf::device {

/// A twin's last parameter, read where it lies.
using Args = const __attribute__((address_space(101))) abi::LaunchArgs *;

CF_INLINE Address shardAt(Args A, uint32_t Shard) {
  uint32_t Words = abi::SlotHeaderWords + (Shard * A->ShardWords);
  return A->Slot + (Words * WordBytes);
}

CF_INLINE uint32_t shardOfSm(Args A) {
  return __nvvm_read_ptx_sreg_smid() & A->ShardMask;
}

CF_INLINE bool isInMiddleWarp() {
  uint32_t X = __nvvm_read_ptx_sreg_ntid_x();
  uint32_t Y = __nvvm_read_ptx_sreg_ntid_y();
  uint32_t Threads = X * Y * __nvvm_read_ptx_sreg_ntid_z();
  uint32_t Thread =
      __nvvm_read_ptx_sreg_tid_x() +
      (X * (__nvvm_read_ptx_sreg_tid_y() + (Y * __nvvm_read_ptx_sreg_tid_z())));
  return Thread / WarpSize == (Threads + WarpSize - 1) / WarpSize / 2;
}

CF_INLINE Address counterAt(Args A, uint32_t Counter, uint32_t Shard) {
  return shardAt(A, Shard) + (Counter * WordBytes);
}

// The host may hand the slot to another launch as soon as it has every word of
// the result. Each word is therefore cleared before it is published.

CF_INLINE void publishCounter(Args A, uint32_t Counter, uint64_t Sum) {
  orderedStore(A->Result + ((abi::ResultHeaderWords + Counter) * WordBytes),
               Sum);
}

CF_INLINE uint64_t takeStart(Args A) {
  orderedStore(A->Slot + (abi::SlotFinishedThreads * WordBytes), 0);
  return takeAndClear(A->Slot + (abi::SlotStartTime * WordBytes));
}

CF_INLINE void publishTime(Args A, uint64_t Start, uint64_t End) {
  orderedStore(A->Result, End > Start ? End - Start : 0);
}

CF_INLINE uint64_t ctasInGrid() {
  uint32_t Plane =
      __nvvm_read_ptx_sreg_nctaid_y() * __nvvm_read_ptx_sreg_nctaid_z();
  return uint64_t{Plane} *
         static_cast<uint32_t>(__nvvm_read_ptx_sreg_nctaid_x());
}

/// Bit K of lane L goes to bit L of lane K.
CF_INLINE uint32_t transpose(uint32_t Bits) {
  uint32_t Lane = __nvvm_read_ptx_sreg_laneid();
  uint32_t Low = 0xffff;
#pragma unroll
  for (uint32_t Width = WarpSize / 2; Width > 0;
       Width /= 2, Low ^= Low << Width) {
    asm volatile("{ .reg .pred high; .reg .b32 given, kept, turn;\n"
                 "setp.ne.u32 high, %1, 0; selp.b32 kept, %3, %2, high;\n"
                 "selp.b32 turn, %5, %4, high;\n"
                 "shfl.sync.bfly.b32 given, %0, %4, 31, -1;\n"
                 "shf.l.wrap.b32 given, given, given, turn;\n"
                 "lop3.b32 %0, %0, given, kept, 0xe4; }" // kept ? own : given
                 : "+r"(Bits)
                 : "r"(Lane & Width), "r"(Low), "r"(~Low), "r"(Width),
                   "r"(WarpSize - Width));
  }
  return Bits;
}

/// Publishes the slot if the last of the launch's threads is among those here.
CF_INLINE void publishIfLast(Args A, bool HasRelease) {
  uint32_t CtaThreads = __nvvm_read_ptx_sreg_ntid_x() *
                        __nvvm_read_ptx_sreg_ntid_y() *
                        __nvvm_read_ptx_sreg_ntid_z();
  uint32_t Lanes = activeLanes();
  syncLanes(Lanes);
  bool IsLast = false;
  if (isFirstIn(Lanes))
    IsLast = releaseAndAdd(A->Slot + (abi::SlotFinishedThreads * WordBytes),
                           laneCount(Lanes), HasRelease) +
                 laneCount(Lanes) ==
             ctasInGrid() * CtaThreads;
  Lanes = activeLanes();
  if (!anyLane(Lanes, IsLast))
    return;
  uint32_t Rank = rankIn(Lanes);
  uint32_t Count = laneCount(Lanes);
  // What follows reads with atomics, which see all that was released.
  uint64_t End = nanoseconds();
  uint64_t Start = Rank == 0 ? takeStart(A) : 0;
#pragma nounroll
  for (uint32_t Counter = Rank; Counter < A->Counters; Counter += Count) {
    uint64_t Sum = 0;
#pragma nounroll
    for (uint32_t Shard = 0; Shard < A->Shards; ++Shard) {
      uint64_t Part = takeAndClear(counterAt(A, Counter, Shard));
      Sum += Shard < A->SummedShards ? Part : 0;
    }
    publishCounter(A, Counter, Sum);
  }
  if (Rank == 0)
    publishTime(A, Start, End);
}

extern "C" {

/// Notes when the first CTA starts, and publishes the earlier slot of a relay.
/// The branches are hidden from the IR, where they would part the kernel's
/// entry block from its parameters.
void __cf_start(Args A) {
  asm volatile(
      "{ .reg .pred p, q, first; .reg .b32 x, a, b, pair, bits, pairs, "
      "threads;\n"
      ".reg .b64 place, slot, result, at, low, high;\n"
      "ld.param.u32 a, [%0+%2]; setp.ge.u32 p, %1, a; @p bra.uni DONE;\n"
      "mov.u32 b, %%smid; min.u32 x, b, %1; setp.ne.u32 p, x, 0;\n"
      "@p bra.uni MEET;\n"
      // The CTA's number in the grid.
      "cvt.u64.u32 at, a; setp.eq.u32 p, b, 0;\n"
      "mov.u32 x, %%ctaid.z; mov.u32 a, %%nctaid.y; mov.u32 b, %%ctaid.y;\n"
      "mad.lo.u32 x, x, a, b; mov.u32 a, %%nctaid.x; cvt.u64.u32 place, %1;\n"
      "mad.wide.u32 place, x, a, place; setp.eq.u64 first, place, 0;\n"
      "ld.param.u64 slot, [%0+%3]; mov.u64 low, %%globaltimer;\n"
      "setp.ne.and.u64 q, slot, 0, first; @q st.global.u64 [slot], low;\n"
      "setp.lt.and.u64 p, place, at, p; or.pred p, p, first;\n"
      "ld.param.u64 slot, [%0+%4]; setp.ne.and.u64 p, slot, 0, p;\n"
      "@!p bra.uni MEET;\n"
      // Each thread copies a pair of words at a time. The one behind the last
      // shard's is the header.
      "ld.param.u64 result, [%0+%5]; ld.param.u8 bits, [%0+%6];\n"
      "ld.param.u16 pairs, [%0+%7];\n"
      "mov.u32 pair, %%tid.z; mov.u32 a, %%ntid.y; mov.u32 b, %%tid.y;\n"
      "mad.lo.u32 pair, pair, a, b; mov.u32 threads, %%ntid.x;\n"
      "mov.u32 b, %%tid.x; mad.lo.u32 pair, pair, threads, b;\n"
      "mov.u32 b, %%ntid.z; mul.lo.u32 a, a, b;\n"
      "mul.lo.u32 threads, threads, a; mov.u32 x, 0;\n"
      "NEXT: .pragma \"nounroll\";\n"
      "shr.u32 a, pair, bits; shl.b32 b, a, bits; sub.u32 b, pair, b;\n"
      "mad.lo.u32 a, a, %8, b; add.u32 a, a, %9; add.u32 b, pair, 1;\n"
      "setp.lt.u32 p, pair, pairs; selp.b32 a, a, 0, p; selp.b32 b, b, 0, p;\n"
      "mad.wide.u32 at, a, 16, slot; ld.global.cg.v2.u64 {low, high}, [at];\n"
      "mad.wide.u32 at, b, 16, result; setp.le.u32 p, pair, pairs;\n"
      "@p st.volatile.global.v2.u64 [at], {low, high};\n"
      "add.u32 pair, pair, threads; add.u32 x, x, threads;\n"
      "setp.le.u32 p, x, pairs; @p bra.uni NEXT;\n"
      // A CTA can move to another SM between its warps' tests, so the barrier
      // must not depend on those.
      "MEET: ld.param.u64 slot, [%0+%4]; setp.eq.u64 p, slot, 0;\n"
      "@p bra.uni DONE; bar.sync 0;\n"
      "DONE: }" ::"l"(A),
      "r"(__nvvm_read_ptx_sreg_ctaid_x()),
      "n"(offsetof(abi::LaunchArgs, EarlyCtas)),
      "n"(offsetof(abi::LaunchArgs, Slot)),
      "n"(offsetof(abi::LaunchArgs, EarlierSlot)),
      "n"(offsetof(abi::LaunchArgs, Result)),
      "n"(offsetof(abi::LaunchArgs, EarlierPairBits)),
      "n"(offsetof(abi::LaunchArgs, EarlierPairs)),
      "n"(abi::SpreadShardWords / 2), "n"(abi::SlotHeaderWords / 2));
  static_assert(abi::SlotStartTime == 0 && abi::RelayHeaderWords == 2);
}

Address __cf_shard(Args A, uint32_t FirstShard) {
  return shardAt(A, FirstShard + shardOfSm(A));
}

// Most CTAs are ruled out by x alone, and never read the other axes.

bool __cf_near_first_cta(Args A) {
  return static_cast<uint32_t>(__nvvm_read_ptx_sreg_ctaid_x()) < A->EarlyCtas;
}

/// Also does what __cf_start does.
bool __cf_in_first_cta(Args A) {
  __cf_start(A);
  return (__nvvm_read_ptx_sreg_ctaid_x() | __nvvm_read_ptx_sreg_ctaid_y() |
          __nvvm_read_ptx_sreg_ctaid_z()) == 0;
}

bool __cf_near_middle_cta(Args) {
  return __nvvm_read_ptx_sreg_ctaid_x() == __nvvm_read_ptx_sreg_nctaid_x() / 2;
}

bool __cf_in_middle_cta(Args) { return isInMiddleCta(); }

uint32_t __cf_lanes() { return activeLanes(); }
void __cf_rejoin(uint32_t Lanes) { syncLanes(Lanes); }

Address __cf_sample_shard(Args A) {
  uint32_t Sample =
      isInMiddleWarp() ? abi::MiddleWarpShard : abi::MiddleCtaShard;
  return shardAt(A,
                 isInMiddleCta() ? Sample : abi::SampleShards + shardOfSm(A));
}

/// How many CTAs the middle one counts for: only itself in a sample.
uint64_t __cf_scale(Args A) {
  return A->SummedShards == A->Shards ? ctasInGrid() : 1;
}

// These three have no branch, so they can stand in the middle of a block.

void __cf_add(Address Shard, uint32_t Counter, uint64_t Amount) {
  add(Shard + (Counter * WordBytes), Amount);
}

void __cf_add_unless_zero(Address Shard, uint32_t Counter, uint64_t Amount) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u64 p, %1, 0;"
      " @p red.global.add.u64 [%0], %1; }" ::"l"(Shard + (Counter * WordBytes)),
      "l"(Amount));
}

/// In the first active lane, how many have a nonzero Holds; 0 in the others.
uint32_t __cf_votes(uint32_t Holds) {
  uint32_t Lanes = activeLanes();
  uint32_t Votes = unmaskedBallot(Lanes, Holds != 0);
  return isFirstIn(Lanes) ? laneCount(Votes) : 0;
}

/// Adds Scale to counter First + K for each lane that has bit K.
void __cf_add_bits(Address Shard, uint32_t First, uint32_t Bits,
                   uint64_t Scale) {
  uint32_t Lanes = activeLanes();
  if (__builtin_expect(Lanes == FullWarp, true)) {
    __cf_add_unless_zero(Shard, First + __nvvm_read_ptx_sreg_laneid(),
                         laneCount(transpose(Bits)) * Scale);
    return;
  }
#pragma nounroll
  while (Bits != 0) {
    Lanes = activeLanes();
    uint32_t Bit =
        __builtin_ctz(fromLaneByAsm(Lanes, Bits, __builtin_ctz(Lanes)));
    uint32_t Votes = unmaskedBallot(Lanes, (Bits >> Bit & 1) != 0);
    __cf_add_unless_zero(Shard, First + Bit,
                         isFirstIn(Lanes) ? laneCount(Votes) * Scale : 0);
    Bits &= ~(1U << Bit);
  }
}

/// Each lane adds Scale to a counter of its choice, or to none. From sm_70.
void __cf_add_choice(Address Shard, uint32_t Counter, uint64_t Scale) {
  uint32_t Alike;
  asm volatile("match.any.sync.b32 %0, %1, %2;"
               : "=r"(Alike)
               : "r"(Counter), "r"(activeLanes()));
  bool Adds = Counter != abi::EscapeCounter && isFirstIn(Alike);
  __cf_add_unless_zero(Shard, Counter, Adds ? laneCount(Alike) * Scale : 0);
}

// A flush sums over a group of lanes. With redux.sync, from sm_80, that is
// whoever is active. Shuffles need a whole warp, or else each lane is a group.

uint32_t __cf_group_redux() { return activeLanes(); }

uint32_t __cf_sum_redux(uint32_t Group, uint32_t Value) {
  asm volatile("redux.sync.add.u32 %0, %0, %1;" : "+r"(Value) : "r"(Group));
  return Value;
}

uint32_t __cf_group_shuffle() {
  return activeLanes() == FullWarp ? FullWarp
                                   : __nvvm_read_ptx_sreg_lanemask_eq();
}

uint32_t __cf_sum_shuffle(uint32_t Group, uint32_t Value) {
  if (Group == FullWarp)
    for (uint32_t Distance = WarpSize / 2; Distance > 0; Distance /= 2)
      Value += fromLaneXor(Value, Distance);
  return Value;
}

uint32_t __cf_rank(uint32_t Group) { return rankIn(Group); }
bool __cf_is_first(uint32_t Group) { return isFirstIn(Group); }

/// The last thing that each thread of a twin does. With IsEven, all CTAs take
/// about as long.
void __cf_finish(Args A, bool IsEven, bool HasRelease) {
  if (__builtin_expect(
          IsEven ? static_cast<uint32_t>(__nvvm_read_ptx_sreg_ctaid_x()) <
                       A->FirstEndingCta
                 : A->PublishedBy == abi::Publisher::Collector,
          true))
    return;
  if (__builtin_expect(A->PublishedBy == abi::Publisher::LastThread, false))
    publishIfLast(A, HasRelease);
  else if (isFirstIn(activeLanes()))
    raiseTo(counterAt(A, A->Counters, shardOfSm(A)), nanoseconds());
}

/// The body of the collector: a warp for each word of the result, and a lane
/// for each shard. The program's next kernel waits for it, so no load waits for
/// another.
void __cf_collect(Args A, bool CanStartEarly) {
  if (CanStartEarly)
    asm volatile("griddepcontrol.wait;" ::: "memory");
  if (A->EarlierSlot != 0)
    return __cf_start(A);
  uint32_t Thread = (__nvvm_read_ptx_sreg_ctaid_x() * abi::CollectorThreads) +
                    __nvvm_read_ptx_sreg_tid_x();
  uint32_t Counter = Thread / WarpSize;
  if (Thread == A->Counters * WarpSize) {
    uint64_t End = nanoseconds();
    publishTime(A, takeStart(A), End);
  }
  if (Counter >= A->Counters)
    return;
  constexpr uint32_t Rounds = (abi::MostShards + WarpSize - 1) / WarpSize;
  uint64_t Parts[Rounds] = {};
#pragma unroll
  for (uint32_t Round = 0; Round < Rounds; ++Round) {
    uint32_t Shard = (Round * WarpSize) + (Thread % WarpSize);
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0;"
                 " @p ld.global.cg.u64 %0, [%1]; }"
                 : "+l"(Parts[Round])
                 : "l"(counterAt(A, Counter, Shard)),
                   "r"(Shard < A->Shards ? 1U : 0U)
                 : "memory");
  }
  uint64_t Sum = 0;
#pragma unroll
  for (uint32_t Round = 0; Round < Rounds; ++Round) {
    uint32_t Shard = (Round * WarpSize) + (Thread % WarpSize);
    storeIf(Parts[Round] != 0, counterAt(A, Counter, Shard), 0);
    Sum += Shard < A->SummedShards ? Parts[Round] : 0;
  }
  if (anyLane(FullWarp, Sum != 0))
    for (uint32_t Distance = WarpSize / 2; Distance > 0; Distance /= 2)
      Sum += fromLaneXor(Sum, Distance) |
             uint64_t{fromLaneXor(Sum >> 32, Distance)} << 32;
  if (Thread % WarpSize == 0)
    publishCounter(A, Counter, Sum);
}

} // extern "C"

} // namespace cf::device
