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
