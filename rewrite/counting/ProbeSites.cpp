#include "rewrite/counting/ProbeSites.h"

#include "isa/sass/Syntax.h"
#include "isa/sass/analysis/Timing.h"
#include "isa/sass/analysis/Work.h"
#include "rewrite/counting/KernelCode.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace cf::rewrite {
namespace {

using namespace probe::abi;
using probe::Type;
using ptx::InstructionClass;
using sass::Atom;
using sass::Instruction;

probe::Class classOf(const Instruction &I, InstructionClass Of) {
  using enum InstructionClass;
  return I.is("BRA BRX*")                ? probe::Branch
         : I.is("CALL")                  ? probe::Call
         : I.is("BAR UCGABAR* WARPSYNC") ? probe::Barrier
         : Of >= Half && Of <= Special   ? probe::Float
         : Of == Integer                 ? probe::Integer
                                         : probe::Other;
}

Type typeOf(const Instruction &I, InstructionClass Of) {
  using enum InstructionClass;
  // These work on the upper half of a double, or on values of two types.
  if (Of < Half || Of > Special || I.has("RCP64H RSQ64H") || I.is("FH*"))
    return Type::Bits;
  return I.has("BF16*")                ? Type::BF16
         : Of == Half || I.has("F16*") ? Type::F16
         : Of == Double                ? Type::F64
                                       : Type::F32;
}

uint64_t bitsOf(const Atom &Number, Type Of) {
  if (Number.Is == Atom::Hexadecimal || Of == Type::Bits)
    return Number.Value;
  if (Number.Is == Atom::NotANumber)
    return Of == Type::F64 ? INT64_MAX : INT32_MAX;
  return Of == Type::F64 ? std::bit_cast<uint64_t>(Number.Real)
         : Of == Type::F32
             ? std::bit_cast<uint32_t>(static_cast<float>(Number.Real))
             : 0;
}

/// Index is as for SiteFacts::setShape. False if the operand has no value.
bool addValue(MachineSite &Site, unsigned Index, const sass::Operand &O,
              unsigned Words, Type Of) {
  const bool IsRegister = O.is(Atom::Register) || O.is(Atom::UniformRegister);
  const bool IsConstant = O.isConstant() && O.Atoms[0].isConstantRegister() &&
                          O.Atoms[2].isConstantRegister();
  if (O.Named || Words > WordsOfValue ||
      !(IsRegister || IsConstant || O.isNumber() || O.is(Atom::Predicate)))
    return false;
  const Atom &A = O.Atoms.back();
  for (unsigned Word = 0; Word < Words; ++Word)
    Site.Values[Result + (Index * WordsOfValue) + Word] =
        IsConstant ? fmt::format("c[{:#x}][{:#x}]", O.Atoms[1].Value,
                                 A.Value + (Word * sizeof(uint32_t)))
        : A.isNumber()
            ? fmt::format("{:#x}",
                          static_cast<uint32_t>(bitsOf(A, Of) >> 32 * Word))
        : A.isConstantRegister() ? ""
                                 : sass::registerName(A.Is, A.Value + Word);
  Site.Facts.setShape(
      Index, Of,
      std::min<uint32_t>(Words * sizeof(uint32_t), Site.Facts.Width - 1 < 4
                                                       ? Site.Facts.Width
                                                       : UINT32_MAX));
  return true;
}

/// Any other can be the upper half of a double that is a number.
bool isPlainNan(const sass::Operand &O) {
  return O.is(Atom::NotANumber) && O.Atoms[0].Value == 0;
}

void addValues(MachineSite &Site, const Instruction &I, Type Of) {
  const sass::Effects E(I);
  const auto WordsAt = [&](size_t Operand) -> unsigned {
    for (const auto *Accesses : {&E.Writes, &E.Reads})
      for (const sass::Access &A : *Accesses)
        if (A.Operand == Operand)
          return A.Count;
    return Site.Address      ? std::max(Site.Facts.Width / 4, 1U)
           : Of == Type::F64 ? 2
                             : 1;
  };
  const bool IsTest = I.is("DSETP FCHK FSETP HSETP2 ISETP PLOP3 UISETP UPLOP3");
  bool LacksResult = E.HasResult && !IsTest;
  if (IsTest)
    addValue(Site, 0, I.Operands[0], 1, Type::Bits);
  unsigned Operands = 0;
  for (size_t Index = 0; Index < I.Operands.size(); ++Index) {
    const sass::Operand &O = I.Operands[Index];
    if (O.isPredicate() || Index == Site.Address)
      continue;
    if (std::exchange(LacksResult, false)) {
      if (!O.Atoms.empty() && !O.Atoms[0].isConstantRegister())
        addValue(Site, 0, O, WordsAt(Index), Of);
    } else if (Operands < MostOperands) {
      Operands +=
          addValue(Site, 1 + Operands,
                   I.is("FSEL") && isPlainNan(O) ? sass::parseOperand("RZ") : O,
                   WordsAt(Index), Of);
    }
  }
}

} // namespace

std::vector<MachineSite> sitesOf(const Instruction &I, uint32_t Architecture) {
  ptx::OpcodeFacts Facts = sass::factsOf(I);
  // That is how powf makes one, and so it counts as a result.
  if (I.is("FSEL") && std::ranges::any_of(I.Operands, isPlainNan))
    Facts.Class = InstructionClass::Single;
  const sass::Unit U = sass::unitOf(I, Architecture);
  MachineSite Site{{classOf(I, Facts.Class), I.Opcode}, conditionsOf(I)};
  const bool IsPlain = U != sass::Unit::Branch && U != sass::Unit::Fence &&
                       Facts.Class != InstructionClass::Tensor;
  Site.Facts.HasEnd = U != sass::Unit::Branch || I.is("BAR CALL");
  Site.Facts.IsReplaceable = IsPlain && !I.hasName();
  if (!Facts.HasLaneAddresses || Facts.Transfers.empty()) {
    if (IsPlain)
      addValues(Site, I, typeOf(I, Facts.Class));
    return {Site};
  }
  // A copy names its destination first.
  std::vector<MachineSite> All;
  size_t Operand = I.Operands.size();
  for (const ptx::Transfer &Moved : Facts.Transfers) {
    MachineSite &Own = All.emplace_back(Site);
    while (Operand != 0)
      if (I.Operands[--Operand].Pattern.ends_with(']'))
        break;
    Own.Address = Operand;
    Own.Facts.setAccess(Moved);
    Own.Facts.Width = Facts.Transfers.back().Bytes.Factor;
    if (All.size() > 1)
      Own.Guard.resize(I.isGuarded() ? 1 : 0);
    if (Facts.Transfers.size() == 1)
      addValues(Own, I, Type::Bits);
  }
  return All;
}

} // namespace cf::rewrite
