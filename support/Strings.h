// Takes strings apart and joins them. Nothing here depends on the locale.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cf {

std::string_view trim(std::string_view Text);
/// Removes the first word, and the blanks behind it, from a trimmed text.
std::string_view takeWord(std::string_view &Text);
/// Never empty: an empty text has one empty part.
std::vector<std::string_view> split(std::string_view Text, char Separator);
/// The lines, each without its indentation and its LF.
std::vector<std::string_view> splitLines(std::string_view Text);
std::string join(const std::vector<std::string> &Parts,
                 std::string_view Separator);
std::string_view baseName(std::string_view Path);

/// Whether Word is in Names, which are separated by spaces. A name that ends
/// in `*` stands for every word that starts with it.
bool isAmong(std::string_view Word, std::string_view Names);

/// Nothing unless the text is digits alone, and their number fits.
std::optional<uint64_t> parseCount(std::string_view Text);
/// Bytes, in powers of 1,024: `500M`, `1.5 GiB`. Nothing for other text.
std::optional<uint64_t> parseSize(std::string_view Text);

} // namespace cf
