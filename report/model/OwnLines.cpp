#include "report/model/OwnLines.h"

#include "report/model/Lists.h"
#include "support/Strings.h"

#include <algorithm>
#include <filesystem>

namespace cf::report {
namespace {

std::string_view folderOf(std::string_view Path) {
  return Path.substr(0, Path.size() - baseName(Path).size());
}

bool isHeader(std::string_view Path) {
  return !isAmong(Path.substr(Path.rfind('.') + 1), "c cc cpp cu cxx py");
}

/// Where the file's includes in quotes lead, from its own folder.
std::set<std::string> includedBy(const profile::SourceFile &File) {
  std::set<std::string> Paths;
  for (const std::string_view Line : splitLines(File.Text))
    if (const auto Parts = split(Line, '"');
        Parts.size() > 2 && trim(Line).starts_with('#') &&
        trim(Parts[0]).ends_with("include"))
      Paths.insert((std::filesystem::path(folderOf(File.Path)) / Parts[1])
                       .lexically_normal());
  return Paths;
}

/// From the innermost outward.
std::vector<SourceLine> usersChain(const profile::Listing &Unit,
                                   uint32_t Position) {
  std::vector<SourceLine> Chain;
  for (; Position != 0; Position = Unit.Positions[Position].InlinedAt)
    if (const SourceLine Where = innermostLine(Unit, Position); Where.isUsers())
      Chain.push_back(Where);
  return Chain;
}

} // namespace

OwnLines::OwnLines(const profile::Listing *Unit) : Unit(Unit) {
  if (!Unit)
    return;
  std::set<std::string, std::less<>> Folders;
  if (!isHeader(Unit->Unit))
    Folders.emplace(folderOf(Unit->Unit));
  for (const profile::SourceFile &File : Unit->Files)
    if (!File.IsSystem && !isHeader(File.Path))
      Folders.emplace(folderOf(File.Path));

  std::vector<const profile::SourceFile *> ToRead;
  const auto AddAll = [&](auto &&IsOwn) {
    for (const profile::SourceFile &File : Unit->Files)
      if (IsOwn(File.Path) && Own.insert(&File).second)
        ToRead.push_back(&File);
  };
  AddAll([&](const std::string &Path) {
    return Folders.contains(folderOf(Path));
  });
  while (!ToRead.empty()) {
    const std::set<std::string> Included = includedBy(*ToRead.back());
    ToRead.pop_back();
    AddAll([&](const std::string &Path) { return Included.contains(Path); });
  }
}

SourceLine OwnLines::of(uint32_t Position, SourceLine Users) const {
  const std::vector<SourceLine> Chain = usersChain(*Unit, Position);
  // The kernel's own folder counts too, wherever that is.
  const auto Found = std::ranges::find_if(Chain, [&](SourceLine Where) {
    return Own.contains(Where.File) ||
           folderOf(Where.path()) == folderOf(Chain.back().path());
  });
  return Found == Chain.end() ? Users : *Found;
}

std::vector<SourceLine> callersOf(const profile::Listing &Unit,
                                  uint32_t Position, SourceLine Inner) {
  const std::vector<SourceLine> Chain = usersChain(Unit, Position);
  const auto Found = std::ranges::find(Chain, Inner);
  return {Found == Chain.end() ? Found : Found + 1, Chain.end()};
}

std::string describeInside(SourceLine Own, SourceLine Users) {
  return Own == Users ? "" : " (inside " + Users.brief() + ")";
}

SourceLine OwnLineSums::add(uint32_t Position, SourceLine Users,
                            uint64_t Amount) {
  const SourceLine Where = Lines.of(Position, Users);
  if (Where.File)
    Sums[Where][Users] += Amount;
  return Where;
}

OwnLineSums::Top OwnLineSums::top() const {
  Top Found;
  for (const auto &[Where, Parts] : Sums)
    if (const uint64_t Amount =
            sumOf(Parts, [](const auto &Part) { return Part.second; });
        Amount > Found.Amount)
      Found = {Where, entriesByMost(Parts, std::identity()).front().first,
               Amount};
  return Found;
}

} // namespace cf::report
