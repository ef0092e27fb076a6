#include "report/model/RangeSums.h"

#include "report/model/Lists.h"
#include "support/Formatting.h"

namespace cf::report {
namespace {

/// A path takes about a kilobyte.
constexpr size_t MostPaths = 200'000;
constexpr const char *OtherRanges = "(other ranges)";

/// PyTorch's emit_nvtx numbers each call: `aten::mm, seq = 7, op_id = 90`.
std::string_view withoutNumbering(std::string_view Name) {
  for (const char *Field : {", seq = ", ", op_id = "})
    Name = Name.substr(0, Name.find(Field));
  return Name;
}

} // namespace

void RangeSums::beginRun() {
  Opened = {{.IsSelected = Selected.hasAllRanges()}};
}

std::string RangeSums::nameOf(size_t Index) const {
  const Path &P = Paths[Index];
  return P.Parent == 0 ? P.Name : nameOf(P.Parent) + "/" + P.Name;
}

size_t RangeSums::pathOf(size_t Parent, const std::string &Name) {
  if (const auto Known = PathsByName.find({Parent, Name});
      Known != PathsByName.end())
    return Known->second;
  if (Paths.size() > MostPaths && (Parent != 0 || Name != OtherRanges)) {
    IsFull = true;
    return Parent != 0 ? Parent : pathOf(0, OtherRanges);
  }
  Paths[Parent].Children.push_back(Paths.size());
  Paths.push_back({Parent, Name});
  return PathsByName[{Parent, Name}] = Paths.size() - 1;
}

void RangeSums::addRange(const profile::NvtxRange &R) {
  const RunRange Outer = Opened[R.Parent];
  if (!KeepRanges && Outer.IsSelected)
    return Opened.push_back(Outer);
  const std::string_view Own = withoutNumbering(R.Name);
  std::string Name = R.Domain.empty() ? "" : R.Domain + ":";
  Name += Own.empty() ? "(unnamed)" : Own;
  Opened.push_back(
      {pathOf(Outer.Path, Name), R.Parent,
       Outer.IsSelected ||
           Selected.hasRange(
               Outer.Path == 0 ? Name : nameOf(Outer.Path) + "/" + Name)});
}

std::optional<size_t> RangeSums::noteLaunch(profile::RangeId Id) {
  RunRange &R = Opened[Id];
  if (R.Path == 0 || R.Opening)
    return R.Opening;
  const std::optional<size_t> Parent = noteLaunch(R.Parent);
  if (R.Path == Opened[R.Parent].Path)
    return R.Opening = Parent;
  ++Paths[R.Path].Openings;
  R.Opening = Result.Openings.size();
  // finish() turns the path into its row.
  if (KeepLaunches)
    Result.Openings.push_back({R.Path, Parent});
  return R.Opening;
}

void RangeSums::addCounts(profile::RangeId Id, const KernelProfile &K,
                          std::span<const uint64_t> Counts,
                          std::span<const uint64_t> Tallies) {
  if (Opened[Id].Path == 0 || !KeepRanges)
    return;
  KernelSums &Sums = Paths[Opened[Id].Path].Kernels[&K];
  addTallies(Sums.Tallies, Tallies, Sums.Counts.empty());
  addEach(Sums.Counts, Counts);
}

void RangeSums::list(size_t Index, std::optional<size_t> Parent) {
  std::vector<RangeProfile> &All = Result.Ranges;
  const size_t Row = Rows[Index] = All.size();
  Path &P = Paths[Index];
  All.push_back({.Name = P.Name,
                 .Parent = Parent,
                 .Depth = Parent ? All[*Parent].Depth + 1 : Index != 0,
                 .Openings = P.Openings});
  for (const auto &[K, Sums] : P.Kernels) {
    All[Row].Kernels[K] = Sums.Totals;
    for (const CountedFunction &F : K->functions(Sums.Counts, Sums.Tallies))
      F.forEachCost([&](const auto &, uint64_t, const Work &Cost) {
        All[Row].Cost += Cost;
      });
  }
  if (Index != 0)
    for (const size_t Child : P.Children)
      list(Child, Row);
  if (All[Row].Kernels.empty())
    return All.pop_back();
  for (const auto &[K, Totals] : All[Row].Kernels) {
    All[Row].Totals += Totals;
    if (Parent)
      All[*Parent].Kernels[K] += Totals;
  }
  if (Parent)
    All[*Parent].Cost += All[Row].Cost;
}

/// Most programs have no ranges, and so launches outside them are not summed.
void RangeSums::sumOutside() {
  for (auto &[K, Sums] : Paths.front().Kernels)
    if (Sums.Totals.counted() != 0)
      Sums = {Sums.Totals, K->Counts, K->Tallies};
  const auto Subtract = [](auto &From, const auto &Part) {
    std::ranges::transform(From, Part, From.begin(), std::minus());
  };
  for (const Path &Inner : std::span(Paths).subspan(1))
    for (const auto &[K, Sums] : Inner.Kernels)
      if (const auto Rest = Paths.front().Kernels.find(K);
          Rest != Paths.front().Kernels.end()) {
        Subtract(Rest->second.Counts, Sums.Counts);
        Subtract(Rest->second.Tallies, Sums.Tallies);
      }
}

void RangeSums::finish() {
  if (!KeepRanges)
    return;
  if (IsFull)
    Result.Notes.push_back(
        "NVTX ranges past the first " + formatCount(MostPaths) +
        " paths count for their parents, or as " + OtherRanges);
  Rows.resize(Paths.size());
  for (const size_t Outermost : Paths.front().Children)
    list(Outermost, std::nullopt);
  if (Result.Ranges.empty())
    return;
  sumOutside();
  list(0, std::nullopt);
  for (RangeOpening &Each : Result.Openings)
    Each.Range = Rows[Each.Range];
}

} // namespace cf::report
