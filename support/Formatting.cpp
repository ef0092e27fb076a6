#include "support/Formatting.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/format.h>

namespace cf {
namespace {

bool continuesCharacter(char C) {
  return (static_cast<uint8_t>(C) & 0xc0) == 0x80;
}

/// The length of the printable character that Text starts with, or 0.
size_t printableLength(std::string_view Text) {
  const auto Lead = static_cast<uint8_t>(Text[0]);
  if (Lead < 0x80)
    return Lead >= ' ' && Lead != 0x7f ? 1 : 0;
  if (Lead < 0xc2 || Lead > 0xf4)
    return 0;
  const size_t Length = Lead < 0xe0 ? 2 : Lead < 0xf0 ? 3 : 4;
  if (Text.size() < Length ||
      !std::all_of(Text.begin() + 1, Text.begin() + Length, continuesCharacter))
    return 0;
  const bool IsControl = Lead == 0xc2 && static_cast<uint8_t>(Text[1]) < 0xa0;
  return IsControl ? 0 : Length;
}

} // namespace

std::string printable(std::string_view Text) {
  constexpr size_t TabWidth = 4;
  std::string Result;
  for (size_t Column = 0; !Text.empty(); ++Column) {
    const size_t Length = printableLength(Text);
    if (Length != 0) {
      Result.append(Text.substr(0, Length));
    } else if (Text[0] == '\t') {
      Result.append(TabWidth - Column % TabWidth, ' ');
      Column += TabWidth - 1 - Column % TabWidth;
    } else {
      Result += '?';
    }
    Text.remove_prefix(std::max<size_t>(Length, 1));
  }
  return Result;
}

size_t width(std::string_view Text) {
  return Text.size() -
         std::count_if(Text.begin(), Text.end(), continuesCharacter);
}

std::string clip(std::string_view Text, size_t Width) {
  if (width(Text) <= Width)
    return std::string(Text);
  constexpr std::string_view Dots = "...";
  size_t End = 0;
  for (size_t Kept = 0; Kept + Dots.size() < Width; ++Kept)
    do
      ++End;
    while (End < Text.size() && continuesCharacter(Text[End]));
  return std::string(Text.substr(0, End)).append(Dots);
}

std::string padLeft(std::string_view Text, size_t Width) {
  return std::string(Width - std::min(Width, width(Text)), ' ').append(Text);
}

std::string formatCount(uint64_t Count) {
  std::string Text = fmt::to_string(Count);
  for (size_t At = Text.size(); At > 3; At -= 3)
    Text.insert(At - 3, ",");
  return Text;
}

std::string countOf(uint64_t Count, const char *One, const char *Many) {
  return fmt::format("{} {}", formatCount(Count), Count == 1 ? One : Many);
}

std::string formatReal(double Value) {
  if (Value >= 99.95 || Value == std::floor(Value))
    return Value < 1e19 ? formatCount(static_cast<uint64_t>(std::round(Value)))
                        : fmt::format("{:.0f}", Value);
  return fmt::format("{:.{}f}", Value,
                     Value >= 9.995    ? 1
                     : Value >= 0.9995 ? 2
                                       : 3);
}

std::string formatScaled(double Value, const char *Unit) {
  constexpr std::array Prefixes = {"", "k", "M", "G", "T", "P", "E"};
  size_t Power = 0;
  for (; Value >= 999.5 && Power + 1 < Prefixes.size(); ++Power)
    Value /= 1000;
  return fmt::format("{}{}{}{}", formatReal(Value),
                     Power != 0 || *Unit ? " " : "", Prefixes[Power], Unit);
}

std::string formatBinaryBytes(double Bytes) {
  constexpr std::array Units = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t Power = 0;
  for (; Bytes >= 1024 && Power + 1 < Units.size(); ++Power)
    Bytes /= 1024;
  return fmt::format("{} {}", formatReal(Bytes), Units[Power]);
}

std::string formatDuration(double Microseconds) {
  if (Microseconds < 999.5)
    return formatReal(Microseconds) + " us";
  if (Microseconds < 999'500)
    return formatReal(Microseconds / 1e3) + " ms";
  return formatReal(Microseconds / 1e6) + " s";
}

std::string formatPercent(double Percent) {
  return Percent > 0 && Percent < 0.05 ? "<0.1%"
                                       : fmt::format("{:.1f}%", Percent);
}

double percentOf(uint64_t Part, uint64_t Whole) {
  return Whole == 0
             ? 0
             : 100 * static_cast<double>(Part) / static_cast<double>(Whole);
}

} // namespace cf
