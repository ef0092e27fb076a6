#include "report/model/OwnLines.h"

#include "report/model/Calls.h"
#include "report/model/Lists.h"
#include "support/Strings.h"

#include <algorithm>
#include <filesystem>
#include <utility>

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

OwnLines::OwnLines(const KernelProfile &K) : Unit(K.Unit) {
  if (!Unit)
    return;
  findOwnFiles();
  findCallers(K.functions());
}

void OwnLines::findCallers(const std::vector<CountedFunction> &Functions) {
  const std::vector<CallSite> Calls = findCalls(Functions);
  if (Calls.empty())
    return;
  const auto IsOwn =
      [this, Kernels = firstLine(*Unit, *Functions[0].Code)](SourceLine Where) {
        return Own.contains(Where.File) ||
               folderOf(Where.path()) == folderOf(Kernels.path());
      };
  std::vector<bool> IsDone(Functions.size());
  // Each round goes one call deeper into the library.
  for (bool Changed = true; std::exchange(Changed, false);) {
    std::map<std::pair<size_t, SourceLine>, uint64_t> ByLine;
    for (const CallSite &Call : Calls)
      if (Call.Callee && Call.Count != 0 && !IsDone[*Call.Callee])
        ByLine[{*Call.Callee, of(Call.Position, {})}] += Call.Count;
    for (const auto &[Key, Count] : ByLine) {
      const auto &[Index, Where] = Key;
      const CountedFunction &Callee = Functions[Index];
      if (Count != Callee.calls() || !Where.File || !IsOwn(Where) ||
          IsOwn(firstLine(*Unit, *Callee.Code)))
        continue;
      IsDone[Index] = Changed = true;
      Callee.forEachInstruction([&](const profile::Instruction &I, uint64_t) {
        // Instances of a template share their positions, and so may disagree.
        if (const auto [Entry, IsNew] = CalledFrom.emplace(I.Position, Where);
            I.Position == 0 || Entry->second != Where)
          Entry->second = {};
      });
    }
  }
  for (size_t Index = 0; Index < Functions.size(); ++Index)
    Functions[Index].forEachInstruction(
        [&](const profile::Instruction &I, uint64_t Count) {
          if (!IsDone[Index] && Count != 0)
            CalledFrom.erase(I.Position);
        });
}

void OwnLines::findOwnFiles() {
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
  if (const auto Caller = CalledFrom.find(Position);
      Caller != CalledFrom.end() && Caller->second.File &&
      std::ranges::none_of(
          Chain, [this](SourceLine Where) { return Own.contains(Where.File); }))
    return Caller->second;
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
