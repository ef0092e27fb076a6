// Loading a profile, and its small derived figures.

#include "report/model/Profile.h"

#include "profile/flux/CudaFluxFiles.h"
#include "profile/format/OutputFolder.h"
#include "report/model/Inputs.h"
#include "report/model/Lists.h"
#include "report/model/ProfileBuilder.h"
#include "report/model/SourceSearch.h"
#include "support/Formatting.h"

#include <algorithm>
#include <cassert>
#include <fmt/format.h>
#include <numeric>

namespace cf::report {

using profile::LaunchStatus;

uint64_t LaunchTotals::launches() const {
  return sumOf(Launches, std::identity());
}

uint64_t LaunchTotals::lost() const {
  return launches() - counted() - launches(LaunchStatus::Filtered) -
         launches(LaunchStatus::Untouched) - uncountedByChoice();
}

LaunchTotals &LaunchTotals::operator+=(const LaunchTotals &Other) {
  std::ranges::transform(Launches, Other.Launches, Launches.begin(),
                         std::plus());
  Instructions += Other.Instructions;
  Threads += Other.Threads;
  GpuNs += Other.GpuNs;
  CpuNs += Other.CpuNs;
  Timed += Other.Timed;
  TrueNs += Other.TrueNs;
  Hardware += Other.Hardware;
  return *this;
}

void addTallies(std::vector<uint64_t> &Sums, std::span<const uint64_t> Tallies,
                bool IsFirst) {
  if (IsFirst || Sums.size() == Tallies.size())
    addEach(Sums, Tallies);
  else
    Sums.clear();
}

std::vector<CountedFunction>
KernelProfile::functions(std::span<const uint64_t> BlockSums,
                         std::span<const uint64_t> TallySums) const {
  std::vector<CountedFunction> Functions;
  if (BlockSums.empty())
    return Functions;
  std::span<const uint64_t> Rest = BlockSums;
  std::span<const uint64_t> Sums = TallySums;
  for (const uint32_t Index : Listed->Functions) {
    const profile::Function &F = Unit->Functions[Index];
    const size_t Own = std::min(F.Tallies.size(), Sums.size());
    Functions.push_back(
        {&F, Rest.first(F.Blocks.size()), this, Sums.first(Own)});
    Sums = Sums.subspan(Own);
    Rest = Rest.subspan(F.Blocks.size());
  }
  assert(Rest.empty() &&
         "a kernel has one count for each block that it reaches");
  return Functions;
}

const char *codeName(const KernelList &Kernels) {
  return std::ranges::any_of(Kernels,
                             [](const KernelProfile *K) {
                               return K->isMachineCode() &&
                                      (K->Totals.counted() != 0 ||
                                       !K->Probed.empty());
                             })
             ? "SASS"
             : "PTX";
}

uint64_t totalInstructions(const KernelList &Kernels) {
  return sumOf(Kernels, [](const auto *K) { return K->Totals.Instructions; });
}

Work totalWork(const KernelList &Kernels) {
  return sumOf(Kernels, [](const auto *K) { return K->Cost; });
}

MachineCost totalMachineCost(const KernelList &Kernels) {
  return sumOf(Kernels, [](const auto *K) { return K->MachineTotal; });
}

Collected::Collected(const KernelList &Kernels) {
  for (const KernelProfile *K : Kernels) {
    Counts |= K->Totals.counted() != 0;
    Warps |= K->Warps.Launches != 0;
    Memory |= K->Warps.MemoryLaunches != 0;
    Sass |= K->MachineTotal.Warps != 0;
    Stalls |= K->MachineTotal.Samples != 0;
    Probe |= !K->Probed.empty();
  }
}

KernelList Profile::allKernels() const {
  KernelList All = Kernels;
  All.insert(All.end(), NeverLaunched.begin(), NeverLaunched.end());
  return All;
}

std::string Profile::pathOf(const RangeProfile &R) const {
  return R.Parent ? pathOf(Ranges[*R.Parent]) + "/" + R.Name : R.Name;
}

std::vector<std::pair<const KernelProfile *, LaunchTotals>>
Profile::kernelsIn(const RangeProfile &R) const {
  std::vector<std::pair<const KernelProfile *, LaunchTotals>> Entries(
      R.Kernels.begin(), R.Kernels.end());
  sortByMost(Entries, [this](const auto &Entry) {
    return std::tuple(Entry.second.weight(Totals), Entry.second.launches(),
                      std::string_view(Entry.first->ShortName));
  });
  return Entries;
}

std::vector<size_t> Profile::rangesWithWeightiest(size_t Count) const {
  std::vector<size_t> Order(Ranges.size());
  std::iota(Order.begin(), Order.end(), 0);
  sortByMost(Order, [this](size_t Index) {
    return Ranges[Index].Totals.weight(Totals);
  });
  std::ranges::sort(std::span(Order).first(std::min(Count, Order.size())));
  return Order;
}

void Profile::requireSource(const std::string &What) const {
  if (IsFromFluxFiles)
    throw Error(What + " needs counterflow.prof; bbc.txt and "
                       "PTX_Analysis.yml hold no source lines or branches");
}

void Profile::requireCounts(const std::string &What) const {
  if (Totals.counted() == 0 && Totals.launches(LaunchStatus::Probed) != 0)
    throw Error(What + " needs counts, and these kernels ran only their probe; "
                       "CF_COLLECT=counts gets both");
  if (Totals.counted() == 0 && Totals.launches(LaunchStatus::Observed) != 0)
    throw Error(What + " needs counts, and these kernels ran untouched; "
                       "`counterflow run --collect counts,...` gets both");
}

static Profile loadAll(const std::vector<std::string> &Inputs,
                       const LoadOptions &Options) {
  ProfileBuilder Builder(Options);
  profile::ProfileReader Reader;
  for (const std::string &Path : Inputs) {
    if (isCountsFile(Path)) {
      Builder.markFluxFiles();
      profile::readCudaFluxFiles(
          Path, folderOf(Path) + "/" + profile::AnalysisFileName, Builder);
    } else {
      Builder.endFile(Path, Reader.readFile(Path, Builder));
    }
  }
  if (!Options.Code && Builder.hasBothLevels()) {
    LoadOptions OfPtx = Options;
    OfPtx.Code = Level::Ptx;
    return loadAll(Inputs, OfPtx);
  }
  Profile P = Builder.finish();
  std::ranges::move(findSources(P.Units, Options.SourceRoots),
                    std::back_inserter(P.Notes));
  return P;
}

Profile loadProfile(const std::vector<std::string> &Inputs,
                    const LoadOptions &Options) {
  Profile All = loadAll(Inputs, Options);
  // Runs that were appended or merged are meant to be together.
  if (Inputs.size() < 2 || All.Runs.size() != Inputs.size())
    return All;
  const std::string Job =
      std::ranges::max_element(All.Runs, {}, [](const RunProfile &Run) {
        return Run.Info.StartUnixNs;
      })->Info.Job;
  std::vector<std::string> Newest;
  for (size_t Index = 0; Index < Inputs.size(); ++Index)
    if (All.Runs[Index].Info.Job == Job)
      Newest.push_back(Inputs[Index]);
  if (Newest.size() == Inputs.size())
    return All;
  All = {};
  Profile P = loadAll(Newest, Options);
  P.Notes.push_back(
      fmt::format("the figures leave out {} of an earlier job; `counterflow "
                  "merge` joins them all",
                  countOf(Inputs.size() - Newest.size(), "rank", "ranks")));
  return P;
}

} // namespace cf::report
