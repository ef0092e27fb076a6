// Paths and whole files, for the tools. Inside a user's program, see File.h.

#pragma once

#include "support/Errors.h"

#include <string>
#include <string_view>
#include <vector>

namespace cf {

bool exists(const std::string &Path);
bool isFolder(const std::string &Path);

/// Absolute and free of links; Path itself if there is no such file.
std::string realPath(const std::string &Path);

std::string parentFolder(const std::string &Path);

/// The program of this name on PATH, or an empty string.
std::string findProgram(const std::string &Name);

/// At most Limit bytes from the start. Throws FileError.
std::string readFile(const std::string &Path, size_t Limit = ~size_t{0});

// These throw FileError. The last two replace a file or link that is there.
void makeFolder(const std::string &Path);
void makeLink(const std::string &Target, const std::string &Path);
void writeFile(const std::string &Path, std::string_view Text,
               bool Executable = false);

/// The file appears whole or not at all, and its folder is made if it is
/// missing. A link is followed. Throws FileError.
void replaceFile(const std::string &Path, std::string_view Text,
                 bool Executable = false);

/// Removed, with all in it, at the end of its life.
class TemporaryFolder {
public:
  /// By default in $TMPDIR. Throws FileError.
  explicit TemporaryFolder(const std::string &Parent = {});
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string &path() const { return Path; }
  /// The paths of all that is directly in it, sorted.
  [[nodiscard]] std::vector<std::string> files() const;
  /// Leaves the folder in place after all.
  void keep() { IsKept = true; }

private:
  std::string Path;
  bool IsKept = false;
};

} // namespace cf
