// The folder of an export for a simulator. Its index says that it is ours, and
// whether the export has finished.

#pragma once

#include "report/text/Output.h"

#include <map>
#include <vector>

namespace cf::report {

/// The first line of each index.
inline constexpr std::string_view ExportMark =
    "# Written by counterflow export.\n";

/// Removes the parts of an earlier export, told by their names, and leaves an
/// index with the text Unfinished. Throws Error if the folder has a run, or
/// such files from elsewhere.
void prepareExportFolder(const std::string &Folder, const char *Index,
                         bool (*NamesPart)(std::string_view),
                         std::string_view Unfinished);

/// How many lines had each opcode replaced by each spelling.
using Substitutions = std::map<std::pair<std::string, std::string>, uint64_t>;

void writeSubstitutions(Output &Out, std::string_view Consumer,
                        const Substitutions &All);

} // namespace cf::report
