// Reads instructions as nvdisasm writes them and as people type them. Whether
// an instruction exists is for the assembler to say.

#pragma once

#include "isa/sass/Instruction.h"

namespace cf::sass {

inline constexpr size_t MostOperands = 16;
inline constexpr size_t LongestOperand = 60'000;

/// By Atom::Kind.
inline constexpr std::string_view RegisterPrefixes[] = {"R",  "UR", "P",
                                                        "UP", "B",  "SB"};
inline constexpr std::string_view TargetsStart = "(*\"BRANCH_TARGETS ";
inline constexpr std::string_view TargetsEnd = "\"*)";

inline bool isWordCharacter(char C) {
  return (C >= 'a' && C <= 'z') || (C >= 'A' && C <= 'Z') ||
         (C >= '0' && C <= '9') || C == '_';
}
inline bool isSymbolCharacter(char C) {
  return isWordCharacter(C) || C == '$' || C == '.';
}
/// Whether it can name a label, or a symbol once escaped.
bool isName(std::string_view Text);

// Both throw Error with the cause. The semicolon may be left out.
Instruction parseInstruction(std::string_view Text);
Operand parseOperand(std::string_view Text);

} // namespace cf::sass
