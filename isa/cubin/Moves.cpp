#include "isa/cubin/Moves.h"

#include "isa/cubin/Cubin.h"
#include "isa/cubin/DwarfCursor.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Support/MemoryBuffer.h"

namespace cf::cubin {
namespace {

using namespace llvm::dwarf;

/// The bytes that a relocation of data fills; 0 for those of instructions.
size_t bytesRelocated(uint32_t Type) {
  return Type == 1 || Type == 3 ? 4 : Type == 2 || Type == 4 ? 8 : 0;
}

uint64_t storedAt(std::string_view Bytes, const CubinEditor::Relocation &R) {
  const size_t Size = R.Offset < Bytes.size() ? bytesRelocated(R.Type) : 0;
  return Size == 8   ? readAt<uint64_t>(Bytes, R.Offset)
         : Size == 4 ? readAt<uint32_t>(Bytes, R.Offset)
                     : 0;
}

void storeAt(std::string &Bytes, uint64_t Offset, size_t Size, uint64_t Value) {
  Bytes.replace(Offset, Size, reinterpret_cast<const char *>(&Value), Size);
}

/// Skips the operands of a call frame instruction other than an advance.
void skipOperands(uint8_t Opcode, DwarfCursor &C) {
  unsigned Numbers = 0;
  bool HasBlock = false;
  switch (Opcode >> 6 != 0 ? Opcode & 0xc0 : Opcode) {
  case DW_CFA_nop:
  case DW_CFA_restore:
  case DW_CFA_remember_state:
  case DW_CFA_restore_state:
    break;
  case DW_CFA_offset:
  case DW_CFA_restore_extended:
  case DW_CFA_undefined:
  case DW_CFA_same_value:
  case DW_CFA_def_cfa_register:
  case DW_CFA_def_cfa_offset:
  case DW_CFA_def_cfa_offset_sf:
    Numbers = 1;
    break;
  case DW_CFA_def_cfa_expression:
    HasBlock = true;
    break;
  case DW_CFA_expression:
  case DW_CFA_val_expression:
    Numbers = 1;
    HasBlock = true;
    break;
  default:
    checkFormat(
        Opcode >= DW_CFA_offset_extended && Opcode < DW_CFA_val_expression,
        "a cubin's call frames have an instruction that ptxas does not write");
    Numbers = 2;
  }
  for (; Numbers != 0; --Numbers)
    C.number();
  if (HasBlock)
    C.take(C.number());
}

/// ptxas advances only by DW_CFA_advance_loc4, so each can be changed in place.
void moveFrames(CubinEditor &File, uint32_t Section, const MovesOfCubin &All) {
  constexpr uint64_t AdvanceUnit = 4;
  std::map<uint64_t, Pointee> Starts;
  for (const auto &R : File.relocations(Section))
    Starts[R.Offset] = pointeeOf(File, Section, R, All);
  std::string &Bytes = File.Elf.Sections[Section].Bytes;
  for (DwarfCursor C(Bytes); !C.isAtEnd();) {
    uint64_t Length = C.read<uint32_t>();
    const bool IsWide = Length == UINT32_MAX;
    Length = IsWide ? C.read<uint64_t>() : Length;
    const uint64_t StartAt = C.offset() + (IsWide ? 8 : 4);
    C.take(Length);
    auto [In, Old] = Starts[StartAt];
    if (!In)
      continue;
    DwarfCursor Entry(std::string_view(Bytes).substr(0, C.offset()));
    Entry.take(StartAt + sizeof(uint64_t));
    uint64_t New = In->place(Old);
    const uint64_t End = std::max(In->place(Old + Entry.read<uint64_t>()), New);
    writeAt(Bytes, Entry.offset() - sizeof(uint64_t), End - New);
    while (!Entry.isAtEnd()) {
      if (const auto Opcode = Entry.read<uint8_t>();
          Opcode != DW_CFA_advance_loc4) {
        skipOperands(Opcode, Entry);
        continue;
      }
      // A step back is written as one that wraps around.
      Old += Entry.read<int32_t>() * AdvanceUnit;
      const uint64_t Next = std::clamp(In->place(Old), New, End);
      writeAt<uint32_t>(Bytes, Entry.offset() - 4, (Next - New) / AdvanceUnit);
      New = Next;
    }
  }
}

/// For each function, the ranges of code in which a PTX register is in a
/// machine register.
void moveRegisterRanges(CubinEditor &File, std::string &Bytes,
                        const MovesOfCubin &All) {
  std::map<std::string_view, const Moves *> ByName;
  for (const CubinEditor::Function &F : File.functions())
    if (All.contains(F.Section))
      ByName[F.Name] = &All.at(F.Section);
  for (DwarfCursor C(Bytes); !C.isAtEnd();) {
    const Moves *In = ByName[C.string()];
    for (auto Left = C.read<uint32_t>(); Left != 0; --Left) {
      C.read<uint32_t>();
      C.string();
      C.read<uint32_t>();
      for (int Bound = 0; Bound < 2; ++Bound)
        if (const auto Old = C.read<uint32_t>(); In)
          writeAt<uint32_t>(Bytes, C.offset() - 4, In->place(Old));
    }
  }
}

/// Each unit of .debug_info names its line program by its offset.
void moveLinePrograms(CubinEditor &File,
                      const std::map<uint64_t, uint64_t> &Programs) {
  ElfEditor::Section *Info = File.Elf.find(".debug_info");
  const ElfEditor::Section *Abbreviations = File.Elf.find(".debug_abbrev");
  if (!Info || !Abbreviations || Programs.size() < 2)
    return;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> Sections;
  Sections["debug_info"] = llvm::MemoryBuffer::getMemBufferCopy(Info->Bytes);
  Sections["debug_abbrev"] =
      llvm::MemoryBuffer::getMemBufferCopy(Abbreviations->Bytes);
  const auto Context = llvm::DWARFContext::create(
      Sections, sizeof(uint64_t), /*isLittleEndian=*/true, llvm::consumeError,
      llvm::consumeError);
  for (const auto &Unit : Context->compile_units())
    if (const llvm::DWARFDie Root = Unit->getUnitDIE())
      for (const llvm::DWARFAttribute &A : Root.attributes())
        if (const auto Found = Programs.find(A.Value.getRawUValue());
            A.Attr == DW_AT_stmt_list && Found != Programs.end() &&
            A.ByteSize <= sizeof(uint64_t))
          storeAt(Info->Bytes, A.Offset, A.ByteSize, Found->second);
}

void moveAddends(CubinEditor &File, uint32_t Section, const MovesOfCubin &All) {
  std::vector<CubinEditor::Relocation> Relocations = File.relocations(Section);
  std::string &Bytes = File.Elf.Sections[Section].Bytes;
  bool HasChanged = false;
  for (CubinEditor::Relocation &R : Relocations) {
    const auto [In, Old] = pointeeOf(File, Section, R, All);
    if (!In)
      continue;
    const uint64_t Base = File.Symbols[R.Symbol].st_value;
    const uint64_t Addend = In->place(Old) - In->place(Base);
    // ptxas may write an addend in both places.
    if (storedAt(Bytes, R) == Old - Base && Old != Base)
      storeAt(Bytes, R.Offset, bytesRelocated(R.Type), Addend);
    if (R.Addend && *R.Addend != static_cast<int64_t>(Addend)) {
      R.Addend = Addend;
      HasChanged = true;
    }
  }
  if (HasChanged)
    File.setRelocations(Section, Relocations);
}

} // namespace

uint64_t Moves::place(uint64_t Old) const {
  const uint64_t Index = Old / MachineInstructionBytes;
  return Index < Places.size() ? Places[Index] + Old % MachineInstructionBytes
                               : Old;
}

Pointee pointeeOf(const CubinEditor &File, uint32_t Section,
                  const CubinEditor::Relocation &R, const MovesOfCubin &All) {
  const llvm::ELF::Elf64_Sym &S = File.Symbols[R.Symbol];
  const auto Found = All.find(S.st_shndx);
  if (Found == All.end())
    return {};
  return {&Found->second,
          S.st_value + (R.Addend
                            ? *R.Addend
                            : storedAt(File.Elf.Sections[Section].Bytes, R))};
}

void followMoves(CubinEditor &File, const MovesOfCubin &All) {
  for (uint32_t Index = 0; Index < File.Elf.Sections.size(); ++Index) {
    const std::string Name = File.Elf.Sections[Index].Name;
    if (Name == ".debug_line")
      moveLinePrograms(File, moveLines(File, Index, All));
    else if (Name == ".nv_debug_line_sass")
      moveLines(File, Index, All);
    else if (Name == ".debug_frame")
      moveFrames(File, Index, All);
    else if (Name == ".nv_debug_info_reg_sass")
      moveRegisterRanges(File, File.Elf.Sections[Index].Bytes, All);
    if (!All.contains(Index))
      moveAddends(File, Index, All);
  }
  for (const auto &[Section, M] : All)
    for (const uint32_t Index : File.symbolsIn(Section)) {
      llvm::ELF::Elf64_Sym &S = File.Symbols[Index];
      const uint64_t End = M.place(S.st_value + S.st_size);
      S.st_value = M.place(S.st_value);
      S.st_size = End - std::min(End, S.st_value);
    }
}

} // namespace cf::cubin
