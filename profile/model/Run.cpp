#include "profile/model/Run.h"

#include "support/Strings.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

namespace cf::profile {
namespace {

/// The variables that a launcher sets for each rank.
struct Launcher {
  const char *Rank;
  std::array<const char *, 2> Job;
  /// The rank's name says nothing unless the job's is set too.
  bool NeedsJob = false;
};

/// torchrun starts several ranks within one of another launcher's. Slurm comes
/// last: under mpirun in a batch job, it is the same for all.
constexpr auto Launchers = std::to_array<Launcher>({
    {"RANK", {"TORCHELASTIC_RUN_ID"}, true},
    {"OMPI_COMM_WORLD_RANK", {"PMIX_NAMESPACE"}},
    {"PMIX_RANK", {"PMIX_NAMESPACE"}},
    {"PMI_RANK", {"PMI_JOBID"}},
    {"MV2_COMM_WORLD_RANK", {}},
    {"PALS_RANKID", {"PALS_APID"}},
    {"SLURM_PROCID", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
});

void findRank(RunInfo &Run) {
  for (const Launcher &L : Launchers) {
    const char *Text = std::getenv(L.Rank);
    const std::optional<uint64_t> Rank = parseCount(Text ? Text : "");
    if (!Rank || *Rank > UINT32_MAX || (L.NeedsJob && !std::getenv(L.Job[0])))
      continue;
    Run.Rank = *Rank;
    for (const char *Name : L.Job)
      if (const char *Part = Name ? std::getenv(Name) : nullptr)
        Run.Job.append(Run.Job.empty() ? "" : ".").append(Part);
    return;
  }
}

std::vector<std::string> readCommandLine() {
  const int From = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  if (From < 0)
    return {};
  std::string Text;
  std::array<char, 4096> Buffer;
  for (ssize_t Got = 0; (Got = read(From, Buffer.data(), Buffer.size())) > 0;)
    Text.append(Buffer.data(), Got);
  close(From);
  std::vector<std::string> Words;
  for (size_t At = 0; At < Text.size(); At += Words.back().size() + 1)
    Words.emplace_back(&Text[At]);
  return Words;
}

} // namespace

RunInfo describeThisProcess() {
  RunInfo Run;
  Run.Command = readCommandLine();
  std::array<char, 256> Host = {};
  if (gethostname(Host.data(), Host.size() - 1) == 0)
    Run.Host = Host.data();
  Run.Pid = getpid();
  findRank(Run);
  if (const char *Tag = std::getenv("CF_RUN_TAG"))
    Run.Tag = Tag;
  Run.StartUnixNs = std::chrono::nanoseconds(
                        std::chrono::system_clock::now().time_since_epoch())
                        .count();
  return Run;
}

uint64_t Launch::countedThreads() const {
  constexpr uint64_t WarpSize = 32;
  const uint64_t PerCta = Block.volume();
  if (Mode == Sampling::AllThreads)
    return Grid.volume() * PerCta;
  if (Mode == Sampling::MiddleCta)
    return PerCta;
  const uint64_t MiddleWarp = (PerCta + WarpSize - 1) / WarpSize / 2;
  return std::min(WarpSize, PerCta - MiddleWarp * WarpSize);
}

const char *statusName(LaunchStatus Status) {
  static constexpr std::array Names = {
      "counted",    "filtered",     "untouched", "faulted", "unfinished",
      "incomplete", "inconsistent", "observed",  "probed"};
  static_assert(Names.size() == static_cast<size_t>(LaunchStatus::Last) + 1);
  return Names[static_cast<size_t>(Status)];
}

} // namespace cf::profile
