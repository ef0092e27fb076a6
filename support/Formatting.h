// Strings and numbers as people read them, whatever the locale.

#pragma once

#include "support/Strings.h"

namespace cf {

/// Safe on a terminal and in a line-based file: control characters and broken
/// UTF-8 become `?`, and tabs become blanks up to the next fourth column.
std::string printable(std::string_view Text);
/// The number of characters in UTF-8 text.
size_t width(std::string_view Text);
/// At most Width characters, ending in `...` if some had to go.
std::string clip(std::string_view Text, size_t Width);
std::string padLeft(std::string_view Text, size_t Width);

/// `1,234,567`
std::string formatCount(uint64_t Count);
/// `1 launch`, `2 launches`
std::string countOf(uint64_t Count, const char *One, const char *Many);
/// `0.125`, `12.5`, `1,250`: three digits, or all of a whole part.
std::string formatReal(double Value);
/// `1.23 M` and the unit, in powers of 1,000.
std::string formatScaled(double Value, const char *Unit = "");
/// `64 KiB`
std::string formatBinaryBytes(double Bytes);
std::string formatDuration(double Microseconds);
/// `12.5%` for 12.5.
std::string formatPercent(double Percent);
/// 0 if Whole is 0.
double percentOf(uint64_t Part, uint64_t Whole);
/// Nothing if Whole is 0.
inline std::optional<double> ratioOf(double Part, uint64_t Whole) {
  return Whole == 0 ? std::nullopt
                    : std::optional(Part / static_cast<double>(Whole));
}

} // namespace cf
