// ptxas joins shared accesses of neighbouring words into a wider one, where it
// knows their alignment. Each of them conflicts in the PTX, and the joined one
// need not.

#pragma once

#include "report/model/WarpCosts.h"

namespace cf::report {

/// Whether only its machine code can tell if some line has a bank conflict.
bool hasJoinableAccesses(const KernelProfile &K);

/// False if joining would explain all of the line's conflicts, unless the
/// kernel's machine code shows that nothing was joined.
bool isConflictCertain(const KernelProfile &K, const LineAccesses &Line);

} // namespace cf::report
