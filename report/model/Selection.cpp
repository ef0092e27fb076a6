#include "report/model/Selection.h"

#include "support/Strings.h"

#include <fmt/format.h>

namespace cf::report {

static std::optional<Pattern> parsePattern(const char *Option,
                                           const std::string &Text) try {
  return Text.empty() ? std::nullopt : std::optional<Pattern>(Text);
} catch (const Error &Why) {
  throw Error(fmt::format("{} takes a regular expression, not '{}': {}", Option,
                          Text, Why.what()));
}

Selection::Selection(const LoadOptions &Options)
    : Kernels(parsePattern("--kernel", Options.Kernels)),
      Launches(Ranges::parse(Options.Launches)),
      RangePaths(parsePattern("--range", Options.Ranges)) {
  if (!Launches && !Options.Launches.empty())
    throw Error(fmt::format(
        "--launch takes launch numbers from 1, as in 3,10-20, not '{}'",
        Options.Launches));
}

std::string Selection::options() const {
  std::vector<std::string> Given;
  if (Kernels)
    Given.emplace_back("--kernel");
  if (Launches)
    Given.emplace_back("--launch");
  if (RangePaths)
    Given.emplace_back("--range");
  return join(Given, " and ");
}

} // namespace cf::report
