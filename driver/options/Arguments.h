// Lists of command-line words.

#pragma once

#include "support/Errors.h"
#include "support/Strings.h"

#include <fmt/format.h>

namespace cf::driver {

using Arguments = std::vector<std::string>;

inline Arguments &operator+=(Arguments &Left, const Arguments &Right) {
  Left.insert(Left.end(), Right.begin(), Right.end());
  return Left;
}

/// The words of each part, one part after another.
inline Arguments concat(std::initializer_list<Arguments> Parts) {
  Arguments Words;
  for (const Arguments &Part : Parts)
    Words += Part;
  return Words;
}

/// Splits at any of Separators, dropping empty pieces. As in a shell, quotes
/// and backslashes protect a separator and are removed.
Arguments splitQuoted(std::string_view Text,
                      std::string_view Separators = " \t\r\n");

/// Splits at commas, where `\,` stands for a comma; all else is literal.
Arguments splitCommas(std::string_view Text);

/// One line that a shell would split into the same words.
std::string quoteForShell(const Arguments &Words);

/// `dir/a.cu` gives `a.cu`, `a` and `.cu`.
std::string fileName(std::string_view Path);
std::string stem(std::string_view Path);
std::string extension(std::string_view Path);

} // namespace cf::driver
