// Where nothing is found, the message says what would have been.

#include "report/model/Inputs.h"

#include "profile/format/OutputFolder.h"
#include "report/model/Lists.h"
#include "support/Errors.h"
#include "support/Folders.h"
#include "support/Formatting.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <map>

namespace fs = std::filesystem;

namespace cf::report {
namespace {

std::vector<std::string> findRankProfiles(const fs::path &Folder) {
  const std::string_view Prefix = profile::RankFolderPrefix;
  std::map<uint64_t, std::string> ByRank;
  for (const fs::directory_entry &Entry : fs::directory_iterator(Folder)) {
    const std::string Name = Entry.path().filename().string();
    const fs::path File = Entry.path() / profile::ProfileFileName;
    if (Name.starts_with(Prefix) && fs::exists(File))
      if (const auto Rank = parseCount(Name.substr(Prefix.size())))
        ByRank[*Rank] = File.string();
  }
  return mapped(ByRank, [](const auto &Entry) { return Entry.second; });
}

std::vector<std::string> findNewest(const fs::path &Folder) {
  std::vector<std::string> Ranks = findRankProfiles(Folder);
  for (const char *Name : {profile::ProfileFileName, profile::CountsFileName}) {
    const fs::path Own = Folder / Name;
    if (!fs::exists(Own))
      continue;
    for (const std::string &Rank : Ranks)
      if (fs::last_write_time(Rank) > fs::last_write_time(Own))
        return Ranks;
    return {Own.string()};
  }
  if (!Ranks.empty())
    return Ranks;
  throw Error(fmt::format(
      "there is no profile in {}: it has neither counterflow.prof nor bbc.txt. "
      "Use `counterflow run` there, or name a run's output folder",
      fs::absolute(Folder).lexically_normal().string()));
}

/// Whether a run that launched nothing has followed the input's own.
bool isStale(const std::string &Input, const fs::path &Folder) {
  const fs::path Own = folderOf(Input);
  const fs::path Mark = Folder / profile::NoLaunchFileName;
  return fs::exists(Own / profile::NoLaunchFileName) ||
         (fs::exists(Mark) &&
          fs::last_write_time(Mark) >= fs::last_write_time(Input));
}

std::vector<std::string> findInFolder(const fs::path &Folder) {
  std::vector<std::string> Inputs = findNewest(Folder);
  const std::string First = Inputs.front();
  std::erase_if(
      Inputs, [&](const std::string &Input) { return isStale(Input, Folder); });
  if (!Inputs.empty())
    return Inputs;
  std::string Program;
  for (const fs::path &Marked : {Folder, fs::path(folderOf(First))})
    if (Program.empty())
      std::getline(std::ifstream(Marked / profile::NoLaunchFileName), Program);
  throw Error(fmt::format(
      "the last run in {}{} launched no kernel that could be seen, so the "
      "files there are of an earlier run. To read that one, name {}",
      fs::absolute(Folder).lexically_normal().string(),
      Program.empty() ? "" : ", of " + printable(Program) + ",",
      fs::path(First).lexically_normal().string()));
}

constexpr std::array RunFileNames = {profile::ProfileFileName,
                                     profile::CountsFileName,
                                     profile::AnalysisFileName};
constexpr std::array RunFolderNames = {profile::TraceFolderName,
                                       profile::AddressFolderName};

bool isNamedAsPartOfARun(const fs::path &Path) {
  std::error_code Missing;
  if (fs::exists(Path, Missing) &&
      std::ranges::count(RunFileNames, Path.filename()) != 0)
    return true;
  return std::ranges::count(RunFolderNames, Path.filename()) != 0 ||
         std::ranges::count(RunFolderNames, Path.parent_path().filename()) != 0;
}

bool isLinkedIntoRun(const std::string &Target, const std::string &Input) {
  const fs::path Folder = folderOf(Input);
  std::vector<fs::path> Parts = {Input};
  for (const char *Name : RunFileNames)
    Parts.push_back(Folder / Name);
  for (const char *Name : RunFolderNames)
    for (const std::string &File : namesIn(Folder / Name))
      Parts.push_back(Folder / Name / File);
  return std::ranges::any_of(
      Parts, [&](const fs::path &Part) { return isSameFile(Target, Part); });
}

} // namespace

void refuseToOverwriteRuns(const std::string &Target,
                           const std::vector<std::string> &Inputs) {
  if (Target == "-")
    return;
  std::error_code Unresolved;
  if (isNamedAsPartOfARun(fs::path(Target).lexically_normal()) ||
      isNamedAsPartOfARun(
          fs::weakly_canonical(fs::absolute(Target), Unresolved)) ||
      std::ranges::any_of(Inputs, [&](const std::string &Input) {
        return isLinkedIntoRun(Target, Input);
      }))
    throw Error(Target + " is part of the profile; give -o another file");
}

std::vector<std::string> findInputs(const std::string &Path) {
  try {
    if (!fs::exists(Path))
      throw Error("cannot read " + Path + ": there is no such folder");
    if (fs::is_directory(Path))
      return findInFolder(Path);
    if (baseName(Path) == profile::AnalysisFileName)
      return findInFolder(folderOf(Path));
    return {Path};
  } catch (const fs::filesystem_error &Why) {
    throw FileError(fmt::format("cannot read {}: {}", Why.path1().string(),
                                Why.code().message()));
  }
}

std::vector<std::string> findPreviousInputs(const std::string &Path) {
  std::vector<std::string> Previous;
  for (const std::string &Input : findInputs(Path)) {
    const std::string Folder = folderOf(Input);
    const std::string Old = Folder + "/" + profile::OldRunsFolderName;
    const uint64_t Newest = profile::newestOldRun(Folder);
    if (Newest == 0)
      throw Error("there is no earlier run in " + Old +
                  "; run the program again, or name two folders");
    Previous.push_back(findInputs(fmt::format("{}/{}", Old, Newest)).front());
  }
  return Previous;
}

bool isCountsFile(const std::string &Input) { return Input.ends_with(".txt"); }

std::string folderOf(const std::string &Input) {
  const fs::path Folder = fs::path(Input).parent_path();
  return Folder.empty() ? "." : Folder.string();
}

bool isSameFile(const std::string &A, const std::string &B) {
  std::error_code Missing;
  return fs::equivalent(A, B, Missing);
}

} // namespace cf::report
