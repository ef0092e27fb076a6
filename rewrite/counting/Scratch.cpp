#include "rewrite/counting/Scratch.h"

#include "abi/Occupancy.h"
#include "isa/sass/analysis/Liveness.h"
#include "isa/sass/analysis/Timing.h"

namespace cf::rewrite {
namespace {

using sass::Atom;
using sass::RegisterId;
using sass::RegisterSet;

constexpr unsigned StackPointer = 1;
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

ScratchFinder::ScratchFinder(const KernelCode &Code, uint32_t Section,
                             unsigned AtLaunch)
    : F(Code.Sections[Section]), Architecture(Code.Architecture),
      HasCallees(Code.Sections.size() > 1), Live(sass::liveRegisters(F.Code)) {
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

std::optional<Scratch> ScratchFinder::choose(Need Wanted,
                                             const RegisterSet &Free,
                                             const Condition &Read,
                                             unsigned End) const {
  Scratch Found;
  bool Borrows = false;
  for (const bool IsFree : {true, false})
    for (unsigned Number = Atom::True; Number-- != 0;)
      if (Found.Predicates.size() < Wanted.Predicates &&
          Free[RegisterId::of(Atom::Predicate, Number)] == IsFree &&
          std::ranges::none_of(Read.Predicates, [&](const std::string &Name) {
            return Name.back() == static_cast<char>('0' + Number);
          })) {
        Found.Predicates.push_back(Number);
        Borrows |= !IsFree;
      }
  // The unused ones come first, up to those that cost occupancy.
  std::vector<unsigned> Left;
  const auto Offer = [&](unsigned From, unsigned To, bool IsUnused) {
    for (unsigned Number = From; Number < std::min(To, End); ++Number)
      if (Number != StackPointer && (IsUnused || Free[Number]))
        Left.push_back(Number);
  };
  Offer(FirstUnused, CheapEnd, /*IsUnused=*/true);
  Offer(0, FirstUnused, /*IsUnused=*/false);
  Offer(std::max(FirstUnused, CheapEnd), End, /*IsUnused=*/true);
  while (Found.Pairs.size() < Wanted.Pairs) {
    const auto Low = std::ranges::find_if(Left, [&](unsigned Number) {
      return Number % 2 == 0 && std::ranges::count(Left, Number + 1) != 0;
    });
    if (Low == Left.end())
      return std::nullopt;
    Found.Pairs.push_back(*Low);
    std::erase_if(Left, [&](unsigned Number) {
      return Number / 2 == Found.Pairs.back() / 2;
    });
  }
  if (Left.size() < Wanted.Singles + (Borrows ? 1 : 0))
    return std::nullopt;
  Found.Singles.assign(Left.begin(), Left.begin() + Wanted.Singles);
  if (Borrows)
    Found.Saved = Left[Wanted.Singles];
  return Found;
}

Scratch ScratchFinder::find(const Hook &H, Need Wanted) const {
  const uint32_t First = H.Last - std::min(H.Last - H.First, MostPlaces);
  for (const bool MayGrow : {false, true}) {
    std::optional<Scratch> Best;
    for (uint32_t Line = H.Last + 1; Line-- > First;) {
      if (!canPrecede(Line))
        continue;
      const unsigned End = !Limits.empty() && Limits[Line]
                               ? *Limits[Line] - sass::ReservedRegisters
                           : MayGrow ? LastEnd
                                     : CheapEnd;
      std::optional<Scratch> Found = choose(Wanted, freeAt(H, Line), H.Of, End);
      if (!Found)
        continue;
      Found->Line = Line;
      if (!Found->Saved)
        return *Found;
      if (!Best)
        Best = std::move(Found);
    }
    if (Best)
      return *Best;
  }
  throw Refusal("it leaves no registers free for a hook at " +
                profile::offsetLabel(H.Last * sass::Word::Bytes));
}

Scratch ScratchFinder::findAtExit(Need Wanted) const {
  if (const auto Found = choose(Wanted,
                                rowOf(Atom::Register, 0, FirstUnused) |
                                    rowOf(Atom::Predicate, 0, Atom::True),
                                {}, CheapEnd))
    return *Found;
  throw Refusal("it leaves no registers free at its end");
}

} // namespace cf::rewrite
