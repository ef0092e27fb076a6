#include "rewrite/cubin/Alignment.h"

#include "test/isa/SassCode.h"

namespace cf::rewrite {
namespace {

/// A letter stands for an instruction, and its capital for that with another
/// operand. The result has a digit for each origin, or a dash.
std::string originsOf(std::string_view Old, std::string_view New) {
  const auto FunctionOf = [](std::string_view Letters) {
    std::string Text;
    for (const char Letter : Letters)
      Text += std::string(1, static_cast<char>(std::toupper(Letter))) +
              (std::isupper(Letter) ? " R1\n" : " R0\n");
    return sass::functionOf(Text);
  };
  std::string Digits;
  for (const auto Origin : alignLines(FunctionOf(Old), FunctionOf(New)))
    Digits += Origin ? static_cast<char>('0' + *Origin) : '-';
  return Digits;
}

TEST(Alignment, LinesAreAddedRemovedMovedAndChanged) {
  EXPECT_EQ(originsOf("abc", "xabyc"), "-01-2");
  EXPECT_EQ(originsOf("abcd", "ad"), "03");
  EXPECT_EQ(originsOf("abcd", "cabd"), "2013");
  EXPECT_EQ(originsOf("abc", "axc"), "012");
  EXPECT_EQ(originsOf("abc", "axByc"), "0-1-2");
}

TEST(Alignment, EqualLinesGoByTheirNeighbours) {
  EXPECT_EQ(originsOf("xaxbxc", "axbxcx").substr(0, 5), "12345");
  EXPECT_EQ(originsOf("xxxx", "xxyxx"), "01-23");
}

} // namespace
} // namespace cf::rewrite
