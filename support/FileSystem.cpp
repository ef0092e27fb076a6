#include "support/FileSystem.h"

#include "support/Descriptor.h"
#include "support/Process.h"
#include "support/Strings.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <memory>
#include <unistd.h>

namespace cf {

namespace fs = std::filesystem;

bool exists(const std::string &Path) { return access(Path.c_str(), F_OK) == 0; }

bool isFolder(const std::string &Path) { return exists(Path + "/."); }

std::string realPath(const std::string &Path) {
  std::error_code Failure;
  fs::path Real = fs::canonical(Path, Failure);
  return Failure ? Path : Real.string();
}

std::string parentFolder(const std::string &Path) {
  return fs::path(Path).parent_path();
}

std::string findProgram(const std::string &Name) {
  const std::string Folders = environment("PATH");
  for (const std::string_view Folder : split(Folders, ':')) {
    std::string Program = fs::path(Folder) / Name;
    if (!Folder.empty() && access(Program.c_str(), X_OK) == 0 &&
        !isFolder(Program))
      return Program;
  }
  return "";
}

std::string readFile(const std::string &Path, size_t Limit) {
  std::unique_ptr<FILE, int (*)(FILE *)> File(std::fopen(Path.c_str(), "rb"),
                                              std::fclose);
  std::string Text;
  char Buffer[1 << 16];
  while (File && Text.size() < Limit && !std::feof(File.get()) &&
         !std::ferror(File.get()))
    Text.append(Buffer, std::fread(Buffer, 1,
                                   std::min(sizeof Buffer, Limit - Text.size()),
                                   File.get()));
  if (!File || std::ferror(File.get()))
    throw FileError("cannot read '" + Path + "': " + std::strerror(errno));
  return Text;
}

void makeFolder(const std::string &Path) {
  std::error_code Failure;
  fs::create_directories(Path, Failure);
  if (Failure)
    throw FileError("cannot make the folder '" + Path +
                    "': " + Failure.message());
}

void makeLink(const std::string &Target, const std::string &Path) {
  unlink(Path.c_str());
  if (symlink(Target.c_str(), Path.c_str()) != 0)
    throw FileError("cannot make the link '" + Path +
                    "': " + std::strerror(errno));
}

void writeFile(const std::string &Path, std::string_view Text,
               bool Executable) {
  unlink(Path.c_str());
  int File = open(Path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  Executable ? 0777 : 0666);
  while (File >= 0 && !Text.empty()) {
    ssize_t Written = write(File, Text.data(), Text.size());
    if (Written < 0)
      break;
    Text.remove_prefix(Written);
  }
  if (File < 0 || close(File) != 0 || !Text.empty())
    throw FileError("cannot write '" + Path + "': " + std::strerror(errno));
}

void replaceFile(const std::string &Path, std::string_view Text,
                 bool Executable) {
  const std::string Real = fs::absolute(realPath(Path)).string();
  makeFolder(parentFolder(Real));
  const TemporaryFolder Beside(parentFolder(Real));
  const std::string Draft = Beside.path() + "/result";
  writeFile(Draft, Text, Executable);
  if (std::rename(Draft.c_str(), Real.c_str()) != 0)
    throwFileError("write", Path);
}

TemporaryFolder::TemporaryFolder(const std::string &Parent) {
  const std::string Setting = environment("TMPDIR");
  const std::string Inside = !Parent.empty()    ? Parent
                             : !Setting.empty() ? Setting
                                                : "/tmp";
  Path = fs::absolute(Inside + "/counterflow.tmp.XXXXXX").lexically_normal();
  if (!mkdtemp(Path.data()))
    throw FileError("cannot make a temporary folder in '" + Inside + "'" +
                    (Parent.empty() ? " (set TMPDIR to another)" : "") + ": " +
                    std::strerror(errno));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code Ignored;
  if (!IsKept)
    fs::remove_all(Path, Ignored);
}

std::vector<std::string> TemporaryFolder::files() const {
  std::vector<std::string> Paths;
  for (const auto &Entry : fs::directory_iterator(Path))
    Paths.push_back(Entry.path().string());
  std::ranges::sort(Paths);
  return Paths;
}

} // namespace cf
