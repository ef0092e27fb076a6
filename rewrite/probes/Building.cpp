#include "rewrite/probes/Building.h"

#include "support/FileSystem.h"

namespace cf::rewrite {

std::vector<std::string> hostCodeArguments(const std::string &Source,
                                           const std::string &IncludeFolder,
                                           const std::string &Library) {
  const std::string Text = readFile(Source);
  // The device's side refuses these outside an #ifdef.
  for (const char *Macro :
       {"CF_BEFORE_LAUNCH", "CF_AFTER_LAUNCH", "CF_AT_EXIT", "CF_ON_RECORD"})
    if (Text.find(Macro) != std::string::npos)
      // The program's own names must not take the place of the probe's.
      return {"-std=c++17", "-O2",
              "-shared",    "-fPIC",
              "-s",         "-Wl,-Bsymbolic,--no-undefined,--wrap=__cxa_atexit",
              "-idirafter", IncludeFolder,
              "-x",         "c++",
              Source,       "-o",
              Library};
  return {};
}

} // namespace cf::rewrite
