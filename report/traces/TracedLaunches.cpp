#include "report/traces/TracedLaunches.h"

#include "abi/Hardware.h"
#include "profile/format/OutputFolder.h"
#include "profile/model/KernelBlocks.h"
#include "report/model/Lists.h"
#include "report/text/Output.h"
#include "support/Descriptor.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>
#include <unistd.h>

namespace cf::report {

std::string TracedLaunch::path() const {
  return fmt::format("{}/{}/{}", Addresses->Folder, profile::AddressFolderName,
                     Addresses->Record.FileName);
}

uint32_t TracedLaunch::warpsOfCta() const {
  return (Launch->Fields.Block.volume() + abi::WarpSize - 1) / abi::WarpSize;
}

void TracedLaunch::forEachChunk(
    bool WantsMarks,
    const std::function<void(std::span<const profile::WarpRequest>)> &Take)
    const {
  const auto Sizes = profile::blockSizes(*kernel().Unit, *kernel().Listed);
  const uint64_t Instructions = std::reduce(Sizes.begin(), Sizes.end());
  const uint64_t Ctas = Launch->Fields.Grid.volume();
  const uint32_t Warps = warpsOfCta();
  profile::AddressReader Reader(path(), WantsMarks);
  while (Reader.next()) {
    for (const profile::WarpRequest &R : Reader.requests())
      if (const char *Lacking = R.Cta >= Ctas     ? "a CTA"
                                : R.Warp >= Warps ? "a warp"
                                : R.Instruction >= Instructions
                                    ? "an instruction"
                                    : nullptr)
        throw FormatError(
            fmt::format("{} has {} that its launch lacks", path(), Lacking));
    Take(Reader.requests());
  }
  if (Reader.offset() != Addresses->Record.Bytes)
    throw FormatError(fmt::format("{} has {} bytes, but its run wrote {}",
                                  path(), Reader.offset(),
                                  Addresses->Record.Bytes));
}

TracedLaunches::TracedLaunches(const Profile &P, std::string_view Collection)
    : Collection(Collection) {
  std::map<std::pair<size_t, uint64_t>, const AddressTrace *> ByLaunch;
  for (const AddressTrace &Trace : P.Addresses)
    ByLaunch[{Trace.Run, Trace.Record.LaunchNumber}] = &Trace;
  const auto Collects = [&](const RunProfile &Run) {
    return Run.Info.Collect.find(Collection) != std::string::npos;
  };
  WasAsked = std::ranges::any_of(P.Runs, Collects);

  std::map<std::string_view, uint64_t> Reasons;
  for (const LaunchProfile &L : P.Launches) {
    const auto Found = ByLaunch.find({L.Run, L.Fields.Number});
    // The profile's notes tell of these, as of those at the other level.
    if (L.Fields.Status == profile::LaunchStatus::Filtered ||
        L.Fields.Status == profile::LaunchStatus::Observed)
      continue;
    if (L.Fields.Status != profile::LaunchStatus::Counted)
      ++Reasons["no counts"];
    else if (Found == ByLaunch.end() || !Collects(P.Runs[L.Run]))
      ++Reasons["no addresses; see CF_TRACE_LAUNCHES, CF_TRACE_LIMIT and the "
                "run's warnings"];
    else if (!Found->second->Record.IsWhole)
      ++Reasons["addresses that are cut short; raise CF_TRACE_LIMIT"];
    else if (L.Fields.Mode != profile::Sampling::AllThreads)
      ++Reasons["only a sample's addresses; unset MEKONG_PROFILINGMODE"];
    else
      All.push_back({&L, Found->second, L.Row != 0 ? L.Row : L.Fields.Number});
  }
  LeftOut = mapped(Reasons, [](const auto &Entry) {
    return countOf(Entry.second, "launch has ", "launches have ")
        .append(Entry.first);
  });
  // The rows of several ranks' folders each start at 1.
  if (std::ranges::adjacent_find(All, std::greater_equal(),
                                 &TracedLaunch::Id) != All.end())
    for (size_t Index = 0; Index < All.size(); ++Index)
      All[Index].Id = Index + 1;
}

void TracedLaunches::require(const std::string &What) const {
  if (All.empty() && !WasAsked)
    throw Error(Collection == "addresses"
                    ? What + " needs every warp's addresses, which this run "
                             "did not collect; run the program again with "
                             "CF_COLLECT=addresses"
                    : What + " needs every warp's machine instructions, which "
                             "this run did not collect; get them with "
                             "`counterflow run --collect sass-trace`");
  if (All.empty())
    throw Error(What + " can use no launch" +
                (LeftOut.empty() ? "" : ": " + join(LeftOut, "; ")));
  for (const TracedLaunch &L : All)
    if (access(L.path().c_str(), R_OK) != 0)
      throwFileError("read", L.path());
  for (const std::string &Reason : LeftOut)
    printMessage("note", "left out: " + Reason);
}

uint64_t placeInLocalMemory(uint64_t Region, uint32_t Lane, uint64_t Address) {
  constexpr uint64_t Start = uint64_t{1} << 56;
  constexpr uint64_t ThreadBytes = uint64_t{1} << 19;
  const uint64_t Offset = Address % ThreadBytes;
  return Start + (Region * 32 * ThreadBytes) +
         (((Offset / 4 * 32) + Lane) * 4) + (Offset % 4);
}

} // namespace cf::report
