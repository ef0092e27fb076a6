// What the page knows of one kernel, as JSON. page/kernel.js reads it.

#pragma once

#include "report/model/LineCosts.h"
#include "report/text/Json.h"

#include <set>

namespace cf::report {

/// The heaviest kernels must come first, since the room for code runs out.
class PageKernelWriter {
public:
  /// In instructions. It keeps the page small, however large the profile.
  static constexpr uint64_t Room = 200'000;

  /// Writes the fields of an object.
  void writeKernel(JsonWriter &Json, const KernelProfile &K);
  /// Writes two values: an index into the list of files, or -1, and the line.
  void writePlace(JsonWriter &Json, SourceLine Where);
  /// Must be called last. Lists the files, with only the text that is shown.
  void writeFiles(JsonWriter &Json);

private:
  /// An array of a place and the values.
  void writeRow(JsonWriter &Json, SourceLine Where, const auto &...Values);
  void writeLines(JsonWriter &Json, const KernelProfile &K);
  void writeWarps(JsonWriter &Json, const KernelProfile &K);
  void writePtx(JsonWriter &Json, const KernelProfile &K);
  void writeSass(JsonWriter &Json, const KernelProfile &K);

  FileSet Unified;
  std::vector<const profile::SourceFile *> Files;
  std::unordered_map<const profile::SourceFile *, int64_t> FileNumbers;
  /// The lines that figures are on, for each of Files.
  std::vector<std::set<uint32_t>> Places;
  /// The lines of host code that stand for a library's kernels.
  std::set<SourceLine> LaunchLines;
  /// The current kernel's instructions, numbered as the page lists them.
  std::unordered_map<const profile::Instruction *, int64_t> PtxNumbers;
  uint64_t PtxLeft = Room;
  uint64_t SassLeft = Room;
};

} // namespace cf::report
