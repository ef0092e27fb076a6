// A line program is a list of sequences, each for a range of code. That of an
// edited function is run, and written anew with each instruction's old row. A
// new instruction gets the row of the one before it.

#include "isa/cubin/Cubin.h"
#include "isa/cubin/LineProgram.h"
#include "isa/cubin/Moves.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/raw_ostream.h"

namespace cf::cubin {
namespace {

using namespace llvm::dwarf;

/// Writes what follows a sequence's start address.
class SequenceWriter {
public:
  SequenceWriter(const Sequence &Old, const ProgramHeader &H, std::string &To)
      : Old(Old), H(H), Out(To), Numbers(Old.Rows.size()) {
    Now.IsStatement = H.IsStatement;
  }

  void write(const Moves &M, uint64_t OldStart) {
    const uint64_t Start = M.place(OldStart);
    const uint64_t End = std::max(M.place(OldStart + Old.Length), Start);
    std::map<uint64_t, size_t> ByAddress;
    for (size_t Index = 0; Index < Old.Rows.size(); ++Index)
      ByAddress[OldStart + Old.Rows[Index].Address] = Index;
    std::optional<size_t> Last;
    for (uint64_t At = Start;
         At < End && At / MachineInstructionBytes < M.Origins.size();
         At += MachineInstructionBytes) {
      const auto Origin = M.Origins[At / MachineInstructionBytes];
      if (!Origin && At != Start)
        continue;
      const auto After = ByAddress.upper_bound(Origin.value_or(OldStart));
      if (After != ByAddress.begin() && std::prev(After)->second != Last)
        writeWithCallers(Last.emplace(std::prev(After)->second), At - Start);
    }
    advanceTo(End - Start);
    writeExtended({DW_LNE_end_sequence});
  }

private:
  void writeWithCallers(size_t Index, uint64_t Address) {
    std::vector<size_t> Chain = {Index};
    for (uint64_t Caller = 0; (Caller = Old.Rows[Chain.back()].Caller) != 0 &&
                              Caller <= Chain.back() &&
                              Numbers[Caller - 1] == 0;)
      Chain.push_back(Caller - 1);
    for (const size_t Next : llvm::reverse(Chain)) {
      Row R = Old.Rows[Next];
      R.Caller = R.Caller != 0 && R.Caller <= Next ? Numbers[R.Caller - 1] : 0;
      R.Address = Address;
      writeRow(R);
      Numbers[Next] = ++Written;
    }
  }

  void writeRow(const Row &R) {
    if (R.File != Now.File)
      writeOpcode(DW_LNS_set_file, R.File);
    if (R.Caller != Now.Caller || R.Callee != Now.Callee) {
      std::string Operands(1, static_cast<char>(InlinedCall));
      llvm::raw_string_ostream To(Operands);
      llvm::encodeULEB128(R.Caller, To);
      llvm::encodeULEB128(R.Callee, To);
      writeExtended(Operands);
    }
    if (R.Column != Now.Column)
      writeOpcode(DW_LNS_set_column, R.Column);
    if (R.IsStatement != Now.IsStatement)
      Out.write(DW_LNS_negate_stmt);
    if (R.Line != Now.Line)
      llvm::encodeSLEB128(static_cast<int64_t>(R.Line - Now.Line),
                          Out.write(DW_LNS_advance_line));
    advanceTo(R.Address);
    Out.write(DW_LNS_copy);
    Now = R;
  }

  void advanceTo(uint64_t Address) {
    if (Address != Now.Address)
      writeOpcode(DW_LNS_advance_pc,
                  (Address - Now.Address) / H.InstructionBytes);
  }
  void writeOpcode(uint8_t Opcode, uint64_t Operand) {
    llvm::encodeULEB128(Operand, Out.write(Opcode));
  }
  void writeExtended(const std::string &Bytes) {
    writeOpcode(0, Bytes.size());
    Out << Bytes;
  }

  const Sequence &Old;
  const ProgramHeader &H;
  llvm::raw_string_ostream Out;
  Row Now;
  /// For each old row, the number of its latest copy.
  std::vector<uint64_t> Numbers;
  uint64_t Written = 0;
};

} // namespace

std::map<uint64_t, uint64_t> moveLines(CubinEditor &File, uint32_t Section,
                                       const MovesOfCubin &All) {
  const std::string_view Old = File.Elf.Sections[Section].Bytes;
  const std::vector<CubinEditor::Relocation> Relocations =
      File.relocations(Section);
  std::vector<CubinEditor::Relocation> Kept;
  std::string New;
  const auto RelocationFrom = [&](uint64_t Offset) {
    return std::ranges::lower_bound(Relocations, Offset, {},
                                    &CubinEditor::Relocation::Offset);
  };
  const auto Copy = [&](uint64_t First, uint64_t End) {
    for (auto R = RelocationFrom(First); R != RelocationFrom(End); ++R)
      Kept.emplace_back(*R).Offset += New.size() - First;
    New += Old.substr(First, End - First);
  };

  std::map<uint64_t, uint64_t> Programs;
  for (DwarfCursor Whole(Old); !Whole.isAtEnd();) {
    const uint64_t Start = Whole.offset();
    Programs[Start] = New.size();
    Whole.take(Whole.read<uint32_t>());
    DwarfCursor C(Old.substr(0, Whole.offset()));
    C.take(Start + sizeof(uint32_t));
    const ProgramHeader H = readHeader(C);
    Copy(Start, C.offset());
    while (!C.isAtEnd()) {
      const uint64_t First = C.offset();
      const Sequence S = readSequence(C, H);
      const auto R = RelocationFrom(S.AddressAt);
      const Pointee To = R != Relocations.end() && R->Offset == S.AddressAt &&
                                 S.AddressAt >= First &&
                                 S.AddressAt + sizeof(uint64_t) <= C.offset()
                             ? pointeeOf(File, Section, *R, All)
                             : Pointee();
      if (!To.In) {
        Copy(First, C.offset());
        continue;
      }
      New += {0, 1 + sizeof(uint64_t), DW_LNE_set_address};
      Copy(S.AddressAt, S.AddressAt + sizeof(uint64_t));
      SequenceWriter(S, H, New).write(*To.In, To.Offset);
    }
    writeAt<uint32_t>(New, Programs[Start],
                      New.size() - Programs[Start] - sizeof(uint32_t));
  }
  File.Elf.Sections[Section].Header.sh_size = New.size();
  File.Elf.Sections[Section].Bytes = std::move(New);
  File.setRelocations(Section, Kept);
  return Programs;
}

} // namespace cf::cubin
