// Counts the different sectors, or the rounds that the busiest bank needs.

#include "runtime/cpu/engine/Coalescing.h"

#include "abi/Hardware.h"

#include <algorithm>
#include <array>
#include <bit>

namespace cf::runtime::cpu {
namespace {

using ptx::Access;
using ptx::MemorySpace;

using abi::BankBytes;
using abi::RowBytes;
using abi::SectorBytes;

class DistinctKeys {
public:
  /// Returns whether Key is new. A neighbour is the likeliest match.
  bool insert(uint64_t Key) {
    for (uint32_t Index = Count; Key <= Highest && Index-- > 0;)
      if (Keys[Index] == Key)
        return false;
    Highest = std::max(Highest, Key);
    Keys[Count++] = Key;
    return true;
  }
  [[nodiscard]] uint32_t size() const { return Count; }

private:
  std::array<uint64_t, 32> Keys;
  uint64_t Highest = 0;
  uint32_t Count = 0;
};

/// Lanes whose keys are equal share a transaction.
uint64_t keyOf(MemorySpace Space, uint32_t Lane, uint64_t Address) {
  // The same word of each of eight lanes makes up a sector of local memory.
  if (Space == MemorySpace::Local)
    return (Address & ~3ULL) | (Lane / 8);
  return Space == MemorySpace::Const ? Address : Address / SectorBytes;
}

bool agreesInPairs(uint32_t Lanes, const uint64_t *Addresses,
                   uint32_t Distance) {
  for (uint32_t Left = Lanes; Left; Left &= Left - 1)
    if (const uint32_t Lane = std::countr_zero(Left), Other = Lane ^ Distance;
        (Lanes >> Other & 1) && Addresses[Lane] != Addresses[Other])
      return false;
  return true;
}

RequestCost costInBanks(const ptx::AccessSite &Site, uint32_t Lanes,
                        const uint64_t *Addresses) {
  const uint32_t Unit = std::clamp(Site.Width, BankBytes, 16U);
  const uint32_t Banks = RowBytes / Unit;
  uint32_t GroupLanes = Banks;
  if (Unit > BankBytes && Site.What == Access::Load && Site.RowLanes == 0 &&
      (agreesInPairs(Lanes, Addresses, 1) ||
       agreesInPairs(Lanes, Addresses, 2)))
    GroupLanes *= 2;

  const bool IsAtomic = Site.What >= Access::Atomic;
  const int UnitBits = std::countr_zero(Unit);
  RequestCost Cost;
  for (uint32_t First = 0; First < 32; First += GroupLanes) {
    DistinctKeys Seen;
    std::array<uint8_t, 32> Rounds = {};
    uint8_t Most = 0;
    for (uint32_t Left = Lanes & (~0U >> (32 - GroupLanes) << First); Left;
         Left &= Left - 1)
      if (const uint64_t Word = Addresses[std::countr_zero(Left)] >> UnitBits;
          IsAtomic || Seen.insert(Word))
        Most = std::max(Most, ++Rounds[Word & (Banks - 1)]);
    Cost.Transactions += Most;
    Cost.Excess += Most - (Most != 0);
  }
  return Cost;
}

} // namespace

RequestCost costOfRequest(const ptx::AccessSite &Site, MemorySpace Space,
                          uint32_t Lanes, const uint64_t *Addresses) {
  if (Space == MemorySpace::Shared)
    return costInBanks(Site, Lanes, Addresses);
  DistinctKeys Seen;
  for (uint32_t Left = Lanes; Left; Left &= Left - 1) {
    const uint32_t Lane = std::countr_zero(Left);
    Seen.insert(keyOf(Space, Lane, Addresses[Lane]));
  }
  const uint32_t Width = Space == MemorySpace::Local ? BankBytes : Site.Width;
  const uint32_t Bytes = std::popcount(Lanes) * Width;
  const uint32_t Least =
      Space == MemorySpace::Const ? 1 : (Bytes + SectorBytes - 1) / SectorBytes;
  return {Seen.size(), Seen.size() - std::min(Seen.size(), Least)};
}

} // namespace cf::runtime::cpu
