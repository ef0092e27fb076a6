#include "isa/sass/codec/Seeds.h"

#include "isa/sass/Control.h"

#include <bit>
#include <tuple>

namespace cf::sass {

std::span<const Seed> shippedSeeds() {
  static constexpr Seed All[] = {
#include "Seeds.inc"
  };
  return All;
}

Word withHiddenBits(const Form &F, uint32_t Architecture,
                    std::span<const Seed> Seeds) {
  // The opcode's other bits, and this one, give the kinds of its operands.
  constexpr unsigned OperationBits = 9;
  constexpr unsigned UniformBit = 91;
  const Word W = F.Example;
  Word Ignored = F.operandBits().merged(F.Hidden, F.Hidden);
  Ignored.setField(0, Form::FirstBit, ~0ULL);
  Ignored.setField(Control::FirstBit, Word::Bits - Control::FirstBit, ~0ULL);
  const auto Distance = [&](const Seed &S) {
    const Word Differs =
        Word{S.Bits.Low ^ W.Low, S.Bits.High ^ W.High}.merged({}, Ignored);
    return std::tuple(
        S.Bits.opcode() != W.opcode(), Differs.bit(UniformBit),
        std::popcount(Differs.Low) + std::popcount(Differs.High),
        // An older architecture's seed holds until a newer one differs.
        Architecture - S.Architecture);
  };
  const Seed *Nearest = nullptr;
  for (const Seed &S : Seeds)
    if (S.Bits.field(0, OperationBits) == W.field(0, OperationBits) &&
        S.Architecture <= Architecture &&
        (!Nearest || Distance(S) <= Distance(*Nearest)))
      Nearest = &S;
  Word Background = Nearest ? Nearest->Bits : Word();
  // With other kinds of operands, these hold values and modifiers, never an RZ
  // or a PT.
  if (Background.opcode() != W.opcode())
    Background.setField(40, 24, 0);
  return W.merged(Background, F.Hidden);
}

} // namespace cf::sass
