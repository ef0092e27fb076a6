#include "report/traces/ReuseStack.h"

#include <bit>

namespace cf::report {

static constexpr uint32_t TimesOfWord = 64;

uint32_t ReuseStack::usedUpTo(uint32_t Time) const {
  uint32_t Count = std::popcount(IsLast[Time / TimesOfWord]
                                 << (TimesOfWord - 1 - (Time % TimesOfWord)));
  for (uint32_t Node = Time / TimesOfWord; Node != 0; Node &= Node - 1)
    Count += Tree[Node - 1];
  return Count;
}

void ReuseStack::toggle(uint32_t Time, int Change) {
  IsLast[Time / TimesOfWord] ^= uint64_t{1} << (Time % TimesOfWord);
  for (uint32_t Node = Time / TimesOfWord; Node < Tree.size(); Node |= Node + 1)
    Tree[Node] += Change;
  Size += Change;
}

void ReuseStack::renumber() {
  constexpr uint32_t LeastWords = 16;
  const uint32_t Dropped = Size - std::min(Size, Depth);
  for (auto Entry = Lines.begin(); Entry != Lines.end(); ++Entry) {
    for (uint32_t &Time : Entry->second.Times)
      if (Time != 0)
        Time = std::max(usedUpTo(Time), Dropped) - Dropped;
    if (Entry->second.Times == Line().Times)
      Lines.erase(Entry);
  }
  Now = Size -= Dropped;
  const uint32_t Words = (Size / (TimesOfWord / 2)) + LeastWords;
  IsLast.assign(Words, 0);
  Tree.assign(Words, 0);
  for (uint32_t Time = 1; Time <= Now; ++Time)
    IsLast[Time / TimesOfWord] |= uint64_t{1} << (Time % TimesOfWord);
  for (uint32_t Node = 0; Node < Words; ++Node) {
    Tree[Node] += std::popcount(IsLast[Node]);
    if (const uint32_t Parent = Node | (Node + 1); Parent < Words)
      Tree[Parent] += Tree[Node];
  }
}

ReuseStack::Use ReuseStack::use(uint64_t Sector) {
  if (Now + 1 >= IsLast.size() * TimesOfWord)
    renumber();
  Line &Own = Lines[Sector / SectorsOfLine];
  uint32_t &Time = Own.Times[Sector % SectorsOfLine];
  Use Found{.Flags = &Own.Flags[Sector % SectorsOfLine]};
  if (Time != 0) {
    if (const uint32_t Since = Size - usedUpTo(Time); Since < Depth)
      Found.Distance = Since;
    toggle(Time, -1);
  }
  if (Found.Distance == Far)
    *Found.Flags = 0;
  toggle(Time = ++Now, 1);
  return Found;
}

} // namespace cf::report
