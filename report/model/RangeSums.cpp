#include "report/model/RangeSums.h"

#include "report/model/Lists.h"

namespace cf::report {
namespace {

/// PyTorch's emit_nvtx numbers each call: `aten::mm, seq = 7, op_id = 90`.
std::string_view withoutNumbering(std::string_view Name) {
  for (const char *Field : {", seq = ", ", op_id = "})
    Name = Name.substr(0, Name.find(Field));
  return Name;
}

} // namespace

void RangeSums::beginRun() { Opened = {{}}; }

std::string RangeSums::nameOf(size_t Index) const {
  const Path &P = Paths[Index];
  return P.Parent == 0 ? P.Name : nameOf(P.Parent) + "/" + P.Name;
}

void RangeSums::addRange(const profile::NvtxRange &R) {
  const size_t Parent = Opened[R.Parent].Path;
  std::string Name = R.Domain.empty() ? "" : R.Domain + ":";
  Name += R.Name.empty() ? "(unnamed)" : withoutNumbering(R.Name);
  const auto [Entry, IsNew] =
      PathsByName.try_emplace({Parent, Name}, Paths.size());
  Opened.push_back({Entry->second, R.Parent});
  if (!IsNew)
    return;
  Paths[Parent].Children.push_back(Paths.size());
  Paths.push_back({Parent, std::move(Name)});
  Paths.back().IsSelected =
      Paths[Parent].IsSelected || Selected.hasRange(nameOf(Entry->second));
}

std::optional<size_t> RangeSums::noteLaunch(profile::RangeId Id) {
  RunRange &R = Opened[Id];
  if (Id == 0 || R.Opening)
    return R.Opening;
  const std::optional<size_t> Parent = noteLaunch(R.Parent);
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
