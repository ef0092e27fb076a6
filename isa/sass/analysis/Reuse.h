// The register file has two banks, for even and odd registers, and each gives
// two operands at a time. A cache with a slot for each source operand keeps
// what is marked `.reuse` for the next instruction.

#pragma once

#include "isa/sass/analysis/Hazards.h"

namespace cf::sass {

/// The slot that an operand of a line goes through, if any.
using SlotFinder =
    std::function<std::optional<unsigned>(uint32_t Line, size_t Operand)>;

/// Gives each line that IsNew the flags that its successor gains by, and clears
/// a flag that such a line would make stale.
void chooseReuse(Function &F, const std::vector<bool> &IsNew,
                 const SlotFinder &SlotOf);

/// Earlier has the flag, and Later reads the register after it has changed.
std::vector<Hazard> findStaleReuse(const Function &F, const SlotFinder &SlotOf);

struct BankConflict {
  uint32_t Line = 0;
  /// Three RegisterIds of one bank.
  std::vector<unsigned> Registers;
};
std::vector<BankConflict> findBankConflicts(const Function &F,
                                            uint32_t Architecture,
                                            const SlotFinder &SlotOf);

} // namespace cf::sass
