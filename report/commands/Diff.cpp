// One metric orders the tables and decides the gate. That is instructions
// unless the user picks another: unlike times, they repeat exactly.

#include "report/commands/Commands.h"

#include "report/commands/Comparison.h"
#include "report/commands/Metrics.h"
#include "report/model/Caveats.h"
#include "report/model/Inputs.h"
#include "report/model/Lists.h"
#include "report/views/Figures.h"
#include "support/Formatting.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fmt/format.h>

namespace cf::report {
namespace {

/// One metric's change from the old run to the new.
struct Change {
  uint64_t Old = 0;
  uint64_t New = 0;

  [[nodiscard]] int64_t amount() const {
    return static_cast<int64_t>(New - Old);
  }
  [[nodiscard]] uint64_t size() const {
    return std::max(Old, New) - std::min(Old, New);
  }
  [[nodiscard]] Cell percent() const {
    return cellIf(Old != 0, (New < Old ? -1 : 1) * percentOf(size(), Old));
  }
  [[nodiscard]] bool isAbove(double Percent) const {
    return New > Old && (Old == 0 || percentOf(size(), Old) > Percent);
  }
  [[nodiscard]] std::string describe() const {
    std::string Text =
        fmt::format("{} -> {}", formatCount(Old), formatCount(New));
    if (Old == New)
      return Text + " (no change)";
    if (Old != 0)
      Text += fmt::format(" ({}{})", New > Old ? '+' : '-',
                          formatPercent(percentOf(size(), Old)));
    return Text;
  }
};

/// A kernel that was not launched did no work; one with no figure may have.
std::optional<uint64_t> amountOf(const Metric &M, const KernelProfile *K) {
  return K ? M.OfKernel(*K) : 0;
}

Change changeOf(const Metric &M, const KernelPair &Pair) {
  return {amountOf(M, Pair.Old).value_or(0), amountOf(M, Pair.New).value_or(0)};
}

Change changeOf(const Metric &M, const LinePair &Pair) {
  return {Pair.Old ? M.OfLine(*Pair.Old) : 0,
          Pair.New ? M.OfLine(*Pair.New) : 0};
}

/// The two runs, paired.
struct Runs {
  const Profile &Old;
  const Profile &New;
  /// The chosen metric first, then the others that both runs have.
  std::vector<const Metric *> Metrics = {};
  std::vector<KernelPair> Kernels = pairKernels(Old, New);

  [[nodiscard]] const Metric &chosen() const { return *Metrics.front(); }
  [[nodiscard]] auto others() const { return std::span(Metrics).subspan(1); }
  [[nodiscard]] auto sides() const {
    return std::array{std::pair("old", &Old), std::pair("new", &New)};
  }
  [[nodiscard]] Change total(const Metric &M) const {
    return {M.total(Old).value_or(0), M.total(New).value_or(0)};
  }
};

double parseLimit(std::string_view Given) {
  std::string_view Text = trim(Given);
  if (Text.ends_with('%'))
    Text = trim(Text.substr(0, Text.size() - 1));
  double Percent = -1;
  const char *Begin = Text.data();
  if (std::from_chars(Begin, Begin + Text.size(), Percent).ptr !=
          Begin + Text.size() ||
      !std::isfinite(Percent) || Percent < 0)
    throw Error(fmt::format(
        "--fail-above takes a percentage such as 2% or 0.5%, not '{}'", Given));
  return Percent;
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

SourceLine placeOf(const LinePair &P) { return (P.New ? P.New : P.Old)->Where; }

std::string briefPlace(const LinePair &P) {
  const SourceLine Where = placeOf(P);
  return !Where.File ? "(no line)" : Where.brief() + (P.New ? "" : " (old)");
}

/// The lines on which any of the metrics changed, by the change in the first.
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

/// For each metric that shows a cause, the lines where it changed most.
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

void writeDiffText(const Runs &R, const CommandOptions &Options, Output &Out) {
  constexpr size_t LinesShown = 10;
  for (const Metric *M : R.Metrics)
    if (const Change Total = R.total(*M);
        M == &R.chosen() || Total.Old != 0 || Total.New != 0)
      Out << fmt::format(fmt::runtime(M->Title), codeName(R.New.Kernels))
          << ": " << Total.describe() << "\n";
  if (Options.View != "line")
    Options.Print.writeTextOrCsv(Out << "\n", kernelTable(R));
  if (Options.View == "kernel" || R.Old.IsFromFluxFiles ||
      R.New.IsFromFluxFiles)
    return;

  const std::vector<LinePair> Pairs = pairLines(R.Old, R.New);
  if (R.chosen().OfLine) {
    const Table Lines = lineTable(Pairs, {&R.chosen()});
    if (Options.View == "line")
      Options.Print.writeTextOrCsv(Out << "\n", Lines);
    else if (Lines.RowCount != 0)
      TableOptions{Format::Text, Options.Print.Top.value_or(LinesShown)}
          .writeTextOrCsv(Out << "\n", Lines);
  }
  if (const Table Causes = causeTable(R, Pairs); Causes.RowCount != 0)
    writeText(Out << "\n", Causes);
}

void writeDiffTable(const Runs &R, const CommandOptions &Options, Output &Out) {
  const Table T = Options.View == "line"
                      ? lineTable(pairLines(R.Old, R.New), R.Metrics)
                      : kernelTable(R);
  if (Options.Print.Form == Format::Csv)
    return Options.Print.writeTextOrCsv(Out, T);
  JsonWriter Json(Out);
  Json.object([&] {
    for (const Metric *M : R.Metrics) {
      Json.key(M->OldKey).value(R.total(*M).Old);
      Json.key(M->NewKey).value(R.total(*M).New);
    }
    writeJson(Json.key("rows"), T, Options.Print.limit());
  });
  Out << "\n";
}

/// Without a name, the first metric that both runs have.
void chooseMetrics(Runs &R, const std::string &Name) {
  for (const Metric &M : allMetrics()) {
    const bool IsInBoth = M.total(R.Old) && M.total(R.New);
    if (M.Name == Name && !IsInBoth)
      throw Error(fmt::format("--metric {} needs CF_COLLECT={} in both runs, "
                              "and the {} one lacks it",
                              Name, M.Needs, M.total(R.Old) ? "new" : "old"));
    if (IsInBoth)
      R.Metrics.insert(M.Name == Name ? R.Metrics.begin() : R.Metrics.end(),
                       &M);
  }
  if (R.Metrics.empty())
    R.Metrics.push_back(&allMetrics().front());
}

[[noreturn]] void cannotJudge(const std::string &Why) {
  throw Error("--fail-above cannot be judged: " + Why);
}

/// Throws Error unless the two runs' totals measure the same thing.
void requireComparable(const Runs &R) {
  for (const auto &[Side, P] : R.sides()) {
    if (!R.chosen().total(*P))
      cannotJudge(fmt::format("the {} run has no counted launch", Side));
    if (P->Totals.lost() != 0)
      cannotJudge(fmt::format("the {} run lacks counts ({})", Side,
                              describeUncounted(P->Totals)));
    if (P->IsCutOff || !std::ranges::all_of(P->Runs, &RunProfile::Complete))
      cannotJudge(fmt::format("the {} run is cut off", Side));
  }
  for (const KernelPair &Pair : R.Kernels) {
    if (!Pair.Old || !Pair.New)
      continue;
    const auto Coverage = [&R](const KernelProfile &K) {
      return std::tuple(R.chosen().OfKernel(K).has_value(),
                        K.Totals.counted() == K.Totals.launches(),
                        K.SampledLaunches != 0, K.Heaviest.Mode);
    };
    if (Coverage(*Pair.Old) != Coverage(*Pair.New))
      cannotJudge(Pair.New->ShortName +
                  " was not counted or sampled alike in the two runs");
  }
}

/// Throws Error if work that has no figure may have grown.
void requireNoUnseenWork(const Runs &R) {
  // CUPTI measures every launch, whoever built or made it.
  if (R.chosen().Needs == "time" || R.chosen().Needs == "sass")
    return;
  const char *Hint = "--allow-unseen judges the counted launches alone";
  for (const auto &[Side, P] : R.sides())
    if (P->Unseen)
      cannotJudge(fmt::format("the {} run may be incomplete: {}; {}", Side,
                              *P->Unseen, Hint));
  const auto Untouched = [](const KernelProfile *K) {
    return K ? K->Totals.launches(profile::LaunchStatus::Untouched) +
                   K->Totals.uncountedByChoice()
             : 0;
  };
  for (const auto [Old, New] : R.Kernels)
    if (Untouched(New) > Untouched(Old))
      cannotJudge(fmt::format(
          "the launches of {}, which runs untouched, went from {} to {}; {}",
          New->ShortName, formatCount(Untouched(Old)),
          formatCount(Untouched(New)), Hint));
}

std::vector<std::string> findExcesses(const Runs &R, double Limit) {
  const Metric &M = R.chosen();
  std::vector<std::string> Excesses;
  // A new kernel may be an old one renamed, so it counts only in the total.
  for (const KernelPair &Pair : R.Kernels)
    if (Pair.Old && amountOf(M, Pair.Old) && changeOf(M, Pair).isAbove(Limit))
      Excesses.push_back(Pair.either().ShortName + ": " +
                         changeOf(M, Pair).describe());
  if (R.total(M).isAbove(Limit))
    Excesses.push_back("all kernels: " + R.total(M).describe());
  return Excesses;
}

void noteOtherTargets(const Runs &R) {
  for (const auto [Old, New] : R.Kernels)
    if (Old && New && Old->Unit && New->Unit &&
        Old->Unit->Target != New->Unit->Target)
      return printMessage(
          "note", fmt::format("the old run was compiled for {} and the new for "
                              "{}, so the same source can differ",
                              Old->Unit->Target, New->Unit->Target));
}

/// Less work passes the gate, even if it comes of a launch that was refused.
void noteGoneKernels(const Runs &R) {
  const auto IsGone = [](const KernelPair &Pair) { return !Pair.New; };
  if (const uint64_t Gone = std::ranges::count_if(R.Kernels, IsGone))
    printMessage(
        "note",
        fmt::format("the new run did not launch {} of the old{} {}",
                    countOf(Gone, "kernel", "kernels"),
                    Gone == 1 ? ":" : ", such as",
                    std::ranges::find_if(R.Kernels, IsGone)->Old->ShortName));
}

} // namespace

bool runDiff(const CommandOptions &Options, Output &Out) {
  if (Options.Folders.size() > 2)
    throw Error("diff takes at most two folders");
  const double Limit = Options.FailAbove ? parseLimit(*Options.FailAbove) : 0;
  const std::string NewFolder =
      Options.Folders.empty() ? "." : Options.Folders.back();
  const Profile Old = loadProfile(Options.Folders.size() == 2
                                      ? findInputs(Options.Folders.front())
                                      : findPreviousInputs(NewFolder),
                                  Options.Load);
  const Profile New = loadProfile(findInputs(NewFolder), Options.Load);
  Runs R{Old, New};
  for (const auto &[Side, P] : R.sides()) {
    if (Options.View == "line")
      P->requireSource("--by line");
    for (const std::string &Note : P->Notes)
      printMessage("note", fmt::format("{}: {}", Side, Note));
  }

  if (Old.Totals.counted() != 0 && New.Totals.counted() != 0 &&
      std::string_view(codeName(Old.Kernels)) != codeName(New.Kernels))
    throw Error(fmt::format(
        "the old run is counted in {} and the new in {}, which cannot be "
        "compared; `counterflow run --level sass` counts any program in "
        "machine code",
        codeName(Old.Kernels), codeName(New.Kernels)));
  noteOtherTargets(R);
  chooseMetrics(R, Options.Metric);
  if (Options.View == "line" && !R.chosen().OfLine)
    throw Error(fmt::format(
        "--by line needs a metric that lines have, and {} is one of kernels",
        R.chosen().Name));
  sortByMost(R.Kernels, [&](const KernelPair &P) {
    return changeOf(R.chosen(), P).size();
  });
  if (Options.Print.Form == Format::Text)
    writeDiffText(R, Options, Out);
  else
    writeDiffTable(R, Options, Out);
  Out.flush();

  if (!Options.FailAbove)
    return true;
  requireComparable(R);
  noteGoneKernels(R);
  const std::vector<std::string> Excesses = findExcesses(R, Limit);
  for (const std::string &Excess : Excesses)
    printMessage("above the limit of " + *Options.FailAbove, Excess);
  // A counted excess fails the gate whatever else ran.
  if (Excesses.empty() && !Options.AllowUnseen)
    requireNoUnseenWork(R);
  return Excesses.empty();
}

} // namespace cf::report
