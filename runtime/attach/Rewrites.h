// Gets a kernel's twin from the user's cache, or has the helper make it.

#pragma once

#include "rewrite/plan/MachineTwin.h"
#include "runtime/attach/Images.h"

namespace cf::runtime::gpu {

/// Function is the kernel in the current context. The listing has the image's
/// hash, and those of the source files as they are now. It has a refusal if the
/// kernel cannot be rewritten.
rewrite::MachineTwin twinOf(const Image &Code, CUfunction Function,
                            const std::string &Name);

/// The image with the functions of Settings::Replacement; empty if it has none
/// of them. If the text has an error, this says so and ends the process.
std::string withReplacement(const Image &Code);

} // namespace cf::runtime::gpu
