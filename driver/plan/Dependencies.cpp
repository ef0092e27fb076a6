#include "driver/plan/Dependencies.h"

#include "support/FileSystem.h"

#include <algorithm>
#include <set>

namespace cf::driver {

/// The first line break that no backslash precedes.
static size_t endOfRule(std::string_view Rules) {
  size_t End = Rules.find('\n');
  while (End != std::string_view::npos && End > 0 && Rules[End - 1] == '\\')
    End = Rules.find('\n', End + 1);
  return std::min(End, Rules.size());
}

Arguments prerequisitesOf(std::string_view Rules) {
  const std::string_view Rule = Rules.substr(0, endOfRule(Rules));
  Arguments Words(1);
  for (size_t At = 0; At < Rule.size(); ++At) {
    if (Rule.substr(At).starts_with("\\ "))
      Words.back() += Rule.substr(At++, 2);
    else if (Rule[At] == ' ' || Rule[At] == '\n' ||
             Rule.substr(At).starts_with("\\\n"))
      Words.emplace_back();
    else
      Words.back() += Rule[At];
  }
  std::erase(Words, "");
  const auto Target = std::ranges::find_if(
      Words, [](const std::string &Word) { return Word.ends_with(':'); });
  return Target == Words.end() ? Arguments()
                               : Arguments(Target + 1, Words.end());
}

std::string withPrerequisites(std::string Rules, const Arguments &More,
                              bool AsTargetsToo) {
  const Arguments Listed = prerequisitesOf(Rules);
  std::set<std::string> Seen(Listed.begin(), Listed.end());
  std::string Added, Targets;
  for (const std::string &Path : More)
    if (Seen.insert(Path).second) {
      Added += " \\\n  " + Path;
      Targets += AsTargetsToo ? Path + ":\n" : "";
    }
  return Rules.insert(endOfRule(Rules), Added) + Targets;
}

/// Names the file and the target outright, since the command that writes them
/// may have a temporary output.
DependencyFile::DependencyFile(const Request &R, Plan &P,
                               const std::string &Target)
    : R(R), P(P), Destination(R.DependencyFile) {
  if (R.DependencyFlags.empty())
    return;
  if (Destination.empty() && R.Wanted == Goal::Dependencies)
    Destination = R.Output.empty() ? "-" : R.Output;
  if (Destination.empty())
    Destination =
        Target.substr(0, Target.size() - extension(Target).size()) + ".d";
  // The rule is read back, so it must first go to a real file.
  const bool IsFile =
      R.Wanted != Goal::Dependencies && !isAmong(Destination, "- /dev/*");
  Parts = {IsFile ? Destination : P.temporary("rule.d")};
  Flags = concat({R.DependencyFlags, R.DependencyTargets.empty()
                                         ? Arguments{"-MQ", Target}
                                         : R.DependencyTargets});
  Flags.insert(Flags.begin() + std::ssize(R.DependencyFlags),
               {"-MF", Parts[0]});
}

void DependencyFile::watch(Arguments &Command) {
  if (Flags.empty() || Command.empty())
    return;
  Parts.push_back(P.temporary("device.d"));
  Command +=
      concat({R.DependencyFlags, {"-MF", Parts.back(), "-MT", "device"}});
}

void DependencyFile::watchDeviceSide(CudaUnit &Unit) {
  for (Arguments &Command : Unit.DeviceCommands)
    watch(Command);
  watch(Unit.PortableCommand);
}

void DependencyFile::finish() const {
  if (Parts.empty() || Parts == Arguments{Destination})
    return;
  P.afterwards([Parts = Parts, To = Destination,
                AsTargetsToo = std::ranges::count(Flags, "-MP") != 0] {
    Arguments More;
    // An optional compilation may have failed, and the CPU takes only one.
    for (const std::string &Part : Parts)
      if (exists(Part))
        More += prerequisitesOf(readFile(Part));
    // Assembly and IR are not preprocessed, and have no rule.
    if (exists(Parts[0]))
      writeOutput(To, withPrerequisites(readFile(Parts[0]), More, AsTargetsToo),
                  /*Append=*/false);
  });
}

} // namespace cf::driver
