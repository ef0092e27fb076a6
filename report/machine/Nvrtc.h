// Compiles CUDA on a node that has NVRTC's library, and perhaps no nvcc.

#pragma once

#include <string>
#include <vector>

namespace cf::report {

/// Text is that of Source. Returns the cubin. NVRTC's messages go to standard
/// error. Throws Error.
std::string compileWithNvrtc(const std::string &Source, const std::string &Text,
                             const std::vector<std::string> &Options);

} // namespace cf::report
