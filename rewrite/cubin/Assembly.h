// Turns edited functions into words.

#pragma once

#include "isa/cubin/Moves.h"
#include "rewrite/cubin/Extraction.h"
#include "rewrite/cubin/Messages.h"

namespace cf::rewrite {

struct EditedFunction {
  /// It must outlive this.
  const StoredFunction &Old;
  sass::Function Code;
  /// That of its .function line.
  uint32_t Number = 0;

  /// For each line, the index of the old one that it stands for. If it is
  /// empty, the code was read from a text, and assemble() finds them.
  std::vector<std::optional<uint32_t>> Origins = {};

  // assemble() fills in the rest.
  std::vector<sass::Word> Words = {};
  std::vector<cubin::CubinEditor::Relocation> Relocations = {};
  bool IsChanged = false;
};

/// Each changed word is checked by disassembly. The results are whole only if
/// no error was added. Throws Error if nvdisasm fails.
void assemble(const cubin::CubinEditor &File,
              std::span<EditedFunction> Functions, sass::Assembler &Tool,
              Messages &Problems);

} // namespace cf::rewrite
