// Lanes are those that issued the trace point together, and all of them make
// each call. They leave together too, or the hooks would cause the divergence
// that they measure.

#include "abi/Abi.h"
#include "rewrite/ptx/device/Costs.h"
#include "rewrite/ptx/device/Streaming.h"

namespace cf::device {

CF_INLINE uint32_t warpOf(uint32_t X, uint32_t Y, uint32_t Z) {
  return (X + (__nvvm_read_ptx_sreg_ntid_x() *
               (Y + (__nvvm_read_ptx_sreg_ntid_y() * Z)))) /
         32;
}

CF_INLINE uint32_t ownWarp() {
  return warpOf(__nvvm_read_ptx_sreg_tid_x(), __nvvm_read_ptx_sreg_tid_y(),
                __nvvm_read_ptx_sreg_tid_z());
}

CF_INLINE bool isMiddleWarp() {
  return isInMiddleCta() &&
         (ownWarp() == warpOf(31, 0, __nvvm_read_ptx_sreg_ntid_z()) / 2);
}

/// Mode is a profile::Sampling.
CF_INLINE bool isSampled(uint32_t Mode) {
  return Mode == 0 || (Mode == 1 ? isInMiddleCta() : isMiddleWarp());
}

CF_INLINE uint64_t offsetIn(uint32_t Space, uint64_t Tagged) {
  return Space == SharedCode || Space == LocalCode
             ? static_cast<uint32_t>(Tagged)
             : Tagged << (64 - SpaceTagShift) >> (64 - SpaceTagShift);
}

/// Calls Visit(Space, its lanes) in the lanes of each space.
CF_INLINE void forEachSpace(uint32_t Lanes, uint64_t Tagged, auto Visit) {
  uint32_t Space = Tagged >> SpaceTagShift;
  uint32_t Left = maskedBallot(Lanes, Space <= ConstCode);
#pragma nounroll
  while (Left != 0) {
    uint32_t Now = fromLane(Lanes, Space, highestOf(Left));
    uint32_t Own = maskedBallot(Lanes, Space == Now);
    if (Space == Now)
      Visit(Now, Own);
    __nvvm_bar_warp_sync(Lanes);
    Left &= ~Own;
  }
}

CF_INLINE Cost costIn(uint32_t Space, uint32_t Lanes, uint64_t Tagged,
                      uint32_t Shape) {
  if (Space == SharedCode)
    return costInShared(Lanes, Tagged, Shape);
  return costOf(Space == GlobalCode  ? keysInGlobal(Lanes, Tagged, Shape)
                : Space == LocalCode ? keysInLocal(Lanes, Tagged)
                                     : keysInConst(Lanes, Tagged));
}

/// Adds to a pair of counters, which may be packed. For one lane.
CF_INLINE void addTwo(uint64_t Counters, uint32_t First, uint32_t Second) {
  if (Counters & PackedFlag) {
    add(Counters - PackedFlag, First | uint64_t{Second} << 32);
    return;
  }
  add(Counters, First);
  if (Second != 0)
    add(Counters + WordBytes, Second);
}

CF_INLINE uint32_t pointLanes() {
  uint32_t Lanes;
  asm("mov.b32 %0, %%cf_lanes;" : "=r"(Lanes));
  return Lanes;
}

CF_INLINE uint64_t accessAddress() {
  uint64_t Address;
  asm("mov.b64 %0, %%cf_d;" : "=l"(Address));
  return Address;
}

CF_INLINE uint32_t accessShape() {
  uint32_t Shape;
  asm("mov.b32 %0, %%cf_n;" : "=r"(Shape));
  return Shape;
}

/// The mode comes in the register that otherwise holds the shape.
CF_INLINE uint32_t samplingMode() { return accessShape(); }

CF_INLINE void giveCost(Cost C) {
  asm volatile("setp.ne.u32 %%cf_pays, %0, 0; setp.ne.u32 %%cf_p, %1, 0;" ::"r"(
                   C.Pays ? 1U : 0U),
               "r"(C.IsExcess ? 1U : 0U));
}

/// Gives the request's transactions and their excess to every lane.
CF_INLINE void giveTotals(Keys K) {
  uint32_t Transactions = laneCount(K.Firsts);
  asm volatile("mov.b32 %%cf_cost, %0; mov.b32 %%cf_n, %1;" ::"r"(Transactions),
               "r"(excessOf(Transactions, K)));
}

template <size_t Offset> CF_INLINE uint32_t launchWord32() {
  uint32_t Word;
  asm("ld.param.b32 %0, [cf_launch+%1];" : "=r"(Word) : "n"(Offset));
  return Word;
}

template <size_t Offset> CF_INLINE uint64_t launchWord64() {
  uint64_t Word;
  asm("ld.param.b64 %0, [cf_launch+%1];" : "=l"(Word) : "n"(Offset));
  return Word;
}

extern "C" {

// A pasted hook takes and gives its values in the twin's own registers.

/// Notes when the launch starts, and finds the thread's shard. In a sample, the
/// first shard is for those who are in it and the second for the others.
void __cf_paste_begin() {
  uint32_t Mode = samplingMode();
  uint64_t Slot = launchWord64<offsetof(abi::LaunchArgs, Slot)>();
  uint32_t Place = __nvvm_read_ptx_sreg_ctaid_x() |
                   __nvvm_read_ptx_sreg_ctaid_y() |
                   __nvvm_read_ptx_sreg_ctaid_z();
  if (Place == 0)
    store(Slot + (abi::SlotStartTime * WordBytes), nanoseconds());
  uint32_t Shard =
      Mode != 0 ? !isSampled(Mode)
                : __nvvm_read_ptx_sreg_smid() &
                      static_cast<uint8_t>(
                          launchWord32<offsetof(abi::LaunchArgs, ShardMask)>());
  uint32_t Words =
      abi::SlotHeaderWords +
      (Shard * launchWord32<offsetof(abi::LaunchArgs, ShardWords)>());
  asm volatile("mov.b64 %%cf_shard, %0;" ::"l"(Slot + (Words * WordBytes)));
}

/// Keeps the RingWants that are for this warp, and what the first word of each
/// of its records holds.
void __cf_paste_stream() {
  uint32_t Mode = samplingMode();
  uint64_t Unwanted = (isSampled(Mode) ? 0U : abi::RingWantsRequests) |
                      (isMiddleWarp() ? 0U : abi::RingWantsPath);
  uint64_t Tag = launchWord32<offsetof(abi::LaunchArgs, TraceTag)>();
  asm volatile(
      "mov.b64 %%cf_ring, %0; mov.b64 %%cf_head, %1;" ::"l"(
          launchWord64<offsetof(abi::LaunchArgs, TraceClaims)>() & ~Unwanted),
      "l"(Tag << abi::RingTagShift | uint64_t{ownWarp()}
                                         << abi::RingWarpShift));
}

void __cf_paste_shared() {
  giveCost(costInShared(pointLanes(), accessAddress(), accessShape()));
}

void __cf_paste_global() {
  giveCost(costOf(keysInGlobal(pointLanes(), accessAddress(), accessShape())));
}

void __cf_paste_local() {
  giveCost(costOf(keysInLocal(pointLanes(), accessAddress())));
}

void __cf_paste_const() {
  giveCost(costOf(keysInConst(pointLanes(), accessAddress())));
}

// These three are for counters that have no register.

void __cf_paste_global_totals() {
  giveTotals(keysInGlobal(pointLanes(), accessAddress(), accessShape()));
}

void __cf_paste_local_totals() {
  giveTotals(keysInLocal(pointLanes(), accessAddress()));
}

void __cf_paste_const_totals() {
  giveTotals(keysInConst(pointLanes(), accessAddress()));
}

void __cf_measure_shared(uint64_t Counters, uint32_t Lanes, uint64_t Tagged,
                         uint32_t Shape) {
  Cost C = costInShared(Lanes, Tagged, Shape);
  uint32_t Transactions = laneCount(maskedBallot(Lanes, C.Pays));
  uint32_t Excess = laneCount(maskedBallot(Lanes, C.IsExcess));
  if (isFirstIn(Lanes))
    addTwo(Counters, Transactions, Excess);
  __nvvm_bar_warp_sync(Lanes);
}

// These three are called where pasting would swell the code. They take as few
// arguments as can be, since each is an instruction at every call.

void __cf_measure_global(uint64_t CountersAndWidth, uint64_t Address) {
  uint32_t Lanes = activeLanes();
  Keys K = keysInGlobal(Lanes, Address, CountersAndWidth >> CountersWidthShift);
  uint32_t Transactions = laneCount(K.Firsts);
  if (isFirstIn(Lanes))
    addTwo(CountersAndWidth % (uint64_t{1} << CountersWidthShift), Transactions,
           excessOf(Transactions, K));
  __nvvm_bar_warp_sync(Lanes);
}

/// Counts the issue of a branch's counted side by the lanes that go there, and
/// the split in the next word. The other lanes pass an Offset of 0; if no lane
/// does, it counts a plain issue. It returns the shard, which can then stay in
/// one register.
uint64_t __cf_branch(uint64_t Shard, uint32_t Offset) {
  uint32_t Lanes = activeLanes();
  uint32_t Going = maskedBallot(Lanes, Offset != 0);
  if (Offset != 0 && isFirstIn(Going)) {
    addTwo(Shard + Offset, 1, laneCount(Going));
    if (Going != Lanes)
      add(Shard + Offset +
              (Offset & PackedFlag ? WordBytes - PackedFlag : 2 * WordBytes),
          1);
  }
  __nvvm_bar_warp_sync(Lanes);
  return Shard;
}

/// Counts a split unless bit 0 of the argument is the same in all lanes.
uint64_t __cf_vote(uint64_t Shard, uint32_t OffsetAndWay) {
  uint32_t Lanes = activeLanes();
  uint32_t Going = maskedBallot(Lanes, OffsetAndWay & 1);
  if (Going != 0 && Going != Lanes && isFirstIn(Lanes))
    add(Shard + (OffsetAndWay & ~1U), 1);
  __nvvm_bar_warp_sync(Lanes);
  return Shard;
}

/// Finds the space of a generic address. The program's constants are no part of
/// the twin's module, so their range is given. From sm_90, shared memory is
/// that of the whole cluster: the twin's writer puts its name for CF_SHARED.
uint64_t __cf_place(uint64_t Address, uint64_t Constants, uint64_t Bytes) {
  uint64_t Tagged;
  asm("{ .reg .pred p; .reg .b64 t; sub.u64 t, %1, %2;\n"
      "isspacep.param p, %1; setp.lt.or.u64 p, t, %3, p;\n"
      "or.b64 t, %1, %4; selp.b64 %0, t, %1, p;\n"
      "isspacep.CF_SHARED p, %1; cvta.to.CF_SHARED.u64 t, %1;\n"
      "and.b64 t, t, 0xffffffff; or.b64 t, t, %5; selp.b64 %0, t, %0, p;\n"
      "isspacep.local p, %1; cvta.to.local.u64 t, %1;\n"
      "and.b64 t, t, 0xffffffff; or.b64 t, t, %6; selp.b64 %0, t, %0, p; }"
      : "=&l"(Tagged)
      : "l"(Address), "l"(Constants), "l"(Bytes),
        "l"(uint64_t{ConstCode} << SpaceTagShift),
        "l"(uint64_t{SharedCode} << SpaceTagShift),
        "l"(uint64_t{LocalCode} << SpaceTagShift));
  return Tagged;
}

/// Adds to the counters of a WatchPlan::Role::Dynamic site.
void __cf_apart(uint64_t Counters, uint32_t Lanes, uint64_t Tagged,
                uint32_t Shape) {
  forEachSpace(Lanes, Tagged, [=](uint32_t Space, uint32_t Own) {
    Cost C =
        Shape & ShapeHasNoAddress ? Cost{} : costIn(Space, Own, Tagged, Shape);
    uint32_t Transactions = laneCount(maskedBallot(Own, C.Pays));
    uint32_t Excess = laneCount(maskedBallot(Own, C.IsExcess));
    uint32_t First = Shape & ShapeIsGeneric ? 4 * Space : 0;
#pragma nounroll
    for (uint32_t Word = rankIn(Own); Word < 4; Word += laneCount(Own))
      add(Counters + ((First + Word) * WordBytes), Word == 0   ? Transactions
                                                   : Word == 1 ? Excess
                                                   : Word == 2
                                                       ? 1
                                                       : laneCount(Own));
  });
}

void __cf_request(uint64_t Ring, uint64_t Head, uint32_t Site, uint32_t Lanes,
                  uint64_t Tagged) {
  if (!(Ring & abi::RingWantsRequests))
    return;
  forEachSpace(Lanes, Tagged, [=](uint32_t Space, uint32_t Own) {
    streamRequest(Ring & ~abi::RingWantsMask,
                  Head | Site | uint64_t{Space} << abi::RingSpaceShift, Own,
                  offsetIn(Space, Tagged));
  });
}

void __cf_point(uint64_t Ring, uint64_t Head, uint32_t Point, uint32_t Lanes) {
  if (isFirstIn(Lanes))
    streamPoint(Ring, Head, Point, Lanes);
  __nvvm_bar_warp_sync(Lanes);
}

/// Counts the issue too, since ptxas's time grows with the square of the calls.
void __cf_issue_and_point(uint64_t Counters, uint64_t Ring, uint64_t Head,
                          uint32_t Point) {
  uint32_t Lanes = activeLanes();
  if (isFirstIn(Lanes)) {
    addTwo(Counters, 1, laneCount(Lanes));
    if (Ring & abi::RingWantsPath)
      streamPoint(Ring, Head, Point, Lanes);
  }
  __nvvm_bar_warp_sync(Lanes);
}

[[clang::nvptx_kernel]] void __cf_end(abi::LaunchArgs Args) {
  streamMark(Args.TraceClaims & ~abi::RingWantsMask,
             uint64_t{Args.TraceTag} << abi::RingTagShift |
                 kindBits(abi::RingRecord::End),
             0);
}

} // extern "C"

} // namespace cf::device
