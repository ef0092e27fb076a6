// LLVM's reader takes NVIDIA's sections without bytes for damage, and needs
// aligned input, which a member of an archive is not.

#include "isa/cubin/ElfFile.h"

#include <algorithm>
#include <bit>

namespace cf::cubin {

using namespace llvm::ELF;

static_assert(std::endian::native == std::endian::little);

bool hasBytes(const Elf64_Ehdr &File, const Elf64_Shdr &Section) {
  enum : uint32_t {
    Global = SHT_LOPROC + 0x7,
    Local = SHT_LOPROC + 0x9,
    Shared = SHT_LOPROC + 0xa,
    ReservedShared = SHT_LOPROC + 0x15,
  };
  switch (Section.sh_type) {
  case SHT_NULL:
  case SHT_NOBITS:
    return false;
  case Global:
  case Local:
  case Shared:
  case ReservedShared:
    return File.e_machine != EM_CUDA;
  default:
    return true;
  }
}

bool ElfFile::isOne(std::string_view Bytes) {
  return Bytes.starts_with("\177ELF\2\1");
}

ElfFile::ElfFile(std::string_view Bytes) : Bytes(Bytes) {
  checkFormat(isOne(Bytes), "the file is no 64-bit little-endian ELF file");
  Header = readAt<Elf64_Ehdr>(Bytes, 0);
  const auto Take = [&](uint64_t Offset, uint64_t Count, uint64_t Size) {
    if (Count == 0)
      return std::string_view();
    checkFormat(Offset <= Bytes.size() &&
                    Count <= (Bytes.size() - Offset) / Size,
                "the file is cut off or damaged");
    End = std::max(End, Offset + Count * Size);
    return Bytes.substr(Offset, Count * Size);
  };

  // Section 0 holds the figures that outgrow the header's 16 bits.
  Elf64_Shdr First{};
  uint64_t SectionCount = 0;
  if (Header.e_shoff != 0) {
    First = readAt<Elf64_Shdr>(Bytes, Header.e_shoff);
    SectionCount = Header.e_shnum ? Header.e_shnum : First.sh_size;
    NamesIndex =
        Header.e_shstrndx == SHN_XINDEX ? First.sh_link : Header.e_shstrndx;
    checkFormat(Header.e_shentsize == sizeof First &&
                    First.sh_type == SHT_NULL && NamesIndex < SectionCount,
                "the file is damaged: its table of sections is invalid");
  }
  const uint64_t SegmentCount =
      Header.e_phnum == UINT16_MAX ? First.sh_info : Header.e_phnum;
  checkFormat(SegmentCount == 0 || Header.e_phentsize == sizeof(Elf64_Phdr),
              "the file is damaged: its table of segments is invalid");
  Segments = readEntries<Elf64_Phdr>(
      Take(Header.e_phoff, SegmentCount, sizeof(Elf64_Phdr)));
  for (const Elf64_Phdr &S : Segments)
    Take(S.p_offset, S.p_filesz, 1);

  uint64_t Total = 0;
  const auto Count = [&](std::string_view Part) {
    Total += Part.size();
    checkFormat(Total <= MaxOverlap * Bytes.size(),
                "the file is damaged: too many of its sections overlap");
    return Part;
  };
  for (const Elf64_Shdr &S : readEntries<Elf64_Shdr>(
           Take(Header.e_shoff, SectionCount, sizeof(Elf64_Shdr))))
    Sections.push_back(
        {"", S,
         Count(Take(S.sh_offset, hasBytes(Header, S) ? S.sh_size : 0, 1))});
  if (NamesIndex == 0)
    return;
  const std::string_view Names = Sections[NamesIndex].Bytes;
  for (Section &S : Sections) {
    const size_t Start = S.Header.sh_name;
    checkFormat(Start <= Names.size(),
                "the file is damaged: a section has no name");
    S.Name = Count(Names.substr(Start, Names.find('\0', Start) - Start));
  }
}

} // namespace cf::cubin
