// Which registers hold a value that may still be read.

#pragma once

#include "isa/sass/analysis/Effects.h"
#include "isa/sass/analysis/FlowGraph.h"

namespace cf::sass {

/// For each line, the registers that are live before it. Code outside the
/// function is taken to read every register that the function writes.
std::vector<RegisterSet> liveRegisters(const Function &F);

inline constexpr unsigned StackPointer = 1;
/// The hardware takes the last two of a thread's registers for itself.
inline constexpr unsigned ReservedRegisters = 2;

/// The highest R register that the code names, plus 1.
unsigned registersUsed(const Instruction &I);
unsigned registersUsed(const Function &F);

/// For each line, the least registers that setmaxnreg leaves a warp there, or
/// nothing if no path leads to it.
std::vector<std::optional<unsigned>> registersAtLines(const Function &F,
                                                      unsigned AtLaunch);

} // namespace cf::sass
