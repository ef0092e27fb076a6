// The table of segments cannot grow where it is, and strip breaks a file that
// has it elsewhere. So a segment of notes gives up its entry, or else the last
// loaded segment is made longer.

#include "isa/cubin/LoadedSpace.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <optional>

namespace cf::cubin {
namespace {

using namespace llvm::ELF;

constexpr uint64_t MinPage = 4096;
constexpr uint64_t MaxPage = 2 << 20;
constexpr uint64_t ContentAlignment = 16;
/// Making a segment longer puts its zeroed variables into the file.
constexpr uint64_t FewZeros = 1 << 20;
constexpr uint64_t MaxZeros = 1 << 30;

void requireUsual(bool Holds) {
  checkFormat(Holds, "the file's segments are damaged, or laid out in a way "
                     "that leaves no room for longer code");
}

/// Whether the segment has only notes that the program runs as well without.
/// Any unknown one may be read at run time, as .note.counterflow is.
bool isSpare(const ElfFile &File, const Elf64_Phdr &Segment,
             bool MayLoseBuildId) {
  const bool HasProperties =
      std::ranges::count(File.Segments, PT_GNU_PROPERTY, &Elf64_Phdr::p_type);
  uint64_t Spare = 0;
  for (const ElfFile::Section &S : File.Sections)
    if (S.Header.sh_offset - Segment.p_offset < Segment.p_filesz &&
        (S.Name == ".note.ABI-tag" ||
         (S.Name == ".note.gnu.property" && HasProperties) ||
         (S.Name == ".note.gnu.build-id" && MayLoseBuildId)))
      Spare += S.Bytes.size();
  return Spare == Segment.p_filesz;
}

class Mover {
public:
  Mover(const ElfFile &File, uint32_t Section, std::string_view Content)
      : File(File), Header(File.Header), Segments(File.Segments),
        Section(Section), Content(Content) {
    for (const ElfFile::Section &S : File.Sections)
      Sections.push_back(S.Header);
  }

  std::string run();

private:
  [[nodiscard]] std::optional<size_t> spareNote(bool MayLoseBuildId) const;
  void addSegment(size_t Note, size_t Last);
  void extend(Elf64_Phdr &Last, uint64_t Start);

  const ElfFile &File;
  Elf64_Ehdr Header;
  std::vector<Elf64_Phdr> Segments;
  std::vector<Elf64_Shdr> Sections;
  uint32_t Section;
  std::string_view Content;
  std::string Out;
};

std::optional<size_t> Mover::spareNote(bool MayLoseBuildId) const {
  // Linkers make one for each alignment, and each takes a pass to judge.
  constexpr int MaxNotes = 8;
  int Notes = 0;
  for (size_t Index = 0; Index < Segments.size() && Notes < MaxNotes; ++Index)
    if (Segments[Index].p_type == PT_NOTE) {
      if (isSpare(File, Segments[Index], MayLoseBuildId))
        return Index;
      ++Notes;
    }
  return std::nullopt;
}

void Mover::addSegment(size_t Note, size_t Last) {
  const Elf64_Phdr Below = Segments[Last];
  const uint64_t Page = std::max(Below.p_align, MinPage);
  requireUsual(Page <= MaxPage);
  Out = File.Bytes;
  Out.resize(llvm::alignTo(Out.size(), ContentAlignment));
  const uint64_t Address =
      llvm::alignTo(Below.p_vaddr + Below.p_memsz, Page) + Out.size() % Page;
  // Loaders expect the loaded segments in the order of their addresses.
  Segments.insert(Segments.begin() + Last + 1,
                  {PT_LOAD, PF_R, Out.size(), Address, Address, Content.size(),
                   Content.size(), Page});
  Segments.erase(Segments.begin() + Note + (Note > Last));
  Sections[Section].sh_offset = Out.size();
  Sections[Section].sh_addr = Address;
  Out += Content;
}

/// Start is the content's offset within the segment.
void Mover::extend(Elf64_Phdr &Last, uint64_t Start) {
  const uint64_t OldEnd = Last.p_offset + Last.p_filesz;
  for (const Elf64_Phdr &S : Segments)
    requireUsual(S.p_filesz == 0 || S.p_offset + S.p_filesz <= OldEnd);
  requireUsual(Header.e_phoff >= OldEnd ||
               Header.e_phoff + bytesOfEntries(Segments).size() <=
                   Last.p_offset + std::min(Start, Last.p_filesz));
  Out = File.Bytes.substr(0, OldEnd);
  Out.resize(Last.p_offset + Start);
  Out += Content;
  Last.p_filesz = Last.p_memsz = Start + Content.size();

  // What follows is not loaded, and keeps its alignment.
  const uint64_t Shift =
      llvm::alignTo(std::max<uint64_t>(Out.size(), OldEnd) - OldEnd, MinPage);
  Out.resize(OldEnd + Shift);
  Out += File.Bytes.substr(OldEnd);
  if (Header.e_shoff >= OldEnd)
    Header.e_shoff += Shift;
  if (Header.e_phoff >= OldEnd)
    Header.e_phoff += Shift;
  for (Elf64_Shdr &S : Sections) {
    if (S.sh_type == SHT_NOBITS &&
        (S.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
        S.sh_addr >= Last.p_vaddr) {
      S.sh_type = SHT_PROGBITS;
      S.sh_offset = Last.p_offset + S.sh_addr - Last.p_vaddr;
    } else if (!(S.sh_flags & SHF_ALLOC) && S.sh_offset >= OldEnd) {
      S.sh_offset += Shift;
    }
  }
  Sections[Section].sh_offset = Last.p_offset + Start;
  Sections[Section].sh_addr = Last.p_vaddr + Start;
}

std::string Mover::run() {
  size_t LastIndex = Segments.size();
  for (size_t Index = 0; Index < Segments.size(); ++Index)
    if (Segments[Index].p_type == PT_LOAD)
      LastIndex = Index;
  requireUsual(LastIndex < Segments.size());
  Elf64_Phdr &Last = Segments[LastIndex];
  requireUsual(Last.p_filesz <= Last.p_memsz &&
               Last.p_offset <= File.Bytes.size());
  const uint64_t Zeros = Last.p_memsz - Last.p_filesz;
  const uint64_t Start = Sections[Section].sh_addr - Last.p_vaddr;

  if (Zeros == 0 && Start <= Last.p_filesz &&
      Start + Sections[Section].sh_size == Last.p_filesz) {
    // An earlier edit has moved it here.
    extend(Last, Start);
  } else if (const auto Note = spareNote(/*MayLoseBuildId=*/Zeros > FewZeros)) {
    addSegment(*Note, LastIndex);
  } else {
    checkFormat(Zeros <= MaxZeros,
                "the file has no room for longer code, since its zeroed "
                "variables pass the limit of 1 GiB: edit its object instead");
    extend(Last, llvm::alignTo(Last.p_vaddr + Last.p_memsz, ContentAlignment) -
                     Last.p_vaddr);
  }

  Sections[Section].sh_size = Content.size();
  for (const auto &[Offset, Table] :
       {std::pair(Header.e_phoff, bytesOfEntries(Segments)),
        std::pair(Header.e_shoff, bytesOfEntries(Sections))}) {
    requireUsual(Offset + Table.size() <= Out.size());
    Out.replace(Offset, Table.size(), Table);
  }
  writeAt(Out, 0, Header);
  return std::move(Out);
}

} // namespace

std::string withSectionAtEnd(const ElfFile &File, uint32_t Section,
                             std::string_view Content) {
  return Mover(File, Section, Content).run();
}

} // namespace cf::cubin
