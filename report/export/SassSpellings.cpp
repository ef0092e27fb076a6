#include "report/export/SassSpellings.h"

#include "isa/sass/analysis/Work.h"
#include "support/Strings.h"

#include <algorithm>

namespace cf::report {
namespace {

constexpr UnitOpcodes Units[] = {
    {"iALU", "B2R BMSK BREV CCTL CS2R F2F F2I FLO FRND I2F I2I I2IP IABS IADD "
             "IADD3 IDP IMAD IMNMX IMUL ISETP LEA LEPC LOP LOP3 MOV NOP P2R "
             "PLOP3 PMTRIG POPC PRMT R2P S2R SEL SGXT SHF SHFL VABSDIFF "
             "VABSDIFF4 VOTE"},
    {"fALU", "FADD FCHK FFMA FMNMX FMUL FSEL FSET FSETP FSWZADD"},
    {"hALU", "HADD2 HFMA2 HMUL2 HSET2 HSETP2"},
    {"dALU", "DADD DFMA DMUL DSETP"},
    {"SFU", "MUFU"},
    {"iTCU", "IMMA"},
    {"hTCU", "HMMA"},
    {"BRA", "BMOV BPT BRA BREAK BRX BSSY BSYNC CALL EXIT JMP JMX NANOSLEEP RET "
            "WARPSYNC YIELD"}};

/// Both simulators tell these by name.
constexpr std::string_view OfMemory =
    "ATOM ATOMG ATOMS BAR DEPBAR ERRBAR LD LDC LDG LDGSTS LDL LDS LDSM MEMBAR "
    "RED ST STG STL STS";

constexpr std::string_view OfAmpere =
    "BMMA BRXU CCTLL DMMA F2FP F2IP HMNMX2 I2FP JMXU LDGDEPBAR MATCH MOVM QSPC "
    "R2UR REDUX S2UR SUATOM SULD SUQUERY SURED SUST TEX TLD TLD4 TMML TXD TXQ "
    "UBMSK UBREV UCLEA UF2FP UFLO UIADD3 UIMAD UISETP ULDC ULEA ULOP3 UMOV "
    "UP2UR UPLOP3 UPOPC UPRMT UR2UP USEL USGXT USHF VOTEU";

/// A replacement may have one of its own.
constexpr std::pair<std::string_view, std::string_view> NearestMnemonics[] = {
    {"LDCU", "ULDC"},
    {"ULDC", "MOV"},
    {"LDGMC", "LDG"},
    {"REDG", "RED"},
    {"STSM", "STS"},
    {"VIADD", "IADD3"},
    {"VIADDMNMX VIMNMX*", "IMNMX"},
    {"UVIADD", "UIADD3"},
    {"FMNMX3", "FMNMX"},
    {"VHMNMX", "HMNMX2"},
    {"BGMMA", "BMMA"},
    {"BMMA IGMMA UTCIMMA", "IMMA"},
    {"DMMA", "DFMA"},
    {"CREDUX", "REDUX"},
    {"MATCH MOVM REDUX", "SHFL"},
    {"ELECT VOTEU", "VOTE"},
    {"CS2UR", "S2UR"},
    {"S2UR", "S2R"},
    {"LDGDEPBAR", "DEPBAR"},
    {"BRXU JMXU", "BRX"},
    {"ENDCOLLECTIVE", "NOP"}};

std::string_view ofClass(const sass::Instruction &I) {
  using enum ptx::InstructionClass;
  switch (sass::factsOf(I).Class) {
  case Integer:
    return "IADD3";
  case Half:
    return "HFMA2";
  case Single:
    return "FFMA";
  case Tensor:
    return I.mnemonic().ends_with("MMA") ? "HMMA" : "NOP";
  case Compare:
    return "ISETP";
  case Convert:
    return "F2F";
  case Move:
    return "MOV";
  default:
    return "NOP";
  }
}

std::string spell(const sass::Instruction &I, std::string_view AlsoKnown) {
  const auto IsKnown = [AlsoKnown](std::string_view Name) {
    return isAmong(Name, OfMemory) || isAmong(Name, AlsoKnown) ||
           std::ranges::any_of(Units, [Name](const UnitOpcodes &U) {
             return isAmong(Name, U.Names);
           });
  };
  std::string_view Name = I.mnemonic();
  while (!IsKnown(Name)) {
    const auto *Next =
        std::ranges::find_if(NearestMnemonics, [Name](auto &Entry) {
          return isAmong(Name, Entry.first);
        });
    if (Next != std::end(NearestMnemonics))
      Name = Next->second;
    else if (Name.starts_with('U') && IsKnown(Name.substr(1)))
      Name.remove_prefix(1);
    else
      Name = ofClass(I);
  }
  // Accel-Sim reads an access's width from its modifiers.
  return Name == I.mnemonic() || isAmong(Name, OfMemory)
             ? std::string(Name) + I.Opcode.substr(I.mnemonic().size())
             : std::string(Name);
}

} // namespace

std::span<const UnitOpcodes> pptGpuUnits() { return Units; }

std::string pptGpuSpelling(const sass::Instruction &I) { return spell(I, {}); }

std::string accelSimSpelling(const sass::Instruction &I) {
  return spell(I, OfAmpere);
}

} // namespace cf::report
