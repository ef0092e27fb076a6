// Reading, evaluating and respelling PTX.

#include "isa/ptx/BackEdges.h"
#include "isa/ptx/IntegerEvaluator.h"
#include "isa/ptx/Module.h"
#include "isa/ptx/ModuleEdits.h"
#include "isa/ptx/Scopes.h"

#include <gmock/gmock.h>

namespace cf::ptx {
namespace {

using testing::ElementsAre;
using testing::Optional;

TEST(PtxStatements, TellsScopesFromVectorsAndSkipsComments) {
  const auto Parsed = parseStatements(
      "{ .reg .pred p; /* ; */ L: @!p ld.v2.b32 {a,  b}, [c+4]; // ret;\n }");
  std::vector<Statement::Kind> Kinds;
  Kinds.reserve(Parsed.size());
  for (const Statement &S : Parsed)
    Kinds.push_back(S.Is);
  using enum Statement::Kind;
  ASSERT_THAT(
      Kinds, ElementsAre(OpenScope, Directive, Label, Instruction, CloseScope));
  EXPECT_EQ(Parsed[3].Guard, "!p");
  EXPECT_EQ(Parsed[3].mnemonic(), "ld");
  EXPECT_THAT(Parsed[3].splitOperands(), ElementsAre("{a, b}", "[c+4]"));
}

TEST(PtxStatements, AHeaderEndsAtItsBody) {
  const auto Parsed =
      parseStatements(".global .b8 t[2] = {1, 2}; .entry k(){ret;}");
  ASSERT_EQ(Parsed.size(), 5U);
  EXPECT_EQ(Parsed[0].Operands, ".b8 t[2] = {1, 2}");
  EXPECT_EQ(Parsed[1].Operands, "k()");
  EXPECT_EQ(Parsed[3].Opcode, "ret");
}

TEST(PtxModule, TakesAHeaderApartHoweverItIsSpaced) {
  const Item F =
      parseItem("// .entry no(\n.weak .func(.param .b32 r)f /* ( */ "
                "(.param .b64 a).maxnreg\t40 .noreturn{ /*}*/ {} }x");
  EXPECT_EQ(F.Keyword, ".func");
  EXPECT_EQ(F.Name, "f");
  EXPECT_EQ(F.Parameters, "(.param .b64 a)");
  EXPECT_EQ(F.directive(".maxnreg"), ".maxnreg\t40 ");
  EXPECT_EQ(F.directive(".maxntid"), "");
  EXPECT_EQ(F.Body, " /*}*/ {} ");
  EXPECT_EQ(parseItem("p: .callprototype (.param .b32 _) _ ();").Parameters,
            "()");
  EXPECT_EQ(moduleDirective(
                "// .target no\n.version 8.8\n .target\tsm_90, debug // x",
                ".target"),
            "sm_90, debug");
}

TEST(PtxModule, AnyStartOfATextParses) {
  const std::string Ptx =
      ".file 1 \"a\\\"{\"\n.entry k(.param .b8 p) { /* c */\n"
      "L: @!%p1 bra L; atom.add.u32 %r1, [p], 1;\n}";
  for (size_t Size = 0; Size <= Ptx.size(); ++Size) {
    const std::string Start = Ptx.substr(0, Size);
    EXPECT_LE(parseItems(Start).size(), 1U);
    EXPECT_LE(parseStatements(Start).size(), 6U);
    EXPECT_EQ(foldBackEdges(Start), Start);
  }
}

TEST(PtxModule, HoistsOnlyWhatLlvmHasDemoted) {
  const auto Function = [](const std::string &Name, const std::string &Own) {
    return ".func " + Name + "() {" + Own + "\n .shared .b8 asm[4];\n}\n";
  };
  const std::string Demoted = "\n  // demoted variable\n  .shared .b8 s[8];";
  EXPECT_EQ(
      hoistSharedVariables(Function("f", Demoted) + Function("g", Demoted),
                           [](std::string_view Name) { return Name == "g"; }),
      Function("f", Demoted) + ".shared .b8 s[8];\n\n" + Function("g", ""));
}

TEST(PtxModule, AppendsOnlyWhatIsNew) {
  const std::string Plain = ".version 8.8\n.global .b8 table[2] = {1, "
                            "2};\n.func (.param .b32 r) f() { { ret; } }\n";
  const std::string Joined = appendNewItems(
      Plain, ".version 8.8\n.extern .global .b8 table[2];\n.extern .func "
             "(.param .b32 r) f();\n.entry g() { ret; }\n");
  EXPECT_EQ(Joined, Plain + ".entry g() { ret; }\n");
}

TEST(IntegerEvaluator, WrapsAndComparesAsPtxDoes) {
  IntegerEvaluator Machine;
  Machine.set("%r1", 2);
  for (const Statement &S :
       parseStatements("add.s32 %r2, %r1, -5; setp.gt.u32 %p1, %r2, 9;"
                       "setp.gt.s32 %p2, %r2, 9; ld.global.b32 %r1, [%rd1];"))
    Machine.execute(S);
  EXPECT_EQ(Machine.valueOf("%r2"), 0xfffffffdU);
  EXPECT_EQ(Machine.valueOf("%p1"), 1U);
  EXPECT_EQ(Machine.valueOf("%p2"), 0U);
  EXPECT_EQ(Machine.valueOf("%r1"), std::nullopt);
}

TEST(BackEdges, OnlyBranchesThatCloseALoopAreFolded) {
  const std::string Start =
      "\t@%p1 bra \t$L__BB0_1;\n\tbra.uni \t$L__BB0_2;\n$L__BB0_1: // %loop\n";
  const std::string Written =
      Start +
      "\t@%p2 bra \t$L__BB0_2;\n\tbra.uni \t$L__BB0_1;\n$L__BB0_2:\n\tret;";
  const std::string Folded =
      Start + "\t@!%p2 bra \t$L__BB0_1;\n$L__BB0_2:\n\tret;";
  EXPECT_EQ(foldBackEdges(Written), Folded);
  EXPECT_EQ(unfoldBackEdges(Folded), Written);
}

TEST(BackEdges, SpacingDoesNotMatter) {
  EXPECT_EQ(foldBackEdges(
                "$L__BB0_1: @%p2 bra $L__BB0_2; bra.uni $L__BB0_1; $L__BB0_2:"),
            "$L__BB0_1: @!%p2 bra \t$L__BB0_1; $L__BB0_2:");
}

TEST(Scopes, ABranchSeesTheNearestLabelAroundIt) {
  const auto Code = parseStatements("L: { bra L; L: bra M; } { bra L; N: } "
                                    "M: bra N;");
  const Scopes Braces(Code);
  EXPECT_THAT(Braces.targetsOf(2), Optional(ElementsAre(3)));
  EXPECT_THAT(Braces.targetsOf(4), Optional(ElementsAre(10)));
  EXPECT_THAT(Braces.targetsOf(7), Optional(ElementsAre(0)));
  EXPECT_EQ(Braces.targetsOf(11), std::nullopt);
}

TEST(Scopes, ATableNamesTheLabelsAroundItself) {
  const auto Code = parseStatements(
      "A: T: .branchtargets B, A, B; { A: brx.idx i, T; brx.idx i, A; } B:");
  const Scopes Braces(Code);
  EXPECT_THAT(Braces.targetsOf(4), Optional(ElementsAre(7, 0, 7)));
  EXPECT_EQ(Braces.targetsOf(5), std::nullopt);
}

TEST(UnreadAtomics, GoOnlyIfTheirOwnFunctionNeverNamesTheResultAgain) {
  const std::string Unread = "atom.global.add.u32 %r1, [%rd1], %r10;";
  const std::string Rest = "\n@%p1 atom.global.add.u32 %r2, [%rd1], 1;\n}\n"
                           ".func f() {\n" +
                           Unread + "\nst.u32 [%r1+4], 0;\n}";
  EXPECT_EQ(withoutUnreadAtomics(".entry k() {\n" + Unread + Rest),
            ".entry k() {\n" + Rest);
}

} // namespace
} // namespace cf::ptx
