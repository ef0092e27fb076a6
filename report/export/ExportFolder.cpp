#include "report/export/ExportFolder.h"

#include "profile/format/OutputFolder.h"
#include "support/FileSystem.h"
#include "support/Formatting.h"

#include <filesystem>
#include <fmt/format.h>

namespace cf::report {

void prepareExportFolder(const std::string &Folder, const char *Index,
                         bool (*NamesPart)(std::string_view),
                         std::string_view Unfinished) try {
  namespace fs = std::filesystem;
  if (Folder == "-")
    throw Error("this format is a folder; give -o its name");
  const fs::path IndexPath = fs::path(Folder) / Index;
  const bool IsOurs = fs::is_regular_file(IndexPath) &&
                      readFile(IndexPath, ExportMark.size()) == ExportMark;
  fs::create_directories(Folder);
  std::vector<fs::path> Earlier;
  for (const fs::path &Path : fs::directory_iterator(Folder)) {
    const std::string Name = Path.filename();
    const bool IsPart = NamesPart(Name);
    if (Name == profile::CountsFileName || Name == profile::ProfileFileName ||
        (!IsOurs && (IsPart || Name == Index)))
      throw Error(Path.string() + " is not part of an earlier export; give -o "
                                  "another folder");
    if (IsPart)
      Earlier.push_back(Path);
  }
  writeFile(IndexPath, std::string(ExportMark).append(Unfinished));
  for (const fs::path &Path : Earlier)
    fs::remove_all(Path);
} catch (const std::filesystem::filesystem_error &Why) {
  throw FileError(fmt::format("cannot write {}: {}", Why.path1().string(),
                              Why.code().message()));
}

void writeSubstitutions(Output &Out, std::string_view Consumer,
                        const Substitutions &All) {
  if (!All.empty())
    Out << "Opcodes that " << Consumer
        << " lacks were written as the nearest it has:\n";
  for (const auto &[Change, Lines] : All)
    Out << "  " << printable(Change.first) << " -> " << printable(Change.second)
        << " (" << countOf(Lines, "line", "lines") << ")\n";
}

} // namespace cf::report
