#include "isa/sass/analysis/Effects.h"

#include "isa/sass/analysis/Widths.h"
#include "support/Errors.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace cf::sass {
namespace {

/// How many operands, from the first, are results.
size_t resultCount(const Instruction &I) {
  const std::vector<Operand> &All = I.Operands;
  if (All.empty() || All[0].Pattern.find('[') != std::string::npos ||
      I.is("BAR BRA BREAK BRX* BSYNC CALL EXIT JM* KILL NANOSLEEP RET "
           "WARPSYNC YIELD DEPBAR WARPGROUP USETSHMSZ SETCTAID SETLMEMBASE"))
    return 0;
  if (I.is("VOTE VOTEU"))
    return All.size() - 1;
  if (I.is("PLOP3 UPLOP3 ELECT TEX TLD TLD4 TXD TXQ TMML FOOTPRINT") ||
      (I.is("LDG") && I.has("256")))
    return 2;
  if (I.is("FCHK R2P UR2UP"))
    return 1;
  // Predicates that are written stand around one register.
  size_t Count = 0;
  while (Count < All.size() && Count < 2 && All[Count].isPredicate())
    ++Count;
  if (I.mnemonic().find("SETP") != std::string_view::npos)
    return Count;
  if (Count != 0)
    return Count + (Count < All.size() && All[Count].Atoms.size() == 1 &&
                    !All[Count].isNumber());
  for (Count = 1; Count < All.size() && All[Count].isPredicate();)
    ++Count;
  return Count;
}

} // namespace

Atom::Kind RegisterId::kind(unsigned Id) {
  return static_cast<Atom::Kind>(std::ranges::upper_bound(Starts, Id) - Starts -
                                 1);
}

std::string RegisterId::name(unsigned Id) {
  return registerName(kind(Id), Id - Starts[kind(Id)]);
}

Effects::Effects(const Instruction &I) {
  const auto Add = [](std::vector<Access> &To, const Atom &A, Width W,
                      size_t Operand) {
    if (A.Is > Atom::Convergence || A.isConstantRegister())
      return;
    const unsigned First =
        std::min(RegisterId::of(A.Is, A.Value), RegisterId::Count - 1);
    const unsigned Room = RegisterId::Starts[A.Is + 1] - First;
    To.push_back({static_cast<uint16_t>(First),
                  static_cast<uint16_t>(std::min(W.Registers, Room)),
                  static_cast<uint8_t>(Operand), W.IsExact});
  };
  if (I.Guard)
    Add(Reads, I.Guard->Atoms[0], {}, Access::OfGuard);
  const size_t Results = resultCount(I);
  HasResult = Results != 0;
  for (size_t Index = 0; Index < I.Operands.size(); ++Index) {
    const Operand &O = I.Operands[Index];
    std::vector<Access> &To = Index < Results ? Writes : Reads;
    for (size_t Part = 0; Part < O.Atoms.size(); ++Part)
      Add(To, O.Atoms[Part], widthOf(I, Index, Part), Index);
    // All predicates, or those of the mask that comes last.
    if (O.Pattern == "PR" || O.Pattern == "UPR") {
      const Operand &Mask = I.Operands.back();
      for (int64_t Number = 0; Number < Atom::True; ++Number)
        if (!Mask.isNumber() || Mask.Atoms[0].Value >> Number & 1)
          Add(To,
              {.Is =
                   O.Pattern == "PR" ? Atom::Predicate : Atom::UniformPredicate,
               .Value = Number},
              {}, Index);
    }
  }
  if (I.Descriptor)
    Add(Reads, {.Is = Atom::UniformRegister, .Value = *I.Descriptor}, {2},
        I.Operands.size());
}

RegisterSet setOf(const std::vector<Access> &Accesses) {
  RegisterSet Set;
  for (const Access &A : Accesses)
    for (unsigned Id = A.First; Id < A.First + A.Count; ++Id)
      Set.set(Id);
  return Set;
}

void checkRegisters(const Instruction &I) {
  const Effects E(I);
  for (const auto *Accesses : {&E.Writes, &E.Reads})
    for (const Access &A : *Accesses) {
      if (!A.IsExact || A.Count == 1)
        continue;
      const unsigned Step = A.Count == 2 ? 2 : 4;
      if (A.First % Step != 0)
        throw Error(
            fmt::format("{} stands for {} registers here, so its number "
                        "must be a multiple of {}",
                        RegisterId::name(A.First), A.Count, Step));
      if (A.First % 256 + A.Count > Atom::Zero)
        throw Error(
            fmt::format("{} is out of range: it stands for {} registers here",
                        RegisterId::name(A.First), A.Count));
    }
}

} // namespace cf::sass
