// The code of one section of a cubin: a kernel with the routines that ptxas has
// copied into it, or a function of relocatable code.

#pragma once

#include "isa/sass/Control.h"
#include "isa/sass/Instruction.h"

namespace cf::sass {

struct Line {
  /// Those that name its place.
  std::vector<std::string> Labels = {};
  /// It has no opcode if Raw is no instruction that nvdisasm knows.
  Instruction Text = {};
  /// Nothing if it is yet to be chosen.
  std::optional<Control> Field = {};
  /// The bits, where the text cannot give them.
  std::optional<Word> Raw = {};
  /// In the file that it was read from, or 0.
  uint32_t Number = 0;
};

struct Function {
  /// Its symbol, escaped. As a label, that stands for offset 0.
  std::string Name;
  std::vector<Line> Lines;
};

} // namespace cf::sass
