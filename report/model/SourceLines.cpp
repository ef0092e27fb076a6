// Line 0 is what a compiler gives to code that it merged from several lines.

#include "report/model/SourceLines.h"

#include "support/Formatting.h"

#include <fmt/format.h>

namespace cf::report {

std::string SourceLine::brief() const {
  return File ? fmt::format("{}:{}", baseName(File->Path), Line) : "";
}

bool SourceLine::operator<(const SourceLine &Other) const {
  if (File == Other.File)
    return Line < Other.Line;
  if (!File || !Other.File)
    return !File;
  return std::tie(File->Path, File->Hash, Line) <
         std::tie(Other.File->Path, Other.File->Hash, Other.Line);
}

SourceLine innermostLine(const profile::Listing &Unit, uint32_t Position) {
  if (Position == 0 || Unit.Positions[Position].Line == 0)
    return {};
  const profile::SourcePosition &P = Unit.Positions[Position];
  return {&Unit.Files[P.File], P.Line};
}

SourceLine usersLine(const profile::Listing &Unit, uint32_t Position) {
  for (; Position != 0; Position = Unit.Positions[Position].InlinedAt)
    if (const SourceLine Where = innermostLine(Unit, Position); Where.isUsers())
      return Where;
  return {};
}

SourceLine bestLine(const profile::Listing &Unit, uint32_t Position) {
  const SourceLine Where = usersLine(Unit, Position);
  return Where.File ? Where : innermostLine(Unit, Position);
}

SourceLine firstLine(const profile::Listing &Unit, const profile::Block &B) {
  for (const profile::Instruction &I : B.Instructions)
    if (const SourceLine Where = bestLine(Unit, I.Position); Where.File)
      return Where;
  return {};
}

SourceLine lastLine(const profile::Listing &Unit, const profile::Block &B) {
  for (size_t Left = B.Instructions.size(); Left > 0; --Left)
    if (const SourceLine Where =
            bestLine(Unit, B.Instructions[Left - 1].Position);
        Where.File)
      return Where;
  return {};
}

SourceLine firstLine(const profile::Listing &Unit, const profile::Function &F) {
  SourceLine First;
  for (const profile::Block &B : F.Blocks) {
    for (const profile::Instruction &I : B.Instructions) {
      uint32_t Outermost = I.Position;
      while (Outermost != 0 && Unit.Positions[Outermost].InlinedAt != 0)
        Outermost = Unit.Positions[Outermost].InlinedAt;
      const SourceLine Where = innermostLine(Unit, Outermost);
      if (!First.File || (Where.File == First.File && Where.Line < First.Line))
        First = Where;
    }
  }
  return First;
}

SourceLine launchLine(const KernelProfile &K) {
  return K.Launcher ? SourceLine{K.Launcher.get(), K.Resources.SiteLine}
                    : SourceLine();
}

const std::vector<std::string_view> &
SourceText::lines(const profile::SourceFile &File) {
  const auto [Entry, IsNew] = Files.try_emplace(&File);
  std::vector<std::string_view> &Lines = Entry->second;
  if (IsNew) {
    Lines = split(File.Text, '\n');
    if (Lines.back().empty())
      Lines.pop_back();
  }
  return Lines;
}

std::string_view SourceText::at(SourceLine Where) {
  if (!Where.File || Where.Line > lines(*Where.File).size())
    return {};
  return trim(lines(*Where.File)[Where.Line - 1]);
}

SourceLine FileSet::unify(SourceLine Where) {
  if (!Where.File)
    return Where;
  const auto [Entry, IsNew] = Chosen.try_emplace(Where.File, Where.File);
  if (IsNew) {
    for (auto [Same, End] = ByPath.equal_range(Where.path()); Same != End;
         ++Same)
      if (*Same->second == *Where.File)
        Entry->second = Same->second;
    if (Entry->second == Where.File)
      ByPath.emplace(Where.path(), Where.File);
  }
  return {Entry->second, Where.Line};
}

} // namespace cf::report
