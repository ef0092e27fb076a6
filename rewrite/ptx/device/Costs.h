// What a request costs, computed by the lanes that make it.
// runtime/cpu/engine/Coalescing.cpp computes the same on the host.

#pragma once

#include "abi/device/Memory.h"
#include "rewrite/ptx/device/AccessCodes.h"

namespace cf::device {

using namespace rewrite;

inline constexpr uint32_t SectorBytes = 32;
inline constexpr uint32_t BankBytes = 4;

/// One lane's part. Summed over the lanes, these give the figures.
struct Cost {
  bool Pays = false;
  bool IsExcess = false;
};

/// Outside shared memory, a request costs a transaction for each key.
struct Keys {
  /// No lower lane has this lane's key.
  bool IsFirst;
  /// The lanes of which that holds.
  uint32_t Firsts;
  /// How many keys there would be in the best layout.
  uint32_t Ideal;
};

/// The first lane with each key pays, and all past the first Ideal are excess.
CF_INLINE Cost costOf(Keys K) {
  return {K.IsFirst, K.IsFirst && rankIn(K.Firsts) >= K.Ideal};
}

CF_INLINE uint32_t excessOf(uint32_t Transactions, Keys K) {
  return Transactions - __builtin_elementwise_min(Transactions, K.Ideal);
}

CF_INLINE uint32_t denseSectors(uint32_t Lanes, uint32_t Width) {
  return ((laneCount(Lanes) * Width) + SectorBytes - 1) / SectorBytes;
}

/// Same are the lanes that have this lane's key.
CF_INLINE Keys keysOf(uint32_t Lanes, uint32_t Same, uint32_t Ideal) {
  bool IsFirst = isFirstIn(Same & Lanes);
  return {IsFirst, maskedBallot(Lanes, IsFirst), Ideal};
}

/// A match takes two cycles of the SM for each different word, and twice that
/// with 64 bits. The high words seldom differ.
CF_INLINE Keys keysInGlobal(uint32_t Lanes, uint64_t Address, uint32_t Shape) {
  return keysOf(Lanes,
                __nvvm_match_any_sync_i32(Lanes, Address & -SectorBytes) &
                    __nvvm_match_any_sync_i32(Lanes, Address >> 32),
                denseSectors(Lanes, Shape & ShapeWidthMask));
}

/// The same word of each of eight lanes makes up a sector of local memory.
CF_INLINE Keys keysInLocal(uint32_t Lanes, uint32_t Address) {
  uint32_t Key = (Address & ~3U) | (__nvvm_read_ptx_sreg_laneid() / 8);
  return keysOf(Lanes, __nvvm_match_any_sync_i32(Lanes, Key),
                denseSectors(Lanes, BankBytes));
}

CF_INLINE Keys keysInConst(uint32_t Lanes, uint32_t Address) {
  return keysOf(Lanes, __nvvm_match_any_sync_i32(Lanes, Address), 1);
}

CF_INLINE bool agreesInPairs(uint32_t Lanes, uint32_t Address,
                             uint32_t Distance) {
  uint32_t Other = __nvvm_read_ptx_sreg_laneid() ^ Distance;
  bool Differs = fromLane(Lanes, Address, Other) != Address;
  return maskedBallot(Lanes, Differs && (Lanes >> Other & 1)) == 0;
}

/// Plays the wavefronts. In each, a bank serves its highest waiting lane and
/// all others that want the same word.
CF_INLINE Cost costInShared(uint32_t Lanes, uint32_t Address, uint32_t Shape) {
  uint32_t Width = Shape & ShapeWidthMask;
  uint32_t UnitBits = Width <= BankBytes ? 2 : Width == 8 ? 3 : 4;
  uint32_t GroupLanes = 128 >> UnitBits;
  if (UnitBits > 2 && (Shape & ShapeMayPair) &&
      (agreesInPairs(Lanes, Address, 1) || agreesInPairs(Lanes, Address, 2)))
    GroupLanes *= 2;
  uint32_t Lane = __nvvm_read_ptx_sreg_laneid();
  uint32_t Group = ~0U >> (32 - GroupLanes) << (Lane & -GroupLanes);

  uint32_t Above = Group & __nvvm_read_ptx_sreg_lanemask_gt();
  uint32_t Word = Address >> UnitBits;
  // The highest lane that waits in a group pays for that group's wavefront.
  auto Pays = [&](uint32_t Waiting) {
    return (Waiting & (Above | 1U << Lane)) == 1U << Lane;
  };
  bool IsTop = (Lanes & Above) == 0;
  // Words that lie within one row of the banks cannot conflict.
  if (!(Shape & ShapeIsAtomic)) {
    uint32_t Top = fromLane(Lanes, Word, highestOf(Lanes & Group));
    if (maskedBallot(Lanes, Top - Word >= 128U >> UnitBits) == 0)
      return {IsTop, false};
  }

  uint32_t SameBank = Lanes & Group;
#pragma unroll
  for (uint32_t Bit = 2; Bit < 7; ++Bit)
    if (Bit >= UnitBits) {
      bool IsSet = Address >> Bit & 1;
      uint32_t Set = maskedBallot(Lanes, IsSet);
      SameBank &= IsSet ? Set : ~Set;
    }
  auto Serve = [&](uint32_t Waiting) {
    bool Waits =
        Shape & ShapeIsAtomic
            ? (Waiting & SameBank & Above) != 0
            : fromLane(Lanes, Word, highestOf(Waiting & SameBank)) != Word;
    return Waiting & maskedBallot(Lanes, Waits);
  };
  bool IsExcess = false;
#pragma nounroll
  for (uint32_t Waiting = Serve(Lanes); Waiting != 0; Waiting = Serve(Waiting))
    IsExcess |= Pays(Waiting);
  return {IsTop || IsExcess, IsExcess};
}

} // namespace cf::device
