#include "report/commands/Changes.h"

#include "report/model/Caveats.h"
#include "report/model/Lists.h"
#include "report/views/Figures.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>

namespace cf::report {

Cell Change::percent() const {
  return cellIf(Old != 0, (New < Old ? -1 : 1) * percentOf(size(), Old));
}

std::string Change::describe() const {
  std::string Text =
      fmt::format("{} -> {}", formatCount(Old), formatCount(New));
  if (Old == New)
    return Text + " (no change)";
  if (Old != 0)
    Text += fmt::format(" ({}{})", New > Old ? '+' : '-',
                        formatPercent(percentOf(size(), Old)));
  return Text;
}

std::optional<uint64_t> amountOf(const Metric &M, const KernelProfile *K) {
  return K ? M.OfKernel(*K) : 0;
}

Change changeOf(const Metric &M, const KernelPair &Pair) {
  return {amountOf(M, Pair.Old).value_or(0), amountOf(M, Pair.New).value_or(0)};
}

namespace {

Change changeOf(const Metric &M, const LinePair &Pair) {
  return {Pair.Old ? M.OfLine(*Pair.Old) : 0,
          Pair.New ? M.OfLine(*Pair.New) : 0};
}

ColumnList changeColumns(const Metric &M) {
  return {{M.OldKey, "old"},
          {M.NewKey, "new"},
          {"change", "change"},
          {"percent", "%", Look::PercentChange}};
}

Row kernelRow(const Runs &R, const KernelPair &Pair) {
  const Change C = changeOf(R.chosen(), Pair);
  const std::optional<uint64_t> Old = amountOf(R.chosen(), Pair.Old);
  const std::optional<uint64_t> New = amountOf(R.chosen(), Pair.New);
  std::string Remark = !Pair.Old ? "new" : !Pair.New ? "gone" : "";
  for (const auto &[Side, K] :
       {std::pair("old: ", Pair.Old), std::pair("new: ", Pair.New)})
    if (const std::string Gaps = K ? describeUncounted(K->Totals) : "";
        !Gaps.empty())
      Remark += (Remark.empty() ? "" : "; ") + (Side + Gaps);

  const auto WorkOf = [](const KernelProfile *K) {
    const Work Cost = K ? K->Cost : Work();
    const bool IsKnown = !K || K->Totals.counted() != 0;
    return makeRow(K ? K->Totals.launches() : 0, cellIf(IsKnown, Cost.flops()),
                   cellIf(IsKnown, Cost.bytes(Space::Global)));
  };
  Row Cells =
      makeRow(kernelCells(Pair.either()), Old, New,
              cellIf(Old && New, C.amount()), cellIf(Old && New, C.percent()),
              WorkOf(Pair.Old), WorkOf(Pair.New), Remark);
  for (const Metric *M : R.others())
    Cells.insert(Cells.end(), {amountOf(*M, Pair.Old), amountOf(*M, Pair.New)});
  return Cells;
}

SourceLine placeOf(const LinePair &P) { return (P.New ? P.New : P.Old)->Where; }

std::string briefPlace(const LinePair &P) {
  const SourceLine Where = placeOf(P);
  return !Where.File ? "(no line)" : Where.brief() + (P.New ? "" : " (old)");
}

std::vector<const LinePair *>
changedLines(const std::vector<LinePair> &Pairs,
             std::span<const Metric *const> Metrics) {
  std::vector<const LinePair *> Changed;
  for (const LinePair &P : Pairs)
    if (std::ranges::any_of(Metrics, [&](const Metric *M) {
          return M->OfLine && changeOf(*M, P).size() != 0;
        }))
      Changed.push_back(&P);
  sortByMost(Changed, [&](const LinePair *P) {
    return changeOf(*Metrics.front(), *P).size();
  });
  return Changed;
}

} // namespace

Table kernelTable(const Runs &R) {
  ColumnList Columns = {
      kernelColumns(),
      changeColumns(R.chosen()),
      dataColumns({"old_launches", "old_flops", "old_global_bytes",
                   "new_launches", "new_flops", "new_global_bytes"}),
      {"remark", "remark", Look::Text}};
  for (const Metric *M : R.others())
    Columns.insert(Columns.end(), {{M->OldKey, ""}, {M->NewKey, ""}});
  return {std::move(Columns), R.Kernels.size(),
          [&R](size_t Index) { return kernelRow(R, R.Kernels[Index]); }};
}

Table lineTable(const std::vector<LinePair> &Pairs,
                std::vector<const Metric *> Metrics) {
  std::erase_if(Metrics, [](const Metric *M) { return !M->OfLine; });
  const auto Others = std::span(Metrics).subspan(1);
  SourceText Text;
  std::vector<Row> Rows;
  for (const LinePair *P : changedLines(Pairs, Metrics)) {
    const auto LineCell = [](const std::optional<LineCost> &Line) {
      return Line ? Cell(Line->Where.Line) : Cell();
    };
    const Change C = changeOf(*Metrics.front(), *P);
    Row &Cells = Rows.emplace_back(makeRow(
        placeOf(*P).path(), LineCell(P->New), LineCell(P->Old), briefPlace(*P),
        C.Old, C.New, C.amount(), C.percent(), Text.at(placeOf(*P))));
    for (const Metric *M : Others)
      Cells.insert(Cells.end(), {changeOf(*M, *P).Old, changeOf(*M, *P).New});
  }
  ColumnList Columns = {dataColumns({"file", "line", "old_line"}),
                        {"", "line", Look::Text},
                        changeColumns(*Metrics.front()),
                        {"source", "source", Look::Text}};
  for (const Metric *M : Others)
    Columns.insert(Columns.end(), {{M->OldKey, ""}, {M->NewKey, ""}});
  return Table::fromRows(std::move(Columns), std::move(Rows));
}

Table causeTable(const Runs &R, const std::vector<LinePair> &Pairs) {
  constexpr size_t LinesOfEach = 3;
  SourceText Text;
  std::vector<Row> Rows;
  for (const Metric *const &M : R.others()) {
    if (!M->ShowsCause)
      continue;
    std::vector<const LinePair *> Changed = changedLines(Pairs, {&M, 1});
    Changed.resize(std::min(Changed.size(), LinesOfEach));
    for (const LinePair *P : Changed) {
      const Change C = changeOf(*M, *P);
      Rows.push_back({briefPlace(*P), M->Name, C.Old, C.New, C.percent(),
                      Text.at(placeOf(*P))});
    }
  }
  return Table::fromRows({{"", "line", Look::Text},
                          {"", "metric", Look::Text},
                          {"", "old"},
                          {"", "new"},
                          {"", "%", Look::PercentChange},
                          {"", "source", Look::Text}},
                         std::move(Rows));
}

} // namespace cf::report
