// The listing of a kernel in machine code. Each routine is a function, a
// block's label is its offset, and positions come from the cubin's line table.

#pragma once

#include "profile/model/Listing.h"
#include "rewrite/counting/KernelCode.h"

namespace cf::rewrite {

/// Cubin holds the code's sections under their names. The functions have no
/// flow graphs or tallies yet, and the files no hashes.
profile::Listing listMachineCode(const KernelCode &Code,
                                 std::string_view Cubin);

} // namespace cf::rewrite
