// What a machine instruction moves and computes for one thread, in the terms
// that describe PTX.

#pragma once

#include "isa/ptx/OpcodeTable.h"
#include "isa/sass/Instruction.h"

namespace cf::sass {

/// An amount is a multiple of Measure::Runs, or unknown. Only what an
/// asynchronous copy reads under a second predicate has Measure::SourceSize,
/// which is 1 where that holds. What a warp does together is shared among its
/// threads.
ptx::OpcodeFacts factsOf(const Instruction &I);

/// Whether the facts of such an opcode depend on its operands.
bool needsOperandsForFacts(std::string_view Opcode);

/// The lanes that name a row for `LDSM` or `STSM`; 0 for any other.
unsigned rowLanesOf(const Instruction &I);

/// The opcode that tells whether a generic address leads to local memory, or to
/// shared memory. The latter includes that of a cluster's other CTAs.
constexpr const char *spaceTestFor(ptx::MemorySpace Space,
                                   uint32_t Architecture) {
  return Space == ptx::MemorySpace::Local ? "QSPC.E.L"
         : Architecture >= 90             ? "QSPC.E.D"
                                          : "QSPC.E.S";
}

} // namespace cf::sass
