// Mistakes that show only along a function's paths.

#pragma once

#include "rewrite/cubin/Assembly.h"

namespace cf::rewrite {

/// Warns of code that does not end and of calls that cannot return rightly.
/// Refuses registers that a warp lacks at their place, and descriptors that may
/// not be loaded.
void checkPaths(const cubin::CubinEditor &File, const EditedFunction &F,
                Messages &Problems);

/// Gives a global access of sm_8x that names no descriptor that of the access
/// before it, or else of the first one.
void fillDescriptors(sass::Function &F, uint32_t Architecture);

} // namespace cf::rewrite
