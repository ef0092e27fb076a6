#include "isa/sass/analysis/Widths.h"

#include "support/Strings.h"

#include <algorithm>
#include <bit>

namespace cf::sass {
namespace {

constexpr std::string_view WideTypes = "F64 S64 U64";
constexpr std::string_view Types =
    "F64 S64 U64 F32 S32 U32 F16 BF16 S16 U16 S8 U8";

/// Up to Most, as far as the register's alignment allows.
Width atMost(const Atom &A, unsigned Most) {
  return {A.Value % 2 != 0 ? 1 : std::min(Most, A.Value % 4 != 0 ? 2U : Most),
          false};
}

unsigned dataWidth(const Instruction &I) {
  if (I.is("LDSM STSM"))
    return I.has("4") ? 4 : I.has("2") ? 2 : 1;
  if (I.has("128 256 F32x4 F16x8 BF16x8"))
    return 4;
  return I.has("64 F32x2 F16x4 BF16x4") || I.has(WideTypes) ? 2 : 1;
}

Width addressWidth(const Instruction &I, size_t Index, size_t Part) {
  const Operand &O = I.Operands[Index];
  const Atom &A = O.Atoms[Part];
  const std::string_view Pattern = O.Pattern;
  if (A.Is == Atom::UniformRegister) {
    if (Pattern.starts_with("gdesc"))
      return I.mnemonic().ends_with("GMMA") ? Width{4, Index == 1} : Width{2};
    if (Pattern.starts_with("desc") || Pattern.starts_with("cx"))
      return {2};
    if (I.is("UTMACCTL UTCBAR UBLK*") || (I.is("UTMA*") && Index != 0))
      return atMost(A, 2);
    if (I.is("UTMA*"))
      return atMost(A, 8);
  }
  if (I.is("SU*"))
    return atMost(A, 4);
  if (A.Is == Atom::Register && Pattern.find("[R.") != std::string_view::npos)
    return {Pattern.find("[R.64") != std::string_view::npos ? 2U : 1U};
  const bool IsShared = I.is("LDGSTS") && Index == 0;
  return {I.has("E") && !IsShared && Pattern.starts_with('[') ? 2U : 1U};
}

/// The modifiers name the result's type, the source's or both. One that is
/// left out has 32 bits.
unsigned conversionWidth(const Instruction &I, bool IsResult) {
  std::vector<std::string_view> Named = I.modifiers();
  std::erase_if(Named, [](std::string_view M) { return !isAmong(M, Types); });
  bool IsWide = false;
  if (I.is("F2F"))
    IsWide =
        !Named.empty() && (IsResult ? Named.front() : Named.back()) == "F64";
  else if (I.is("FRND"))
    IsWide = I.has("F64");
  else
    IsWide = I.has(I.is("I2F UI2F") == IsResult ? "F64" : "S64 U64");
  return IsWide ? 2 : 1;
}

/// Position is that of D, A, B and C, in this order.
unsigned matrixWidth(const Instruction &I, MatrixShape S, size_t Position) {
  constexpr unsigned WarpBits = 32 * 32;
  const bool HasHalves = I.has("F16") && !I.has("F32");
  const unsigned SumBits = I.is("DMMA") ? 64 : HasHalves ? 16 : 32;
  if (I.mnemonic().ends_with("GMMA")) {
    const bool HasA = I.Operands[1].Atoms.size() == 1;
    return Position == 1          ? 4
           : Position > 2U + HasA ? 1
                                  : S.M * S.N * SumBits / WarpBits / 4;
  }
  if (I.has("STEP*"))
    return 2;
  const unsigned Bits = I.is("DMMA")                     ? 64
                        : I.is("BMMA")                   ? 1
                        : I.has("TF32")                  ? 32
                        : I.is("HMMA")                   ? 16
                        : I.is("OMMA") || I.has("S4 U4") ? 4
                                                         : 8;
  const unsigned Total = Position == 1
                             ? S.M * S.K * Bits / (I.has("SP") ? 2 : 1)
                         : Position == 2 ? S.N * S.K * Bits
                         : Position <= 3 ? S.M * S.N * SumBits
                                         : 0;
  return std::max(Total / WarpBits, 1U);
}

/// The second result takes the first two channels, and the first the others.
Width textureWidth(const Instruction &I, size_t Position, const Atom &A) {
  if (A.Is == Atom::UniformRegister)
    return atMost(A, 2);
  if (Position >= 2)
    return atMost(A, I.has("SCR") ? 2 : 4);
  const Operand &Last = I.Operands.back();
  const int Channels =
      Last.isNumber() ? std::popcount(Last.Atoms[0].Value & 0xfULL) : 4;
  return {Channels > (Position == 0 ? 3 : 1) ? 2U : 1U, !I.has("F16")};
}

} // namespace

std::optional<MatrixShape> matrixShapeOf(const Instruction &I) {
  if (!I.mnemonic().ends_with("MMA"))
    return std::nullopt;
  for (std::string_view Shape : I.modifiers()) {
    std::vector<std::string_view> Parts = split(Shape, 'x');
    // `16816` is 16x8x16.
    if (const size_t Eight = Shape.starts_with("168") ? 2 : 1;
        Parts.size() == 1 && Shape.size() > Eight + 1)
      Parts = {Shape.substr(0, Eight), Shape.substr(Eight, 1),
               Shape.substr(Eight + 1)};
    std::vector<unsigned> Sizes;
    for (const std::string_view Part : Parts)
      if (const auto Size = parseCount(Part); Size && *Size <= 256)
        Sizes.push_back(*Size);
    if (Sizes.size() == 3 && I.Operands.size() >= 3)
      return MatrixShape{Sizes[0], Sizes[1], Sizes[2]};
  }
  return std::nullopt;
}

Width widthOf(const Instruction &I, size_t Index, size_t Part) {
  const Operand &O = I.Operands[Index];
  const Atom &A = O.Atoms[Part];
  if (A.Is > Atom::UniformRegister || A.isConstantRegister())
    return {};
  if (O.Atoms.size() > 1)
    return addressWidth(I, Index, Part);
  // Among the operands that are no predicates.
  const size_t Position =
      Index - std::count_if(I.Operands.data(), &O, [](const Operand &Other) {
        return Other.isPredicate();
      });

  if (const auto Shape = matrixShapeOf(I))
    return {matrixWidth(I, *Shape, Position)};
  if (I.is("DADD DMUL DFMA DSETP DMNMX BRX* JMX* CALL RET LEPC"))
    return {2};
  if (I.is("F2F F2I I2F FRND UF2I UI2F"))
    return {conversionWidth(I, Position == 0)};
  if (I.is("IMAD UIMAD IMUL"))
    return {(Position == 0 && I.has("WIDE")) ||
                    (Position == 3 && I.has("WIDE HI"))
                ? 2U
                : 1U};
  if (I.is("CS2R CS2UR"))
    return {I.has("32") ? 1U : 2U};
  if (I.is("FADD2 FMUL2 FFMA2"))
    return {Position == 0 || O.Pattern.find("F32x2") != std::string::npos ? 2U
                                                                          : 1U};
  if (I.is("TEX TLD TLD4 TXD TXQ TMML"))
    return textureWidth(I, Position, A);
  if (I.is("LDTM STTM"))
    for (const std::string_view M : I.modifiers())
      if (const auto Count = parseCount(M.substr(M.starts_with('x')));
          M.starts_with('x') && Count && *Count <= 128)
        return {static_cast<unsigned>(*Count) * (I.has("16dp256bit")   ? 4
                                                 : I.has("16dp128bit") ? 2
                                                                       : 1)};
  if (I.is("SU*") && &O != I.Operands.data() && Position != 1)
    return atMost(A, 2);
  if (I.is("MOVM"))
    return {Position == 0 && I.has("U4TO8") ? 2U : 1U};
  if (I.is("SYNCS"))
    return {I.has("64") || (Position == 0 && I.has("ARRIVE")) ? 2U : 1U};
  // Their types describe two operands together, or only the sources.
  if (I.is("SHF USHF") || (I.is("MATCH") && Position == 0))
    return {};
  return {dataWidth(I)};
}

} // namespace cf::sass
