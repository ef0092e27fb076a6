#include "isa/sass/analysis/Timing.h"

#include "isa/sass/Control.h"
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
    {Unit::Constant, "LDC"},
    {Unit::SpecialToUniform, "S2UR"},
    {Unit::Unordered,
     "B2R BMOV LDCU LDTM REDUX S2R STTM UBLKCP UBLKPF UBLKRED "
     "UGETNEXTWORKID UTCATOMSWS UTCBAR UTCCP UTCHMMA UTCIMMA UTCOMMA UTCQMMA "
     "UTMACCTL UTMALDG UTMAPF UTMAREDG UTMASTG"},
    {Unit::Warpgroup, "BGMMA HGMMA IGMMA QGMMA"}};

bool isMemory(Unit U) { return U == Unit::Shared || U == Unit::Global; }

/// It takes a second pass through its pipeline.
bool isWide(const Instruction &I) {
  return I.has("64 S64 U64") || (I.is("IMAD") && I.has("WIDE HI")) || I.is("FADD2 FFMA2 FMUL2");
}

Cycles afterRead(const Use &Earlier, const Use &Later) {
  if (Earlier.In == Unit::Matrix)
    return {1, 28};
  if (RegisterId::kind(Later.Of.First) == Atom::Register)
    return {1, static_cast<uint8_t>(Later.By.is("CS2R LEPC") ? 8
               : Earlier.In == Unit::Arithmetic && !isWide(Earlier.By) ? 3 : 5)};
  return {1, static_cast<uint8_t>(Later.By.is("R2P") ? 20 : Later.By.is("LDCU") ? 12 : 6)};
}

Cycles afterWrite(const Use &Earlier, const Use &Later, uint32_t Architecture) {
  const bool IsGuard = Later.Of.Operand == Access::OfGuard;
  const bool IsDouble = Earlier.In == Unit::Double;
  switch (RegisterId::kind(Later.Of.First)) {
  case Atom::Register:
    if (Earlier.In == Unit::Matrix)
      return {12, static_cast<uint8_t>(Architecture >= 120 ? 48 : 36)};
    if (IsDouble)
      return {static_cast<uint8_t>(isQueue(Later.In) ? 6 : 8), 12};
    if (Earlier.By.is("CS2R LEPC") || Earlier.By.has("MMA") ||
        Later.In == Unit::Matrix)
      return {4, 14};
    // A wide product's lower half comes early, and its addend's upper one is
    // read late.
    return {static_cast<uint8_t>(isWide(Earlier.By) || isWide(Later.By) ? 2 : 4),
            static_cast<uint8_t>(isWide(Earlier.By) ? 10
                                 : Later.In != Unit::Arithmetic || Earlier.By.is("H*") ? 8
                                 : Architecture >= 120 ? 7 : 6)};
  case Atom::Predicate:
    // Only arithmetic gets a predicate by the short way.
    if (IsGuard || Later.In == Unit::Branch || Later.By.is("VOTE VOTEU"))
      return {static_cast<uint8_t>(Architecture < 80 ? 12 : 13),
              static_cast<uint8_t>(Earlier.By.is("R2P") ? 18 : 15)};
    return {4, static_cast<uint8_t>(Earlier.In == Unit::Arithmetic &&
                                            Later.In == Unit::Arithmetic &&
                                            !Earlier.By.is("R2P H*") && !isWide(Earlier.By) &&
                                            !Later.By.is("P2R")
                                        ? 6
                                        : 15)};
  case Atom::UniformRegister:
    return {static_cast<uint8_t>(Earlier.By.is("R2UR CREDUX") ? 13 : 2), 15};
  case Atom::UniformPredicate:
    return {static_cast<uint8_t>(Earlier.By.is("VOTEU") ? 1
                                 : IsGuard              ? 11
                                                        : 4),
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
  return I.is("R2UR") && Architecture < 90 ? Unit::Unordered : U;
}

bool readsInOrder(Unit First, Unit Second) {
  return isQueue(First) && First != Unit::Unordered &&
         (First == Second || (isMemory(First) && isMemory(Second)));
}

bool writesInOrder(Unit First, Unit Second) {
  return First == Second && First != Unit::Global &&
         readsInOrder(First, Second);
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
  if (U == Unit::Branch)
    return I.is("BAR RET") ? 6 : 5;
  return U == Unit::Matrix || I.is("CCTL LDGDEPBAR STAS REDAS") ? 5 : 1;
}

Cycles distance(const Use &Earlier, const Use &Later, uint32_t Architecture) {
  if (!Earlier.IsWrite)
    return afterRead(Earlier, Later);
  const Cycles Needed = afterWrite(Earlier, Later, Architecture);
  return {Later.IsWrite ? uint8_t{1} : Needed.Least, Needed.Safe};
}

uint8_t longestDistance(Unit U) { return U == Unit::Matrix ? 48 : 20; }

} // namespace cf::sass
