#include "profile/model/Listing.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <unordered_set>

namespace cf::profile {

uint32_t usersPosition(const Listing &L, uint32_t Position) {
  for (uint32_t At = Position; At != 0; At = L.Positions[At].InlinedAt)
    if (L.Positions[At].Line != 0 && !L.Files[L.Positions[At].File].IsSystem)
      return At;
  return Position;
}

std::string offsetLabel(uint64_t Offset) {
  std::array<char, sizeof "0x0123456789abcdef"> Text{};
  std::snprintf(Text.data(), Text.size(), "0x%04" PRIx64, Offset);
  return Text.data();
}

uint32_t offsetOf(const Block &B) {
  return std::strtoul(B.Label.c_str(), nullptr, 16);
}

Listing refusedListing(std::string Kernel, std::string Reason) {
  Listing L;
  L.IsMachineCode = true;
  L.Positions.resize(1);
  L.Functions.emplace_back().Name = Kernel;
  L.Kernels.push_back({std::move(Kernel), std::move(Reason), {0}});
  return L;
}

std::vector<uint32_t> withCallees(const Listing &L,
                                  std::span<const uint32_t> Roots) {
  std::vector<uint32_t> Reached(Roots.begin(), Roots.end());
  std::unordered_set<uint32_t> Seen(Roots.begin(), Roots.end());
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const uint32_t Callee : L.Functions[Reached[Next]].Callees)
      if (Seen.insert(Callee).second)
        Reached.push_back(Callee);
  return Reached;
}

bool canCall(const Listing &L, uint32_t From, uint32_t To) {
  return std::ranges::count(withCallees(L, L.Functions[From].Callees), To) != 0;
}

} // namespace cf::profile
