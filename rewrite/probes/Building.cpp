#include "rewrite/probes/Building.h"

#include "support/FileSystem.h"
#include "support/Strings.h"

#include <algorithm>
#include <filesystem>

namespace cf::rewrite {

std::string textWithHeaders(const std::string &Source) {
  std::string All;
  std::vector<std::string> Files = {realPath(Source)};
  for (size_t Index = 0; Index < Files.size(); ++Index) {
    const std::string Text = readFile(Files[Index]);
    for (const std::string_view Line : splitLines(Text))
      if (const auto Parts = split(Line, '"');
          Parts.size() > 2 && Parts[0].find("include") != Line.npos)
        if (const std::string Path =
                std::filesystem::path(Files[Index]).replace_filename(Parts[1]);
            std::filesystem::is_regular_file(Path) &&
            std::ranges::count(Files, realPath(Path)) == 0)
          Files.push_back(realPath(Path));
    All += Text;
  }
  return All;
}

std::vector<std::string> hostCodeArguments(const std::string &Source,
                                           const std::string &IncludeFolder,
                                           const std::string &Library) {
  const std::string Text = textWithHeaders(Source);
  // The device's side refuses these outside an #ifdef.
  for (const char *Macro :
       {"CF_BEFORE_LAUNCH", "CF_AFTER_LAUNCH", "CF_AT_EXIT", "CF_ON_RECORD"})
    if (Text.find(Macro) != std::string::npos)
      // The program's own names must not take the place of the probe's.
      return {"-std=c++17",
              "-O2",
              "-Wno-attributes",
              "-shared",
              "-fPIC",
              "-s",
              "-Wl,-Bsymbolic,--no-undefined,--wrap=__cxa_atexit",
              "-idirafter",
              IncludeFolder,
              "-x",
              "c++",
              Source,
              "-o",
              Library};
  return {};
}

} // namespace cf::rewrite
