#include "isa/sass/analysis/Reuse.h"

#include <algorithm>

namespace cf::sass {
namespace {

constexpr uint8_t ReuseFlag = 1 << Operand::Reuse;

/// After a longer stall, ptxas expects another warp to have taken the cache.
constexpr uint8_t LongestHeld = 2;

struct Source {
  Access Of;
  unsigned Slot = 0;
};

std::vector<Source> sourcesOf(const Function &F, uint32_t Index,
                              const SlotFinder &SlotOf) {
  const Instruction &I = F.Lines[Index].Text;
  std::vector<Source> Sources;
  for (const Access &A : Effects(I).Reads)
    if (A.Operand < I.Operands.size() &&
        I.Operands[A.Operand].is(Atom::Register))
      if (const auto Slot = SlotOf(Index, A.Operand))
        Sources.push_back({A, *Slot});
  return Sources;
}

bool isMarked(const Function &F, uint32_t Index, const Source &S) {
  return F.Lines[Index].Text.Operands[S.Of.Operand].has(Operand::Reuse);
}

bool writes(const Instruction &I, const Access &A) {
  return std::ranges::any_of(Effects(I).Writes,
                             [&](const Access &W) { return W.overlaps(A); });
}

/// The next line that reads the register through the same slot, unless another
/// register takes the slot first, and whether it has been written by then.
std::optional<std::pair<uint32_t, bool>> nextUse(const Function &F,
                                                 uint32_t Index,
                                                 const Source &S,
                                                 const SlotFinder &SlotOf) {
  constexpr uint32_t Reach = 16;
  bool IsWritten = false;
  for (uint32_t Next = Index + 1;
       Next < F.Lines.size() && Next <= Index + Reach; ++Next) {
    IsWritten |= writes(F.Lines[Next - 1].Text, S.Of);
    for (const Source &Other : sourcesOf(F, Next, SlotOf))
      if (Other.Slot == S.Slot && Other.Of.First == S.Of.First)
        return std::pair(Next, IsWritten);
      else if (Other.Slot == S.Slot && isMarked(F, Next, Other))
        return std::nullopt;
  }
  return std::nullopt;
}

/// ptxas passes an operand on only within one pipeline.
bool sharePipeline(const Instruction &A, const Instruction &B) {
  const std::string_view Pipelines[] = {"FADD FFMA FMUL", "IMAD",
                                        IntegerPipeline};
  return std::ranges::any_of(Pipelines, [&](std::string_view Names) {
    return A.is(Names) && B.is(Names);
  });
}

} // namespace

void chooseReuse(Function &F, const std::vector<bool> &IsNew,
                 const SlotFinder &SlotOf) {
  for (uint32_t Index = 0; Index < F.Lines.size(); ++Index)
    if (IsNew[Index])
      for (Operand &O : F.Lines[Index].Text.Operands)
        O.Flags &= ~ReuseFlag;
  for (uint32_t Index = 0; Index + 1 < F.Lines.size(); ++Index) {
    Line &L = F.Lines[Index];
    const Line &Next = F.Lines[Index + 1];
    const bool CanPassOn =
        IsNew[Index] && !L.Field->Yields && L.Field->Stall <= LongestHeld &&
        Next.Labels.empty() && Next.Field->Waits == 0 && !L.Text.Guard &&
        !Next.Text.Guard && sharePipeline(L.Text, Next.Text);
    if (L.Raw)
      continue;
    for (const Source &S : sourcesOf(F, Index, SlotOf)) {
      if (!CanPassOn && !isMarked(F, Index, S))
        continue;
      uint8_t &Flags = L.Text.Operands[S.Of.Operand].Flags;
      const auto Use = nextUse(F, Index, S, SlotOf);
      const auto End = IsNew.begin() + (Use ? Use->first : Index + 1) + 1;
      if (CanPassOn && S.Of.Count == 1 && Use == std::pair(Index + 1, false))
        Flags |= ReuseFlag;
      else if (std::find(IsNew.begin() + Index + 1, End, true) != End)
        Flags &= ~ReuseFlag;
    }
  }
}

std::vector<Hazard> findStaleReuse(const Function &F,
                                   const SlotFinder &SlotOf) {
  std::vector<Hazard> Found;
  for (uint32_t Index = 0; Index < F.Lines.size(); ++Index) {
    if (!F.Lines[Index].Text.hasReuse())
      continue;
    for (const Source &S : sourcesOf(F, Index, SlotOf))
      if (const auto Use = isMarked(F, Index, S) ? nextUse(F, Index, S, SlotOf)
                                                 : std::nullopt;
          Use && Use->second)
        Found.push_back({Hazard::StaleReuse, Index, Use->first, S.Of.First});
  }
  return Found;
}

std::vector<BankConflict> findBankConflicts(const Function &F,
                                            uint32_t Architecture,
                                            const SlotFinder &SlotOf) {
  std::vector<BankConflict> Found;
  std::vector<Source> Cached;
  for (uint32_t Index = 0; Index < F.Lines.size(); ++Index) {
    std::vector<Source> Sources = sourcesOf(F, Index, SlotOf);
    std::vector<unsigned> Banks[2];
    for (const Source &S : Sources) {
      const bool IsCached = std::ranges::any_of(Cached, [&](const Source &C) {
        return C.Slot == S.Slot && C.Of.First == S.Of.First;
      });
      for (unsigned Id = S.Of.First; !IsCached && Id < S.Of.First + S.Of.Count;
           ++Id)
        if (std::ranges::count(Banks[Id % 2], Id) == 0)
          Banks[Id % 2].push_back(Id);
    }
    for (const std::vector<unsigned> &Bank : Banks)
      if (Bank.size() > 2 &&
          unitOf(F.Lines[Index].Text, Architecture) == Unit::Arithmetic)
        Found.push_back({Index, Bank});
    // A slot keeps its register until another goes through it.
    std::erase_if(Cached, [&](const Source &C) {
      return std::ranges::count(Sources, C.Slot, &Source::Slot) != 0;
    });
    std::ranges::copy_if(
        Sources, std::back_inserter(Cached),
        [&](const Source &S) { return isMarked(F, Index, S); });
  }
  return Found;
}

} // namespace cf::sass
