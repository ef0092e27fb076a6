// How many registers an operand's one name stands for. The text leaves that to
// the opcode and its modifiers.

#pragma once

#include "isa/sass/Instruction.h"

namespace cf::sass {

struct Width {
  unsigned Registers = 1;
  /// Otherwise it may be fewer.
  bool IsExact = true;
};

/// For the atom Part of the operand at Index.
Width widthOf(const Instruction &I, size_t Index, size_t Part);

/// The products of a warp's or warpgroup's matrix instruction: m, n and k.
struct MatrixShape {
  unsigned M = 0;
  unsigned N = 0;
  unsigned K = 0;
};
std::optional<MatrixShape> matrixShapeOf(const Instruction &I);

} // namespace cf::sass
