// Finds the programs of the CUDA toolkit that `counterflow` runs.

#pragma once

#include <string>
#include <vector>

namespace cf::report {

/// Where a toolkit may be.
std::vector<std::string> cudaRoots();

/// Returns its absolute path. Throws Error if it is not installed.
std::string findCudaTool(const std::string &Name);

} // namespace cf::report
