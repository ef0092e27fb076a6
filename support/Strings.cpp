#include "support/Strings.h"

#include <algorithm>
#include <charconv>

namespace cf {

std::string_view trim(std::string_view Text) {
  const auto IsBlank = [](char C) {
    return C == ' ' || (C >= '\t' && C <= '\r');
  };
  while (!Text.empty() && IsBlank(Text.front()))
    Text.remove_prefix(1);
  while (!Text.empty() && IsBlank(Text.back()))
    Text.remove_suffix(1);
  return Text;
}

std::string_view takeWord(std::string_view &Text) {
  const std::string_view Word = Text.substr(0, Text.find_first_of(" \t"));
  Text = trim(Text.substr(Word.size()));
  return Word;
}

std::vector<std::string_view> split(std::string_view Text, char Separator) {
  std::vector<std::string_view> Parts;
  for (size_t End = 0; End != std::string_view::npos;
       Text.remove_prefix(End + 1)) {
    End = Text.find(Separator);
    Parts.push_back(Text.substr(0, End));
  }
  return Parts;
}

std::string join(const std::vector<std::string> &Parts,
                 std::string_view Separator) {
  std::string Result;
  for (const std::string &Part : Parts)
    Result.append(&Part == Parts.data() ? "" : Separator).append(Part);
  return Result;
}

std::string_view baseName(std::string_view Path) {
  return Path.substr(Path.rfind('/') + 1);
}

bool isAmong(std::string_view Word, std::string_view Names) {
  while (!Names.empty()) {
    const std::string_view Name = Names.substr(0, Names.find(' '));
    Names.remove_prefix(Name.size() + (Name.size() < Names.size()));
    if (Name.ends_with('*') ? Word.starts_with(Name.substr(0, Name.size() - 1))
                            : Word == Name)
      return true;
  }
  return false;
}

std::optional<uint64_t> parseCount(std::string_view Text) {
  uint64_t Count = 0;
  const char *Begin = Text.data();
  const auto [End, Error] = std::from_chars(Begin, Begin + Text.size(), Count);
  if (Error != std::errc() || End != Begin + Text.size())
    return std::nullopt;
  return Count;
}

/// Digits with at most one point. std::from_chars would add 30 KB to a program.
static std::optional<double> parseDecimal(std::string_view Text) {
  if (std::ranges::count(Text, '.') > 1 || Text.empty() || Text == ".")
    return std::nullopt;
  double Value = 0;
  double Scale = 0;
  for (const char C : Text) {
    Scale = C == '.' ? 1 : 10 * Scale;
    Value = C == '.' ? Value : (10 * Value) + (C - '0');
  }
  return Value / std::max(Scale, 1.0);
}

std::optional<uint64_t> parseSize(std::string_view Text) {
  Text = trim(Text);
  const size_t Digits =
      std::min(Text.find_first_not_of("0123456789."), Text.size());
  auto Bytes = parseDecimal(Text.substr(0, Digits));
  if (!Bytes)
    return std::nullopt;

  std::string_view Unit = trim(Text.substr(Digits));
  const size_t Prefix = Unit.empty()
                            ? std::string_view::npos
                            : std::string_view("KkMmGgTt").find(Unit.front());
  if (Prefix != std::string_view::npos) {
    *Bytes *= static_cast<double>(uint64_t{1} << (10 * (Prefix / 2 + 1)));
    Unit.remove_prefix(Unit.substr(1) == "iB" ? 2 : 1);
  }
  if ((!Unit.empty() && Unit != "B") || !(*Bytes < 0x1p63))
    return std::nullopt;
  return static_cast<uint64_t>(*Bytes);
}

std::vector<std::string_view> splitLines(std::string_view Text) {
  std::vector<std::string_view> Lines;
  while (!Text.empty()) {
    std::string_view Line = Text.substr(0, Text.find('\n'));
    Text.remove_prefix(std::min(Line.size() + 1, Text.size()));
    Line.remove_prefix(std::min(Line.find_first_not_of(" \t"), Line.size()));
    Lines.push_back(Line);
  }
  return Lines;
}

} // namespace cf
