#include "isa/cubin/LineProgram.h"

#include "llvm/BinaryFormat/Dwarf.h"

namespace cf::cubin {

using namespace llvm::dwarf;

ProgramHeader readHeader(DwarfCursor &C) {
  const auto Version = C.read<uint16_t>();
  checkFormat(Version >= 2 && Version <= 4,
              "a cubin's line table has an unknown version");
  DwarfCursor Fields(C.take(C.read<uint32_t>()));
  ProgramHeader H;
  H.InstructionBytes = Fields.read<uint8_t>();
  Fields.take(Version == 4 ? 1 : 0);
  H.IsStatement = Fields.read<uint8_t>() != 0;
  H.LineBase = Fields.read<int8_t>();
  H.LineRange = Fields.read<uint8_t>();
  H.OpcodeBase = Fields.read<uint8_t>();
  checkFormat(H.InstructionBytes != 0 && H.LineRange != 0 &&
                  H.OpcodeBase > DW_LNS_negate_stmt,
              "a cubin's line table is damaged");
  H.OperandCounts = Fields.take(H.OpcodeBase - 1);
  return H;
}

Sequence readSequence(DwarfCursor &C, const ProgramHeader &H) {
  Sequence S;
  Row R{.IsStatement = H.IsStatement};
  const auto Advance = [&](uint8_t Opcode) {
    R.Address += (Opcode - H.OpcodeBase) / H.LineRange * H.InstructionBytes;
  };
  while (!C.isAtEnd()) {
    const auto Opcode = C.read<uint8_t>();
    if (Opcode == 0) {
      const uint64_t Length = C.number();
      const uint64_t At = C.offset();
      DwarfCursor Operands(C.take(Length));
      const auto Extended = Operands.read<uint8_t>();
      if (Extended == DW_LNE_end_sequence)
        break;
      if (Extended == DW_LNE_set_address) {
        S.AddressAt = At + 1;
      } else if (Extended == InlinedCall) {
        R.Caller = Operands.number();
        R.Callee = Operands.number();
      }
    } else if (Opcode >= H.OpcodeBase) {
      Advance(Opcode);
      R.Line += H.LineBase + (Opcode - H.OpcodeBase) % H.LineRange;
      S.Rows.push_back(R);
    } else if (Opcode == DW_LNS_copy) {
      S.Rows.push_back(R);
    } else if (Opcode == DW_LNS_advance_pc) {
      R.Address += C.number() * H.InstructionBytes;
    } else if (Opcode == DW_LNS_advance_line) {
      R.Line += C.signedNumber();
    } else if (Opcode == DW_LNS_set_file) {
      R.File = C.number();
    } else if (Opcode == DW_LNS_set_column) {
      R.Column = C.number();
    } else if (Opcode == DW_LNS_negate_stmt) {
      R.IsStatement = !R.IsStatement;
    } else if (Opcode == DW_LNS_const_add_pc) {
      Advance(UINT8_MAX);
    } else if (Opcode == DW_LNS_fixed_advance_pc) {
      R.Address += C.read<uint16_t>();
    } else {
      for (uint8_t Left = H.OperandCounts[Opcode - 1]; Left != 0; --Left)
        C.number();
    }
  }
  S.Length = R.Address;
  return S;
}

} // namespace cf::cubin
