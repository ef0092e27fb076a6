// Reuse distances, against a stack that is searched and shifted.

#include "report/traces/CacheModel.h"
#include "report/traces/ReuseStack.h"

#include <gtest/gtest.h>
#include <random>
#include <rapidcheck/gtest.h>

namespace cf::report {
namespace {

RC_GTEST_PROP(ReuseStack, AgreesWithANaiveStack, (uint32_t Seed)) {
  // Long enough for the times to be renumbered often.
  constexpr int Uses = 6000;
  std::mt19937_64 Random(Seed);
  const uint64_t Sectors = 1 + (Random() % 700);
  const uint64_t Spread = uint64_t{1} << (Random() % 40);
  const uint32_t Depth = Seed % 2 == 0 ? 1 << 30 : 1 + (Random() % 300);
  ReuseStack Stack(Depth);
  std::vector<uint64_t> Naive;
  for (int Use = 0; Use < Uses; ++Use) {
    const uint64_t Sector =
        Spread * (Random() % 3 == 0 ? Use % Sectors : Random() % Sectors);
    const auto Found = std::ranges::find(Naive, Sector);
    const uint32_t Distance = Found - Naive.begin();
    const bool IsFar = Found == Naive.end() || Distance >= Depth;
    if (Found != Naive.end())
      Naive.erase(Found);
    Naive.insert(Naive.begin(), Sector);
    const ReuseStack::Use Told = Stack.use(Sector);
    if (Told.Distance != (IsFar ? ReuseStack::Far : Distance) ||
        std::exchange(*Told.Flags, 1) == IsFar)
      RC_FAIL("use " + std::to_string(Use) + " differs");
  }
}

// The spellings are those of ptxas for sm_75 and sm_90.
TEST(CacheModel, OnlyStrongAccessesBypassL1) {
  for (const char *Opcode :
       {"ld.global.f32", "ld.global.nc.f32", "LDG.E", "LDG.E.SYS",
        "LDG.E.CONSTANT.SYS", "STG.E.SYS", "LDG.E.STRONG.SM"})
    EXPECT_FALSE(bypassesL1(Opcode)) << Opcode;
  for (const char *Opcode :
       {"ld.global.cg.f32", "ld.volatile.global.f32", "LDG.E.STRONG.GPU",
        "LDG.E.STRONG.SYS", "LDGSTS.E.BYPASS.128"})
    EXPECT_TRUE(bypassesL1(Opcode)) << Opcode;
}

} // namespace
} // namespace cf::report
