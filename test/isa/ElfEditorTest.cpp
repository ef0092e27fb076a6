// An edited file must be the one that would have been built with those bytes.

#include "isa/cubin/ElfEditor.h"
#include "Samples.h"

#include <gtest/gtest.h>

namespace cf::cubin::sample {
namespace {

/// The code starts at 128, and the data at the next multiple of 128 after it.
std::string loadable(uint64_t Code, uint64_t Shared) {
  const uint64_t Data = 128 + (Code + 127) / 128 * 128;
  const auto Build = [&](uint64_t Table) {
    return elf(
        EM_CUDA, ET_EXEC,
        {{".text.k", std::string(Code, 'k'), SHT_PROGBITS, 128, SHF_ALLOC},
         {".data", "12345678", SHT_PROGBITS, 128, SHF_ALLOC},
         {".shared", std::string(Shared, '\0'), SHT_NOBITS, 4, SHF_ALLOC}},
        {{PT_PHDR, PF_R, Table, 0, 0, 168, 168, 8},
         {PT_LOAD, PF_X, 128, 0, 0, Code, Code, 8},
         {PT_LOAD, PF_W, Data, 0, 0, 8, 8 + Shared, 8}});
  };
  return Build(Build(0).size() - 168);
}

/// Section 2 lies at offset 64 + Skip, within section 1.
std::string overlapping(uint64_t Skip) {
  std::string File = elf(EM_CUDA, ET_REL, {{"a", "12345678"}, {"b", ""}});
  const uint64_t Second = readAt<Elf64_Ehdr>(File, 0).e_shoff + 128;
  return File.replace(Second + offsetof(Elf64_Shdr, sh_offset), 16,
                      raw(64 + Skip, 8 - Skip));
}

TEST(ElfEditor, SectionsAndSegmentsFollowAChangeOfSize) {
  for (const uint64_t Code : {16, 240, 256, 272, 4096}) {
    ElfEditor File(loadable(256, 64));
    File.find(".text.k")->Bytes.resize(Code, 'k');
    File.find(".shared")->Header.sh_size = 100;
    EXPECT_EQ(File.write(), loadable(Code, 100)) << Code;
  }
}

TEST(ElfEditor, GapsAndTrailingBytesAreKept) {
  std::string Bytes = loadable(16, 0) + "tail";
  Bytes.replace(200, 3, "gap");
  ElfEditor File(Bytes);
  EXPECT_EQ(File.write(), Bytes);
  File.find(".text.k")->Bytes.resize(500);
  EXPECT_NE(File.write().find("gap"), std::string::npos);
  EXPECT_TRUE(File.write().ends_with("tail"));
}

TEST(ElfEditor, SharedBytesChangeTogetherUnlessTheyDiffer) {
  ElfEditor File(overlapping(0));
  File.find("b")->Bytes = "a longer text";
  ElfEditor Together(File.write());
  EXPECT_EQ(Together.find("a")->Bytes, "a longer text");
  EXPECT_EQ(Together.find("b")->Header.sh_offset, 64U);
  File.find("a")->Bytes = "other";
  ElfEditor Apart(File.write());
  EXPECT_EQ(Apart.find("a")->Bytes, "other");
  EXPECT_EQ(Apart.find("b")->Bytes, "a longer text");

  ElfEditor Partly(overlapping(4));
  Partly.find("a")->Bytes = "ab";
  ElfEditor Parted(Partly.write());
  EXPECT_EQ(Parted.find("a")->Bytes, "ab");
  EXPECT_EQ(Parted.find("b")->Bytes, "5678");
}

TEST(ElfEditor, AddedSectionsMayOutgrowTheHeadersCount) {
  ElfEditor File(loadable(16, 0));
  Elf64_Shdr Header{};
  Header.sh_type = SHT_PROGBITS;
  Header.sh_addralign = 4;
  while (File.Sections.size() < SHN_LORESERVE)
    File.add("s", Header, "");
  EXPECT_EQ(File.add("last", Header, "text"), SHN_LORESERVE);
  const std::string Bytes = File.write();
  const auto Start = readAt<Elf64_Ehdr>(Bytes, 0);
  EXPECT_EQ(Start.e_shnum, 0);
  EXPECT_EQ(readAt<Elf64_Shdr>(Bytes, Start.e_shoff).sh_size, 0xff01U);
  EXPECT_EQ(Start.e_phoff + 168, Bytes.size());
  ElfEditor Again(Bytes);
  EXPECT_EQ(Again.find("last")->Bytes, "text");
  EXPECT_EQ(Again.find("last")->Header.sh_offset % 4, 0U);
}

TEST(ElfEditor, DamageGivesAFormatErrorOrIsKept) {
  EXPECT_NE(damageOften(loadable(16, 8), 5000,
                        [](const std::string &Bytes) {
                          ElfEditor File(Bytes);
                          ASSERT_TRUE(File.write() == Bytes);
                          for (ElfEditor::Section &S : File.Sections)
                            S.Bytes.resize(S.Bytes.size() / 2 + 9);
                          File.add("new", {}, "");
                          EXPECT_FALSE(File.write().empty());
                        }),
            0U);
}

} // namespace
} // namespace cf::cubin::sample
