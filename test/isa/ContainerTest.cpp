// containers.test has the files of real compilers and linkers, and runs them.

#include "isa/cubin/Container.h"
#include "Samples.h"
#include "isa/cubin/ElfFile.h"

#include <gmock/gmock.h>

namespace cf::cubin::sample {
namespace {

std::string fatOf(size_t CodeBytes) {
  return fatBinary(image(2, cubinOf(CodeBytes)));
}

/// Two fat binaries, each with a symbol. The second is also reached through
/// the first's symbol, once from 4 bytes in front as by an instruction.
std::string objectOf(size_t CodeBytes) {
  const std::string First = fatOf(CodeBytes);
  const std::string Second = fatOf(8);
  const int64_t Offset = First.size();
  return elf(
      EM_X86_64, ET_REL,
      {{".nv_fatbin", First + Second},
       {".symtab",
        raw(Elf64_Sym{}, Elf64_Sym{0, STT_OBJECT, 0, 1, 0, First.size()},
            Elf64_Sym{0, STT_OBJECT, 0, 1, First.size(), Second.size()}),
        SHT_SYMTAB},
       {".rela.data",
        raw(Elf64_Rela{0, 1ULL << 32, -4}, Elf64_Rela{8, 1ULL << 32, Offset},
            Elf64_Rela{16, 1ULL << 32, Offset - 4},
            Elf64_Rela{24, 2ULL << 32, 0}),
        SHT_RELA, 8, 0, 2}});
}

/// The member's header is at 80, and the second member follows it.
std::string archiveOf(const std::string &Object) {
  const auto Member = [](std::string Name, const std::string &Bytes) {
    Name.resize(48, ' ');
    Name += std::to_string(Bytes.size());
    Name.resize(58, ' ');
    return Name + "`\n" + Bytes;
  };
  const auto Big = [](uint32_t Value) { return __builtin_bswap32(Value); };
  return "!<arch>\n" +
         Member("/", raw(Big(1), Big(80 + 60 + Object.size())) + "sym" + '\0') +
         Member("a.o/", Object) + Member("b.txt/", "text");
}

/// The note is at 64, the wrapper at 80 and the fat binary at 104.
std::string programOf(const std::string &Note, uint64_t Pointer = 104) {
  const std::string Fat = fatOf(8);
  const uint64_t End = 104 + Fat.size();
  return elf(EM_X86_64, ET_DYN,
             {{Note, std::string(16, 'n'), SHT_NOTE, 8, SHF_ALLOC},
              {".nvFatBinSegment", raw(0x466243B1U, 1U, Pointer, uint64_t{0}),
               SHT_PROGBITS, 8, SHF_ALLOC},
              {".nv_fatbin", Fat, SHT_PROGBITS, 8, SHF_ALLOC},
              {".bss", std::string(64, '\0'), SHT_NOBITS, 8, SHF_ALLOC}},
             {{PT_LOAD, PF_W, 0, 0, 0, End, End + 64, 4096},
              {PT_NOTE, PF_R, 64, 64, 64, 16, 16, 4}});
}

auto refusal(const char *Why) {
  return testing::ThrowsMessage<FormatError>(testing::HasSubstr(Why));
}

TEST(Container, SymbolsRelocationsAndIndexFollow) {
  for (const size_t Size : {8, 64, 4000}) {
    EXPECT_EQ(Container(objectOf(64)).with({{0, cubinOf(Size)}}),
              objectOf(Size));
    EXPECT_EQ(Container(archiveOf(objectOf(64))).with({{0, cubinOf(Size)}}),
              archiveOf(objectOf(Size)));
  }
  EXPECT_EQ(Container(archiveOf(objectOf(8))).cubins().at(1).Member, "a.o");
}

TEST(Container, OnlyASpareNoteBecomesALoadedSegment) {
  for (const auto &[Note, Type] : {std::pair(".note.ABI-tag", PT_LOAD),
                                   {".note.gnu.build-id", PT_NOTE},
                                   {".note.counterflow", PT_NOTE}}) {
    const std::string Bytes =
        Container(programOf(Note)).with({{0, cubinOf(999)}});
    const ElfFile File(Bytes);
    EXPECT_EQ(File.Segments.at(1).p_type, Type) << Note;
    const Elf64_Phdr &Last = File.Segments[Type == PT_LOAD];
    EXPECT_EQ(Bytes.substr(Last.p_offset, Last.p_filesz)
                  .substr(readAt<uint64_t>(Bytes, 88) - Last.p_vaddr),
              fatOf(999));
  }
}

TEST(Container, CodeThatNothingPointsToCannotMove) {
  const Container File(programOf(".note", /*Pointer=*/0));
  EXPECT_THAT([&] { return File.with({{0, cubinOf(99)}}); },
              refusal("no pointer"));
}

TEST(Container, EntriesAreDescribed) {
  const Container File(fatBinary(image(1, "ptx") + zstdImage(cubinOf(8)) +
                                 image(2, cubinOf(16) + "padding", 1 << 21)));
  ASSERT_EQ(File.cubins().size(), 2U);
  EXPECT_TRUE(File.hasPtx());
  EXPECT_TRUE(File.cubins()[0].IsCompressed);
  EXPECT_EQ(File.cubins()[1].Architecture, 90U);
  EXPECT_EQ(File.cubins()[1].Suffix, 'f');
  EXPECT_EQ(File.cubin(0), cubinOf(8));
  EXPECT_EQ(File.cubin(1), cubinOf(16));
  EXPECT_TRUE(Container(fatBinary(image(1, "ptx"))).cubins().empty());
  const std::string Specific =
      elf(EM_CUDA, ET_EXEC, {{".nv.compat", raw(0x00010902U)}});
  EXPECT_EQ(Container(Specific).cubins().at(0).Suffix, 'a');
}

TEST(Container, ErrorsNameTheCause) {
  for (const auto &[Bytes, Why] : {
           std::pair<std::string, const char *>("", "is empty"),
           {"some text", "no code for a GPU"},
           {elf(EM_X86_64, ET_REL, {}), "no code for a GPU"},
           {"!<thin>\n", "thin archive"},
           {cubinOf(8).substr(0, 100), "a cubin is cut off"},
           {fatOf(8).substr(0, 100), "a fat binary is cut off"},
           {objectOf(8).substr(0, 100), "the file is cut off"},
           {archiveOf(objectOf(8)).substr(0, 200), "the archive is cut off"},
           {archiveOf(objectOf(8).substr(0, 100)), "in its member a.o"},
       })
    EXPECT_THAT([&] { return Container(Bytes); }, refusal(Why));

  std::string Other = cubinOf(8);
  Other[offsetof(Elf64_Ehdr, e_flags)] = 80;
  const Container File(fatOf(8));
  EXPECT_THAT([&] { return File.with({{0, Other}}); }, refusal("for sm_80"));
  EXPECT_THAT([&] { return File.with({{0, "text"}}); }, refusal("no 64-bit"));
}

TEST(Container, DamageGivesOnlyFormatErrors) {
  const std::string Longer = cubinOf(200);
  const auto Edit = [&](const std::string &Bytes) {
    const Container File(Bytes);
    ASSERT_TRUE(File.with({}) == Bytes);
    for (size_t Index = 0; Index < File.cubins().size(); ++Index)
      const Container Again(File.with({{Index, Longer}}));
  };
  for (const std::string &Whole :
       {cubinOf(8), fatBinary(zstdImage(cubinOf(8)) + lz4Image(cubinOf(8))),
        objectOf(8), archiveOf(objectOf(8)), programOf(".note.ABI-tag"),
        programOf(".note.counterflow")})
    EXPECT_NE(damageOften(Whole, 2000, Edit), 0U);
}

} // namespace
} // namespace cf::cubin::sample
