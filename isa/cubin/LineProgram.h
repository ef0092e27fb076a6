// Runs the program of a DWARF line table. LLVM's reader passes over what NVIDIA
// adds for inlined calls, and does not say where in the section a sequence
// lies.

#pragma once

#include "isa/cubin/DwarfCursor.h"

namespace cf::cubin {

/// NVIDIA's: the number of the row that has the call, and the callee's name.
inline constexpr uint8_t InlinedCall = 0x90;

struct ProgramHeader {
  uint8_t InstructionBytes = 1;
  bool IsStatement = true;
  int8_t LineBase = 0;
  uint8_t LineRange = 1;
  uint8_t OpcodeBase = 1;
  std::string_view OperandCounts;
};

struct Row {
  /// From the sequence's start.
  uint64_t Address = 0;
  uint64_t File = 1;
  uint64_t Line = 1;
  uint64_t Column = 0;
  bool IsStatement = true;
  /// From 1; 0 if it is not inlined.
  uint64_t Caller = 0;
  uint64_t Callee = 0;
};

struct Sequence {
  /// The place of its start address, which is relocated.
  uint64_t AddressAt = 0;
  uint64_t Length = 0;
  std::vector<Row> Rows;
};

// Both throw FormatError.
/// C stands behind the program's length, and is left at its first sequence.
ProgramHeader readHeader(DwarfCursor &C);
Sequence readSequence(DwarfCursor &C, const ProgramHeader &H);

} // namespace cf::cubin
