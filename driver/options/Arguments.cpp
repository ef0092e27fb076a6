#include "driver/options/Arguments.h"

#include <algorithm>
#include <cctype>

namespace cf::driver {

Arguments splitQuoted(std::string_view Text, std::string_view Separators) {
  Arguments Words;
  bool InWord = false;
  char Quote = 0;
  for (size_t At = 0; At < Text.size(); ++At) {
    char C = Text[At];
    if (!Quote && Separators.find(C) != std::string_view::npos) {
      InWord = false;
      continue;
    }
    if (!InWord)
      Words.emplace_back();
    InWord = true;
    if (C == '\\' && Quote != '\'' && At + 1 < Text.size())
      Words.back() += Text[++At];
    else if (Quote ? C == Quote : C == '"' || C == '\'')
      Quote = Quote ? '\0' : C;
    else
      Words.back() += C;
  }
  std::erase(Words, "");
  return Words;
}

Arguments splitCommas(std::string_view Text) {
  Arguments Words(1);
  for (size_t At = 0; At < Text.size(); ++At) {
    if (Text.substr(At).starts_with("\\,"))
      Words.back() += Text[++At];
    else if (Text[At] == ',')
      Words.emplace_back();
    else
      Words.back() += Text[At];
  }
  std::erase(Words, "");
  return Words;
}

std::string quoteForShell(const Arguments &Words) {
  auto IsPlain = [](unsigned char C) {
    return std::isalnum(C) ||
           std::string_view("+,-./:=@_").find(C) != std::string_view::npos;
  };
  Arguments Quoted;
  for (const std::string &Word : Words) {
    if (!Word.empty() && std::ranges::all_of(Word, IsPlain)) {
      Quoted.push_back(Word);
      continue;
    }
    std::string Text = "'";
    for (char C : Word)
      Text += C == '\'' ? std::string("'\\''") : std::string(1, C);
    Quoted.push_back(Text + "'");
  }
  return join(Quoted, " ");
}

std::string fileName(std::string_view Path) {
  return std::string(baseName(Path));
}

std::string stem(std::string_view Path) {
  std::string Name = fileName(Path);
  return Name.substr(0, Name.rfind('.'));
}

std::string extension(std::string_view Path) {
  return fileName(Path).substr(stem(Path).size());
}

} // namespace cf::driver
