#include "isa/sass/codec/Form.h"

#include "isa/sass/Control.h"
#include "isa/sass/codec/Disassembler.h"
#include "support/Errors.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>
#include <fmt/format.h>

namespace cf::sass {
namespace {

constexpr unsigned GuardBit = 12;
/// Before sm_100 there are 63 uniform registers, and URZ comes next.
constexpr int64_t OldUniformZero = 63;

const llvm::fltSemantics &semanticsOf(Field::Format Is) {
  return Is == Field::Format::Half     ? llvm::APFloat::IEEEhalf()
         : Is == Field::Format::BFloat ? llvm::APFloat::BFloat()
         : Is == Field::Format::Single ? llvm::APFloat::IEEEsingle()
                                       : llvm::APFloat::IEEEdouble();
}

uint64_t maskOf(const Field &F) {
  uint64_t Mask = 0;
  for (const Field::Bit &B : F.Bits)
    Mask |= 1ULL << B.InValue;
  return Mask;
}

bool fits(const Field &F, uint64_t Value) {
  uint64_t Mask = maskOf(F);
  // A 32-bit number may be written with or without a sign.
  if (Mask == UINT32_MAX && F.Is == Field::Format::Integer && !F.IsRelative)
    return llvm::isInt<32>(static_cast<int64_t>(Value)) || Value <= UINT32_MAX;
  if (F.IsSigned) {
    const unsigned Width = F.Bits.back().InValue + 1;
    if (!llvm::isIntN(Width, static_cast<int64_t>(Value)))
      return false;
    Mask |= ~0ULL << (Width - 1);
  }
  return (Value & ~Mask) == (F.Fixed & ~Mask);
}

std::string describeRange(const Field &F, const Atom &A,
                          uint32_t Architecture) {
  if (F.Bits.empty())
    return "this instruction has no room for that part of it";
  if (F.Is == Field::Format::Double)
    return "it must be a double whose lower 32 bits are 0";
  if (F.Is != Field::Format::Integer)
    return fmt::format("it must be a floating-point number of {} bits",
                       F.Bits.size());
  if (F.IsRelative)
    return "it must be the offset of an instruction";
  const uint64_t Mask = maskOf(F);
  if (!A.isNumber())
    return fmt::format(
        "the last is {}",
        registerName(A.Is, A.Is == Atom::UniformRegister && Architecture < 100
                               ? OldUniformZero - 1
                               : static_cast<int64_t>(Mask)));
  const uint64_t Top = F.IsSigned ? 1ULL << F.Bits.back().InValue : 0;
  const uint64_t Step = Mask & -Mask;
  return fmt::format("it must be a {} from {:#x} to {:#x}",
                     Step == 1 ? "whole number"
                               : fmt::format("multiple of {}", Step),
                     static_cast<int64_t>(-Top), Mask & ~Top);
}

void store(const Field &F, uint64_t Value, Word &W) {
  for (const Field::Bit &B : F.Bits)
    W.setField(B.InWord, 1, Value >> B.InValue);
}

} // namespace

std::optional<uint64_t> Field::valueOf(const Atom &A, uint64_t Offset,
                                       uint32_t Architecture,
                                       bool IsExact) const {
  if (A.Is == Atom::UniformRegister && Architecture < 100) {
    if (A.isConstantRegister())
      return OldUniformZero;
    if (A.Value >= OldUniformZero)
      return std::nullopt;
  }
  if (Is == Format::Integer) {
    if (!A.IsWhole || A.Is == Atom::NotANumber)
      return std::nullopt;
    return static_cast<uint64_t>(A.Value) -
           (IsRelative ? Offset + Word::Bytes : 0);
  }
  if (A.Is == Atom::Decimal) {
    llvm::APFloat Number(A.Real);
    bool IsRounded = false;
    const auto Status = Number.convert(
        semanticsOf(Is), llvm::APFloat::rmNearestTiesToEven, &IsRounded);
    if ((Status & llvm::APFloat::opOverflow) || (IsExact && IsRounded))
      return std::nullopt;
    return Number.bitcastToAPInt().getZExtValue();
  }
  if (Bits.empty())
    return std::nullopt;
  if (A.Is == Atom::NotANumber && A.Value == 0)
    return maskOf(*this) ^ uint64_t { !std::signbit(A.Real) }
                               << Bits.back().InValue;
  // The field holds a double's upper half.
  if (!llvm::isUIntN(Bits.size(), A.Value) ||
      (A.Is == Atom::Hexadecimal && std::signbit(A.Real)))
    return std::nullopt;
  return static_cast<uint64_t>(A.Value) << Bits.front().InValue;
}

Word Form::encode(const Instruction &I, uint64_t Offset,
                  uint32_t Architecture) const {
  constexpr const char *FlagNames[] = {"a minus", "bars", "a !", "a ~",
                                       ".reuse"};
  Word W = Example;
  W.setField(GuardBit, 3, I.Guard ? I.Guard->Atoms[0].Value : Atom::True);
  W.setField(GuardBit + 3, 1, I.Guard && I.Guard->has(Operand::Not));
  for (size_t Index = 0; Index < Operands.size(); ++Index) {
    const Operand &O = I.Operands[Index];
    const OperandFields &Fields = Operands[Index];
    // A name can look like a pattern, as `R` does.
    if (O.Atoms.size() != Fields.Atoms.size())
      throw Error(fmt::format("'{}' is no operand of {}", O.Text, I.Opcode));
    for (size_t Part = 0; Part < O.Atoms.size(); ++Part) {
      const Field &F = Fields.Atoms[Part];
      const auto Value =
          F.valueOf(O.Atoms[Part], Offset, Architecture, /*IsExact=*/false);
      if (!Value || !fits(F, *Value))
        throw Error(fmt::format("{} is out of range for operand {} of {}: {}",
                                O.Text, Index + 1, I.Opcode,
                                describeRange(F, O.Atoms[Part], Architecture)));
      store(F, *Value, W);
    }
    for (uint8_t Flag = 0; Flag < Operand::FlagCount; ++Flag) {
      const bool IsSet = O.has(static_cast<Operand::Flag>(Flag));
      if (!fits(Fields.Flags[Flag], IsSet))
        throw Error(fmt::format("operand {} of {} {} have {}", Index + 1,
                                I.Opcode, IsSet ? "cannot" : "must",
                                FlagNames[Flag]));
      store(Fields.Flags[Flag], IsSet, W);
    }
  }
  const auto DescriptorAt = descriptorBit(I, Architecture);
  if (DescriptorAt.has_value() != I.Descriptor.has_value())
    throw Error(DescriptorAt
                    ? "a global access needs its descriptor behind the "
                      "semicolon, such as desc[UR4]"
                    : "only a global access of sm_8x has a descriptor "
                      "behind the semicolon");
  if (DescriptorAt)
    W.setField(*DescriptorAt, 6, *I.Descriptor);
  return W;
}

Word Form::operandBits() const {
  Word Mask;
  for (const OperandFields &O : Operands)
    for (const auto *Fields : {&O.Atoms, &O.Flags})
      for (const Field &F : *Fields)
        store(F, ~0ULL, Mask);
  return Mask;
}

std::optional<unsigned> Form::reuseSlot(size_t Operand) const {
  const Field &F = Operands[Operand].Flags[Operand::Reuse];
  if (F.Bits.empty())
    return std::nullopt;
  return F.Bits[0].InWord - Control::FirstReuseBit;
}

} // namespace cf::sass
