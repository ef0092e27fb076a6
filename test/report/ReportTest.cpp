// The analyses and the formatting behind the views.

#include "report/machine/Disassembly.h"
#include "report/model/ControlFlow.h"
#include "report/model/LineCosts.h"
#include "report/model/Names.h"
#include "report/model/Selection.h"
#include "report/views/Findings.h"
#include "support/Formatting.h"
#include "test/profile/Sample.h"

#include <gmock/gmock.h>

using namespace cf;
using namespace cf::profile;
using namespace cf::report;
using testing::ElementsAre;

namespace {

TEST(Disassembly, KeepsOperandsWholeInCuda12And13) {
  for (const std::string Heading :
       {"\t.headerflags\t@\"EF_CUDA_TEXMODE_UNIFIED EF_CUDA_SM80\"\n",
        "\t.target\tsm_80\n"}) {
    const Disassembly All = parseDisassembly(
        Heading +
        "\t.section\t.text.k,\"ax\",@progbits\n"
        "\t.sectioninfo\t@\"SHI_REGISTERS=8\"\n"
        "k:\n.text.k:\n"
        "        /*0000*/                   MOV R1, c[0x0][0x20] ;\n"
        ".L_x_0:\n"
        "        /*0010*/         @!UP1 FADD.FTZ R0, -|R2|.reuse, -INF  ;\n"
        "        /*1a020*/                  NOP;\n"
        "\t.section\t.nv.info,\"\",@\"SHT_CUDA_INFO\"\n"
        "        /*0000*/ \t.byte\t0x04, 0x2f\n");
    ASSERT_EQ(All.size(), 1U);
    const auto &Code = All.at("k");
    ASSERT_EQ(Code.size(), 3U);
    EXPECT_EQ(Code.at(0).Operands, "R1, c[0x0][0x20]");
    EXPECT_EQ(Code.at(0x10).Label, ".L_x_0");
    EXPECT_EQ(Code.at(0x10).Guard, "!UP1");
    EXPECT_EQ(Code.at(0x10).Opcode, "FADD.FTZ");
    EXPECT_EQ(Code.at(0x10).Operands, "R0, -|R2|.reuse, -INF");
    EXPECT_EQ(Code.at(0x1a020).whole(), "NOP");
  }
}

Function withBranches(const std::vector<std::vector<uint32_t>> &Successors) {
  Function F;
  for (const std::vector<uint32_t> &Targets : Successors)
    F.Blocks.push_back({"", {{"", "bra", "", 0}}, Targets, {}});
  return F;
}

TEST(ControlFlow, NestedLoops) {
  // Two threads go 3 times round the outer loop, and 5 times round the inner.
  const Function F = withBranches({{1}, {2}, {2, 3}, {1, 4}, {}});
  const std::vector<uint64_t> Counts = {2, 6, 30, 6, 2};
  const std::vector<Loop> Loops = findLoops({&F, Counts});
  ASSERT_EQ(Loops.size(), 2U);
  EXPECT_THAT(Loops[0], testing::FieldsAre(1, 3, 1, 2, 6, 42));
  EXPECT_THAT(Loops[1], testing::FieldsAre(2, 2, 2, 6, 30, 30));
  EXPECT_EQ(Loops[1].meanTrips(), 5);
}

TEST(ControlFlow, EdgesThatCountsLeaveOpenAreMissing) {
  // Any number from 1 to 4 of the threads may have entered this loop.
  const Function F = withBranches({{2, 1}, {1, 2}, {}});
  const std::vector<uint64_t> Counts = {4, 9, 4};
  for (const CountedEdge &E : countEdges({&F, Counts}))
    EXPECT_FALSE(E.Count);
  EXPECT_FALSE(findLoops({&F, Counts}).at(0).meanTrips());

  const std::vector<uint64_t> Skipped = {4, 0, 4};
  EXPECT_EQ(countEdges({&F, Skipped}).front().Count, 4U);
}

/// The sample's `scale`, with 20 of 32 threads active.
struct OneKernel {
  OneKernel() {
    K.Unit = &L;
    K.Listed = L.Kernels.data();
    K.Counts = {32, 20, 60, 20, 0, 32, 20};
    K.Heaviest.Block.X = 32;
    K.Totals.Instructions = K.HeaviestInstructions = P.Totals.Instructions =
        740;
    P.Kernels = {&K};
  }

  [[nodiscard]] std::vector<std::string> findings() const {
    std::vector<std::string> Found;
    for (const Finding &F : findFindings(P))
      Found.push_back(std::string(F.Kind) + ":" + std::to_string(F.Where.Line));
    return Found;
  }

  Listing L = cf::test::sampleListing();
  KernelProfile K;
  Profile P;
};

TEST(LineCosts, ALibraryFunctionCountsOnTheLineThatCallsIt) {
  OneKernel S;
  for (Instruction &I : S.L.Functions[1].Blocks[0].Instructions)
    I.Position = 0;
  const std::vector<LineCost> Lines = measureLines(S.P.Kernels);
  const auto Call = std::ranges::find_if(
      Lines, [](const LineCost &L) { return L.Where.Line == 11; });
  EXPECT_EQ(Call->Own.Instructions, 100U);
  EXPECT_EQ(Call->Users.Instructions, 180U);
}

TEST(Findings, EachRuleNamesItsLine) {
  for (const auto &[Opcode, Kind] :
       {std::pair("ld.local.b32", "local-memory:10"),
        std::pair("cvt.f64.f32", "float-to-double:10"),
        std::pair("sqrt.rn.f32", "exact-division:10"),
        std::pair("red.global.add.f32", "global-atomics:10")}) {
    OneKernel S;
    S.L.Functions[0].Blocks[2].Instructions[1].Opcode = Opcode;
    S.L.Functions[1].Blocks[0].Instructions[1].Operands = "%r2, %r1, 7";
    EXPECT_THAT(S.findings(), ElementsAre(Kind, "hottest-line:9"));
  }

  OneKernel S;
  S.K.Heaviest.Block.X = 33;
  S.K.Device = {.Name = {}, .Multiprocessors = 132};
  S.K.Totals.Launches[0] = 1000;
  S.K.Totals.GpuNs = 3'000'000;
  EXPECT_THAT(S.findings(),
              ElementsAre("tiny-launches:5", "small-grid:5", "partial-warps:5",
                          "integer-division:3", "hottest-line:9"));
}

TEST(Findings, ShapesAreThoseOfTheHeaviestLaunch) {
  struct Case {
    uint32_t Ctas;
    uint64_t SharedBytes;
    const char *Kind;
    double MostSpeedup;
  };
  // An SM holds 8 such CTAs, or 2 with that much shared memory.
  for (const Case C :
       {Case{100, 0, "few-threads", 8}, Case{800, 100'000, "low-occupancy", 2},
        Case{801, 0, "last-wave", 2}}) {
    OneKernel S;
    S.L.Functions[1].Blocks[0].Instructions[1].Operands = "%r2, %r1, 7";
    S.K.Device = {{},   {}, 90,   100, 2'000'000, 2'000'000,
                  5120, 0,  2048, 32,  228 << 10};
    S.K.Resources.Registers = 16;
    S.K.Heaviest = {
        .Grid = {C.Ctas}, .Block = {256}, .DynamicSharedBytes = C.SharedBytes};
    for (uint64_t &Count : S.K.Counts)
      Count *= uint64_t{8} * C.Ctas;
    S.K.Totals.Instructions = S.K.HeaviestInstructions *= uint64_t{8} * C.Ctas;
    // The second launch does next to nothing, and the first takes long.
    S.K.Totals.Launches[0] = S.K.Totals.Timed = 2;
    S.K.Totals.TrueNs = 1'000'000;
    const Finding First = findFindings(S.P).front();
    EXPECT_EQ(std::string(First.Kind), C.Kind);
    EXPECT_LE(First.Estimate.value_or(Gain{0.99}).speedup(), C.MostSpeedup);
  }
}

TEST(Findings, AMatrixInstructionIsNotToBeHoisted) {
  OneKernel S;
  S.L.Functions[0].Blocks[2].Instructions[3].Opcode =
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
  const Finding Hottest = findFindings(S.P).back();
  EXPECT_EQ(Hottest.Where.Line, 9U);
  EXPECT_THAT(std::string(Hottest.Cure),
              testing::HasSubstr("tensor cores work here"));
}

TEST(Names, AreDemangledAndShortened) {
  EXPECT_EQ(readableName("_Z5saxpyifPfS_.2"),
            "saxpy(int, float, float*, float*)");
  EXPECT_EQ(readableName("_ZL1kv__intern__1f2e"), "k()");
  EXPECT_EQ(readableName("i"), "i");
  EXPECT_EQ(shortenSymbol("_ZN12_GLOBAL__N_12ns4fillIfEEvPT_"),
            "ns::fill<float>");

  const std::string Long = "1100" + std::string(1100, 'X');
  EXPECT_EQ(shortenSymbol("_ZN3cub6KernelIN6detail6PolicyI" + Long + "EEiEEvv"),
            "Kernel<Policy<...>, int>");
}

TEST(Names, ShortOnesDifferWithinAProfile) {
  const std::string Policy = "50" + std::string(50, 'P');
  Listing First;
  Listing Second;
  First.Unit = "/a/one.cu";
  Second.Unit = "/a/two.cu";
  Profile P;
  for (const auto &[Symbol, Unit] :
       std::vector<std::pair<std::string, const Listing *>>{
           {"_Z3runI" + Policy + "4FillfEvv", &First},
           {"_Z3runI" + Policy + "4CopyfEvv", &First},
           {"_Z1fi", &First},
           {"_Z1ff", &First},
           {"_ZL1kv", &First},
           {"_ZL1kv", &Second},
           {"_ZL1kv", &Second}}) {
    KernelProfile &K =
        *P.KernelStorage.emplace_back(std::make_unique<KernelProfile>());
    K.Symbol = Symbol;
    K.Name = readableName(Symbol);
    K.Unit = Unit;
    K.Totals.Launches[0] = 1;
  }
  giveShortNames(P);
  std::vector<std::string> Names;
  Names.reserve(P.KernelStorage.size());
  for (const auto &K : P.KernelStorage)
    Names.push_back(K->ShortName);
  EXPECT_THAT(Names, ElementsAre("run<...> [Fill]", "run<...> [Copy]", "f(int)",
                                 "f(float)", "k [one.cu]", "k [two.cu] #1",
                                 "k [two.cu] #2"));
}

TEST(Selection, TakesThePatternsOfTheRuntime) {
  KernelProfile Own;
  KernelProfile Library;
  Own.Name = "void k<" + std::string(20'000, 'x') + ">()";
  Library.Name = "void k<" + std::string(20'000, 'x') + ", cub::Sum>()";
  const Selection Selected({.Kernels = "^(?!.*cub::)"});
  EXPECT_TRUE(Selected.hasKernel(Own));
  EXPECT_FALSE(Selected.hasKernel(Library));
}

TEST(Selection, TakesRangesOfLaunchesInAnyOrder) {
  const Selection Selected({.Launches = "20-, 3,5-6"});
  for (const uint64_t Number : {3, 5, 6, 20, 1000})
    EXPECT_TRUE(Selected.hasLaunch(Number)) << Number;
  for (const uint64_t Number : {0, 2, 4, 7, 19})
    EXPECT_FALSE(Selected.hasLaunch(Number)) << Number;
}

TEST(Text, StaysHarmlessOnATerminal) {
  EXPECT_EQ(printable("a\x1b[2J\tb\n\xff\xc2\x9b\xc3\xa9"),
            "a?[2J   b????\xc3\xa9");
  EXPECT_EQ(clip("\xc3\xa9\xc3\xa9xxxxx", 5), "\xc3\xa9\xc3\xa9...");
  EXPECT_EQ(formatCount(UINT64_MAX), "18,446,744,073,709,551,615");
  EXPECT_EQ(formatScaled(999'600, "B"), "1.00 MB");
  EXPECT_EQ(formatPercent(0.01), "<0.1%");
}

} // namespace
