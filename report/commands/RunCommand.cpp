// The first run writes the output folder as it would by itself. Each later one
// writes a scratch folder, and what it measured is appended to the first's
// counterflow.prof.

#include "report/commands/Commands.h"

#include "profile/format/OutputFolder.h"
#include "profile/format/ProfileReader.h"
#include "report/commands/Children.h"
#include "report/commands/ProbeBuild.h"
#include "report/commands/Repeats.h"
#include "report/commands/ReplayedInput.h"
#include "support/File.h"
#include "support/FileSystem.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <map>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace cf::report {
namespace {

/// What one process can collect together, in the order of the runs.
constexpr std::array<std::string_view, 4> RunGroups = {
    "counts,trace,warps,memory,addresses,sass-trace,probe", "time,stalls",
    "hardware", "sass"};
constexpr std::string_view Everything = "counts,warps,memory,time,stalls,sass";

std::string settingOr(const char *Name, const std::string &Given,
                      const char *Default) {
  const std::string Value = Given.empty() ? environment(Name) : Given;
  return Value.empty() ? Default : Value;
}

/// The value of CF_COLLECT for each run. The GPU's counters take two.
std::vector<std::string> planRuns(const std::string &List) {
  std::vector<std::string_view> Wanted;
  for (const std::string_view Item : split(List, ','))
    for (const std::string_view One :
         split(trim(Item) == "all" ? Everything : trim(Item), ','))
      Wanted.push_back(One);
  std::vector<std::string> Runs;
  for (const std::string_view Group : RunGroups) {
    std::vector<std::string> Items;
    for (const std::string_view Item : split(Group, ','))
      if (std::erase(Wanted, Item) != 0)
        Items.emplace_back(Item);
    if (!Items.empty())
      Runs.insert(Runs.end(), Group == "hardware" ? 2 : 1, join(Items, ","));
  }
  if (!Wanted.empty())
    throw Error(
        fmt::format("--collect takes a comma list of counts, trace, warps, "
                    "memory, addresses, sass-trace, probe, time, sass, stalls, "
                    "hardware and all, not '{}'",
                    Wanted.front()));
  return Runs;
}

/// By the rank's folder, which is empty for the output folder's own profile.
using ProfileTimes = std::map<std::string, std::filesystem::file_time_type>;

std::string profileIn(const std::string &Folder, const std::string &Rank) {
  return (std::filesystem::path(Folder) / Rank / profile::ProfileFileName)
      .lexically_normal()
      .string();
}

ProfileTimes findProfiles(const std::string &Folder) {
  std::error_code Missing;
  ProfileTimes Found;
  for (const std::string &Rank : ranksIn(Folder))
    if (const auto Time =
            std::filesystem::last_write_time(profileIn(Folder, Rank), Missing);
        !Missing)
      Found[Rank] = Time;
  return Found;
}

/// What the runs in some profiles did.
struct Outcomes final : profile::ProfileVisitor {
  void beginRun(const profile::RunRecord &Run) override {
    IsCpu = Run.Info.Where == profile::Backend::Cpu;
    IsMachineCode.clear();
    Units.clear();
  }
  void listing(const std::shared_ptr<const profile::Listing> &Unit,
               std::string_view /*Encoded*/) override {
    Units.push_back(Unit->IsMachineCode);
  }
  void kernel(const profile::KernelRecord &K) override {
    IsMachineCode.push_back(K.Unit != profile::NoListing && Units[K.Unit]);
  }
  void launch(const profile::LaunchRecord &Record,
              std::span<const uint64_t> /*BlockCounts*/) override {
    const profile::Launch &L = Record.Fields;
    IsAllMachineCode &=
        L.Status == profile::LaunchStatus::Filtered ||
        (L.Status == profile::LaunchStatus::Counted && IsMachineCode[L.Kernel]);
  }
  void hardware(const profile::HardwareFigures & /*H*/) override {
    HasHardware = true;
  }
  void note(const profile::Note &N) override { Notes.push_back(N.Text); }

  bool HasHardware = false;
  bool IsCpu = false;
  /// Each selected launch was counted in machine code.
  bool IsAllMachineCode = true;
  std::vector<std::string> Notes;

private:
  std::vector<bool> Units;
  std::vector<bool> IsMachineCode;
};

/// CF_OUTPUT would take a single `%` for the start of a placeholder.
std::string escapePercents(std::string Folder) {
  for (size_t At = 0; (At = Folder.find('%', At)) != std::string::npos; At += 2)
    Folder.insert(At, "%");
  return Folder;
}

class Runner {
public:
  explicit Runner(const CommandOptions &Options)
      : Command(Options.Command),
        IsByDefault(settingOr("CF_COLLECT", Options.Collect, "").empty()),
        Runs(
            planRuns(settingOr("CF_COLLECT", Options.Collect, "counts,trace"))),
        Folder(settingOr("CF_OUTPUT", Options.Target, ".")),
        Replacement(Options.Text.empty() ? "" : realPath(Options.Text)),
        Input(Runs.size() > 1 || Runs.back() == "sass") {
    if (Options.Load.Code)
      Level = Options.Load.Code == report::Level::Sass ? "sass" : "ptx";
    // The rewriter gives `sass` with its counts, and CUPTI only what it leaves.
    if (Runs.back() == "sass" && !instruments()) {
      Runs.insert(Runs.begin(), "counts");
      Level = "sass";
    }
    if (collects("sass-trace") && std::exchange(Level, "sass") == "ptx")
      throw Error("sass-trace is of machine code, and so not with --level ptx");
    if (Options.Target.empty() && Folder.find('%') != std::string::npos)
      throw Error("CF_OUTPUT is '" + Folder +
                  "', but `run` needs one folder; give it with -o");
    if (!Options.Probe.empty())
      addProbe(Options.Probe);
  }

  void run() {
    const ProfileTimes Before = findProfiles(Folder);
    const int Status = runOnce(0, Folder);
    Written = findProfiles(Folder);
    std::erase_if(Written, [&](const auto &Entry) {
      return Before.contains(Entry.first) &&
             Before.at(Entry.first) == Entry.second;
    });
    if (Written.empty())
      throw Error(fmt::format(
          "{}{} wrote no profile in {}; it must launch a kernel",
          Command.front(),
          Status != 0 ? " " + describeStatus(Status) + ", and" : "", Folder));

    const Outcomes First = Runs.size() > 1 || !Replacement.empty() ||
                                   !ProbeFolder.empty() ||
                                   collects("sass-trace")
                               ? readOutcomes()
                               : Outcomes();
    if (!Replacement.empty() &&
        std::ranges::count(First.Notes,
                           profile::replacementNote(Replacement)) == 0)
      throw Error(fmt::format("{} loaded no machine code with a function of "
                              "{}, and so ran as it is; its profile is in {}",
                              Command.front(), Replacement, Folder));
    if (!ProbeFolder.empty() && First.IsCpu)
      throw Error("--probe needs a GPU, and the program was built with "
                  "--cf-cpu; build it with --cf-probe too");
    if (collects("sass-trace") && First.IsCpu)
      throw Error("sass-trace needs a GPU, and the program was built with "
                  "--cf-cpu; its addresses are in " +
                  Folder);
    if (Runs.back() == "sass" && First.IsAllMachineCode)
      Runs.pop_back();
    if (First.IsCpu)
      Runs.erase(std::ranges::unique(Runs).begin(), Runs.end());
    if (Runs.size() > 1 && First.IsCpu)
      printMessage("warning",
                   join({Runs.begin() + 1, Runs.end()}, ",") +
                       " cannot be collected: CUPTI needs a GPU, and the "
                       "program was built with --cf-cpu");
    else if (!WIFSIGNALED(Status))
      for (size_t Index = 1; Index < Runs.size(); ++Index)
        if (!isSecondPass(Index) || readOutcomes().HasHardware)
          repeat(Index, Status);
    if (Status != 0)
      throw Error(fmt::format("{} {}; its profile is in {}", Command.front(),
                              describeStatus(Status), Folder));
  }

private:
  [[nodiscard]] Outcomes readOutcomes() const {
    Outcomes All;
    for (const auto &[Rank, Time] : Written)
      profile::ProfileReader().readFile(profileIn(Folder, Rank), All);
    return All;
  }

  [[nodiscard]] bool isSecondPass(size_t Index) const {
    return Index != 0 && Runs[Index] == Runs[Index - 1];
  }

  /// In the first run.
  [[nodiscard]] bool collects(std::string_view Item) const {
    return std::ranges::count(split(Runs.front(), ','), Item) != 0;
  }

  [[nodiscard]] bool instruments() const {
    return std::ranges::any_of(split(RunGroups[0], ','),
                               [this](auto Item) { return collects(Item); });
  }

  void addProbe(const std::string &Source) {
    if (Level == "ptx")
      throw Error("--probe works on machine code, and so not with --level ptx; "
                  "build with --cf-probe instead");
    if (collects("addresses") || collects("sass-trace"))
      throw Error("--probe goes with neither addresses nor sass-trace");
    if (!instruments())
      Runs.insert(Runs.begin(), "probe");
    Level = "sass";
    // Ranks on other nodes can reach the output folder.
    makeFolder(Folder);
    ProbeFolder =
        buildProbe(Source, realPath(ProbeHome.emplace(Folder).path()));
  }

  int runOnce(size_t Index, const std::string &Into) {
    if (Runs.size() > 1 && settingOr("CF_LOG", "", "info") == "info")
      printMessage(fmt::format("run {} of {}", Index + 1, Runs.size()),
                   Runs[Index]);
    Subprocess Program{
        Command,
        {{"CF_COLLECT", IsByDefault ? "" : Runs[Index]},
         {"CF_OUTPUT", escapePercents(std::filesystem::weakly_canonical(
                                          std::filesystem::absolute(Into))
                                          .string())}}};
    Program.Environment.emplace_back("CF_LEVEL", Level);
    Program.Environment.emplace_back("CF_RUN_PROBE", ProbeFolder);
    Program.Environment.emplace_back("CF_RUN_PASS",
                                     isSecondPass(Index) ? "2" : "");
    Program.Environment.emplace_back("CF_REPLACE", Replacement);
    std::ranges::copy(preloading(), std::back_inserter(Program.Environment));
    if (Index != 0) {
      // The program's output has been shown once, and its summary would name
      // the scratch folder.
      Program.Output = Discard;
      if (settingOr("CF_LOG", "", "info") == "info")
        Program.Environment.emplace_back("CF_LOG", "warn");
    }
    const std::string Tag = fmt::format(
        "{}.{}", getpid(),
        std::chrono::system_clock::now().time_since_epoch().count());
    Program.Environment.emplace_back("CF_RUN_TAG", Tag);
    const int Status = Input.run(Program);
    if (gatherProcesses(Into, Tag) != 0 && Index == 0 &&
        settingOr("CF_LOG", "", "info") == "info")
      printMessage("note",
                   "the profiles of all its processes are merged in " + Into);
    return Status;
  }

  void repeat(size_t Index, int FirstStatus) {
    TemporaryFolder Scratch(Folder);
    const int Status = runOnce(Index, Scratch.path());
    const ProfileTimes Repeated = findProfiles(Scratch.path());
    std::optional<std::string> Difference;
    if (Status != FirstStatus)
      Difference = "this time it " + describeStatus(Status);
    else if (!std::ranges::equal(Written, Repeated, [](auto &A, auto &B) {
               return A.first == B.first;
             }))
      Difference = "other ranks launched kernels than at first, or none did";
    for (auto Rank = Written.begin(); Rank != Written.end() && !Difference;
         ++Rank)
      Difference = compareLaunches(profileIn(Folder, Rank->first),
                                   profileIn(Scratch.path(), Rank->first));
    if (Difference) {
      if (!Repeated.empty())
        Scratch.keep();
      throw Error(fmt::format(
          "the run for {} is not joined, since the program ran differently: "
          "{}. The runs before it are in {}{}",
          Runs[Index], *Difference, Folder,
          Repeated.empty() ? "" : ", and it is in " + Scratch.path()));
    }
    for (const auto &[Rank, Time] : Written)
      appendRepeat(profileIn(Folder, Rank), profileIn(Scratch.path(), Rank));
  }

  const std::vector<std::string> &Command;
  /// Naming the default collections would raise the budget for traces.
  const bool IsByDefault;
  std::vector<std::string> Runs;
  const std::string Folder;
  const std::string Replacement;
  std::string Level = environment("CF_LEVEL");
  const int Discard = open("/dev/null", O_WRONLY | O_CLOEXEC);
  std::optional<TemporaryFolder> ProbeHome;
  std::string ProbeFolder;
  ReplayedInput Input;
  ProfileTimes Written;
};

} // namespace

void runProgram(const CommandOptions &Options, Output &) {
  Runner(Options).run();
}

} // namespace cf::report
