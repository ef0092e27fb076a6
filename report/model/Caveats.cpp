// Each kind of gap gets one note, however often it occurs.

#include "report/model/Caveats.h"

#include "report/model/Lists.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace cf::report {
namespace {

using profile::LaunchStatus;

/// `scale and 2 other kernels`
std::string nameKernels(const KernelList &Kernels) {
  const size_t Others = Kernels.size() - 1;
  return Kernels.front()->ShortName +
         (Others ? " and " + countOf(Others, "other kernel", "other kernels")
                 : "");
}

void noteUncounted(Profile &P) {
  if (const uint64_t Probed = P.Totals.launches(LaunchStatus::Probed))
    P.Notes.push_back(countOf(Probed, "launch", "launches") +
                      " ran only the probe; CF_COLLECT=counts adds the "
                      "counts of instructions");
  const uint64_t Uncounted =
      P.Totals.launches() - P.Totals.counted() - P.Totals.uncountedByChoice();
  if (Uncounted == 0)
    return;
  std::string Note = fmt::format("the figures leave out {} with no counts ({})",
                                 countOf(Uncounted, "launch", "launches"),
                                 describeUncounted(P.Totals));
  const auto Worst = std::ranges::max_element(P.Kernels, {}, [](const auto *K) {
    return std::pair(K->Totals.lost(), !K->Reason.empty());
  });
  if (!(*Worst)->Reason.empty())
    Note += fmt::format("; {}: {}", (*Worst)->ShortName, (*Worst)->Reason);
  P.Notes.push_back(Note);
}

void noteWarpCoverage(Profile &P) {
  const uint64_t Covered =
      sumOf(P.Kernels, [](const auto *K) { return K->Warps.Launches; });
  if (Covered != 0 && Covered < P.Totals.counted())
    P.Notes.push_back(
        fmt::format("warp-level figures cover {} of {} counted launches",
                    formatCount(Covered), formatCount(P.Totals.counted())));
}

void noteSampling(Profile &P) {
  const uint64_t Sampled =
      sumOf(P.Kernels, [](const auto *K) { return K->SampledLaunches; });
  if (Sampled != 0)
    P.Notes.push_back(countOf(Sampled, "launch", "launches") +
                      " counted only the middle CTA or warp "
                      "(MEKONG_PROFILINGMODE); counts are not scaled");
}

void noteUnendedRuns(Profile &P) {
  const auto Unended = std::ranges::count(P.Runs, false, &RunProfile::Complete);
  if (Unended != 0)
    P.Notes.push_back(
        (P.Runs.size() == 1 ? "the run" : countOf(Unended, "run", "runs")) +
        " did not reach a normal end (killed, or still running); the last "
        "launches may be missing");
}

void noteUntimed(Profile &P) {
  const uint64_t Selected = P.Totals.selected();
  if (P.Totals.Timed != 0 && P.Totals.Timed < Selected)
    P.Notes.push_back("the true time leaves out " +
                      countOf(Selected - P.Totals.Timed, "launch", "launches"));
}

void noteMissingHardware(Profile &P) {
  if (P.Totals.Hardware.measuredLaunches() == 0)
    return;
  KernelList Lacking = P.Kernels;
  std::erase_if(Lacking, [](const auto *K) {
    return K->Totals.Hardware.measuredLaunches() == K->Totals.selected();
  });
  if (!Lacking.empty())
    P.Notes.push_back("the hardware's figures of " + nameKernels(Lacking) +
                      " are missing: some launches were in a graph, or could "
                      "not run alone");
  if (std::ranges::none_of(P.Kernels, [](const auto *K) {
        return K->Totals.traffic().L2.Sectors.has_value();
      }))
    P.Notes.emplace_back("L2's hit rate is missing; it takes the two runs of "
                         "`counterflow run --collect hardware`");
}

void noteMachineCodeWithoutLines(Profile &P) {
  KernelList Bare = P.Kernels;
  std::erase_if(Bare, [](const auto *K) {
    return !K->isMachineCode() ||
           (K->Totals.counted() == 0 && K->Probed.empty()) ||
           !K->Unit->Files.empty();
  });
  if (!Bare.empty())
    P.Notes.push_back(
        "the machine code of " + nameKernels(Bare) +
        " has no source lines; nvcc and NVRTC add them with -lineinfo");
  for (const KernelProfile *K : P.Kernels) {
    if (!K->Listed || K->isMachineCode() || K->Machine.empty())
      continue;
    if (const MachineFunction &F = K->Machine.front();
        F.Cubin && F.Cubin->hasLineTable())
      continue;
    P.Notes.push_back("the machine code of " + K->ShortName +
                      " has no source lines, as when the driver compiled it "
                      "from PTX; build for this GPU with -arch");
    return;
  }
}

void notePartialMachineFigures(Profile &P) {
  KernelList Partial = P.Kernels;
  std::erase_if(Partial, [](const auto *K) { return !K->IsMachinePartial; });
  if (!Partial.empty())
    P.Notes.push_back(
        "the sass and stall totals of " + nameKernels(Partial) +
        " are missing, and their lines may be partial: CUPTI could not measure "
        "just the selected launches with all their calls");
}

/// `FLOPs`, `global and shared bytes`; empty if none of them is missing.
std::string describeMissing(const Work &Cost) {
  constexpr std::array Names = {"global", "shared",  "local",
                                "const",  "generic", "tensor memory"};
  std::vector<std::string> Spaces;
  for (size_t Index = 0; Index < Names.size(); ++Index)
    if (!Cost.BytesBySpace[Index].value())
      Spaces.emplace_back(Names[Index]);
  const std::string Bytes = Spaces.size() == Names.size() ? "bytes"
                            : Spaces.empty() ? ""
                                             : join(Spaces, ", ") + " bytes";
  return Cost.flops() ? Bytes : Bytes.empty() ? "FLOPs" : "FLOPs and " + Bytes;
}

Gap worstGap(const Work &Cost) {
  return std::max(sumOf(Cost.FlopsByPrecision, std::identity()).Why,
                  sumOf(Cost.BytesBySpace, std::identity()).Why);
}

void noteMissingWork(Profile &P) {
  struct Cause {
    const profile::Instruction *First = nullptr;
    Work Cost;
    KernelList Kernels;
  };
  std::map<Gap, Cause> Causes;
  for (const KernelProfile *K : P.Kernels) {
    if (worstGap(K->Cost) == Gap::None)
      continue;
    K->forEachCost([&](const profile::Instruction &I, const Work &Cost) {
      if (worstGap(Cost) == Gap::None)
        return;
      Cause &C = Causes[worstGap(Cost)];
      C.First = C.First ? C.First : &I;
      C.Cost += Cost;
      if (C.Kernels.empty() || C.Kernels.back() != K)
        C.Kernels.push_back(K);
    });
  }
  for (const auto &[Why, C] : Causes)
    P.Notes.push_back(
        fmt::format("the {} of {} are missing: {} {}", describeMissing(C.Cost),
                    nameKernels(C.Kernels),
                    Why == Gap::UnknownOpcode ? "this Counterflow does not know"
                    : Why == Gap::NotTold
                        ? std::string("the ") + codeName(C.Kernels) +
                              " does not tell those of"
                        : "the run did not record the guard or size of each",
                    C.First->Opcode));
}

/// Ranks of one job start together. A rank's folder is left behind when the
/// next job has fewer ranks.
void noteStaleRanks(Profile &P) {
  constexpr uint64_t TenMinutesNs = 600'000'000'000;
  uint64_t First = ~uint64_t{0};
  uint64_t Last = 0;
  std::set<std::string_view> Jobs;
  for (const RunProfile &Run : P.Runs) {
    if (Run.Info.Rank == profile::NoRank)
      continue;
    Jobs.insert(Run.Info.Job);
    First = std::min(First, Run.Info.StartUnixNs);
    Last = std::max(Last, Run.Info.StartUnixNs);
  }
  if (Jobs.size() > 1)
    P.Notes.push_back("the ranks are of " + formatCount(Jobs.size()) +
                      " different jobs; see --by run");
  else if (First < Last && Last - First > TenMinutesNs)
    P.Notes.emplace_back(
        "the ranks started over ten minutes apart, and may be of "
        "different jobs; see --by run");
}

} // namespace

std::string describeUncounted(const LaunchTotals &Totals) {
  std::vector<std::string> Parts;
  for (size_t Index = 0; Index < Totals.Launches.size(); ++Index) {
    const auto Status = static_cast<LaunchStatus>(Index);
    if (Status != LaunchStatus::Counted && Status != LaunchStatus::Observed &&
        Status != LaunchStatus::Probed && Totals.launches(Status) != 0)
      Parts.push_back(fmt::format("{} {}", Totals.launches(Status),
                                  profile::statusName(Status)));
  }
  return join(Parts, ", ");
}

void addCaveats(Profile &P) {
  if (P.Kernels.empty())
    P.Notes.emplace_back("the profile holds no kernel launch");
  noteUncounted(P);
  noteSampling(P);
  noteMissingWork(P);
  noteUntimed(P);
  noteMissingHardware(P);
  notePartialMachineFigures(P);
  noteMachineCodeWithoutLines(P);
  noteUnendedRuns(P);
  noteStaleRanks(P);
  // This note moves to the end, since the summary shows only the last ones.
  if (P.Unseen && std::erase(P.Notes, *P.Unseen) != 0)
    P.Notes.push_back("the profile may be incomplete: " + *P.Unseen);
  noteWarpCoverage(P);
}

} // namespace cf::report
