#include "isa/cubin/CubinEditor.h"

#include "isa/cubin/Cubin.h"

#include <algorithm>

namespace cf::cubin {
namespace {

using namespace llvm::ELF;

/// In the file's flags: which of its two forms of code counts.
constexpr uint32_t PortableFlag = 2;
constexpr uint32_t MachineCodeFlag = 4;
/// Before sm_90, a section of code has the register count in its sh_info too.
constexpr unsigned RegistersShift = 24;

std::vector<uint32_t> valuesAt(const std::multimap<uint32_t, uint32_t> &Table,
                               uint32_t Key) {
  std::vector<uint32_t> Values;
  for (auto [Next, End] = Table.equal_range(Key); Next != End; ++Next)
    Values.push_back(Next->second);
  return Values;
}

} // namespace

CubinEditor::CubinEditor(std::string_view Bytes) : Elf(Bytes) {
  const Cubin File(Bytes);
  Architecture = File.architecture();
  checkFormat(Elf.Sections.size() < SHN_LORESERVE,
              "a cubin has more than 65,279 sections");
  const ElfEditor::Section *Table = Elf.find(".symtab");
  checkFormat(Table != nullptr, "a cubin has no symbols");
  Symbols = ElfEditor::entries<Elf64_Sym>(*Table);
  checkFormat(Symbols.size() == File.symbols().size(),
              "a cubin's symbols are damaged");
  for (uint32_t Index = 0; Index < Symbols.size(); ++Index) {
    const Cubin::Symbol &S = File.symbols()[Index];
    Names.emplace_back(S.Name);
    if (Symbols[Index].getType() != STT_SECTION)
      SymbolsBySection.emplace(S.Section, Index);
    if (!File.ownsSection(S))
      continue;
    const std::string &Code = Elf.Sections[S.Section].Bytes;
    checkFormat(!Code.empty() && Code.size() % MachineInstructionBytes == 0,
                "a cubin's code is cut off or damaged");
    Functions.push_back({Names.back(), S.Section, Index, S.IsKernel});
  }
  std::ranges::sort(Functions, {}, &Function::Section);
  Functions.erase(
      std::ranges::unique(Functions, {}, &Function::Section).begin(),
      Functions.end());
  std::map<std::string_view, unsigned> Counts;
  for (Function &F : Functions) {
    const unsigned Number = ++Counts[F.Name];
    F.UniqueName = Number == 1 ? F.Name : F.Name + "$" + std::to_string(Number);
    Names[F.Symbol] = F.UniqueName;
  }
  for (uint32_t Index = 0; Index < Elf.Sections.size(); ++Index)
    if (const Elf64_Shdr &H = Elf.Sections[Index].Header;
        !(H.sh_flags & (MercuryFlag | SHF_EXECINSTR)))
      Parts.emplace(H.sh_info, Index);
  if (const ElfEditor::Section *Info = Elf.find(".nv.info"))
    FileAttributes = readAttributes(Info->Bytes);
  for (size_t Index = 0; Index < FileAttributes.size(); ++Index)
    if (const Attribute &A = FileAttributes[Index]; A.Words.size() == 2)
      Figures.emplace(std::pair(A.Of, A.Words[0]), Index);
}

std::vector<uint32_t> CubinEditor::symbolsIn(uint32_t Section) const {
  return valuesAt(SymbolsBySection, Section);
}

std::vector<uint32_t> CubinEditor::partsOf(uint32_t Section,
                                           std::string_view Prefix) const {
  std::vector<uint32_t> Found = valuesAt(Parts, Section);
  std::erase_if(Found, [&](uint32_t Index) {
    return !Elf.Sections[Index].Name.starts_with(Prefix);
  });
  return Found;
}

std::vector<CubinEditor::Relocation>
CubinEditor::relocations(uint32_t Section) const {
  std::vector<Relocation> All;
  for (const uint32_t Index : partsOf(Section, ".rel"))
    if (const ElfEditor::Section &S = Elf.Sections[Index];
        S.Header.sh_type == SHT_REL)
      for (const auto &R : ElfEditor::entries<Elf64_Rel>(S))
        All.push_back({R.r_offset, R.getType(), R.getSymbol(), std::nullopt});
    else if (S.Header.sh_type == SHT_RELA)
      for (const auto &R : ElfEditor::entries<Elf64_Rela>(S))
        All.push_back({R.r_offset, R.getType(), R.getSymbol(), R.r_addend});
  for (const Relocation &R : All)
    checkFormat(R.Symbol < Symbols.size() &&
                    R.Offset < Elf.Sections[Section].Header.sh_size,
                "a cubin's relocations are damaged");
  std::ranges::sort(All);
  return All;
}

void CubinEditor::setRelocations(uint32_t Section,
                                 const std::vector<Relocation> &All) {
  std::map<uint32_t, uint32_t> ByType;
  for (const uint32_t Index : partsOf(Section, ".rel"))
    if (const uint32_t Type = Elf.Sections[Index].Header.sh_type;
        Type == SHT_REL || Type == SHT_RELA) {
      ByType.emplace(Type, Index);
      Elf.Sections[Index].Bytes.clear();
    }
  std::vector<Elf64_Rel> Plain;
  std::vector<Elf64_Rela> WithAddends;
  for (const Relocation &R : All) {
    const uint64_t Info = uint64_t{R.Symbol} << 32 | R.Type;
    if (R.Addend || !ByType.contains(SHT_REL))
      WithAddends.push_back({R.Offset, Info, R.Addend.value_or(0)});
    else
      Plain.push_back({R.Offset, Info});
  }
  if (!WithAddends.empty() && !ByType.contains(SHT_RELA)) {
    Elf64_Shdr Header = {};
    Header.sh_type = SHT_RELA;
    Header.sh_flags = SHF_INFO_LINK;
    Header.sh_link = Elf.find(".symtab") - Elf.Sections.data();
    Header.sh_info = Section;
    Header.sh_addralign = alignof(Elf64_Rela);
    Header.sh_entsize = sizeof(Elf64_Rela);
    ByType[SHT_RELA] =
        Elf.add(".rela" + Elf.Sections[Section].Name, Header, {});
    Parts.emplace(Section, ByType[SHT_RELA]);
  }
  if (!Plain.empty())
    ElfEditor::setEntries(Elf.Sections[ByType[SHT_REL]], Plain);
  if (!WithAddends.empty())
    ElfEditor::setEntries(Elf.Sections[ByType[SHT_RELA]], WithAddends);
}

std::vector<Attribute> CubinEditor::attributes(const Function &F) const {
  const std::vector<uint32_t> Info = partsOf(F.Section, ".nv.info");
  return readAttributes(Info.empty() ? std::string_view()
                                     : Elf.Sections[Info[0]].Bytes);
}

void CubinEditor::setAttributes(const Function &F,
                                const std::vector<Attribute> &All) {
  if (const std::vector<uint32_t> Info = partsOf(F.Section, ".nv.info");
      !Info.empty())
    Elf.Sections[Info[0]].Bytes = writeAttributes(All);
}

std::optional<uint32_t> CubinEditor::figure(uint8_t Of,
                                            const Function &F) const {
  const auto Found = Figures.find({Of, F.Symbol});
  if (Found == Figures.end())
    return std::nullopt;
  return FileAttributes[Found->second].Words[1];
}

std::optional<uint32_t> CubinEditor::registers(const Function &F) const {
  return figure(Attribute::Registers, F);
}

std::optional<uint32_t> CubinEditor::frameBytes(const Function &F) const {
  return figure(Attribute::FrameBytes, F);
}

void CubinEditor::growStack(const Function &Kernel, uint32_t Bytes) {
  for (const uint8_t Of : {Attribute::FrameBytes, Attribute::StackBytes})
    if (figure(Of, Kernel).value_or(UINT32_MAX) != UINT32_MAX)
      FileAttributes[Figures.at({Of, Kernel.Symbol})].Words[1] += Bytes;
}

void CubinEditor::setRegisters(const Function &F, uint32_t Count) {
  if (const auto Found = Figures.find({Attribute::Registers, F.Symbol});
      Found != Figures.end())
    FileAttributes[Found->second].Words[1] = Count;
  if (uint32_t &Info = Elf.Sections[F.Section].Header.sh_info;
      Info >> RegistersShift != 0)
    Info = (Info & ((1U << RegistersShift) - 1)) | Count << RegistersShift;
}

uint64_t CubinEditor::bytesOfPart(const Function &F,
                                  std::string_view Prefix) const {
  const std::vector<uint32_t> Found = partsOf(F.Section, Prefix);
  return Found.empty() ? 0 : Elf.Sections[Found[0]].Header.sh_size;
}

std::vector<CubinEditor::Parameter>
CubinEditor::parameters(const Function &F) const {
  uint32_t Start = 0;
  std::map<uint16_t, Parameter> ByOrdinal;
  for (const Attribute &A : attributes(F))
    if (A.Of == Attribute::ParameterBank && A.Words.size() == 2)
      Start = A.Words[1] & UINT16_MAX;
    else if (A.Of == Attribute::Parameter && A.Words.size() == 3)
      ByOrdinal[A.Words[1]] = {A.Words[1] >> 16, A.Words[2] >> 18};
    else if (A.Of == Attribute::LargeParameter && A.Words.size() == 3)
      ByOrdinal[A.Words[1]] = {A.Words[1] >> 16, A.Words[2] & UINT16_MAX};
  std::vector<Parameter> All;
  All.reserve(ByOrdinal.size());
  for (const auto &[Ordinal, P] : ByOrdinal)
    All.push_back({Start + P.Offset, P.Bytes});
  return All;
}

uint32_t CubinEditor::flagsWithoutPortableCode() const {
  const uint32_t Flags = Elf.Header.e_flags;
  return std::ranges::any_of(Elf.Sections,
                             [](const ElfEditor::Section &S) {
                               return S.Header.sh_flags & MercuryFlag;
                             })
             ? (Flags & ~PortableFlag) | MachineCodeFlag
             : Flags;
}

std::string CubinEditor::write() {
  ElfEditor::setEntries(*Elf.find(".symtab"), Symbols);
  if (ElfEditor::Section *Info = Elf.find(".nv.info"))
    Info->Bytes = writeAttributes(FileAttributes);
  std::string Bytes = Elf.write();
  auto Header = readAt<Elf64_Ehdr>(Bytes, 0);
  for (size_t Index = 0; Index < Elf.Sections.size(); ++Index)
    if (Elf.Sections[Index].Header.sh_flags & MercuryFlag)
      writeAt(Bytes, Header.e_shoff + Index * sizeof(Elf64_Shdr), Elf64_Shdr{});
  Header.e_flags = flagsWithoutPortableCode();
  writeAt(Bytes, 0, Header);
  return Bytes;
}

} // namespace cf::cubin
