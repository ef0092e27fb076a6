// The lock on a folder is a lock on its counterflow.prof: that leaves no extra
// file, works over NFS, and ends with the process however it dies.

#include "profile/format/OutputFolder.h"

#include "support/Folders.h"
#include "support/Strings.h"

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace cf::profile {
namespace {

/// The highest n among the names <Prefix><n><Suffix> in a folder, or 0.
uint32_t highestNumberIn(const std::string &Folder, std::string_view Prefix,
                         std::string_view Suffix) {
  uint32_t Highest = 0;
  for (std::string_view Name : namesIn(Folder)) {
    if (!Name.starts_with(Prefix) || !Name.ends_with(Suffix))
      continue;
    Name.remove_suffix(Suffix.size());
    if (const auto N = parseCount(Name.substr(Prefix.size()));
        N && *N <= UINT32_MAX)
      Highest = std::max<uint32_t>(Highest, *N);
  }
  return Highest;
}

// std::filesystem would add 25 KB to every program, so a run does without it.
std::string pathIn(const std::string &Folder, const std::string &Name) {
  return Folder + (Folder.ends_with('/') ? "" : "/") + Name;
}

void makeFolder(const std::string &Folder) {
  for (size_t End = 0; End != std::string::npos;) {
    End = Folder.find('/', End + 1);
    const std::string Part = Folder.substr(0, End);
    if (access((Part + "/.").c_str(), F_OK) != 0 &&
        (errno != ENOENT ||
         (mkdir(Part.c_str(), ACCESSPERMS) != 0 && errno != EEXIST)))
      throwFileError("create the folder", Folder);
  }
}

bool isPresent(const std::string &Path) {
  struct stat Ignored;
  return lstat(Path.c_str(), &Ignored) == 0;
}

/// The locked profile goes last, so that no other process starts meanwhile.
void moveEarlierRun(const std::string &Folder, bool HasProfile) {
  std::vector<const char *> Names;
  for (const char *Name :
       {CountsFileName, AnalysisFileName, TraceFolderName, AddressFolderName})
    if (isPresent(pathIn(Folder, Name)))
      Names.push_back(Name);
  if (HasProfile)
    Names.push_back(ProfileFileName);
  if (Names.empty())
    return;

  const std::string Target = pathIn(pathIn(Folder, OldRunsFolderName),
                                    std::to_string(newestOldRun(Folder) + 1));
  makeFolder(Target);
  for (const char *Name : Names)
    if (const std::string From = pathIn(Folder, Name);
        std::rename(From.c_str(), pathIn(Target, Name).c_str()) != 0)
      throwFileError("move away", From);
}

std::optional<File> tryToClaim(const std::string &Folder, bool Append) {
  makeFolder(Folder);
  // A round is repeated when this or another process has moved the profile.
  for (int Round = 0; Round < 100; ++Round) {
    File Profile(pathIn(Folder, ProfileFileName));
    if (!Profile.tryLock())
      break;
    if (!Profile.isStillAtPath())
      continue;
    unlink(pathIn(Folder, NoLaunchFileName).c_str());
    for (const char *Name : {WaitingRowsFileName, WaitingTracesFileName})
      unlink(pathIn(Folder, Name).c_str());
    if (!Append)
      moveEarlierRun(Folder, Profile.size() != 0);
    if (Append || Profile.size() == 0)
      return Profile;
  }
  return std::nullopt;
}

} // namespace

std::string resolveOutputFolder(std::string_view Pattern, const RunInfo &Run) {
  std::string Expanded;
  bool IsPrivate = false;
  for (size_t At = 0; At < Pattern.size(); ++At) {
    if (Pattern[At] != '%') {
      Expanded += Pattern[At];
      continue;
    }
    const char Letter = ++At < Pattern.size() ? Pattern[At] : '\0';
    IsPrivate |= Letter == 'p' || Letter == 'r';
    if (Letter == 'p')
      Expanded += std::to_string(Run.Pid);
    else if (Letter == 'r')
      Expanded += std::to_string(Run.Rank == NoRank ? 0 : Run.Rank);
    else if (Letter == 'h')
      Expanded += Run.Host;
    else if (Letter == '%')
      Expanded += '%';
    else
      throw FormatError("CF_OUTPUT may hold %p (pid), %r (rank), %h (host) "
                        "and %%, but no other %");
  }

  std::string Folder = Expanded;
  if (!Folder.starts_with('/')) {
    std::array<char, PATH_MAX> Here;
    if (!getcwd(Here.data(), Here.size()))
      throwFileError("find", "the working directory");
    Folder = Expanded.empty() ? Here.data() : pathIn(Here.data(), Folder);
  }
  if (Run.Rank != NoRank && !IsPrivate)
    Folder = pathIn(Folder, RankFolderPrefix + std::to_string(Run.Rank));
  return Folder;
}

std::string tracePath(const std::string &Folder, uint64_t Row) {
  return Folder + "/" + TraceFolderName + "/kernel_" + std::to_string(Row) +
         ".ptx";
}

uint64_t lastTracedRow(const std::string &Folder) {
  return highestNumberIn(Folder + "/" + TraceFolderName, "kernel_", ".ptx");
}

bool shareAddressFile(const std::string &Name, const std::string &From,
                      const std::string &To) {
  namespace fs = std::filesystem;
  const fs::path Source = fs::path(From) / AddressFolderName / Name;
  const fs::path Target = fs::path(To) / AddressFolderName / Name;
  if (!isPresent(Source))
    return false;
  makeFolder(Target.parent_path());
  std::error_code Error;
  if (link(Source.c_str(), Target.c_str()) != 0)
    fs::copy_file(Source, Target, fs::copy_options::skip_existing, Error);
  if (Error)
    throw FileError("cannot copy " + Source.string() + ": " + Error.message());
  return true;
}

uint64_t newestOldRun(const std::string &Folder) {
  return highestNumberIn(Folder + "/" + OldRunsFolderName, "", "");
}

ClaimedFolder claimOutputFolder(const std::string &Folder, bool Append) {
  // Processes on two hosts, or in two containers, can share a pid.
  const std::string Own = ProcessFolderPrefix + std::to_string(getpid());
  for (std::string Path = Folder;; Path = pathIn(Path, Own))
    if (std::optional<File> Profile = tryToClaim(Path, Append))
      return {Path, std::move(*Profile)};
}

} // namespace cf::profile
