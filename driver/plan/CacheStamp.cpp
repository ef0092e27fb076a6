#include "driver/plan/CacheStamp.h"

#include "driver/plan/Dependencies.h"
#include "rewrite/probes/Building.h"
#include "support/FileSystem.h"
#include "support/Folders.h"
#include "support/Process.h"

#include <algorithm>
#include <sys/stat.h>

namespace cf::driver {
namespace {

/// As ccache knows a compiler: by its size and its time.
std::string describeTools(const Installation &I) {
  Arguments Tools = {I.Driver, I.Clang, I.Cuda.tool("ptxas")};
  for (const std::string &Name : namesIn(I.LibraryDir))
    if (Name.starts_with("Counterflow"))
      Tools.push_back(I.LibraryDir + "/" + Name);
  std::string Text;
  for (const std::string &Tool : Tools)
    if (struct stat Status = {}; stat(Tool.c_str(), &Status) == 0)
      Text += fmt::format("{} {}.{}\n", Status.st_size, Status.st_mtim.tv_sec,
                          Status.st_mtim.tv_nsec);
  return Text;
}

/// Whole files, since a listing holds their hashes and so depends on comments.
std::string describeSources(const std::vector<Arguments> &Compilations) {
  Arguments Paths;
  for (const Arguments &Words : Compilations)
    Paths +=
        prerequisitesOf(runProcess(concat({Words, {"-w", "-M", "-MT", "x"}}),
                                   Capture::Everything)
                            .Text);
  std::ranges::sort(Paths);
  Paths.erase(std::unique(Paths.begin(), Paths.end()), Paths.end());
  std::string Text;
  for (const std::string &Spelling : Paths) {
    std::string Path;
    for (size_t At = 0; At < Spelling.size(); ++At) {
      At += isAmong(Spelling.substr(At, 2), "$$ \\#") ||
            Spelling.substr(At, 2) == "\\ ";
      Path += Spelling[At];
    }
    if (exists(Path) && !isFolder(Path))
      Text += fmt::format("{:x}\n", std::hash<std::string>()(readFile(Path)));
  }
  return Text;
}

} // namespace

void stampPreprocessed(const Request &R, const Installation &I, Plan &P,
                       const Input &File,
                       const std::vector<Arguments> &Compilations,
                       const std::string &Output) {
  const auto Has = [&](const char *Flag) {
    return std::ranges::count(Compilations.back(), Flag) != 0;
  };
  if (!isAmong(File.Language, "cuda c c++") || isAmong(File.Text, "- /dev/*") ||
      Has("-dM"))
    return;
  std::string Marker;
  if (!Has("-P"))
    Marker = fmt::format("# 1 \"{}/include/counterflow/uncached.h\" 1\n# 1 "
                         "\"<counterflow>\" 2\n",
                         I.LibraryDir);
  std::string Options = fmt::format("{} {} {}\n", R.Cpu, R.Plain, R.EmbedPtx);
  if (!R.Probe.empty())
    Options += rewrite::textWithHeaders(R.Probe);
  for (const Arguments &Words : Compilations)
    Options += quoteForShell(Words) + "\n";
  Options += quoteForShell(
      concat({R.Ptxas, R.Fatbinary, R.GpuCode, {R.GpuArchitecture}}));
  for (const DeviceImage &Image : R.Images) {
    Options += fmt::format(" {} {}", Image.Ptx.name(), Image.EmbedPtx);
    for (Architecture Chip : Image.MachineCode)
      Options += Chip.name();
  }
  P.afterwards([=, IsCuda = File.isCuda(),
                UsesEnvironment = R.UsesEnvironment] {
    std::string Stamp = Marker;
    // Other files are as the cache sees them, and -E may be meant for any text.
    if (IsCuda || UsesEnvironment)
      Stamp += fmt::format("#pragma counterflow_build x{:016x}\n",
                           std::hash<std::string>()(
                               Options + describeTools(I) +
                               (IsCuda ? describeSources(Compilations) : "")));
    writeOutput(Output, Stamp, /*Append=*/true);
  });
}

} // namespace cf::driver
