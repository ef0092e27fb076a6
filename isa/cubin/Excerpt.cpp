// Sections and symbols get new numbers, and every table that names one follows.
// The sections that go are first emptied, so that ElfEditor lays the rest out.

#include "isa/cubin/Excerpt.h"

#include "support/Strings.h"

#include <algorithm>
#include <array>
#include <set>

namespace cf::cubin {
namespace {

using namespace llvm::ELF;

/// In the sh_info of a section of code, below its register count.
constexpr uint32_t SymbolMask = 0xffffff;

class StringTable {
public:
  explicit StringTable(std::string_view Old) : Old(Old) {}

  /// The new offset of the string at an old one.
  uint32_t keep(uint32_t Offset) {
    checkFormat(Offset <= Old.size(), "a cubin's names are damaged");
    const std::string_view Text =
        Old.substr(Offset, Old.find('\0', Offset) - Offset);
    if (Text.empty())
      return 0;
    const uint32_t Start = New.size();
    (New += Text) += '\0';
    return Start;
  }

  std::string New{'\0'};

private:
  std::string_view Old;
};

class Excerpt {
public:
  Excerpt(const CubinEditor &File,
          const std::vector<CubinEditor::Function> &Kept)
      : File(File), Elf(File.Elf), SectionNumbers(Elf.Sections.size()),
        SymbolNumbers(File.Symbols.size()),
        Names(sectionAt(Elf.find(".symtab")->Header.sh_link).Bytes) {
    for (const CubinEditor::Function &F : Kept)
      Code.insert(F.Section);
    for (uint32_t Index = 1, Next = 1; Index < SectionNumbers.size(); ++Index)
      SectionNumbers[Index] = keeps(Index) ? Next++ : 0;
  }

  std::string write() {
    const std::vector<Elf64_Sym> Symbols = chooseSymbols();
    for (uint32_t Index = 1; Index < Elf.Sections.size(); ++Index)
      if (SectionNumbers[Index] == 0)
        clear(Elf.Sections[Index]);
      else
        renumberContents(Elf.Sections[Index]);
    ElfEditor::Section &Table = *Elf.find(".symtab");
    ElfEditor::setEntries(Table, Symbols);
    Table.Header.sh_info =
        std::ranges::count_if(
            SymbolNumbers.begin(),
            SymbolNumbers.begin() +
                std::min<size_t>(Table.Header.sh_info, SymbolNumbers.size()),
            std::identity()) +
        1;
    Elf.Sections[Table.Header.sh_link].Bytes = Names.New;

    StringTable SectionNames(sectionAt(Elf.Header.e_shstrndx).Bytes);
    for (uint32_t Index = 1; Index < Elf.Sections.size(); ++Index)
      if (uint32_t &Name = Elf.Sections[Index].Header.sh_name;
          SectionNumbers[Index] != 0)
        Name = SectionNames.keep(Name);
    Elf.Sections[Elf.Header.e_shstrndx].Bytes = SectionNames.New;
    return closeGaps(Elf.write());
  }

private:
  [[nodiscard]] const ElfEditor::Section &sectionAt(uint32_t Index) const {
    checkFormat(Index < File.Elf.Sections.size(),
                "a cubin refers to a section that it lacks");
    return File.Elf.Sections[Index];
  }

  /// Whether its sh_info is the section that it belongs to.
  static bool isPart(const ElfEditor::Section &S) {
    return !(S.Header.sh_flags & SHF_EXECINSTR) && S.Header.sh_info != 0 &&
           S.Header.sh_type != SHT_SYMTAB;
  }

  [[nodiscard]] bool keeps(uint32_t Index, unsigned Depth = 0) const {
    constexpr unsigned DeepestPart = 4;
    const ElfEditor::Section &S = sectionAt(Index);
    if (S.Header.sh_flags & MercuryFlag || S.Header.sh_type == SHT_NULL ||
        isAmong(S.Name, ".debug_* .nv_debug_* .nv.uft* .nv.udt*"))
      return false;
    if (S.Header.sh_flags & SHF_EXECINSTR)
      return Code.contains(Index);
    return !isPart(S) ||
           (Depth < DeepestPart && keeps(S.Header.sh_info, Depth + 1));
  }

  static void clear(ElfEditor::Section &S) {
    // The portable form's data lies in the very bytes of the machine code's.
    if (S.Header.sh_flags & MercuryFlag && S.Header.sh_flags & SHF_ALLOC)
      return;
    S.Bytes.clear();
    S.Header.sh_size = 0;
    S.Header.sh_addralign = 1;
  }

  std::vector<Elf64_Sym> chooseSymbols() {
    std::vector<Elf64_Sym> Kept(1);
    for (uint32_t Index = 1; Index < File.Symbols.size(); ++Index) {
      Elf64_Sym S = File.Symbols[Index];
      if (S.st_shndx != SHN_UNDEF && S.st_shndx < SHN_LORESERVE) {
        S.st_shndx = numberOf(SectionNumbers, S.st_shndx);
        if (S.st_shndx == 0)
          continue;
      }
      S.st_name = Names.keep(S.st_name);
      SymbolNumbers[Index] = Kept.size();
      Kept.push_back(S);
    }
    return Kept;
  }

  static uint32_t numberOf(const std::vector<uint32_t> &Numbers, uint32_t Old) {
    checkFormat(Old < Numbers.size(), "a cubin refers to what it lacks");
    return Numbers[Old];
  }

  /// False if the symbol is gone.
  bool renumber(uint32_t &Symbol) const {
    return Symbol == 0 || (Symbol = numberOf(SymbolNumbers, Symbol)) != 0;
  }

  template <typename T> static void filter(ElfEditor::Section &S, auto Keeps) {
    std::vector<T> Kept;
    for (T Entry : ElfEditor::entries<T>(S))
      if (Keeps(Entry))
        Kept.push_back(Entry);
    ElfEditor::setEntries(S, Kept);
  }

  void renumberContents(ElfEditor::Section &S) {
    using Pair = std::array<uint32_t, 2>;
    const auto KeepsRelocation = [&](auto &R) {
      uint32_t Symbol = R.getSymbol();
      const bool IsKept = renumber(Symbol);
      R.setSymbol(Symbol);
      return IsKept;
    };
    // As in Cubin::callees. Two parts pair a function with its prototype.
    int32_t Part = 0;
    const auto KeepsCall = [&](Pair &P) {
      if (P[0] == 0)
        Part = static_cast<int32_t>(P[1]);
      else if (!renumber(P[0]))
        return false;
      else if (Part == -2 || Part == -3 || S.Name == ".nv.prototype")
        P[1] = Names.keep(P[1]);
      else
        return renumber(P[1]);
      return true;
    };
    if (S.Header.sh_type == SHT_REL)
      filter<Elf64_Rel>(S, KeepsRelocation);
    else if (S.Header.sh_type == SHT_RELA)
      filter<Elf64_Rela>(S, KeepsRelocation);
    else if (S.Name == ".nv.callgraph" || S.Name == ".nv.prototype")
      filter<Pair>(S, KeepsCall);
    else if (S.Name.starts_with(".nv.info"))
      S.Bytes = renumberAttributes(S.Bytes, S.Name == ".nv.info");
  }

  /// Each list of the file's own is about one symbol.
  [[nodiscard]] std::string renumberAttributes(std::string_view Bytes,
                                               bool IsOfFile) const {
    std::vector<Attribute> Kept;
    for (Attribute &A : readAttributes(Bytes)) {
      if (A.Of == Attribute::Externals)
        for (uint32_t &Symbol : A.Words)
          renumber(Symbol);
      else if (((IsOfFile && A.Words.size() == 2) ||
                (A.Of == Attribute::ParameterBank && !A.Words.empty())) &&
               !renumber(A.Words[0]))
        continue;
      Kept.push_back(std::move(A));
    }
    return writeAttributes(Kept);
  }

  /// Takes the sections that are gone out of the table.
  [[nodiscard]] std::string closeGaps(std::string Bytes) const {
    auto Header = readAt<Elf64_Ehdr>(Bytes, 0);
    std::vector<Elf64_Shdr> Kept(1);
    for (uint32_t Index = 1; Index < SectionNumbers.size(); ++Index) {
      if (SectionNumbers[Index] == 0)
        continue;
      auto H = readAt<Elf64_Shdr>(Bytes, Header.e_shoff +
                                             (Index * sizeof(Elf64_Shdr)));
      H.sh_link = numberOf(SectionNumbers, H.sh_link);
      if (H.sh_flags & SHF_EXECINSTR)
        H.sh_info = (H.sh_info & ~SymbolMask) |
                    numberOf(SymbolNumbers, H.sh_info & SymbolMask);
      else if (isPart(Elf.Sections[Index]))
        H.sh_info = numberOf(SectionNumbers, H.sh_info);
      Kept.push_back(H);
    }
    Header.e_shnum = Kept.size();
    Header.e_shstrndx = SectionNumbers[Header.e_shstrndx];
    Header.e_flags = File.flagsWithoutPortableCode();
    writeAt(Bytes, 0, Header);
    Kept.resize(SectionNumbers.size());
    const std::string_view Table = bytesOfEntries(Kept);
    return Bytes.replace(Header.e_shoff, Table.size(), Table);
  }

  const CubinEditor &File;
  ElfEditor Elf;
  std::set<uint32_t> Code;
  /// By the old number, the new one; 0 for what goes.
  std::vector<uint32_t> SectionNumbers;
  std::vector<uint32_t> SymbolNumbers;
  StringTable Names;
};

} // namespace

std::vector<CubinEditor::Function>
functionsNamedFrom(const CubinEditor &File,
                   const CubinEditor::Function &First) {
  std::vector<CubinEditor::Function> Found = {First};
  std::set<uint32_t> Sections = {First.Section};
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (const CubinEditor::Relocation &R :
         File.relocations(Found[Next].Section)) {
      const uint32_t Section = File.Symbols[R.Symbol].st_shndx;
      const auto Named = std::ranges::lower_bound(
          File.functions(), Section, {}, &CubinEditor::Function::Section);
      if (Named != File.functions().end() && Named->Section == Section &&
          Sections.insert(Section).second)
        Found.push_back(*Named);
    }
  return Found;
}

std::string excerptOf(const CubinEditor &File,
                      const std::vector<CubinEditor::Function> &Kept) {
  return Excerpt(File, Kept).write();
}

} // namespace cf::cubin
