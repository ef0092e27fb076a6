// Cures for the errors of ptxas, the linker and the loader. Those for errors in
// a source come from the front-end plugin.

#pragma once

#include "driver/options/Arguments.h"

namespace cf::driver {

/// The hints that fit what a failed command printed, each once.
Arguments hintsFor(std::string_view Messages);

/// One hint for each part of CUDA that a linker's messages show --cf-cpu to
/// lack.
Arguments cpuHintsFor(std::string_view Messages);

/// Whether those messages miss a function that the headers in a folder name.
bool missesCudaCall(std::string_view Messages, const std::string &IncludeDir);

} // namespace cf::driver
