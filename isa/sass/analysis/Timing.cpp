#include "isa/sass/analysis/Timing.h"

#include "isa/sass/Control.h"
#include "isa/sass/analysis/Widths.h"
#include "support/Strings.h"

#include <map>

namespace cf::sass {
namespace {

constexpr std::pair<Unit, std::string_view> Units[] = {
    {Unit::Arithmetic,
     "BMSK CS2R ELECT F2FP F2IP FADD FADD2 FFMA FFMA2 FHADD FHFMA FMNMX FMNMX3 "
     "FMUL FMUL2 FSEL FSET FSETP FSWZADD HADD2 HFMA2 HMNMX2 HMUL2 HSET2 HSETP2 "
     "I2FP I2I I2IP IABS IADD IADD3 IDP IMAD IMNMX ISETP LEA LEPC LOP3 MOV NOP "
     "P2R PLOP3 PRMT R2P SEL SGXT SHF VABSDIFF VABSDIFF4 VHMNMX VIADD "
     "VIADDMNMX VIMNMX VIMNMX3 VOTE"},
    {Unit::Uniform,
     "CREDUX CS2UR R2UR UBMSK UBREV UF2FP UF2I UFADD UFFMA UFLO UFMNMX UFMUL "
     "UFRND UFSEL UFSET UFSETP UI2F UI2FP UIABS UIADD3 UIMAD UIMNMX UISETP "
     "ULDC "
     "ULEA ULOP3 UMOV UP2UR UPLOP3 UPOPC UPRMT UR2UP USEL USGXT USHF UVIADD "
     "UVIMNMX VOTEU"},
    {Unit::Double, "DADD DFMA DMUL DSETP"},
    {Unit::Matrix, "BMMA HMMA IMMA OMMA QMMA"},
    {Unit::Branch,
     "BAR BRA BREAK BRX BRXU BSSY BSYNC CALL DEPBAR ENDCOLLECTIVE "
     "EXIT JMP JMX NANOSLEEP RET WARPGROUP WARPSYNC YIELD"},
    {Unit::Fence,
     "ACQBULK BPT CGAERRBAR ERRBAR FENCE MEMBAR PMTRIG PREEXIT RPCMOV "
     "UCGABAR_ARV UCGABAR_WAIT USETMAXREG UTMACMDFLUSH UVIRTCOUNT"},
    {Unit::Shared, "ATOMS LDS LDSM MOVM SHFL STS STSM"},
    {Unit::Global, "ARRIVES ATOM ATOMG CCTL LD LDG LDGDEPBAR LDGMC LDGSTS LDL "
                   "MATCH QSPC RED REDAS REDG ST STAS STG STL SYNCS"},
    {Unit::Texture, "SUATOM SULD SURED SUST TEX TLD TLD4 TMML TXD TXQ"},
    {Unit::Transcendental, "BREV F2F F2I FCHK FLO FRND I2F MUFU POPC"},
    {Unit::QueuedMatrix, "DMMA"},
    {Unit::SpecialToUniform, "S2UR"},
    {Unit::Unordered,
     "B2R BMOV LDC LDCU LDTM REDUX S2R STTM UBLKCP UBLKPF UBLKRED "
     "UGETNEXTWORKID UMEMSETS UTCSHIFT UTCATOMSWS UTCBAR "
     "UTCCP UTCHMMA UTCIMMA UTCOMMA UTCQMMA "
     "UTMACCTL UTMALDG UTMAPF UTMAREDG UTMASTG"},
    {Unit::Warpgroup, "BGMMA HGMMA IGMMA QGMMA"}};

bool isMemory(Unit U) { return U == Unit::Shared || U == Unit::Global; }

/// It takes a second pass through its pipeline.
bool isWide(const Instruction &I) {
  return I.has("64 S64 U64") || (I.is("IMAD") && I.has("WIDE HI")) ||
         I.is("FADD2 FFMA2 FMUL2");
}

uint8_t safeAfterRead(const Use &Earlier, const Use &Later) {
  if (Earlier.In == Unit::Matrix)
    return 28;
  if (RegisterId::kind(Later.Of.First) != Atom::Register)
    return Later.By.is("R2P") ? 20 : Later.By.is("LDCU") ? 12 : 6;
  if (Later.By.is("CS2R LEPC"))
    return 8;
  return Earlier.In == Unit::Arithmetic && !isWide(Earlier.By) ? 3 : 5;
}

uint8_t leastAfterProduct(const Instruction &I, uint32_t Architecture) {
  if (Architecture >= 100)
    return Architecture >= 120 ? 26 : 19;
  const MatrixShape S = matrixShapeOf(I).value_or(MatrixShape());
  // Half as many sums, or half as many bits of A, as in the usual shape.
  const bool IsShort = I.is("HMMA")
                           ? S.K < (I.has("TF32") ? 8 : 16)
                           : I.is("IMMA") && S.K < (I.has("S4 U4") ? 64 : 32);
  return S.M < 16 ? 12 : IsShort ? 15 : 23;
}

uint8_t leastAfterArithmetic(const Use &Earlier, const Use &Later,
                             uint32_t Architecture) {
  // The upper half of a wide addend is read late, and the lower half of a wide
  // result comes early.
  if (isWide(Later.By) && Later.In == Unit::Arithmetic)
    return 2;
  if (Later.In == Unit::Double || Later.In == Unit::Matrix ||
      (Architecture < 80 && Later.In != Unit::Arithmetic))
    return 6;
  if (isWide(Earlier.By))
    return Later.In == Unit::Arithmetic ? 3 : 4;
  constexpr std::string_view Multiplier = "FADD FFMA FMUL IMAD";
  const bool Crosses =
      (Earlier.By.is(Multiplier) && Later.By.is(IntegerPipeline)) ||
      (Earlier.By.is(IntegerPipeline) && Later.By.is(Multiplier));
  return Crosses ? 5 : 4;
}

Cycles afterRegister(const Use &Earlier, const Use &Later,
                     uint32_t Architecture) {
  if (Earlier.In == Unit::Matrix)
    return {leastAfterProduct(Earlier.By, Architecture),
            Architecture >= 120 ? 48U : 36U};
  if (Earlier.In == Unit::Double)
    return {isQueue(Later.In) ? 6U : Later.In == Unit::Double ? 8U : 10U, 12};
  const unsigned Least = leastAfterArithmetic(Earlier, Later, Architecture);
  if (Earlier.By.is("CS2R LEPC") || Earlier.By.has("MMA") ||
      Later.In == Unit::Matrix)
    return {Least, 14};
  if (isWide(Earlier.By))
    return {Least, 10};
  if (Later.In != Unit::Arithmetic || Earlier.By.is("H*"))
    return {Least, 8};
  return {Least, Architecture >= 120 ? 7U : 6U};
}

/// Only arithmetic gets a predicate by the short way, and not as its guard.
Cycles afterPredicate(const Use &Earlier, const Use &Later,
                      uint32_t Architecture) {
  if (Later.Of.Operand == Access::OfGuard || Later.In == Unit::Branch ||
      Later.By.is("VOTE VOTEU"))
    return {Architecture < 80 ? 12U : 13U, Earlier.By.is("R2P") ? 18U : 15U};
  const bool IsShort =
      Earlier.In == Unit::Arithmetic && Later.In == Unit::Arithmetic &&
      !Earlier.By.is("R2P H*") && !isWide(Earlier.By) && !Later.By.is("P2R");
  return {4, IsShort ? 6U : 15U};
}

/// Between these, ptxas's own distances have been seen often.
bool isShortUniformWay(const Use &Earlier, const Use &Later,
                       uint32_t Architecture) {
  return Architecture == 90 &&
         Earlier.By.is("UIADD3 UIMAD ULOP3 UMOV UPOPC VOTEU") &&
         Later.By.is("UIADD3 UIMAD ULOP3 UPOPC");
}

Cycles afterWrite(const Use &Earlier, const Use &Later, uint32_t Architecture) {
  switch (RegisterId::kind(Later.Of.First)) {
  case Atom::Register:
    return afterRegister(Earlier, Later, Architecture);
  case Atom::Predicate:
    return afterPredicate(Earlier, Later, Architecture);
  case Atom::UniformRegister:
    if (Earlier.By.is("R2UR CREDUX"))
      return {13, 15};
    if (Earlier.By.is("ELECT ULDC UMOV VOTEU"))
      return {2, isShortUniformWay(Earlier, Later, Architecture) ? 4U : 15U};
    return {Later.In == Unit::Uniform ? 4U
            : isQueue(Later.In)       ? 9U
                                      : 6U,
            !isShortUniformWay(Earlier, Later, Architecture) ? 15U
            : isWide(Earlier.By)                             ? 10U
                                                             : 6U};
  case Atom::UniformPredicate:
    return {Earlier.By.is("VOTEU")                ? 1U
            : Later.Of.Operand == Access::OfGuard ? 11U
                                                  : 4U,
            15};
  default:
    return {1, 12};
  }
}

} // namespace

Unit unitOf(const Instruction &I, uint32_t Architecture) {
  static const auto ByMnemonic = [] {
    std::map<std::string_view, Unit> Table;
    for (const auto &[U, Names] : Units)
      for (const std::string_view Name : split(Names, ' '))
        Table.emplace(Name, U);
    return Table;
  }();
  const auto Found = ByMnemonic.find(I.mnemonic());
  const Unit U = Found == ByMnemonic.end() ? Unit::Unknown : Found->second;
  // Only code for these runs on no chip with slow doubles.
  const bool HasFastDoubles = Architecture == 90 || Architecture == 100;
  if ((U == Unit::Double && !HasFastDoubles) ||
      (U == Unit::Transcendental && I.has("F64 S64 U64")))
    return Unit::QueuedDouble;
  if (U == Unit::Matrix && Architecture < 80)
    return Unit::QueuedMatrix;
  // It drops the cache behind an acquiring load, which must have ended.
  if (I.is("CCTL") && I.Operands.empty())
    return Unit::Fence;
  const bool HasRegister = std::ranges::any_of(
      I.Operands, [](const Operand &O) { return O.is(Atom::Register); });
  return (I.is("R2UR") && Architecture < 90) || (I.is("BAR") && HasRegister)
             ? Unit::Unordered
             : U;
}

bool readsInOrder(Unit First, Unit Second) {
  return isQueue(First) && First != Unit::Unordered &&
         (First == Second || (isMemory(First) && isMemory(Second)));
}

bool writesInOrder(Unit First, Unit Second) {
  return First == Second && First != Unit::Global &&
         readsInOrder(First, Second);
}

bool mayOvertake(const Instruction &I) {
  return I.is("MATCH MOVM QSPC SHFL SYNCS");
}

bool readsLate(const Instruction &I, const Access &A) {
  const Atom::Kind Is = RegisterId::kind(A.First);
  return Is == Atom::Register || Is == Atom::Convergence ||
         (Is == Atom::UniformRegister && I.is("U* SYNCS"));
}

uint8_t leastStall(const Instruction &I, Unit U) {
  // These let the pipeline drain.
  if (I.is("ERRBAR USETMAXREG"))
    return 0;
  if (U == Unit::Fence)
    return Control::LongestStallWithoutYield;
  if (I.is("BAR RET"))
    return 6;
  if (U == Unit::Branch)
    return 5;
  return U == Unit::Matrix || I.is("CCTL LDGDEPBAR STAS REDAS") ? 5 : 1;
}

Cycles distance(const Use &Earlier, const Use &Later, uint32_t Architecture) {
  if (!Earlier.IsWrite)
    return {1, safeAfterRead(Earlier, Later)};
  const Cycles Needed = afterWrite(Earlier, Later, Architecture);
  return {Later.IsWrite ? 1U : Needed.Least, Needed.Safe};
}

uint8_t longestDistance(Unit U) { return U == Unit::Matrix ? 48 : 20; }

} // namespace cf::sass
