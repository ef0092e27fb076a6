// From instructions to lines of source, through the chains of inlined calls.

#pragma once

#include "report/model/Profile.h"

#include <unordered_map>

namespace cf::report {

/// A line of a file, or "no position": a null file and line 0.
struct SourceLine {
  const profile::SourceFile *File = nullptr;
  uint32_t Line = 0;

  [[nodiscard]] std::string_view path() const {
    return File ? File->Path : std::string_view();
  }
  /// `saxpy.cu:12`, or nothing.
  [[nodiscard]] std::string brief() const;
  [[nodiscard]] bool isUsers() const { return File && !File->IsSystem; }
  bool operator==(const SourceLine &) const = default;
  /// By path, then line.
  bool operator<(const SourceLine &Other) const;
};

/// The line at the position itself.
SourceLine innermostLine(const profile::Listing &Unit, uint32_t Position);
/// The first line of the position's chain that is not in a system header, or
/// "no position".
SourceLine usersLine(const profile::Listing &Unit, uint32_t Position);
/// The user's line if there is one, else the innermost.
SourceLine bestLine(const profile::Listing &Unit, uint32_t Position);
/// Where a block's first or last instruction with a line belongs.
SourceLine firstLine(const profile::Listing &Unit, const profile::Block &B);
SourceLine lastLine(const profile::Listing &Unit, const profile::Block &B);
/// The first line of the function's own body that has an instruction.
SourceLine firstLine(const profile::Listing &Unit, const profile::Function &F);

/// The user's line of host code that launches a library's kernel, such as a
/// call of thrust::sort, if only one can. Else "no position".
SourceLine launchLine(const KernelProfile &K);

/// The text of lines, as it was compiled.
class SourceText {
public:
  /// Without line ends. None if the file's text was not found.
  const std::vector<std::string_view> &lines(const profile::SourceFile &File);
  /// Trimmed; empty if unknown.
  std::string_view at(SourceLine Where);

private:
  std::unordered_map<const profile::SourceFile *, std::vector<std::string_view>>
      Files;
};

/// Units that include one header each have a copy. This picks one of them.
class FileSet {
public:
  SourceLine unify(SourceLine Where);

private:
  std::unordered_map<const profile::SourceFile *, const profile::SourceFile *>
      Chosen;
  std::unordered_multimap<std::string_view, const profile::SourceFile *> ByPath;
};

} // namespace cf::report
