// Strings, ranges, patterns and demangled names.

#include "support/Demangle.h"
#include "support/Errors.h"
#include "support/Pattern.h"
#include "support/Ranges.h"
#include "support/Strings.h"

#include <gmock/gmock.h>

namespace cf {
namespace {

using testing::ElementsAre;

TEST(Strings, FindsAWordAmongNamesAndPrefixes) {
  for (const char *Word : {"ld", "st", "red", "redux"})
    EXPECT_TRUE(isAmong(Word, "ld red* st")) << Word;
  for (const char *Word : {"", "l", "ldu", "re", "ld red"})
    EXPECT_FALSE(isAmong(Word, "ld red* st")) << Word;
}

TEST(Strings, TrimsOnlyTheEnds) {
  EXPECT_EQ(trim(" \t a b\r\n"), "a b");
  EXPECT_EQ(trim(" \n"), "");
  EXPECT_EQ(trim("\xa0"), "\xa0");
}

TEST(Strings, SplitKeepsEmptyParts) {
  EXPECT_THAT(split(",a,,b,", ','), ElementsAre("", "a", "", "b", ""));
  EXPECT_THAT(split("", ','), ElementsAre(""));
}

TEST(Strings, SplitLinesDropsIndentation) {
  EXPECT_THAT(splitLines("\ta \n\n  b"), ElementsAre("a ", "", "b"));
  EXPECT_THAT(splitLines("a\n"), ElementsAre("a"));
  EXPECT_THAT(splitLines(""), ElementsAre());
}

TEST(Strings, JoinsEmptyPartsToo) {
  EXPECT_EQ(join({"", "a", ""}, ", "), ", a, ");
  EXPECT_EQ(join({}, ", "), "");
}

TEST(Strings, BaseNameFollowsTheLastSlash) {
  EXPECT_EQ(baseName("/a/b.cu"), "b.cu");
  EXPECT_EQ(baseName("b.cu"), "b.cu");
  EXPECT_EQ(baseName("a/"), "");
}

TEST(Strings, ACountIsDigitsThatFit) {
  EXPECT_EQ(parseCount("007"), 7U);
  EXPECT_EQ(parseCount("18446744073709551615"), UINT64_MAX);
  for (const char *Bad :
       {"", " 1", "1 ", "+1", "-1", "1.0", "0x1", "18446744073709551616"})
    EXPECT_EQ(parseCount(Bad), std::nullopt) << Bad;
}

std::vector<uint64_t> membersUpToTen(std::string_view Text) {
  std::vector<uint64_t> Members;
  for (uint64_t Number = 0; Number <= 10; ++Number)
    if (Ranges::parse(Text).value().contains(Number))
      Members.push_back(Number);
  return Members;
}

TEST(Ranges, HoldBothEnds) {
  EXPECT_THAT(membersUpToTen("1, 3 - 5,9-"), ElementsAre(1, 3, 4, 5, 9, 10));
  EXPECT_TRUE(Ranges::parse("9-").value().contains(UINT64_MAX));
}

TEST(Ranges, MayOverlapAndComeInAnyOrder) {
  EXPECT_THAT(membersUpToTen("8,3-4,2-6,6"), ElementsAre(2, 3, 4, 5, 6, 8));
}

TEST(Ranges, RefuseWhatIsNoList) {
  for (const char *Bad :
       {"", "0", "0-3", "-3", "5-4", "1-2-3", "1,", "a", "1-b"})
    EXPECT_FALSE(Ranges::parse(Bad)) << Bad;
}

TEST(Pattern, IsFoundAnywhereUnlessAnchored) {
  EXPECT_TRUE(Pattern(R"(gemm\d+)").isFoundIn("sgemm80(float*)"));
  EXPECT_FALSE(Pattern("^gemm").isFoundIn("sgemm"));
}

TEST(Pattern, LooksAhead) {
  const Pattern NotCub("^(?!.*cub::)");
  EXPECT_TRUE(NotCub.isFoundIn("saxpy"));
  EXPECT_FALSE(NotCub.isFoundIn("void cub::Scan"));
}

TEST(Pattern, TakesALongNameOnASmallStack) {
  EXPECT_TRUE(Pattern("^a.*b$").isFoundIn(std::string(200'000, 'a') + "b"));
}

TEST(Pattern, RefusesBadSyntaxAndBackReferences) {
  EXPECT_THROW(Pattern("("), Error);
  EXPECT_THROW(Pattern(R"((a)\1)"), Error);
}

TEST(Demangle, SpellsOutACxxName) {
  EXPECT_EQ(demangled("_Z5saxpyifPfS_"), "saxpy(int, float, float*, float*)");
  const std::string Long(2000, 'k');
  EXPECT_EQ(demangled("_Z2000" + Long + "v"), Long + "()");
}

TEST(Demangle, LeavesOtherNamesAlone) {
  for (const char *Name : {"", "f", "main", "_Z", "_Z9cut"})
    EXPECT_EQ(demangled(Name), Name);
}

} // namespace
} // namespace cf
