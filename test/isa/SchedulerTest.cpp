// Chosen control fields are held against a model of the hardware that shares no
// code with the scheduler: it runs the code, and looks at each register's time.

#include "isa/sass/analysis/Scheduler.h"
#include "isa/sass/analysis/Reuse.h"
#include "test/isa/SassCode.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace cf::sass {
namespace {

struct Operation {
  const char *Format;
  /// The cycles until the result, or 0 if a barrier must tell.
  unsigned Cycles;
  bool WritesFirst = true;
};
/// Each uses the registers of its first two operands.
constexpr Operation Operations[] = {{"IADD3 R{}, R{}, 0x1, RZ", 5},
                                    {"FMUL R{}, R{}, 2", 5},
                                    {"MUFU.RCP R{}, R{}", 0},
                                    {"LDS R{}, [R{}]", 0},
                                    {"STS [R{}], R{}", 0, false}};
constexpr unsigned Registers = 5;

/// A queue's work is done only once a barrier has been waited for that it, or a
/// later instruction of the queue, has raised.
class Machine {
public:
  void issue(const Line &L) {
    const Control &C = *L.Field;
    RC_ASSERT((C.Waits & JustRaised) == 0);
    std::erase_if(Queued, [&](const Work &W) { return W.Barriers & C.Waits; });
    const std::string_view Name = L.Text.mnemonic();
    const bool IsShared = Name == "LDS" || Name == "STS";
    for (Work &W : Queued)
      if ((IsShared || Name == "MUFU") && W.IsShared == IsShared)
        W.Barriers |= W.IsWrite ? maskOf(C.WriteBarrier) : C.raised();
    for (const Operation &O : Operations)
      if (std::string_view(O.Format).starts_with(L.Text.Opcode) &&
          !L.Text.Guard)
        for (const size_t Index : {1, 0})
          use(L.Text.Operands[Index].Atoms[0].Value,
              Index == 0 && O.WritesFirst, O, IsShared, C);
    Now += C.Stall;
    JustRaised = C.Stall == 1 ? C.raised() : 0;
  }

private:
  struct Work {
    int64_t Register;
    bool IsWrite;
    bool IsShared;
    uint8_t Barriers;
  };
  static uint8_t maskOf(std::optional<uint8_t> Barrier) {
    return Barrier ? 1 << *Barrier : 0;
  }

  void use(int64_t Register, bool IsWrite, const Operation &O, bool IsShared,
           const Control &C) {
    if (Register == Atom::Zero)
      return;
    RC_ASSERT(IsWrite || Ready[Register] <= Now);
    for (const Work &W : Queued) {
      const bool IsBehindIt =
          IsWrite && O.Cycles == 0 && W.IsShared == IsShared;
      RC_ASSERT(W.Register != Register || (!IsWrite && !W.IsWrite) ||
                IsBehindIt);
    }
    if (O.Cycles == 0)
      Queued.push_back({Register, IsWrite, IsShared,
                        IsWrite ? maskOf(C.WriteBarrier) : C.raised()});
    else if (IsWrite)
      Ready[Register] = Now + O.Cycles;
  }

  unsigned Now = 0;
  unsigned Ready[Registers] = {};
  uint8_t JustRaised = 0;
  std::vector<Work> Queued;
};

/// Takes each branch by chance.
void run(const Function &F) {
  Machine M;
  for (size_t Index = 0, Steps = 0; Index < F.Lines.size() && Steps < 200;
       ++Steps) {
    const Line &L = F.Lines[Index++];
    M.issue(L);
    if (L.Text.is("BRA") && *rc::gen::arbitrary<bool>())
      Index = std::ranges::find_if(
                  F.Lines,
                  [&](const Line &To) {
                    return std::ranges::count(
                               To.Labels, L.Text.Operands[0].Named->Name) != 0;
                  }) -
              F.Lines.begin();
  }
}

unsigned below(unsigned End) {
  return *rc::gen::resize(100, rc::gen::inRange(0U, End));
}

std::string randomInstruction() {
  return fmt::format(
      fmt::runtime(Operations[below(std::size(Operations))].Format),
      below(Registers), below(Registers));
}

RC_GTEST_PROP(Scheduler, ChosenFieldsHoldOnEveryPathAndWrittenOnesStay, ()) {
  constexpr unsigned Length = 16;
  std::string Text;
  for (unsigned Index = 0; Index < Length; ++Index)
    Text +=
        fmt::format("L{}: {}\n", Index,
                    below(6) == 0 ? fmt::format("@P0 BRA `(L{})", below(Length))
                                  : randomInstruction());
  Function F = functionOf(Text);
  for (Line &L : F.Lines)
    if (Text.find("`(" + L.Labels[0] + ")") == std::string::npos)
      L.Labels.clear();
  schedule(F, 90);
  RC_ASSERT(findHazards(F, 90).empty());
  run(F);

  const Function Kept = F;
  for (int Added = 0; Added < 4; ++Added)
    F.Lines.insert(F.Lines.begin() + below(F.Lines.size()),
                   {.Text = parseInstruction(randomInstruction())});
  size_t Next = 0;
  for (size_t Index = 0; const ScheduledLine &S : schedule(F, 90))
    if (const Line &L = F.Lines[Index++]; !S.IsNew)
      RC_ASSERT(L.Field == Kept.Lines[Next++].Field);
  RC_ASSERT(Next == Kept.Lines.size());
  run(F);
}

std::vector<std::string> scheduled(std::string_view Text) {
  Function F = functionOf(Text);
  schedule(F, 90);
  std::vector<std::string> Lines;
  Lines.reserve(F.Lines.size());
  for (const Line &L : F.Lines)
    Lines.push_back(L.Field->text() + " " + std::string(L.Text.mnemonic()));
  return Lines;
}

TEST(Scheduler, AStoreWithNoBarrierIsDrainedBeforeItsRegisterIsWritten) {
  EXPECT_THAT(
      scheduled("[B------:R-:W-:-:S01] STG.E desc[UR4][R2.64], R0\nMOV R0, RZ"),
      testing::ElementsAre("[B------:R-:W-:-:S01] STG",
                           "[B------:R-:W0:-:S02] LDS",
                           "[B0-----:R-:W-:-:S01] MOV"));
}

TEST(Scheduler, AMatchDoesNotCountOnComingAfterALoad) {
  Function F = functionOf(
      "[B------:R1:W0:-:S02] LDG.E R0, desc[UR4][R2.64]\nMATCH.ANY R2, R5");
  schedule(F, 90);
  EXPECT_NE(F.Lines.back().Field->Waits & F.Lines[0].Field->raised(), 0);
}

TEST(Scheduler, TheBarrierOfAsynchronousCopiesIsLeftToThem) {
  const auto Lines = scheduled("LDGDEPBAR\nLDS R0, [R1]\nDEPBAR.LE SB0, 0x1");
  EXPECT_THAT(Lines[0], testing::HasSubstr(":W0:"));
  EXPECT_THAT(Lines[1], testing::ContainsRegex(":R[1-5]:W[1-5]:"));
}

TEST(Scheduler, NothingIsUnderWayAtACallOfOtherCode) {
  const auto Lines = scheduled("LDS R30, [RZ]\nCALL.ABS.NOINC `(f)");
  EXPECT_THAT(Lines, testing::ElementsAre("[B------:R-:W0:-:S02] LDS",
                                          "[B0-----:R-:W-:-:S05] CALL"));
}

TEST(Scheduler, FencesAndBarriersWaitAsInCompiledCode) {
  // Each line waits for the barrier that the one before it raises.
  for (const char *Text :
       {"MEMBAR.ALL.CTA\nFENCE.VIEW.ASYNC.S\nBAR.SYNC 0x0",
        "BAR.ARV R9, R9\nMOV R9, RZ",
        "SYNCS.EXCH.64 URZ, [UR8], UR4\nBAR.SYNC 0x0",
        "LDG.E.STRONG.GPU R0, desc[UR4][R2.64]\nCCTL.IVALL"}) {
    Function F = functionOf(Text);
    schedule(F, 90);
    for (size_t Index = 1; Index < F.Lines.size(); ++Index)
      EXPECT_NE(
          F.Lines[Index].Field->Waits & F.Lines[Index - 1].Field->raised(), 0)
          << Text;
  }
}

TEST(Scheduler, ALineKeepsWhatOthersCountOn) {
  Function F = functionOf("MOV R0, RZ");
  const std::optional Inherited = Control::parse("[B--2---:R-:W-:Y:S11]");
  schedule(F, 90, {&Inherited, 1});
  EXPECT_EQ(F.Lines[0].Field->text(), "[B--2---:R-:W-:-:S11]");
}

std::vector<std::pair<uint32_t, uint32_t>> hazardsIn(std::string_view Text) {
  std::vector<std::pair<uint32_t, uint32_t>> Pairs;
  for (const Hazard &H : findHazards(functionOf(Text), 90))
    Pairs.emplace_back(H.Earlier, H.Later);
  return Pairs;
}

TEST(Hazards, SharedLoadsEndInOrderAndGlobalOnesDoNot) {
  const auto Code = [](const char *Load) {
    return fmt::format("[B------:R-:W-:-:S01] {0} R0, "
                       "[R4]\n[B------:R-:W1:-:S02] {0} R1, [R4]\n"
                       "[B-1----:R-:W-:-:S01] MOV R2, R0",
                       Load);
  };
  EXPECT_THAT(hazardsIn(Code("LDS")), testing::IsEmpty());
  EXPECT_THAT(hazardsIn(Code("LDG.E")), testing::ElementsAre(std::pair(0, 2)));
}

TEST(Hazards, OneIsFoundAroundALoop) {
  EXPECT_THAT(hazardsIn("top: [B------:R-:W-:-:S05] MOV R2, "
                        "R0\n[B------:R-:W1:-:S01] LDS R0, [RZ]\n"
                        "[B------:R-:W-:-:S05] @P0 BRA `(top)"),
              testing::ElementsAre(std::pair(1, 0)));
}

TEST(Hazards, ABarrierTakesACycleToRise) {
  EXPECT_THAT(hazardsIn("[B------:R-:W1:-:S01] LDS R0, "
                        "[RZ]\n[B-1----:R-:W-:-:S01] MOV R2, R0"),
              testing::ElementsAre(std::pair(0, 1)));
}

TEST(Hazards, TheLastLineDependsOnTheFirst) {
  // `|` stands for the field of a line that waits for nothing.
  for (const std::string_view Short :
       {"|IMAD R0, R1, R1, RZ\n|NOP\n|NOP\n|NOP\n|IADD3 R2, R0, R0, RZ",
        "[B------:R-:W-:Y:S15] HMMA.16816.F32 R0, R4, R8, R0\n|NOP\n|FADD R2, "
        "R0, R0",
        "[B------:R-:W-:-:S08] ULEA UR4, UR5, UR6, 0x3\n|LDS R0, [UR4]",
        "[B------:R2:W-:-:S02] UBLKCP.S.G [UR4], [UR6], UR8\n|UMOV UR6, URZ",
        "[B------:R0:W1:-:S02] TEX.LL RZ, R0, R4, R6, UR4, 0x0, 2D, 0x1\n|MOV "
        "R4, RZ",
        "[B------:R-:W1:-:S02] @P1 LDS R8, [RZ]\n[B------:R-:W-:Y:S13] R2P PR, "
        "R0, 0x2\n|@!P1 MOV R0, R8",
        "|HGMMA.64x8x16.F32 R4, gdesc[UR8], R4, gsb0\n|WARPGROUP.DEPBAR.LE "
        "gsb0, 0x1\n|MOV R0, R4"}) {
    std::string Text;
    for (const char C : Short)
      Text += C == '|' ? "[B------:R-:W-:-:S01] " : std::string(1, C);
    EXPECT_THAT(hazardsIn(Text), testing::ElementsAre(std::pair(
                                     0, std::ranges::count(Text, '\n'))))
        << Text;
  }
}

TEST(Hazards, ALoadOfAConstantIsNotCoveredByTheNext) {
  EXPECT_THAT(hazardsIn("[B------:R-:W0:-:S02] LDC R2, c[0x0][0x210]\n"
                        "[B------:R-:W1:-:S02] LDC R3, c[0x0][0x218]\n"
                        "[B-1----:R-:W-:-:S02] IADD3 R4, R2, R3, RZ"),
              testing::ElementsAre(std::pair(0, 2)));
}

TEST(Hazards, ACountDownDoesNotCountAnotherQueue) {
  const auto With = [](const std::string &Second) {
    return hazardsIn("[B------:R-:W5:-:S02] LDS R2, [RZ]\n"
                     "[B------:R-:W5:-:S02] " +
                     Second +
                     "\n[B------:R-:W-:-:S05] DEPBAR.LE SB5, 0x1\n"
                     "[B------:R-:W-:-:S02] MOV R4, R2");
  };
  EXPECT_THAT(With("LDS R3, [RZ]"), testing::IsEmpty());
  EXPECT_THAT(With("MUFU.RCP R3, R0"), testing::ElementsAre(std::pair(0, 3)));
}

TEST(Hazards, OppositeGuardsMeetWhenALoopTurnsThePredicate) {
  EXPECT_THAT(hazardsIn(".L_1: [B------:R-:W-:Y:S15] PLOP3.LUT P1, PT, P1, PT, "
                        "PT, 0x8, 0x0\n"
                        "[B------:R-:W4:-:S02] @P1 LDS R10, [RZ]\n"
                        "[B------:R-:W-:-:S06] @!P1 FADD R11, R10, R11\n"
                        "[B------:R-:W-:-:S05] BRA `(.L_1)"),
              testing::ElementsAre(std::pair(1, 2)));
}

TEST(Hazards, AProductNeedsAnArrivalBehindAWrite) {
  const std::string Write = "[B------:R-:W-:Y:S15] MOV R5, RZ\n";
  const std::string Arrive = "[B------:R-:W-:-:S01] WARPGROUP.ARRIVE\n";
  const std::string Product =
      "[B------:R-:W-:-:S01] HGMMA.64x8x16.F32 R4, gdesc[UR8], R4, gsb0";
  EXPECT_THAT(hazardsIn(Write + Arrive + Product), testing::IsEmpty());
  EXPECT_THAT(hazardsIn(Arrive + Write + Product),
              testing::ElementsAre(std::pair(1, 2)));
}

TEST(Reuse, AFlagGoesStaleWhenItsRegisterIsWritten) {
  const SlotFinder ByPosition = [](uint32_t, size_t Operand) {
    return Operand;
  };
  Function F = functionOf("[B------:R-:W-:-:S01] FMUL R0, R1.reuse, "
                          "R2\n[B------:R-:W-:-:S06] MOV R1, 0x0\n"
                          "[B------:R-:W-:-:S01] FMUL R3, R1, R4");
  EXPECT_EQ(findStaleReuse(F, ByPosition).size(), 1U);
  chooseReuse(F, {false, true, false}, ByPosition);
  EXPECT_THAT(findStaleReuse(F, ByPosition), testing::IsEmpty());
}

} // namespace
} // namespace cf::sass
