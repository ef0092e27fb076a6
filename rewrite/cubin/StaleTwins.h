// A kernel that clang_cf++ built is replaced by a twin when it is counted, and
// twins are made from its old PTX. So its listing is changed to say that it has
// none: it then runs as edited, and is reported as not counted.

#pragma once

#include "isa/cubin/CubinEditor.h"

#include <set>

namespace cf::rewrite {

/// Whether clang_cf++ built any of it.
bool hasListing(const cubin::CubinEditor &File);

/// Returns those of the kernels that had twins. Throws FormatError.
std::set<std::string> retireTwins(cubin::CubinEditor &File,
                                  const std::set<std::string> &Kernels);

} // namespace cf::rewrite
