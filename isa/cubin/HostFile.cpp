// A program hands CUDA the address of a wrapper, which points to the fat
// binary. Nothing else that a compiler emits does.

#include "isa/cubin/HostFile.h"

#include "isa/cubin/ElfEditor.h"
#include "isa/cubin/LoadedSpace.h"

#include <algorithm>
#include <set>

namespace cf::cubin {
namespace {

using namespace llvm::ELF;

struct Wrapper {
  uint32_t Magic;
  uint32_t Version;
  uint64_t Data;
};
constexpr uint32_t WrapperMagic = 0x466243B1;

/// Where the contents of a section went. In an object both addresses are 0.
struct Move {
  const Splice *Parts = nullptr;
  uint64_t OldAddress = 0;
  uint64_t OldSize = 0;
  uint64_t NewAddress = 0;

  [[nodiscard]] bool holds(uint64_t Address) const {
    return Address - OldAddress < OldSize;
  }
  [[nodiscard]] uint64_t follow(uint64_t Address) const {
    // An addend may lead a little in front of the section.
    const uint64_t Offset = Address - OldAddress;
    return NewAddress +
           (static_cast<int64_t>(Offset) < 0 ? Offset : Parts->follow(Offset));
  }
};

/// Changes the references in a file whose sections are in their new places.
class Repointer {
public:
  Repointer(std::string Bytes, std::map<uint32_t, Move> Moves)
      : Old(std::move(Bytes)), File(Old), Out(Old), Moves(std::move(Moves)) {}

  std::string inObject();
  std::string inLinkedFile();

private:
  /// Change takes each entry of the section, and its index.
  template <typename T> void update(const ElfFile::Section &S, auto Change) {
    std::vector<T> Entries = readEntries<T>(S.Bytes);
    for (size_t Index = 0; Index < Entries.size(); ++Index)
      Change(Entries[Index], Index);
    if (!Entries.empty())
      Out.replace(S.Header.sh_offset, S.Bytes.size(), bytesOfEntries(Entries));
  }

  void followInSymbols(uint32_t Table);
  void followInRelocations(const ElfFile::Section &Table);
  void followInWrappers(const ElfFile::Section &Wrappers);
  void followInTables();

  const std::string Old;
  const ElfFile File;
  std::string Out;
  std::map<uint32_t, Move> Moves;
  /// By their table, the sections of symbols that outgrow 16 bits.
  std::map<uint32_t, std::string_view> LongIndices;
  struct MovedSymbol {
    const Move *With;
    uint64_t OldValue;
    uint64_t NewValue;
  };
  /// By table and index.
  std::map<std::pair<uint32_t, size_t>, MovedSymbol> Symbols;
  /// The old addresses of all that was pointed to at run time.
  std::set<uint64_t> Reached;
};

void Repointer::followInSymbols(uint32_t Table) {
  update<Elf64_Sym>(File.Sections[Table], [&](Elf64_Sym &S, size_t Index) {
    const uint32_t Section =
        S.st_shndx == SHN_XINDEX
            ? readAt<uint32_t>(LongIndices[Table], 4 * Index)
        : S.st_shndx < SHN_LORESERVE ? S.st_shndx
                                     : 0;
    if (!Moves.contains(Section))
      return;
    const Move &M = Moves[Section];
    const uint64_t Value = M.follow(S.st_value);
    Symbols[{Table, Index}] = {&M, S.st_value, Value};
    S.st_size = M.follow(S.st_value + S.st_size) - Value;
    S.st_value = Value;
  });
}

void Repointer::followInRelocations(const ElfFile::Section &Table) {
  const bool IsDynamic = Table.Header.sh_flags & SHF_ALLOC;
  const uint32_t Relative = File.Header.e_machine == EM_AARCH64
                                ? uint32_t{R_AARCH64_RELATIVE}
                                : uint32_t{R_X86_64_RELATIVE};
  update<Elf64_Rela>(Table, [&](Elf64_Rela &R, size_t) {
    uint64_t Target = R.r_addend;
    if (const auto Found = Symbols.find({Table.Header.sh_link, R.getSymbol()});
        Found != Symbols.end()) {
      const MovedSymbol &S = Found->second;
      Target += S.OldValue;
      R.r_addend = S.With->follow(Target) - S.NewValue;
    } else if (const Move &M = Moves.begin()->second;
               IsDynamic && R.getType() == Relative && M.holds(Target)) {
      R.r_addend = M.follow(Target);
    } else {
      return;
    }
    if (IsDynamic)
      Reached.insert(Target);
  });
}

/// The address stands in the wrapper if the file has a fixed base or packed
/// relocations. GNU's linkers also put it there otherwise.
void Repointer::followInWrappers(const ElfFile::Section &Wrappers) {
  const Move &M = Moves.begin()->second;
  for (uint64_t At = 0; At + sizeof(Wrapper) <= Wrappers.Bytes.size();
       At += alignof(Wrapper)) {
    auto W = readAt<Wrapper>(Wrappers.Bytes, At);
    if (W.Magic != WrapperMagic || !M.holds(W.Data))
      continue;
    Reached.insert(W.Data);
    W.Data = M.follow(W.Data);
    writeAt(Out, Wrappers.Header.sh_offset + At, W);
  }
}

void Repointer::followInTables() {
  for (const ElfFile::Section &S : File.Sections)
    if (S.Header.sh_type == SHT_SYMTAB_SHNDX)
      LongIndices[S.Header.sh_link] = S.Bytes;
  for (uint32_t Index = 0; Index < File.Sections.size(); ++Index)
    if (const uint32_t Type = File.Sections[Index].Header.sh_type;
        Type == SHT_SYMTAB || Type == SHT_DYNSYM)
      followInSymbols(Index);
  for (const ElfFile::Section &S : File.Sections)
    if (S.Header.sh_type == SHT_RELA)
      followInRelocations(S);
}

std::string Repointer::inObject() {
  for (const ElfFile::Section &S : File.Sections) {
    const uint32_t Type = S.Header.sh_type;
    checkFormat(Type != SHT_REL && Type != SHT_CREL,
                "the object's relocations are of the kind REL or CREL, so its "
                "code cannot change in size");
    checkFormat(Type != SHT_RELA || !Moves.contains(S.Header.sh_info),
                "the object has relocations inside a fat binary");
  }
  followInTables();
  return std::move(Out);
}

std::string Repointer::inLinkedFile() {
  checkFormat(File.Header.e_machine == EM_X86_64 ||
                  File.Header.e_machine == EM_AARCH64,
              "longer code fits only into programs for x86-64 and AArch64");
  followInTables();
  for (const ElfFile::Section &S : File.Sections)
    if (S.Name == ".nvFatBinSegment")
      followInWrappers(S);
  const Move &M = Moves.begin()->second;
  for (const auto &[Start, Ends] : M.Parts->parts())
    checkFormat(Reached.contains(M.OldAddress + Start),
                "the longer code must move, but the file has no pointer to it "
                "that could follow: edit its object instead");
  return std::move(Out);
}

} // namespace

std::vector<uint32_t> fatBinarySections(const ElfFile &File) {
  std::vector<uint32_t> Found;
  for (const std::string_view Name : {".nv_fatbin", "__nv_relfatbin"}) {
    for (uint32_t Index = 0; Index < File.Sections.size(); ++Index)
      if (File.Sections[Index].Name == Name &&
          !File.Sections[Index].Bytes.empty())
        Found.push_back(Index);
    if (!Found.empty())
      break;
  }
  std::ranges::sort(Found, {}, [&](uint32_t Index) {
    return File.Sections[Index].Header.sh_offset;
  });
  // Writing one that lay on a header would change what the file consists of.
  const uint64_t Table = File.Header.e_shoff;
  uint64_t End = sizeof File.Header;
  for (const uint32_t Index : Found) {
    const Elf64_Shdr &S = File.Sections[Index].Header;
    checkFormat(S.sh_offset >= End &&
                    (S.sh_offset + S.sh_size <= Table ||
                     S.sh_offset >= Table + File.Sections.size() * sizeof S),
                "the file is damaged: its GPU code overlaps something else");
    End = S.sh_offset + S.sh_size;
  }
  return Found;
}

std::string withSections(const ElfFile &File,
                         const std::map<uint32_t, Splice> &Changed) {
  std::string Out(File.Bytes);
  std::map<uint32_t, Move> Moves;
  for (const auto &[Index, Parts] : Changed) {
    const Elf64_Shdr &S = File.Sections[Index].Header;
    if (Parts.keepsPlaces())
      Out.replace(S.sh_offset, S.sh_size, Parts.bytes());
    else
      Moves[Index] = {&Parts, 0, S.sh_size, 0};
  }
  if (Moves.empty())
    return Out;

  if (File.Header.e_type == ET_REL) {
    ElfEditor Object(Out);
    for (const auto &[Index, M] : Moves)
      Object.Sections[Index].Bytes = M.Parts->bytes();
    return Repointer(Object.write(), Moves).inObject();
  }
  checkFormat(Moves.size() == 1,
              "the code of only one section can grow at a time");
  auto &[Index, M] = *Moves.begin();
  Out = withSectionAtEnd(ElfFile(Out), Index, M.Parts->bytes());
  M.OldAddress = File.Sections[Index].Header.sh_addr;
  M.NewAddress = readAt<Elf64_Shdr>(Out, readAt<Elf64_Ehdr>(Out, 0).e_shoff +
                                             Index * sizeof(Elf64_Shdr))
                     .sh_addr;
  return Repointer(std::move(Out), Moves).inLinkedFile();
}

} // namespace cf::cubin
