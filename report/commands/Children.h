// Keeps the processes of one command together. By themselves, a later one moves
// an earlier one's files to counterflow.old, and one that runs beside another
// writes counterflow.<pid>.

#pragma once

#include <string>
#include <vector>

namespace cf::report {

/// `lib/counterflow` of this installation.
std::string libraryFolder();

/// The variables that put the attached library into a program and its children.
/// Throws Error if the installation lacks it.
std::vector<std::pair<std::string, std::string>> preloading();

/// The names of an output folder's ranks, after an empty one for itself.
std::vector<std::string> ranksIn(const std::string &Folder);

/// Merges what the processes with this RunInfo::Tag wrote for an output folder,
/// or for one of its ranks, into that. Returns how many it joined to another.
/// Throws Error.
size_t gatherProcesses(const std::string &Folder, const std::string &Tag);

} // namespace cf::report
