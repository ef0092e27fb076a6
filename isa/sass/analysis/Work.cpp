#include "isa/sass/analysis/Work.h"

#include "abi/Hardware.h"
#include "isa/sass/Word.h"
#include "isa/sass/analysis/Timing.h"
#include "isa/sass/analysis/Widths.h"
#include "support/Strings.h"

#include <algorithm>

namespace cf::sass {
namespace {

using ptx::Access;
using ptx::Amount;
using ptx::InstructionClass;
using ptx::Measure;
using ptx::MemorySpace;
using ptx::OpcodeFacts;
using ptx::Precision;

constexpr Amount Untold{1, Measure::Unknown};
/// Banks below this hold parameters and the compiler's own constants.
constexpr int64_t UserConstantBank = 3;

/// The first that names a mnemonic is its class.
constexpr std::pair<InstructionClass, std::string_view> Classes[] = {
    {InstructionClass::Compare, "DSETP FCHK FSEL FSET FSETP HSET2 HSETP2 ISETP "
                                "PLOP3 SEL UFSEL UFSET UFSETP UISETP UPLOP3 "
                                "USEL"},
    {InstructionClass::Convert, "F2F* F2I* FRND I2F* I2I* UF2* UFRND UI2F*"},
    {InstructionClass::Move, "BMOV CS2R CS2UR LEPC MOV P2R PRMT R2P R2UR S2R "
                             "S2UR UMOV UP2UR UPRMT UR2UP"},
    {InstructionClass::Tensor,
     "BGMMA BMMA DMMA HGMMA HMMA IGMMA IMMA MOVM OMMA "
     "QGMMA QMMA UTC* LDTM STTM"},
    {InstructionClass::Half, "HADD2 HFMA2 HMNMX2 HMUL2 VHMNMX"},
    {InstructionClass::Single, "FADD* FFMA* FHADD FHFMA FMNMX* FMUL* FSWZADD "
                               "UFADD UFFMA UFMNMX UFMUL"},
    {InstructionClass::Double, "DADD DFMA DMUL"},
    {InstructionClass::Special, "MUFU"},
    {InstructionClass::Synchronise,
     "ACQBULK ARRIVES B2R BAR CCTL CGAERRBAR DEPBAR ERRBAR FENCE LDGDEPBAR "
     "MEMBAR PREEXIT SYNCS UCGABAR* UTMACCTL UTMACMDFLUSH WARPGROUP WARPSYNC"},
    {InstructionClass::Load, "LD* UBLKCP ULDC UTMALDG"},
    {InstructionClass::Store, "ST* UMEMSETS UTMASTG"},
    {InstructionClass::Warp, "CREDUX ELECT MATCH REDUX SHFL VOTE VOTEU"},
    {InstructionClass::Atomic, "ATOM* RED* UBLKRED UTMAREDG"},
    {InstructionClass::Texture, "SU* TEX TLD TLD4 TMML TXD TXQ"},
    {InstructionClass::Control, "BPT BRA BREAK BRX* BSSY BSYNC CALL "
                                "ENDCOLLECTIVE EXIT JM* NANOSLEEP RET YIELD"},
    {InstructionClass::Other,
     "NOP PMTRIG QSPC UBLKPF UGETNEXTWORKID USETMAXREG UTMAPF UVIRTCOUNT"}};

struct AccessKind {
  std::string_view Names;
  Access What;
  MemorySpace Space;
};
constexpr AccessKind Accesses[] = {
    {"LDG LDGMC", Access::Load, MemorySpace::Global},
    {"LDS LDSM", Access::Load, MemorySpace::Shared},
    {"LDL", Access::Load, MemorySpace::Local},
    {"LDC LDCU ULDC", Access::Load, MemorySpace::Const},
    {"LD", Access::Load, MemorySpace::Generic},
    {"STG", Access::Store, MemorySpace::Global},
    {"STS STSM STAS", Access::Store, MemorySpace::Shared},
    {"STL", Access::Store, MemorySpace::Local},
    {"ST", Access::Store, MemorySpace::Generic},
    {"ATOMG", Access::Atomic, MemorySpace::Global},
    {"ATOMS", Access::Atomic, MemorySpace::Shared},
    {"ATOM", Access::Atomic, MemorySpace::Generic},
    {"RED REDG", Access::Reduction, MemorySpace::Global},
    {"REDAS", Access::Reduction, MemorySpace::Shared}};

uint32_t bytesOf(const Instruction &I) {
  if (const unsigned Rows = rowLanesOf(I))
    return Rows * ptx::MatrixRowBytes / abi::WarpSize;
  return I.has("U8 S8")                               ? 1
         : I.has("U16 S16")                           ? 2
         : I.has("64 F64 S64 U64 F32x2 F16x4 BF16x4") ? 8
         : I.has("128 F32x4 F16x8 BF16x8")            ? 16
         : I.has("256")                               ? 32
                                                      : 4;
}

bool isZero(const Operand &O) {
  return O.is(Atom::Register) && O.Atoms[0].isConstantRegister();
}

/// ptxas also moves constants with these, and widens a half.
void addHalves(const Instruction &I, OpcodeFacts &Facts) {
  Facts.Kind = Precision::Half;
  if (I.has("F32")) {
    Facts.Class = InstructionClass::Convert;
  } else if (I.is("HFMA2") && I.Operands.size() > 2 && isZero(I.Operands[1]) &&
             isZero(I.Operands[2])) {
    Facts.Class = InstructionClass::Move;
  } else if (I.is("HADD2 HMUL2 HFMA2")) {
    const bool IsPair =
        I.Operands.size() < 2 ||
        std::any_of(
            I.Operands.begin() + 1, I.Operands.end(),
            [](const Operand &O) {
              return O.is(Atom::Register) && !isZero(O) &&
                     O.Text.find(".H0_H0") == std::string::npos &&
                     O.Text.find(".H1_H1") == std::string::npos;
            });
    Facts.Flops = {(I.is("HFMA2") ? 2U : 1U) * (IsPair ? 2U : 1U)};
  }
}

void addArithmetic(const Instruction &I, OpcodeFacts &Facts) {
  Facts.Kind = Facts.Class == InstructionClass::Double ? Precision::Double
                                                       : Precision::Single;
  Facts.Flops = {I.is("FFMA2")                               ? 4U
                 : I.is("FFMA FHFMA UFFMA DFMA FADD2 FMUL2") ? 2U
                 : I.is("FMNMX* UFMNMX")                     ? 0U
                                                             : 1U};
}

void addProduct(const Instruction &I, OpcodeFacts &Facts) {
  Facts.Kind = Precision::Tensor;
  if (I.is("LDTM STTM UTCCP UTCSHIFT"))
    Facts.TensorMemoryBytes = Untold;
  if (!I.mnemonic().ends_with("MMA"))
    return;
  const uint32_t Threads =
      (I.mnemonic().ends_with("GMMA") ? 4 : 1) * abi::WarpSize;
  const auto Shape = I.is("UTC*") ? std::nullopt : matrixShapeOf(I);
  Facts.Flops =
      Shape ? Amount{2 * Shape->M * Shape->N * Shape->K / Threads} : Untold;
}

void addTransfers(const Instruction &I, OpcodeFacts &Facts) {
  using enum MemorySpace;
  if (I.is("LDGSTS")) {
    // A part of the size is in the low bits of the address.
    const Amount Read = I.has("ZFILL") ? Untold
                        : !I.Operands.empty() && I.Operands.back().isPredicate()
                            ? Amount{bytesOf(I), Measure::SourceSize}
                            : Amount{bytesOf(I)};
    Facts.Transfers = {{Access::Load, Global, Read},
                       {Access::Store, Shared, {bytesOf(I)}}};
    Facts.HasLaneAddresses = true;
  } else if (I.is("UTMALDG") ||
             (I.is("UBLKCP") && I.Opcode.starts_with("UBLKCP.S.G"))) {
    Facts.Transfers = {{Access::Load, Global, Untold},
                       {Access::Store, Shared, Untold}};
  } else if (I.is("UBLKCP UBLKRED UTMASTG UTMAREDG")) {
    Facts.Transfers = {
        {Access::Load, Shared, Untold},
        {I.is("UBLKCP UTMASTG") ? Access::Store : Access::Reduction,
         I.has("S") && !I.has("G") ? Shared : Global, Untold}};
  } else if (I.is("UMEMSETS")) {
    Facts.Transfers = {{Access::Store, Shared, Untold}};
  } else if (Facts.Class == InstructionClass::Texture && !I.is("TMML TXQ")) {
    Facts.Transfers = {{I.is("SUST")           ? Access::Store
                        : I.is("SUATOM SURED") ? Access::Atomic
                                               : Access::Load,
                        Global, Untold}};
  }
  for (const auto &[Names, What, Space] : Accesses)
    if (I.is(Names)) {
      Facts.Transfers = {{What, Space, {bytesOf(I)}}};
      Facts.HasLaneAddresses = !I.is("LDCU ULDC STAS REDAS");
    }
}

} // namespace

unsigned rowLanesOf(const Instruction &I) {
  constexpr unsigned RowsOfMatrix = 8;
  return !I.is("LDSM STSM") ? 0
                            : RowsOfMatrix * (I.has("4")   ? 4
                                              : I.has("2") ? 2
                                                           : 1);
}

bool needsOperandsForFacts(std::string_view Opcode) {
  return isAmong(Opcode, "HADD2* HFMA2* HMUL2* LDC* LDGSTS* ULDC*") ||
         Opcode.substr(0, Opcode.find('.')).ends_with("MMA");
}

OpcodeFacts factsOf(const Instruction &I) {
  OpcodeFacts Facts;
  Facts.IsKnown = unitOf(I, FirstArchitecture) != Unit::Unknown;
  const auto *Found = std::ranges::find_if(
      Classes, [&](const auto &Entry) { return I.is(Entry.second); });
  Facts.Class = I.is("IMAD") && I.has("MOV") ? InstructionClass::Move
                : Found != std::end(Classes) ? Found->first
                : Facts.IsKnown              ? InstructionClass::Integer
                                             : InstructionClass::Other;
  if (I.isGuarded() && I.Guard->Atoms[0].isConstantRegister())
    return Facts;
  if (I.is("LDC LDCU ULDC") && !I.Operands.empty() &&
      I.Operands.back().isConstant() &&
      I.Operands.back().Atoms[1].Value != UserConstantBank) {
    Facts.Class = InstructionClass::Parameter;
    return Facts;
  }
  if (Facts.Class == InstructionClass::Half)
    addHalves(I, Facts);
  else if (Facts.Class == InstructionClass::Single ||
           Facts.Class == InstructionClass::Double)
    addArithmetic(I, Facts);
  else if (Facts.Class == InstructionClass::Tensor)
    addProduct(I, Facts);
  else
    addTransfers(I, Facts);
  return Facts;
}

} // namespace cf::sass
