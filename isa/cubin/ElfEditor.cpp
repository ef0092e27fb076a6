// write() cuts the old file into pieces, which are its header, its two tables
// and its sections, and copies them in their old order with the gaps between.

#include "isa/cubin/ElfEditor.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <span>
#include <utility>

namespace cf::cubin {
namespace {

using namespace llvm::ELF;

/// The largest page. More is taken for damage, so that it cannot fill memory.
constexpr uint64_t MaxAlignment = 2 << 20;

uint64_t validAlignment(uint64_t Given) {
  return std::bit_floor(std::clamp<uint64_t>(Given, 1, MaxAlignment));
}

struct Piece {
  uint64_t OldStart = 0;
  std::string_view Old;
  std::string_view New;
  uint64_t Alignment = 1;
  /// The loader maps it, so it moves only by multiples of Alignment.
  bool IsMapped = false;
  bool IsSection = false;
  uint64_t NewStart = 0;

  [[nodiscard]] uint64_t oldEnd() const { return OldStart + Old.size(); }
  [[nodiscard]] uint64_t newEnd() const { return NewStart + New.size(); }
};

void append(Piece &P, std::string &Out) {
  Out.append(((P.IsMapped ? P.OldStart : 0) - Out.size()) % P.Alignment, '\0');
  P.NewStart = Out.size();
  Out += P.New;
}

/// The pieces of a group overlap, and together they were Old.
void appendGroup(std::span<Piece *> Group, std::string_view Old,
                 std::string &Out) {
  const bool HasOnePlace = std::ranges::all_of(Group, [&](const Piece *P) {
    return P->IsSection && P->Old.size() == Old.size();
  });
  Piece Whole = *Group.front();
  if (Group.size() > 1)
    Whole.New = Old;
  for (const Piece *P : Group)
    if (HasOnePlace) {
      Whole.Alignment = std::max(Whole.Alignment, P->Alignment);
      if (Whole.New == Old)
        Whole.New = P->New;
    }
  append(Whole, Out);

  for (Piece *P : Group) {
    P->NewStart = Whole.NewStart + P->OldStart - Whole.OldStart;
    if (Group.size() == 1 || HasOnePlace) {
      if (P->New == P->Old || P->New == Whole.New)
        P->New = Whole.New;
      else
        append(*P, Out);
    } else if (P->New.size() != P->Old.size()) {
      append(*P, Out);
    } else if (P->New != P->Old) {
      Out.replace(P->NewStart, P->New.size(), P->New);
    }
  }
}

std::string layOut(std::span<Piece *> Sorted, std::string_view Old) {
  std::string Out;
  uint64_t Read = 0;
  while (!Sorted.empty()) {
    const Piece &First = *Sorted.front();
    const std::string_view Gap = Old.substr(Read, First.OldStart - Read);
    const bool IsPadding = !First.IsMapped && Gap.size() < First.Alignment &&
                           Gap.find_first_not_of('\0') == Gap.npos;
    if (!IsPadding)
      Out += Gap;
    Read = First.oldEnd();
    size_t Count = 1;
    for (; Count < Sorted.size() && Sorted[Count]->OldStart < Read; ++Count)
      Read = std::max(Read, Sorted[Count]->oldEnd());
    appendGroup(Sorted.first(Count),
                Old.substr(First.OldStart, Read - First.OldStart), Out);
    Sorted = Sorted.subspan(Count);
  }
  return Out += Old.substr(Read);
}

/// Filled has the pieces that had bytes, in their order, the header first.
void moveSegment(Elf64_Phdr &S, std::span<Piece *> Filled) {
  const auto From = [&](uint64_t Offset) {
    return std::ranges::lower_bound(Filled, Offset, {}, &Piece::OldStart);
  };
  const auto AsEnd = [&](uint64_t Offset) {
    if (Offset == 0)
      return Offset;
    const Piece &P = **std::prev(From(Offset));
    return Offset >= P.oldEnd() ? P.newEnd() + Offset - P.oldEnd()
                                : P.NewStart + Offset - P.OldStart;
  };
  const uint64_t OldEnd = S.p_offset + S.p_filesz;
  const auto First = From(S.p_offset);
  if (First != Filled.end() && (*First)->OldStart < OldEnd)
    S.p_offset += (*First)->NewStart - (*First)->OldStart;
  else
    S.p_offset = AsEnd(S.p_offset);
  if (S.p_filesz == 0)
    return;
  const uint64_t Size = std::max(AsEnd(OldEnd), S.p_offset) - S.p_offset;
  if (S.p_memsz != 0)
    S.p_memsz += Size - S.p_filesz;
  S.p_filesz = Size;
}

/// A cubin's writable segment ends with its sections that have no bytes. The
/// .nv.merc sections are a second copy, and in no segment.
uint64_t endOfMemory(const auto &File, uint64_t End) {
  for (const auto &S : File.Sections)
    if (!hasBytes(File.Header, S.Header) &&
        (S.Header.sh_flags & (SHF_ALLOC | MercuryFlag)) == SHF_ALLOC)
      End += -End % validAlignment(S.Header.sh_addralign) + S.Header.sh_size;
  return End;
}

/// Section 0 holds the figures that outgrow the header's 16 bits.
void setCounts(Elf64_Ehdr &Header, std::vector<Elf64_Shdr> &Sections,
               size_t Segments) {
  if (Header.e_phnum != UINT16_MAX)
    Header.e_phnum = Segments;
  else if (!Sections.empty())
    Sections[0].sh_info = Segments;
  if (Sections.empty())
    return;
  if (Header.e_shnum != 0 &&
      Sections.size() <= std::max<size_t>(Header.e_shnum, SHN_LORESERVE - 1)) {
    Header.e_shnum = Sections.size();
  } else {
    Header.e_shnum = 0;
    Sections[0].sh_size = Sections.size();
  }
}

} // namespace

ElfEditor::ElfEditor(std::string_view Bytes) : Original(Bytes) {
  const ElfFile File(Bytes);
  Header = File.Header;
  Segments = File.Segments;
  for (const ElfFile::Section &S : File.Sections)
    Sections.push_back({std::string(S.Name), S.Header, std::string(S.Bytes)});
}

ElfEditor::Section *ElfEditor::find(std::string_view Name) {
  const auto Found = std::ranges::find(Sections, Name, &Section::Name);
  return Found == Sections.end() ? nullptr : &*Found;
}

uint32_t ElfEditor::add(std::string Name, Elf64_Shdr Added, std::string Bytes) {
  const uint32_t Index = Header.e_shstrndx == SHN_XINDEX && !Sections.empty()
                             ? Sections[0].Header.sh_link
                             : Header.e_shstrndx;
  checkFormat(Index < Sections.size() &&
                  Sections[Index].Header.sh_type == SHT_STRTAB,
              "the file has no table for the names of its sections");
  std::string &Names = Sections[Index].Bytes;
  if (!Names.ends_with('\0'))
    Names += '\0';
  Added.sh_name = Names.size();
  Names += Name + '\0';
  Sections.push_back({std::move(Name), Added, std::move(Bytes)});
  return Sections.size() - 1;
}

std::string ElfEditor::write() const {
  const ElfFile Old(Original);
  assert(Sections.size() >= Old.Sections.size() && "a section was removed");
  const bool IsCubin = Header.e_machine == EM_CUDA;
  uint64_t Page = 0;
  for (const Elf64_Phdr &S : Segments)
    if (S.p_type == PT_LOAD && !IsCubin)
      Page = std::max(Page, validAlignment(S.p_align));
  const auto PieceAt = [&](uint64_t Start, uint64_t Size, std::string_view New,
                           uint64_t Alignment) {
    Start = std::min<uint64_t>(Start, Original.size());
    // What was out of line stays so, unless it changes.
    if (New.size() == Size)
      Alignment = llvm::MinAlign(Start, Alignment);
    return Piece{Start, Old.Bytes.substr(Start, Size), New, Alignment};
  };

  // New sections go in front of the table of sections, since NVIDIA's tools
  // take the end of the tables for the end of the file.
  std::vector<Piece> Pieces;
  std::vector<Elf64_Shdr> Headers;
  for (const Section &S : Sections) {
    const uint64_t Alignment = validAlignment(S.Header.sh_addralign);
    const std::string_view New =
        hasBytes(Header, S.Header) ? S.Bytes : std::string_view();
    Piece P{Old.Header.e_shoff, {}, New, Alignment};
    if (Pieces.size() < Old.Sections.size()) {
      const ElfFile::Section &Was = Old.Sections[Pieces.size()];
      P = PieceAt(Was.Header.sh_offset, Was.Bytes.size(), New, Alignment);
      P.IsMapped = Page != 0 && (Was.Header.sh_flags & SHF_ALLOC);
      if (P.IsMapped)
        P.Alignment = Page;
      else if (S.Header.sh_addralign != Was.Header.sh_addralign)
        P.Alignment = Alignment;
    }
    P.IsSection = true;
    Pieces.push_back(P);
    Headers.push_back(S.Header);
  }
  // The tables only take their room for now.
  std::vector<Elf64_Phdr> Moved = Segments;
  Pieces.push_back(
      PieceAt(0, sizeof Header, Old.Bytes.substr(0, sizeof Header), 1));
  Pieces.push_back(PieceAt(Old.Header.e_shoff,
                           Old.Sections.size() * sizeof(Elf64_Shdr),
                           bytesOfEntries(Headers), 8));
  Pieces.push_back(PieceAt(
      Old.Segments.empty() ? Original.size() : Old.Header.e_phoff,
      Old.Segments.size() * sizeof(Elf64_Phdr), bytesOfEntries(Moved), 8));

  // Nothing may come in front of the header.
  std::vector<Piece *> Sorted;
  Sorted.reserve(Pieces.size());
  for (Piece &P : Pieces)
    Sorted.push_back(&P);
  std::ranges::sort(Sorted, {}, [&](const Piece *P) {
    return std::tuple(P->OldStart, P != &Pieces[Sections.size()],
                      !P->Old.empty(), P);
  });
  std::string Out = layOut(Sorted, Original);

  for (size_t Index = 1; Index < Headers.size(); ++Index) {
    const Piece &P = Pieces[Index];
    // An offset beyond the file means nothing, and is kept.
    if (Index >= Old.Sections.size() || !P.New.empty() ||
        Old.Sections[Index].Header.sh_offset == P.OldStart)
      Headers[Index].sh_offset = P.NewStart;
    if (hasBytes(Header, Headers[Index]))
      Headers[Index].sh_size = P.New.size();
  }
  std::erase_if(Sorted, [](const Piece *P) { return P->Old.empty(); });
  bool IsMemoryPlaced = !IsCubin;
  for (Elf64_Phdr &S : Moved) {
    const Elf64_Phdr Was = S;
    moveSegment(S, Sorted);
    if (S.p_type == PT_LOAD && (S.p_flags & PF_W) &&
        !std::exchange(IsMemoryPlaced, true))
      S.p_memsz = Was.p_memsz + endOfMemory(*this, S.p_filesz) -
                  endOfMemory(Old, Was.p_filesz);
  }

  Elf64_Ehdr Start = Header;
  setCounts(Start, Headers, Moved.size());
  if (!Headers.empty()) {
    Start.e_shoff = Pieces[Sections.size() + 1].NewStart;
    const std::string_view Table = bytesOfEntries(Headers);
    Out.replace(Start.e_shoff, Table.size(), Table);
  }
  if (!Moved.empty()) {
    Start.e_phoff = Pieces.back().NewStart;
    Start.e_phentsize = sizeof(Elf64_Phdr);
    const std::string_view Table = bytesOfEntries(Moved);
    Out.replace(Start.e_phoff, Table.size(), Table);
  }
  writeAt(Out, 0, Start);
  return Out;
}

} // namespace cf::cubin
