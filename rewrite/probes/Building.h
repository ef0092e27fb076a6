// How a probe's host code is compiled, by clang_cf++ and by `counterflow run`.

#pragma once

#include <string>
#include <vector>

namespace cf::rewrite {

/// The file, and then those beside it that it includes. Throws Error.
std::string textWithHeaders(const std::string &Source);

/// A C++ compiler's arguments that make the library of ProbeImage::HostCode.
/// Empty if the source has no part for the host. Throws FileError.
std::vector<std::string> hostCodeArguments(const std::string &Source,
                                           const std::string &IncludeFolder,
                                           const std::string &Library);

} // namespace cf::rewrite
