// containers.test checks what is compressed here against cuobjdump.

#include "isa/cubin/FatBinary.h"
#include "Samples.h"

#include <gmock/gmock.h>

namespace cf::cubin::sample {
namespace {

TEST(FatBinary, AnImageIsReplacedAndPadded) {
  const auto Around = [](const std::string &Middle) {
    return fatBinary(image(1, "ptx") + image(2, Middle) + image(2, "last"));
  };
  const std::string Bytes = Around(std::string(32, 'x'));
  const FatBinary File(Bytes);
  EXPECT_TRUE(File.images().at(0).IsPtx);
  EXPECT_EQ(File.with({}), Bytes);
  EXPECT_EQ(File.with({{1, "new"}}), Around("new"));
  EXPECT_EQ(File.with({{1, "new"}}, Bytes.size()),
            Around("new" + std::string(29, '\0')));
}

TEST(FatBinary, AnImageKeepsItsCompression) {
  const std::string Old(300, 'o');
  const std::string New(5000, 'n');
  for (const std::string &Packed : {zstdImage(Old), lz4Image(Old)}) {
    const std::string Bytes = fatBinary(Packed);
    EXPECT_EQ(FatBinary(Bytes).contentOf(0), Old);
    const std::string Edited = FatBinary(Bytes).with({{0, New}});
    EXPECT_LT(Edited.size(), 200U);
    EXPECT_EQ(Edited.substr(16 + 40, 8), Packed.substr(40, 8));
    EXPECT_EQ(FatBinary(Edited).contentOf(0), New);
  }
}

TEST(FatBinary, AFalseSizeIsRefused) {
  for (const uint64_t Flag : {0x2000, 0x8000})
    for (const auto &[Size, Why] :
         {std::pair(uint64_t{1} << 40, "limit of 512 MiB"), {99, "damaged"}}) {
      const std::string Bytes = fatBinary(image(2, "\x10x", Flag, Size));
      EXPECT_THAT([&] { return FatBinary(Bytes).contentOf(0); },
                  testing::ThrowsMessage<FormatError>(testing::HasSubstr(Why)));
    }
}

TEST(FatBinary, OnlyZerosMayLieBetweenTwo) {
  const std::string One = fatBinary(image(1, "ptx"));
  EXPECT_EQ(FatBinary::allIn(One + std::string(8, '\0') + One).size(), 2U);
  EXPECT_THROW(FatBinary::allIn(One + "junk" + One), FormatError);
}

} // namespace
} // namespace cf::cubin::sample
