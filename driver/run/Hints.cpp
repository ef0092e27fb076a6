#include "driver/run/Hints.h"

#include <algorithm>

namespace cf::driver {
namespace {

struct Hint {
  /// A line of the messages must hold Context and one of Names, which are
  /// separated by `|`.
  std::string_view Context;
  std::string_view Names;
  std::string_view Cure;
};

constexpr Hint Hints[] = {
    {"ptxas", "Unresolved extern function",
     "to call a device function in another file, compile with -rdc=true"},
    {"undefined reference", "__cudaRegisterLinkedBinary",
     "relocatable device code needs a device link: drop any -nodlink, give "
     "--cf-cpu for all files or none, and name the archives that hold it by "
     "path or under -L"},
    {"cannot find", "-lomp",
     "clang has no OpenMP here; install it (on Debian, libomp-22-dev)"},
    {"unable to load plugin", "CounterflowPasses|CounterflowFrontend",
     "the plugin needs the clang that it was built with; `counterflow doctor` "
     "checks the installation"},
};

bool fits(const Hint &H, std::string_view Line) {
  const auto IsInLine = [&](std::string_view Part) {
    return Line.find(Part) != std::string_view::npos;
  };
  return IsInLine(H.Context) &&
         std::ranges::any_of(split(H.Names, '|'), IsInLine);
}

} // namespace

Arguments hintsFor(std::string_view Messages) {
  Arguments Cures;
  for (std::string_view Line : splitLines(Messages)) {
    // The first that fits is the most particular.
    const Hint *H = std::ranges::find_if(
        Hints, [&](const Hint &Candidate) { return fits(Candidate, Line); });
    if (H != std::end(Hints) && std::ranges::count(Cures, H->Cure) == 0)
      Cures.emplace_back(H->Cure);
  }
  return Cures;
}

} // namespace cf::driver
