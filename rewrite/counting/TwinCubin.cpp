#include "rewrite/counting/TwinCubin.h"

#include "abi/Abi.h"
#include "isa/sass/Syntax.h"
#include "rewrite/cubin/Relocations.h"
#include "support/Strings.h"

#include "llvm/Support/MathExtras.h"

#include <fmt/format.h>
#include <set>

namespace cf::rewrite {
namespace {

using cubin::Attribute;
using cubin::CubinEditor;
using Address = MachineTwin::Address;

constexpr uint32_t ParameterBytes = sizeof(abi::LaunchArgs);
constexpr std::string_view AddressTable = ".nv.constant4";
constexpr int64_t AddressBank = 4;
constexpr int64_t UserConstantBank = 3;

/// The offsets at which the code reads a bank; nothing if it may read any.
std::optional<std::set<uint64_t>> offsetsRead(const KernelCode &Code,
                                              int64_t Bank) {
  std::set<uint64_t> Offsets;
  for (const StoredFunction &F : Code.Sections)
    for (const sass::Line &L : F.Code.Lines)
      for (const sass::Operand &O : L.Text.Operands) {
        if (!O.isConstant() || (O.Atoms[1].Value != Bank && !O.Named))
          continue;
        if (O.Named || !O.Atoms[0].isConstantRegister() ||
            !O.Atoms[2].isConstantRegister())
          return std::nullopt;
        Offsets.insert(O.Atoms.back().Value / 8 * 8);
      }
  return Offsets;
}

/// Its first byte in the bank, and the bytes that the kernel has there.
std::pair<uint32_t, uint32_t> parameterBank(const CubinEditor &File,
                                            const CubinEditor::Function &F) {
  const uint32_t End = File.bytesOfPart(F, ".nv.constant0");
  for (const Attribute &A : File.attributes(F))
    if (A.Of == Attribute::ParameterBank && A.Words.size() == 2)
      return {A.Words[1] & UINT16_MAX, End};
  return {End, End};
}

void addParameter(CubinEditor &File, const CubinEditor::Function &F) {
  // In a parameter's last word: the size, above the number of its bank.
  constexpr uint32_t SizeShift = 18;
  constexpr uint32_t InConstantBank = 0x1f000;
  const uint32_t Start = parameterBank(File, F).first;
  const uint32_t Offset = placeOfParameter(File, F) - Start;
  const uint32_t Total = Offset + ParameterBytes;
  const uint32_t Bank = File.partsOf(F.Section, ".nv.constant0").front();
  File.Elf.Sections[Bank].Bytes.resize(Start + Total);
  const auto Symbol = std::ranges::find_if(File.Symbols, [&](const auto &S) {
    return S.getType() == llvm::ELF::STT_SECTION && S.st_shndx == Bank;
  });
  if (Symbol == File.Symbols.end())
    throw Refusal("the bank of its parameters has no symbol");

  std::vector<Attribute> All = File.attributes(F);
  const uint32_t Place = File.parameters(F).size() | Offset << 16;
  std::erase_if(All, [](const Attribute &A) {
    return A.Of == Attribute::ParameterBank ||
           A.Of == Attribute::ParameterBytes;
  });
  // The last parameter is listed first.
  const auto First = std::ranges::find_if(All, [](const Attribute &A) {
    return A.Of == Attribute::Parameter || A.Of == Attribute::LargeParameter;
  });
  const bool IsLarge =
      First != All.end() && First->Of == Attribute::LargeParameter;
  All.insert(First, {Attribute::List,
                     IsLarge ? Attribute::LargeParameter : Attribute::Parameter,
                     0,
                     {0, Place,
                      IsLarge ? (First->Words.back() & ~uint32_t{UINT16_MAX}) |
                                    ParameterBytes
                              : ParameterBytes << SizeShift | InConstantBank}});
  All.push_back({Attribute::Short, Attribute::ParameterBytes,
                 static_cast<uint16_t>(Total)});
  All.push_back({Attribute::List,
                 Attribute::ParameterBank,
                 0,
                 {static_cast<uint32_t>(Symbol - File.Symbols.begin()),
                  Total << 16 | Start}});
  File.setAttributes(F, All);
}

/// Strings and the tables of the math library are never written, and have names
/// that need not be unique. The twin keeps its own copies.
bool isLiteral(std::string_view Name) {
  return isAmong(Name, "$* _$_str* __unnamed_* __cudart_* __const* "
                       "__PRETTY_FUNCTION__* __func__*");
}

class Variables {
public:
  Variables(CubinEditor &File, const KernelCode &Code) : File(File) {
    const auto Read = offsetsRead(Code, AddressBank);
    for (uint32_t Index = 1; Index < File.Elf.Sections.size(); ++Index) {
      const std::string Name = File.Elf.Sections[Index].Name;
      const std::vector<CubinEditor::Relocation> Old = File.relocations(Index);
      std::vector<CubinEditor::Relocation> Kept;
      // Initial values are those of the program's module, or are copied.
      for (const CubinEditor::Relocation &R : Old)
        if (!isAmong(Name, ".nv.global* .nv.constant3") &&
            (Name != AddressTable || !Read || Read->contains(R.Offset)) &&
            !share(Index, R))
          Kept.push_back(R);
      if (Kept.size() != Old.size())
        File.setRelocations(Index, Kept);
    }
    dropCopies();
  }

  /// With places in the file as it was written.
  std::vector<Address> addressesIn(std::string_view Written) {
    const cubin::ElfFile Final(Written);
    std::vector<Address> All;
    All.reserve(Shared.size());
    for (auto &[Section, A] : Shared) {
      A.At += Final.Sections[Section].Header.sh_offset;
      All.push_back(std::move(A));
    }
    return All;
  }

private:
  [[nodiscard]] bool isGlobal(uint32_t Section) const {
    return Section < File.Elf.Sections.size() &&
           File.Elf.Sections[Section].Name.starts_with(".nv.global");
  }

  /// False if the driver is to fill the place in.
  bool share(uint32_t Section, const CubinEditor::Relocation &R) {
    const std::string &Name = File.nameOf(R.Symbol);
    const uint32_t Home = File.Symbols[R.Symbol].st_shndx;
    if (!isGlobal(Home)) {
      // Those of the format that are for textures and surfaces.
      constexpr uint8_t FirstImageType = 10;
      constexpr uint8_t LastImageType = 12;
      if (const uint8_t Type = File.Symbols[R.Symbol].getType();
          Type >= FirstImageType && Type <= LastImageType)
        throw Refusal("it uses the texture or surface reference " + Name);
      return false;
    }
    if (isLiteral(Name)) {
      Literals.insert(Home);
      return false;
    }
    const std::optional<sass::Reference::Half> Part = addressPartOf(R.Type);
    if (!Part || File.Symbols[R.Symbol].getType() == llvm::ELF::STT_SECTION)
      throw Refusal("it uses " + Name + " in a way that is not understood");
    if (const auto [Known, IsNew] = Symbols.try_emplace(Name, R.Symbol);
        Known->second != R.Symbol)
      throw Refusal("its module has two variables named " + Name);
    // A half is the immediate operand of an instruction.
    const bool IsWhole = Part == sass::Reference::Whole;
    const uint64_t At = R.Offset + (IsWhole ? 0 : sizeof(uint32_t));
    const std::string &Bytes = File.Elf.Sections[Section].Bytes;
    Shared.emplace_back(
        Section, Address{Name, At,
                         R.Addend  ? *R.Addend
                         : IsWhole ? cubin::readAt<uint64_t>(Bytes, At)
                                   : 0,
                         IsWhole                        ? Address::Whole
                         : Part == sass::Reference::Low ? Address::Low
                                                        : Address::High});
    return true;
  }

  /// A variable can take gigabytes, and a managed one would be made again.
  void dropCopies() {
    for (uint32_t Index = 0; Index < File.Symbols.size(); ++Index)
      if (auto &S = File.Symbols[Index];
          isGlobal(S.st_shndx) && S.getType() != llvm::ELF::STT_SECTION &&
          (!Literals.contains(S.st_shndx) || !isLiteral(File.nameOf(Index))))
        S = {};
    for (uint32_t Index = 0; Index < File.Elf.Sections.size(); ++Index)
      if (auto &S = File.Elf.Sections[Index];
          isGlobal(Index) && !Literals.contains(Index)) {
        S.Bytes.clear();
        S.Header.sh_size = 0;
      }
  }

  CubinEditor &File;
  /// The sections that hold a literal in use.
  std::set<uint32_t> Literals;
  std::map<std::string, uint32_t> Symbols;
  /// With places in their sections.
  std::vector<std::pair<uint32_t, Address>> Shared;
};

} // namespace

uint32_t placeOfParameter(const CubinEditor &File,
                          const CubinEditor::Function &Kernel) {
  constexpr uint32_t MostBankBytes = 0x7ffc;
  const auto [Start, End] = parameterBank(File, Kernel);
  const uint32_t Place = llvm::alignTo(End, sizeof(uint64_t));
  if (Start == 0 || End < Start)
    throw Refusal("the bank of its parameters is not understood");
  if (Place - Start + ParameterBytes > MostBankBytes)
    throw Refusal("its parameters leave no room for another");
  return Place;
}

void checkAddressTable(const CubinEditor &Whole, const KernelCode &Code) {
  const auto Table = std::ranges::find(Whole.Elf.Sections, AddressTable,
                                       &cubin::ElfEditor::Section::Name);
  if (Table == Whole.Elf.Sections.end())
    return;
  const auto Read = offsetsRead(Code, AddressBank);
  for (const CubinEditor::Relocation &R :
       Whole.relocations(Table - Whole.Elf.Sections.begin()))
    if (const auto &S = Whole.Symbols[R.Symbol];
        S.getType() == llvm::ELF::STT_FUNC &&
        S.st_shndx != llvm::ELF::SHN_UNDEF &&
        (!Read || Read->contains(R.Offset)))
      throw Refusal("it may take the address of " + Whole.nameOf(R.Symbol));
}

void shareConstants(const CubinEditor &File, const KernelCode &Code,
                    std::span<EditedFunction> Woven, sass::Assembler &Tool,
                    MachineTwin &Twin) {
  const auto Bank = std::ranges::find(File.Elf.Sections, ".nv.constant3",
                                      &cubin::ElfEditor::Section::Name);
  if (Bank == File.Elf.Sections.end())
    return;
  for (const uint32_t Symbol : File.symbolsIn(Bank - File.Elf.Sections.begin()))
    if (Twin.Constant.empty() && !isLiteral(File.nameOf(Symbol))) {
      Twin.Constant = File.nameOf(Symbol);
      Twin.ConstantAt = File.Symbols[Symbol].st_value;
    }
  if (Twin.Constant.empty())
    return;
  if (const auto Read = offsetsRead(Code, UserConstantBank);
      !Read || !Read->empty())
    Twin.ConstantBytes = Bank->Bytes.size();

  // Where the driver leaves the bank's address, among the launch's constants.
  const int64_t OfDriver = Code.Architecture < 90    ? 0x50
                           : Code.Architecture < 100 ? 0xd0
                                                     : 0x120;
  const int64_t Ours = placeOfParameter(File, Code.Sections.front().Of) +
                       offsetof(abi::LaunchArgs, ProgramConstants);
  for (EditedFunction &F : Woven)
    for (sass::Line &L : F.Code.Lines)
      for (sass::Operand &O : L.Text.Operands) {
        if (!O.isConstant() || O.Named || O.Atoms[1].Value != 0 ||
            !O.Atoms[2].isConstantRegister() ||
            O.Atoms.back().Value / 8 * 8 != OfDriver)
          continue;
        if (const auto Bits = std::exchange(L.Raw, std::nullopt))
          Tool.show(*Bits, L.Text, 0);
        const sass::Atom &Offset = O.Atoms.back();
        O = sass::parseOperand(
            O.Text.replace(Offset.Start, Offset.Length,
                           fmt::format("{:#x}", Ours + (Offset.Value % 8))));
      }
}

void makeTwinCubin(const std::string &Cubin, const KernelCode &Code,
                   uint32_t SpillBytes, MachineTwin &Twin) {
  CubinEditor File(Cubin);
  File.growStack(Code.Sections.front().Of, SpillBytes);
  addParameter(File, Code.Sections.front().Of);
  Variables Shared(File, Code);
  Twin.Cubin = File.write();
  Twin.Addresses = Shared.addressesIn(Twin.Cubin);
}

} // namespace cf::rewrite
