#include "report/commands/Children.h"

#include "profile/format/OutputFolder.h"
#include "profile/format/Records.h"
#include "report/commands/Commands.h"
#include "support/FileSystem.h"
#include "support/Folders.h"
#include "support/Process.h"
#include "support/Strings.h"

#include <filesystem>
#include <fmt/format.h>
#include <fstream>

namespace cf::report {
namespace {

namespace fs = std::filesystem;

constexpr std::array PartsOfRun = {
    profile::CountsFileName, profile::AnalysisFileName,
    profile::TraceFolderName, profile::AddressFolderName,
    profile::ProfileFileName};

std::string profileOf(const std::string &Folder) {
  return Folder + "/" + profile::ProfileFileName;
}

/// Empty if the folder has no profile that can be read.
profile::RunInfo firstRunIn(const std::string &Folder) try {
  std::ifstream In(profileOf(Folder), std::ios::binary);
  profile::RecordScanner Scanner(In);
  return Scanner.next()
             ? ByteReader(Scanner.payload()).take<profile::RunRecord>().Info
             : profile::RunInfo();
} catch (const Error &) {
  return {};
}

/// Nothing is removed until the merged files are whole.
void mergeInto(const std::string &Folder, std::vector<std::string> Parts) {
  std::ranges::sort(Parts, {}, [](const std::string &Part) {
    return firstRunIn(Part).StartUnixNs;
  });
  TemporaryFolder Scratch(Folder);
  std::vector<std::string> Inputs;
  std::ranges::transform(Parts, std::back_inserter(Inputs), profileOf);
  mergeProfiles(Inputs, Scratch.path());
  Scratch.keep();
  for (const char *Name : PartsOfRun) {
    fs::remove_all(fs::path(Folder) / Name);
    if (const fs::path Made = fs::path(Scratch.path()) / Name; fs::exists(Made))
      fs::rename(Made, fs::path(Folder) / Name);
  }
  std::erase(Parts, Folder);
  Parts.push_back(Scratch.path());
  std::error_code HoldsMore;
  for (const std::string &Part : Parts) {
    for (const char *Name : PartsOfRun)
      fs::remove_all(fs::path(Part) / Name);
    fs::remove(Part, HoldsMore);
  }
  fs::remove(fs::path(Folder) / profile::OldRunsFolderName, HoldsMore);
}

} // namespace

std::string libraryFolder() {
  return parentFolder(parentFolder(realPath("/proc/self/exe"))) +
         "/lib/counterflow";
}

std::vector<std::pair<std::string, std::string>> preloading() {
  const std::string Library = libraryFolder() + "/libcounterflow_attach.so";
  if (!exists(Library))
    throw Error(Library + " is missing; build or install Counterflow again");
  if (Library.find(':') != std::string::npos)
    throw Error("the loader cannot preload " + Library +
                ", whose path has a colon; install Counterflow elsewhere");
  const auto Before = [](const std::string &Own, const char *Name) {
    const std::string Old = environment(Name);
    return std::pair<std::string, std::string>(
        Name, Old.empty() ? Own : Own + ":" + Old);
  };
  // Nothing can quote a blank in LD_PRELOAD, but the loader searches for a
  // name.
  const bool HasBlank = Library.find(' ') != std::string::npos;
  std::vector Variables = {
      Before(HasBlank ? std::string(baseName(Library)) : Library, "LD_PRELOAD"),
      // AddressSanitizer refuses to run unless its library is the first.
      Before("verify_asan_link_order=0", "ASAN_OPTIONS")};
  // NVTX serves one tool, and the user's comes first.
  if (environment("NVTX_INJECTION64_PATH").empty())
    Variables.emplace_back("NVTX_INJECTION64_PATH", Library);
  if (HasBlank)
    Variables.push_back(Before(parentFolder(Library), "LD_LIBRARY_PATH"));
  return Variables;
}

std::vector<std::string> ranksIn(const std::string &Folder) {
  std::vector<std::string> Ranks = {""};
  for (const std::string &Name : namesIn(Folder))
    if (Name.starts_with(profile::RankFolderPrefix))
      Ranks.push_back(Name);
  return Ranks;
}

size_t gatherProcesses(const std::string &Folder, const std::string &Tag) {
  const auto HasEnded = [&](const std::string &Part) {
    return File(profileOf(Part)).tryLock();
  };
  size_t Joined = 0;
  for (const std::string &Rank : ranksIn(Folder)) {
    const std::string Own =
        Rank.empty() ? Folder : fmt::format("{}/{}", Folder, Rank);
    std::vector<std::string> Parts;
    const std::string Old = Own + "/" + profile::OldRunsFolderName;
    for (const std::string &Name : namesIn(Old))
      Parts.push_back(fmt::format("{}/{}", Old, Name));
    const std::string_view Prefix = profile::ProcessFolderPrefix;
    for (const std::string &Name : namesIn(Own))
      if (Name.starts_with(Prefix) && parseCount(Name.substr(Prefix.size())))
        Parts.push_back(fmt::format("{}/{}", Own, Name));
    // The folder's own profile may start with a run that was appended to.
    const bool CanJoin = exists(profileOf(Own)) && HasEnded(Own);
    std::erase_if(Parts, [&](const std::string &Part) {
      if (firstRunIn(Part).Tag != Tag)
        return true;
      if (CanJoin && HasEnded(Part))
        return false;
      printMessage(
          "warning",
          fmt::format("a process is still running, so {} is not merged "
                      "into {}; `counterflow merge` can do that later",
                      Part, Own));
      return true;
    });
    if (Parts.empty())
      continue;
    Joined += Parts.size();
    Parts.push_back(Own);
    mergeInto(Own, std::move(Parts));
  }
  return Joined;
}

} // namespace cf::report
