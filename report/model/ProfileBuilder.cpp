// Kernels of several runs are summed if they come from the same listing.

#include "report/model/ProfileBuilder.h"

#include "profile/model/KernelBlocks.h"
#include "report/model/Caveats.h"
#include "report/model/Inputs.h"
#include "report/model/Lists.h"
#include "report/model/Names.h"
#include "report/model/SourceLines.h"
#include "support/Formatting.h"

#include <algorithm>
#include <cassert>
#include <fmt/format.h>
#include <numeric>
#include <ranges>
#include <unordered_set>
#include <utility>

namespace cf::report {

using profile::LaunchStatus;

void ProfileBuilder::beginRun(const profile::RunRecord &Run) {
  Result.Runs.emplace_back().Info = Run.Info;
  FirstLaunchOfRun = Result.Launches.size();
  RowsBefore = Run.RowsBefore;
  InRanges.beginRun();
}

/// A repetition is no run of its own, but more figures for an earlier one.
void ProfileBuilder::repetition(const profile::Repetition &Of) {
  const auto First = std::find_if(
      Result.Runs.rbegin() + 1, Result.Runs.rend(), [&](const RunProfile &Run) {
        return Run.Info.Pid == Of.Pid && Run.Info.StartUnixNs == Of.StartUnixNs;
      });
  if (Repeated || First == Result.Runs.rend())
    throw FormatError("a run repeats one that is not in the file");
  First->Info.Collect += "," + Result.Runs.back().Info.Collect;
  Repeated = Result.Runs.rend() - First - 1;
  Result.Runs.pop_back();
}

void ProfileBuilder::endRun(bool Complete) {
  if (!std::exchange(Repeated, std::nullopt))
    Result.Runs.back().Complete = Complete;
  else if (!Complete)
    note({.Text = "a run for CUPTI did not reach a normal end; some of its "
                  "figures may be missing"});
  Measured.endRun();
  for (RunKernel &K : RunKernels)
    K.addRepeats();
  RunKernels.clear();
  RunUnits.clear();
  numberRows();
}

void ProfileBuilder::numberRows() {
  const auto First = Result.Launches.begin() + FirstLaunchOfRun;
  const auto ByNumber = [](const LaunchProfile &A, const LaunchProfile &B) {
    return A.Fields.Number < B.Fields.Number;
  };
  if (!std::is_sorted(First, Result.Launches.end(), ByNumber))
    std::sort(First, Result.Launches.end(), ByNumber);
  uint64_t Row = RowsBefore;
  for (auto L = First; L != Result.Launches.end(); ++L)
    if (L->Row != 0)
      L->Row = ++Row;
  // Launches that are not selected were kept only to number the others.
  Result.Launches.erase(
      std::remove_if(First, Result.Launches.end(),
                     [](const LaunchProfile &L) { return !L.Kernel; }),
      Result.Launches.end());
}

void ProfileBuilder::device(const profile::DeviceInfo &Device) {
  if (!Repeated)
    Result.Runs.back().Devices.push_back(Device);
}

void ProfileBuilder::listing(
    const std::shared_ptr<const profile::Listing> &Unit,
    std::string_view /*Encoded*/) {
  RunUnits.push_back(Unit.get());
  if (std::ranges::count(Result.Units, Unit) == 0)
    Result.Units.push_back(Unit);
}

KernelProfile &ProfileBuilder::addKernel(const std::string &Symbol,
                                         const profile::Listing *Unit,
                                         const profile::Kernel *Listed) {
  KernelProfile *&K = Known[{Listed, Listed ? "" : Symbol}];
  if (!K) {
    K = Result.KernelStorage.emplace_back(std::make_unique<KernelProfile>())
            .get();
    K->Symbol = Symbol;
    K->Name = readableName(Listed ? Listed->Name : Symbol);
    K->Unit = Unit;
    K->Listed = Listed;
  }
  return *K;
}

/// A repetition names machine code only by its image, which a compiler at run
/// time need not make alike twice.
KernelProfile *ProfileBuilder::countedBefore(const profile::Listing &Stub) {
  std::vector<KernelProfile *> Namesakes;
  for (const auto &K : Result.KernelStorage)
    if (K->isMachineCode() && K->Symbol == Stub.Kernels.front().Name)
      Namesakes.push_back(K.get());
  // The latest are those of the run that is repeated.
  for (KernelProfile *K : Namesakes | std::views::reverse)
    if (K->Unit->CodeHash == Stub.CodeHash || Namesakes.size() == 1)
      return K;
  return nullptr;
}

void ProfileBuilder::kernel(const profile::KernelRecord &Record) {
  const profile::Listing *Unit =
      Record.Unit == profile::NoListing ? nullptr : RunUnits[Record.Unit];
  RunKernel &K = RunKernels.emplace_back();
  K.Code = Unit && Unit->IsMachineCode ? Level::Sass : Level::Ptx;
  if (Repeated && K.Code == Level::Sass)
    K.Sum = countedBefore(*Unit);
  if (!K.Sum)
    K.Sum = &addKernel(Record.Name, Unit,
                       Unit ? &Unit->Kernels[Record.Index] : nullptr);
  if (!Repeated)
    K.Sum->Resources = Record.Resources;
  K.IsSelected = Selected.hasKernel(*K.Sum);
  if (Unit)
    K.BlockSizes = profile::blockSizes(*Unit, Unit->Kernels[Record.Index]);
}

void ProfileBuilder::RunKernel::addRepeats() {
  if (Repeats == 0)
    return;
  Sum->Counts.resize(LastCounts.size());
  for (size_t Index = 0; Index < LastCounts.size(); ++Index)
    Sum->Counts[Index] += Repeats * LastCounts[Index];
  Repeats = 0;
}

bool ProfileBuilder::selects(profile::KernelId Kernel, uint64_t Number,
                             profile::RangeId Range) const {
  return RunKernels[Kernel].IsSelected && Selected.hasLaunch(Number) &&
         InRanges.isSelected(Range);
}

std::array<LaunchTotals *, 4> ProfileBuilder::totalsOf(profile::KernelId Kernel,
                                                       profile::RangeId Range) {
  KernelProfile &K = *RunKernels[Kernel].Sum;
  return {&K.Totals, &InRanges.totalsIn(Range, K),
          &Result.Runs[Repeated.value_or(Result.Runs.size() - 1)].Totals,
          &Result.Totals};
}

void ProfileBuilder::launch(const profile::LaunchRecord &Record,
                            std::span<const uint64_t> BlockCounts) {
  const profile::Launch &L = Record.Fields;
  RunKernel &K = RunKernels[L.Kernel];
  if (L.Status == LaunchStatus::Counted && !Record.RepeatsCounts) {
    assert(BlockCounts.size() == K.BlockSizes.size() && "the reader checks it");
    K.addRepeats();
    K.LastCounts.assign(BlockCounts.begin(), BlockCounts.end());
    K.LastInstructions =
        std::inner_product(BlockCounts.begin(), BlockCounts.end(),
                           K.BlockSizes.begin(), uint64_t{0});
  }
  const bool IsSelected = selects(L.Kernel, L.Number, L.Range);
  const bool IsCounted = L.Status == LaunchStatus::Counted;
  CountedIn[static_cast<size_t>(K.Code)] += IsSelected && IsCounted;
  profile::LaunchRecord Shown = Record;
  if (IsCounted && Code.value_or(K.Code) != K.Code)
    Shown.Fields.Status = LaunchStatus::Observed;
  if (IsSelected)
    count(K, Shown);
  const std::optional<size_t> Opening =
      IsSelected ? InRanges.noteLaunch(L.Range) : std::nullopt;
  // A row gets its number at the end of the run.
  if (KeepLaunches)
    Result.Launches.push_back(
        {Shown.Fields,
         IsSelected ? K.Sum : nullptr,
         Result.Runs.size() - 1,
         IsCounted && K.Code == Level::Ptx,
         Shown.Fields.Status == LaunchStatus::Counted ? K.LastInstructions : 0,
         {},
         Opening});
}

void ProfileBuilder::noteShape(KernelProfile &K, const profile::Launch &L,
                               uint64_t Instructions) {
  const auto SizeOf = [](uint64_t Work, const profile::Launch &Of) {
    return std::pair(Work, Of.Number == 0 || Work != 0
                               ? 0
                               : Of.Grid.volume() * Of.Block.volume());
  };
  if (SizeOf(Instructions, L) <= SizeOf(K.HeaviestInstructions, K.Heaviest))
    return;
  K.HeaviestInstructions = Instructions;
  K.Heaviest = L;
  const RunProfile &Run = Result.Runs.back();
  for (const profile::DeviceInfo &Device : Run.Devices)
    if (Device.Ordinal == L.Device && Device.Multiprocessors != 0 &&
        Run.Info.Where == profile::Backend::Gpu)
      K.Device = Device;
}

void ProfileBuilder::count(RunKernel &K, const profile::LaunchRecord &Record) {
  const profile::Launch &L = Record.Fields;
  const RunProfile &Run = Result.Runs.back();
  KernelProfile &Sum = *K.Sum;
  noteShape(Sum, L, L.Status == LaunchStatus::Counted ? K.LastInstructions : 0);
  for (LaunchTotals *Totals : totalsOf(L.Kernel, L.Range)) {
    ++Totals->Launches[static_cast<size_t>(L.Status)];
    if (L.Status != LaunchStatus::Counted)
      continue;
    Totals->Instructions += K.LastInstructions;
    Totals->Threads += L.countedThreads();
    (Run.Info.Where == profile::Backend::Gpu ? Totals->GpuNs : Totals->CpuNs) +=
        L.DurationNs;
  }
  if ((L.Status == LaunchStatus::Counted || L.Status == LaunchStatus::Probed) &&
      !Sum.Unit->Probing.Path.empty() && !Record.Tallies.empty())
    addEach(Sum.Probed, Record.Tallies);
  if (L.Status != LaunchStatus::Counted) {
    if (Sum.Reason.empty())
      Sum.Reason = Record.Reason.empty() && Sum.Listed ? Sum.Listed->Refusal
                                                       : Record.Reason;
    return;
  }

  ++K.Repeats;
  addTallies(Sum.Tallies, Record.Tallies, Sum.Totals.counted() == 1);
  InRanges.addCounts(L.Range, Sum, K.LastCounts, Record.Tallies);
  if (L.Mode != profile::Sampling::AllThreads)
    ++Sum.SampledLaunches;
}

void ProfileBuilder::warps(const profile::Launch &L,
                           const profile::WarpFigures &Figures,
                           std::span<const uint64_t> BlockCounts) {
  const RunKernel &K = RunKernels[L.Kernel];
  if (!selects(L.Kernel, L.Number, L.Range))
    return;
  if (K.Code == Level::Sass)
    Measured.addCounts(*K.Sum, Figures.Issues, BlockCounts);
  if (!Figures.Splits.empty() && Code.value_or(K.Code) == K.Code)
    K.Sum->Warps.add(Figures, BlockCounts);
}

void ProfileBuilder::addresses(const profile::AddressRecord &File) {
  Result.Addresses.push_back({Result.Runs.size() - 1, {}, File});
}

void ProfileBuilder::timing(const profile::Timing &T) {
  if (!selects(T.Kernel, T.Number, T.Range))
    return;
  for (LaunchTotals *Totals : totalsOf(T.Kernel, T.Range)) {
    ++Totals->Timed;
    Totals->TrueNs += T.DurationNs;
    // A launch that only CUPTI saw has no other record.
    Totals->Launches[static_cast<size_t>(LaunchStatus::Observed)] +=
        T.Number == 0;
  }
  const std::optional<size_t> Opening =
      Repeated ? std::nullopt : InRanges.noteLaunch(T.Range);
  if (KeepLaunches)
    Measured.addTiming(Repeated.value_or(Result.Runs.size() - 1),
                       *RunKernels[T.Kernel].Sum, T, Opening);
}

void ProfileBuilder::hardware(const profile::HardwareFigures &Figures) {
  // Only a repetition made such a launch, as a library that tunes itself does.
  if (!selects(Figures.Kernel, Figures.Number, Figures.Range) ||
      (Repeated && Figures.Number == 0))
    return;
  for (LaunchTotals *Totals : totalsOf(Figures.Kernel, Figures.Range)) {
    Totals->Hardware.add(Figures);
    Totals->Launches[static_cast<size_t>(LaunchStatus::Observed)] +=
        Figures.Number == 0 && Figures.Values.empty();
  }
  if (!Repeated)
    InRanges.noteLaunch(Figures.Range);
}

void ProfileBuilder::machineFigures(const profile::MachineFigures &Figures) {
  if (!Selected.hasAllLaunches())
    note(
        {.Text = std::string(Selected.hasAllRanges() ? "--launch" : "--range") +
                 " leaves out sass and stalls, which are sums over "
                 "launches; select with CF_LAUNCHES when the program runs"});
  else if (const RunKernel &K = RunKernels[Figures.Kernel]; K.IsSelected)
    Measured.addFigures(*K.Sum, Figures);
}

void ProfileBuilder::note(const profile::Note &N) {
  if (N.IsOfUnseenLaunches)
    Result.Unseen = N.Text;
  if (std::ranges::count(Result.Notes, N.Text) == 0)
    Result.Notes.push_back(N.Text);
}

void ProfileBuilder::endFile(const std::string &Path,
                             const profile::ReadOutcome &Outcome) {
  for (AddressTrace &Trace : Result.Addresses)
    if (Trace.Folder.empty())
      Trace.Folder = folderOf(Path);
  Result.IsCutOff |= Outcome.CutOff;
  if (Outcome.CutOff)
    Result.Notes.push_back(
        Path + " is cut off; it was read up to its last whole record");
  if (Outcome.SkippedRecords != 0)
    Result.Notes.push_back(
        Path + " also holds data that only a newer Counterflow can show");
}

void ProfileBuilder::addNeverLaunched() {
  // A template's instance is in every unit that uses it, and only one runs.
  std::unordered_set<std::string_view> Launched;
  for (const auto &K : Result.KernelStorage)
    if (K->Totals.launches() != 0)
      Launched.insert(K->Listed ? K->Listed->Name : K->Symbol);

  for (const auto &Unit : Result.Units) {
    for (const profile::Kernel &Listed : Unit->Kernels) {
      if (Unit->IsMachineCode || Code == Level::Sass ||
          Launched.contains(Listed.Name))
        continue;
      KernelProfile &K = addKernel(Listed.Name, Unit.get(), &Listed);
      K.Counts.assign(profile::countBlocks(*Unit, Listed), 0);
      if (Selected.hasKernel(K))
        Result.NeverLaunched.push_back(&K);
    }
  }
}

void ProfileBuilder::findLauncher(KernelProfile &K) {
  if (!K.Listed || K.Listed->Functions.empty() || K.Resources.SiteLine == 0)
    return;
  const SourceLine Start =
      firstLine(*K.Unit, K.Unit->Functions[K.Listed->Functions.front()]);
  if (!Start.File || Start.isUsers())
    return;
  std::shared_ptr<const profile::SourceFile> &File =
      Launchers[{K.Unit, K.Resources.SiteFile}];
  if (!File) {
    // A header with no device code is not in the listing, and has no text.
    const auto Listed = std::ranges::find(K.Unit->Files, K.Resources.SiteFile,
                                          &profile::SourceFile::Path);
    if (Listed != K.Unit->Files.end())
      File = {std::shared_ptr<void>(), &*Listed};
    else
      File = std::make_shared<profile::SourceFile>(
          profile::SourceFile{K.Resources.SiteFile, {}, false});
  }
  K.Launcher = File;
}

Profile ProfileBuilder::finish() {
  Measured.finish();
  if (Selected.hasAllLaunches() && !Result.IsFromFluxFiles &&
      Result.Totals.counted() != 0)
    addNeverLaunched();
  for (const auto &K : Result.KernelStorage) {
    if (!K->hasRun())
      continue;
    Result.Kernels.push_back(K.get());
    findLauncher(*K);
    K->forEachCost([&](const auto &, const Work &Cost) { K->Cost += Cost; });
  }
  if (Result.Kernels.empty() && !Selected.options().empty())
    throw Error("no launch matches " + Selected.options());
  InRanges.finish();
  sortByMost(Result.Kernels, [](const KernelProfile *K) {
    return std::tuple(K->Totals.TrueNs, K->Totals.GpuNs, K->Totals.Instructions,
                      K->MachineTotal.Samples, K->MachineTotal.Warps,
                      K->Totals.traffic().DramBytes);
  });
  giveShortNames(Result);
  if (const bool IsPtx = Code == Level::Ptx; Code && CountedIn[IsPtx] != 0)
    Result.Notes.push_back(fmt::format(
        "the instructions leave out {} counted in {}; --level {} shows those",
        countOf(CountedIn[IsPtx], "launch", "launches"),
        IsPtx ? "machine code" : "PTX", IsPtx ? "sass" : "ptx"));
  addCaveats(Result);
  return std::move(Result);
}

} // namespace cf::report
