// Machine instructions as text: their syntax, their registers, and what flows
// between them. Widths are those that `nvdisasm --print-life-ranges` shows.

#include "isa/sass/analysis/Liveness.h"
#include "support/Errors.h"
#include "test/isa/SassCode.h"

#include <gmock/gmock.h>

namespace cf::sass {
namespace {

using testing::ElementsAre;

std::string namesOf(const RegisterSet &Set) {
  std::string Text;
  for (unsigned Id = 0; Id < Set.size(); ++Id)
    if (Set[Id])
      Text += (Text.empty() ? "" : " ") + RegisterId::name(Id);
  return Text;
}

std::string effectsOf(std::string_view Text) {
  const Effects E(parseInstruction(Text));
  return namesOf(setOf(E.Writes)) + " <- " + namesOf(setOf(E.Reads));
}

TEST(SassSyntax, TextSurvivesParsing) {
  for (const char *Text :
       {"@!P0 LDG.E.64 R2, desc[UR4][R6.64+-0x10] ;",
        "FSEL R0, -|R1|.reuse, +QNAN , !P2 ;",
        "HFMA2 R0, R1.H0_H0, c[0x0] [0x160].H1_H1, R2 ;",
        "DEPBAR.LE SB0, 0x1, {3,2} ;",
        "BRX R4 `(k) (*\"BRANCH_TARGETS .L_1,.L_2\"*) ;",
        "MOV R20, 32@lo((k + .L_1@srel)) ;", "STG.E [R2.64], R0 ; desc[UR6]",
        "TEX.LL R2, R0, R0, R4, 0x0, 0x58, 2D, 0x3 ;"})
    EXPECT_EQ(parseInstruction(Text).text(), Text);
}

TEST(SassSyntax, AFormIgnoresValuesFlagsAndWhatIsLeftOut) {
  const auto FormOf = [](const char *Text) {
    return parseInstruction(Text).form();
  };
  EXPECT_EQ(FormOf("@P1 IMAD.MOV.U32 R1, RZ, RZ, -R2.reuse"),
            FormOf("IMAD.U32 R3, R4, R5, R6"));
  EXPECT_EQ(FormOf("LDS R0, [0x10]"), FormOf("LDS R0, [R2]"));
  EXPECT_EQ(FormOf("LDC R0, c[`(table)]"), FormOf("LDC R0, c[0x3][R2+0x8]"));
  EXPECT_NE(FormOf("LDS R0, [R2.X4]"), FormOf("LDS R0, [R2]"));
  EXPECT_NE(FormOf("MOV R0, UR4"), FormOf("MOV R0, R4"));
}

TEST(SassSyntax, ControlFieldsHaveTheirBits) {
  const Control C = Control::parse("[B0----5:R1:W2:Y:S13]");
  Word W;
  C.writeTo(W);
  // From bit 105: the stall, 0 for a yield, and barriers to write, read and
  // await.
  EXPECT_EQ(W.High >> 41, 13U | 0U << 4 | 2U << 5 | 1U << 8 | 0b100001U << 11);
  EXPECT_EQ(Control::of(W).text(), "[B0----5:R1:W2:Y:S13]");
  EXPECT_EQ(Control::parse("[B50:R1:W2:Y:S13]"), C);
}

TEST(SassEffects, ResultsAndWidths) {
  const std::pair<const char *, const char *> Cases[] = {
      {"@P3 IADD3.X R0, P1, R2, UR4, RZ, P0, !PT", "R0 P1 <- R2 UR4 P0 P3"},
      {"ISETP.GE.AND P0, P1, R2, R3, P2", "P0 P1 <- R2 R3 P2"},
      {"LOP3.LUT P0, R1, R2, 0x1, RZ, 0xc0, !PT", "R1 P0 <- R2"},
      {"VOTE.ANY R0, P1, P2", "R0 P1 <- P2"},
      {"IMAD.WIDE R2, R0, R1, R4", "R2 R3 <- R0 R1 R4 R5"},
      {"SHF.R.U64 R0, R2, 0x1, R4", "R0 <- R2 R4"},
      {"F2I.F64 R0, R2", "R0 <- R2 R3"},
      {"I2F.F64.U32 R0, R2", "R0 R1 <- R2"},
      {"DSETP.GT.AND P0, PT, R2, UR4, PT", "P0 <- R2 R3 UR4 UR5"},
      {"STG.E.64 desc[UR4][R2.64], R6", " <- R2 R3 R6 R7 UR4 UR5"},
      {"LDG.E.SYS R0, [R2]", "R0 <- R2 R3"},
      {"LDG.E R0, [R2.64] ; desc[UR6]", "R0 <- R2 R3 UR6 UR7"},
      {"LDSM.16.M88.2 R4, [R2+UR5]", "R4 R5 <- R2 UR5"},
      {"HMMA.16816.F16 R0, R4, R8, R10", "R0 R1 <- R4 R5 R6 R7 R8 R9 R10 R11"},
      {"HGMMA.64x8x16.F32 R4, gdesc[UR8], RZ, !UPT",
       "R4 R5 R6 R7 <- UR8 UR9 UR10 UR11"},
      {"R2P PR, R0, 0x6", "P1 P2 <- R0"},
      {"RET.REL.NODEC R20 `(k)", " <- R20 R21"}};
  for (const auto &[Text, Expected] : Cases)
    EXPECT_EQ(effectsOf(Text), Expected) << Text;
}

TEST(SassEffects, ARowMustEndBeforeRZ) {
  EXPECT_NO_THROW(checkRegisters(parseInstruction("LDS.64 R252, [R0]")));
  EXPECT_THROW(checkRegisters(parseInstruction("LDS.64 R254, [R0]")), Error);
}

const char *const WithCall = R"(MOV R0, R9
                                .L_loop: @P0 MOV R1, R0
                                CALL.REL.NOINC `($k$f)
                                .L_back: @P1 BRA `(.L_loop)
                                STS [R1], R3
                                EXIT
                                $k$f: MOV R3, R2
                                RET.REL.NODEC R4 `(k))";

TEST(SassFlow, ACallLeadsThroughItsRoutine) {
  std::vector<std::vector<uint32_t>> Successors;
  for (const FlowGraph::Block &B : FlowGraph(functionOf(WithCall)).Blocks)
    Successors.push_back(B.Successors);
  using List = std::vector<uint32_t>;
  EXPECT_THAT(Successors,
              ElementsAre(List{1}, List{4}, List{1, 3}, List{}, List{2}));
}

TEST(SassFlow, AGuardedWriteEndsNoLife) {
  const Function F = functionOf(WithCall);
  const std::vector<RegisterSet> Live = liveRegisters(F);
  EXPECT_EQ(namesOf(Live[0]), "R1 R2 R4 R5 R9 P0 P1");
  EXPECT_EQ(namesOf(Live[3]), "R0 R1 R2 R3 R4 R5 P0 P1");
  EXPECT_EQ(namesOf(Live[4]), "R1 R3");
  EXPECT_EQ(registersUsed(F), 10U);
}

} // namespace
} // namespace cf::sass
