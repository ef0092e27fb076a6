// Packing counters into registers.

#include "passes/twins/CounterWords.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace cf::passes::twins {
namespace {

CounterRanges numbered(const std::vector<uint64_t> &Bounds, uint64_t Step = 0) {
  CounterRanges Counters;
  for (const uint64_t Bound : Bounds)
    Counters.emplace(Counters.size() + 1, CounterRange{Bound, Step});
  return Counters;
}

TEST(CounterWords, FewFlagsGetFieldsAndManyGetBits) {
  // A warp's sum of flags is at most 32, which takes 6 bits: 5 to a word.
  const auto Few = packCounters(numbered(std::vector<uint64_t>(10, 1)), 16);
  ASSERT_EQ(Few.size(), 2U);
  EXPECT_EQ(Few[1].FieldBits, 6U);
  const auto Many = packCounters(numbered(std::vector<uint64_t>(40, 1)), 16);
  ASSERT_EQ(Many.size(), 2U);
  EXPECT_EQ(Many[1].First, 33U);
  EXPECT_EQ(Many[1].Fields, 8U);
}

TEST(CounterWords, NarrowCountersTakeAQuarterOfTheRegisters) {
  const std::vector<uint64_t> Unbounded(6, 0);
  EXPECT_EQ(registersOf(packCounters(numbered(Unbounded), 16)), 12U);
  EXPECT_EQ(registersOf(packCounters(numbered(Unbounded, 1), 16)), 3U);
  EXPECT_EQ(registersOf(packCounters(numbered(Unbounded, 1U << 31), 16)), 6U);
}

RC_GTEST_PROP(CounterWords, NoFieldCanOverflow, ()) {
  auto Counters = numbered(*rc::gen::container<std::vector<uint64_t>>(
      rc::gen::element<uint64_t>(0, 1, 1, 1, 2, 31, 32, 2047, 2048,
                                 (1U << 27) - 1, 1U << 27, 0xffffffff,
                                 0x100000000)));
  for (auto &[Counter, Range] : Counters)
    Range.Step =
        *rc::gen::element<uint64_t>(0, 1, 1024, 1025, 1U << 31, (1U << 31) + 1);
  const unsigned Registers = *rc::gen::inRange(0U, 40U);
  uint32_t Next = 1;
  unsigned Used = 0;
  for (const CounterWord &Word : packCounters(Counters, Registers)) {
    RC_ASSERT(Word.First == Next);
    RC_ASSERT(Word.Fields * Word.FieldBits <= 32U);
    Used += Word.Bits / 32;
    for (; Word.holds(Next); ++Next) {
      const auto [Bound, Step] = Counters.at(Next);
      const uint64_t Room = uint64_t{1} << Word.FieldBits;
      const uint64_t Full =
          (Word.FullBits >> ((Next - Word.First) * Word.FieldBits)) % Room;
      // A field that has none of its full bits is below the lowest of them.
      const uint64_t Most = (Full & -Full) - 1 + Step;
      if (Word.canFill(Next))
        RC_ASSERT(Step != 0U && (Word.CanBeLarge ? Most : 32 * Most) < Room);
      else if (Word.CanBeLarge)
        RC_ASSERT(Word.Fields == 1U &&
                  (Word.Bits == 64U || (Bound != 0U && Bound < Room)));
      else if (Word.FieldBits == 1)
        RC_ASSERT(Bound == 1U);
      else
        RC_ASSERT(Bound != 0U && 32 * Bound < Room);
    }
  }
  RC_ASSERT(Used <= Registers);
  RC_ASSERT(Next > Counters.size() || Used + 2 > Registers);
}

} // namespace
} // namespace cf::passes::twins
