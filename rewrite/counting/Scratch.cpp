#include "rewrite/counting/Scratch.h"

#include "abi/Occupancy.h"
#include "isa/sass/analysis/Liveness.h"
#include "isa/sass/analysis/Timing.h"

#include <numeric>

namespace cf::rewrite {
namespace {

using sass::Atom;
using sass::RegisterId;
using sass::RegisterSet;

constexpr unsigned MostRegisters = 255;
/// A hook with many places tries only the last of them.
constexpr uint32_t MostPlaces = 256;

bool isAsynchronous(const sass::Line &L) {
  return sass::unitOf(L.Text, 90) == sass::Unit::Warpgroup;
}

RegisterSet rowOf(Atom::Kind Is, unsigned First, unsigned End) {
  RegisterSet Set;
  for (unsigned Number = First; Number < End; ++Number)
    Set.set(RegisterId::of(Is, Number));
  return Set;
}

} // namespace

RegisterSet Scratch::registers() const {
  RegisterSet All;
  for (const auto &[Rows, Width] :
       {std::pair(&Quads, 4), std::pair(&Pairs, 2), std::pair(&Singles, 1)})
    for (const unsigned First : *Rows)
      All |= rowOf(Atom::Register, First, First + Width);
  return Saved ? All.set(*Saved) : All;
}

ScratchFinder::ScratchFinder(const KernelCode &Code, uint32_t Section,
                             unsigned AtLaunch)
    : F(Code.Sections[Section]), Architecture(Code.Architecture),
      HasCallees(Code.Sections.size() > 1),
      FirstWithStack(!Code.StackSetUp ? UINT32_MAX
                     : Section == 0   ? *Code.StackSetUp + 1
                                      : 0),
      Live(sass::liveRegisters(F.Code)) {
  std::optional<unsigned> Least;
  for (const StoredFunction &Each : Code.Sections) {
    FirstUnused = std::max(FirstUnused, sass::registersUsed(Each.Code));
    for (const sass::Line &L : Each.Code.Lines)
      if (L.Text.is("USETMAXREG") && L.Text.Operands.back().isNumber())
        Least = std::min<unsigned>(Least.value_or(AtLaunch),
                                   L.Text.Operands.back().Atoms[0].Value);
  }
  CheapEnd = abi::registersOfSameOccupancy(AtLaunch) - sass::ReservedRegisters;
  LastEnd = MostRegisters - sass::ReservedRegisters;
  if (Least) {
    CheapEnd = LastEnd = *Least - sass::ReservedRegisters;
    if (Section == 0)
      Limits = sass::registersAtLines(F.Code, AtLaunch);
  }

  // What a callee does not write may hold its caller's values.
  if (Section == 0)
    Own.set();
  for (const sass::Line &L : F.Code.Lines) {
    const sass::Effects E(L.Text);
    Own |= sass::setOf(E.Writes);
    if (isAsynchronous(L))
      Asynchronous |= sass::setOf(E.Reads) | sass::setOf(E.Writes);
  }
  if (Asynchronous.none())
    return;
  const sass::FlowGraph Graph(F.Code);
  const auto IsClear = sass::leastAtBlocks(
      F.Code, Graph, 1, [](const sass::Line &L, unsigned Before) {
        return isAsynchronous(L) ? 0 : Before;
      });
  for (size_t Index = 0; Index < Graph.Blocks.size(); ++Index)
    for (bool May = IsClear[Index] != 1U;
         MayBeUnderWay.size() < Graph.Blocks[Index].End;)
      MayBeUnderWay.push_back(
          May |= isAsynchronous(F.Code.Lines[MayBeUnderWay.size()]));
}

RegisterSet ScratchFinder::freeAt(const Hook &H, uint32_t Line) const {
  RegisterSet Free = Own & ~Live[Line];
  if (!MayBeUnderWay.empty() && MayBeUnderWay[Line])
    Free &= ~Asynchronous;
  // The lanes of one warp have the same limit.
  for (uint32_t Other = 0; H.IsCollective && Other < Live.size(); ++Other)
    if (F.Code.Lines[Other].Text.is("WARPSYNC") &&
        (Limits.empty() || Limits[Other] == Limits[Line]))
      Free &= ~Live[Other];
  return H.IsCollective && HasCallees ? RegisterSet() : Free;
}

bool ScratchFinder::canPrecede(uint32_t Line) const {
  if (Line == 0)
    return true;
  const sass::Instruction &Before = F.Code.Lines[Line - 1].Text;
  const bool IsGrouped = !Before.hasReuse() &&
                         F.Words[Line - 1].field(sass::Control::FirstReuseBit,
                                                 sass::Control::ReuseBits) != 0;
  return !IsGrouped &&
         (sass::unitOf(Before, Architecture) != sass::Unit::Fence ||
          sass::unitOf(F.Code.Lines[Line].Text, Architecture) !=
              sass::Unit::Fence);
}

RegisterSet ScratchFinder::spillableAt(const Hook &H, uint32_t Line) const {
  // Lanes from elsewhere may have loads under way that nothing here waits for.
  if (Line < FirstWithStack || H.IsCollective)
    return {};
  return !MayBeUnderWay.empty() && MayBeUnderWay[Line] ? Own & ~Asynchronous
                                                       : Own;
}

std::optional<Scratch> ScratchFinder::choose(Need Wanted,
                                             const RegisterSet &Free,
                                             const RegisterSet &Spillable,
                                             const RegisterSet &Read,
                                             uint32_t Line) const {
  enum Cost : uint16_t {
    Unused,
    Dead,
    Spilled = 16,
    /// Its spill would wait for it.
    JustWritten = 24,
    Dear = 256,
    Taken = 4096
  };
  constexpr uint32_t RecentLines = 24;
  Scratch Found;
  Found.Line = Line;
  bool Borrows = false;
  for (const bool IsFree : {true, false})
    for (unsigned Number = Atom::True; Number-- != 0;)
      if (const unsigned Id = RegisterId::of(Atom::Predicate, Number);
          Found.Predicates.size() < Wanted.Predicates && Free[Id] == IsFree &&
          !Read[Id]) {
        Found.Predicates.push_back(Number);
        Borrows |= !IsFree;
      }

  RegisterSet Recent;
  for (uint32_t Before = Line - std::min(Line, RecentLines);
       Spillable.any() && Before < Line; ++Before)
    Recent |= sass::setOf(sass::Effects(F.Code.Lines[Before].Text).Writes);
  const std::optional<unsigned> Limit =
      Limits.empty() ? std::nullopt : Limits[Line];
  std::vector<Cost> Costs(Limit ? *Limit - sass::ReservedRegisters : LastEnd);
  for (unsigned Number = 0; Number < Costs.size(); ++Number)
    Costs[Number] = Number == sass::StackPointer || Read[Number] ? Taken
                    : Number >= FirstUnused
                        ? (Number < CheapEnd || Limit ? Unused : Dear)
                    : Free[Number]       ? Dead
                    : !Spillable[Number] ? Taken
                    : Recent[Number]     ? JustWritten
                                         : Spilled;
  bool IsShort = Found.Predicates.size() < Wanted.Predicates;
  const auto Take = [&](unsigned Width) {
    std::pair<unsigned, unsigned> Best(Taken, 0);
    for (unsigned First = 0; First + Width <= Costs.size(); First += Width)
      Best = std::min(
          Best, {std::reduce(&Costs[First], &Costs[First] + Width, 0U), First});
    IsShort |= Best.first == Taken;
    for (unsigned Number = Best.second; Number < Best.second + Width; ++Number)
      if (const Cost Was = std::exchange(Costs[Number], Taken);
          Was == Spilled || Was == JustWritten)
        Found.Spilled.push_back(Number);
    return Best.second;
  };
  for (const auto &[Rows, Count, Width] :
       {std::tuple(&Found.Quads, Wanted.Quads, 4),
        std::tuple(&Found.Pairs, Wanted.Pairs, 2),
        std::tuple(&Found.Singles, Wanted.Singles, 1)})
    while (Rows->size() < Count)
      Rows->push_back(Take(Width));
  if (Borrows)
    Found.Saved = Take(1);
  return IsShort ? std::nullopt : std::optional(std::move(Found));
}

Scratch ScratchFinder::find(const Hook &H, Need Wanted) const {
  const RegisterSet Registers = rowOf(Atom::Register, 0, FirstUnused);
  const RegisterSet Predicates = rowOf(Atom::Predicate, 0, Atom::True);
  const unsigned Spare = CheapEnd - std::min(CheapEnd, FirstUnused);
  // One more, for pairs that the free ones do not make.
  const unsigned Needed =
      (4 * Wanted.Quads) + (2 * Wanted.Pairs) + Wanted.Singles + 1;
  // The last of the places that have the most of what is needed.
  std::optional<std::pair<size_t, uint32_t>> Best;
  for (uint32_t Line = H.Last - std::min(H.Last - H.First, MostPlaces);
       Line <= H.Last; ++Line) {
    if (!canPrecede(Line))
      continue;
    const RegisterSet Free = freeAt(H, Line);
    const std::pair Here(
        std::min<size_t>(Spare + (Free & Registers).count(), Needed) +
            ((Free & Predicates).count() >= Wanted.Predicates ? 1 : 0),
        Line);
    Best = std::max(Best.value_or(Here), Here);
  }
  if (Best) {
    const uint32_t Line = Best->second;
    const uint32_t Next = Line + (H.Encloses ? 1 : 0);
    if (auto Found =
            choose(Wanted, freeAt(H, Line) & freeAt(H, Next),
                   spillableAt(H, Line) & spillableAt(H, Next), H.Reads, Line))
      return std::move(*Found);
  }
  throw Refusal("it leaves no registers free for a hook at " +
                profile::offsetLabel(H.Last * sass::Word::Bytes));
}

Scratch ScratchFinder::findAtExit(Need Wanted) const {
  // Whichever warp it is, it has these.
  const RegisterSet All = ~RegisterSet();
  if (const auto Found = choose(
          Wanted, All, {}, rowOf(Atom::Register, CheapEnd, MostRegisters), 0))
    return *Found;
  throw Refusal("it leaves no registers free at its end");
}

} // namespace cf::rewrite
