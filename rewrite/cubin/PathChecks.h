// Mistakes that show only along a function's paths.

#pragma once

#include "rewrite/cubin/Assembly.h"

namespace cf::rewrite {

/// Warns of code that runs past its end and of calls that cannot return
/// rightly, and refuses registers that a warp lacks at their place.
void checkPaths(const cubin::CubinEditor &File, const EditedFunction &F,
                Messages &Problems);

/// Gives a global access of sm_8x that names no descriptor that of the access
/// before it, or else of the first one. It is an error if that may not be
/// loaded.
void fillDescriptors(EditedFunction &F, uint32_t Architecture,
                     Messages &Problems);

} // namespace cf::rewrite
