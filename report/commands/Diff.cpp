// One metric orders the tables. That is instructions unless the user picks
// another: unlike times, they repeat exactly.

#include "report/commands/Commands.h"

#include "report/commands/Changes.h"
#include "report/model/Inputs.h"
#include "report/model/Lists.h"
#include "report/page/Html.h"
#include "report/views/Views.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>

namespace cf::report {
namespace {

std::string titleOf(const Metric &M, const Runs &R) {
  return fmt::format(fmt::runtime(M.Title), codeName(R.New.Kernels));
}

/// In machine code, two metrics count the warps' instructions.
bool repeatsAnother(const Metric &M, const Runs &R) {
  const Metric &Other =
      *std::ranges::find(allMetrics(), "sass_warp_instructions", &Metric::Name);
  return M.Name == "warp_instructions" &&
         M.total(R.Old) == Other.total(R.Old) &&
         M.total(R.New) == Other.total(R.New);
}

/// Without those that are 0 in both runs.
std::vector<const Metric *> shownMetrics(const Runs &R) {
  std::vector<const Metric *> Shown = R.Metrics;
  std::erase_if(Shown, [&R](const Metric *M) {
    return M != &R.chosen() && (repeatsAnother(*M, R) ||
                                (R.total(*M).Old == 0 && R.total(*M).New == 0));
  });
  return Shown;
}

std::string nameOf(const Verdict::Excess &E) {
  return E.Kernel ? E.Kernel->ShortName : "all kernels";
}

/// `scale, sectors: 4 -> 8 (+100.0%)`, with no metric if the gate has just one.
std::string describe(const Verdict::Excess &E, const Runs &R) {
  return fmt::format("{}{}{}: {}", nameOf(E), R.Gated.size() > 1 ? ", " : "",
                     R.Gated.size() > 1 ? E.Of->Name : "",
                     E.Figures.describe());
}

std::string headline(const Verdict &V) {
  if (!V.Doubt.empty())
    return "The runs cannot be judged";
  return (V.Excesses.empty() ? "Within the limit of " : "Above the limit of ") +
         fmt::format("{}%", V.LimitPercent);
}

/// As text or as Markdown.
void writeDiffTables(const Runs &R, const CommandOptions &Options,
                     Output &Out) {
  constexpr size_t LinesShown = 10;
  const TableOptions &Print = Options.Print;
  if (Options.View != "line")
    Print.write(Out << "\n", kernelTable(R));
  if (Options.View == "kernel" || !R.hasLines())
    return;

  const std::vector<LinePair> Pairs = pairLines(R.Old, R.New);
  if (R.chosen().OfLine) {
    const Table Lines = lineTable(Pairs, {&R.chosen()});
    if (Options.View == "line")
      Print.write(Out << "\n", Lines);
    else if (Lines.RowCount != 0)
      TableOptions{Print.Form, Print.Top.value_or(LinesShown)}.write(
          Out << "\n", Lines);
  }
  if (const Table Causes = causeTable(R, Pairs); Causes.RowCount != 0)
    TableOptions{Print.Form, 0}.write(Out << "\n", Causes);
}

void writeDiffText(const Runs &R, const CommandOptions &Options, Output &Out) {
  for (const Metric *M : shownMetrics(R))
    Out << titleOf(*M, R) << ": " << R.total(*M).describe() << "\n";
  writeDiffTables(R, Options, Out);
}

void writeDiffMarkdown(const Runs &R, const Verdict &V,
                       const CommandOptions &Options, Output &Out) {
  Out << "### Counterflow: " << (Options.FailAbove ? headline(V) : "Two runs")
      << "\n\n";
  if (!V.Doubt.empty())
    Out << markdownCode(V.Doubt) << "\n\n";
  if (!V.Excesses.empty()) {
    const auto RowOf = [](const Verdict::Excess &E) {
      return makeRow(nameOf(E), E.Of->Name, E.Figures.Old, E.Figures.New,
                     E.Figures.percent());
    };
    Options.Print.write(Out, Table::of({{"", "kernel", Look::Text},
                                        {"", "metric", Look::Text},
                                        {"", "old"},
                                        {"", "new"},
                                        {"", "%", Look::PercentChange}},
                                       V.Excesses, RowOf));
    Out << "\n";
  }
  for (const Metric *M : shownMetrics(R))
    Out << "- " << titleOf(*M, R) << ": " << R.total(*M).describe() << "\n";
  for (const std::string &Note : R.Notes)
    Out << "- Note: " << markdownCode(Note) << "\n";
  Out << "\n**" << titleOf(R.chosen(), R) << "**\n";
  writeDiffTables(R, Options, Out);
}

/// page/comparison.js reads the data.
void writeDiffPage(const Runs &R, const Verdict &V,
                   const CommandOptions &Options, Output &Out) {
  writeComparisonPage(Out, [&](JsonWriter &Json) {
    for (const auto &[Side, P] : R.sides())
      Json.key(Side).list(describeProfile(*P));
    Json.key("notes").list(R.Notes);
    Json.key("verdict").value(Options.FailAbove ? headline(V) : "");
    Json.key("reasons").array([&] {
      if (!V.Doubt.empty())
        Json.value(V.Doubt);
      for (const Verdict::Excess &E : V.Excesses)
        Json.value(describe(E, R));
    });
    Json.key("metrics").list(shownMetrics(R), [&](const Metric *M) {
      Json.tuple(M->Name, titleOf(*M, R), R.total(*M).Old, R.total(*M).New);
    });
    Json.key("first").value(
        (V.Excesses.empty() ? R.chosen() : *V.Excesses.front().Of).Name);
    writeJson(Json.key("kernels"), kernelTable(R));
    Json.key("shortNames").list(R.Kernels, [&](const KernelPair &Pair) {
      Json.value(Pair.either().ShortName);
    });
    const bool HasLines =
        R.hasLines() && std::ranges::any_of(R.Metrics, &Metric::OfLine);
    writeJson(Json.key("lines"),
              HasLines ? lineTable(pairLines(R.Old, R.New), R.Metrics)
                       : Table::fromRows({}, {}));
  });
}

void writeDiffData(const Runs &R, const CommandOptions &Options, Output &Out) {
  const Table T = Options.View == "line"
                      ? lineTable(pairLines(R.Old, R.New), R.Metrics)
                      : kernelTable(R);
  if (Options.Print.Form == Format::Csv)
    return Options.Print.write(Out, T);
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

/// Without names, the tables get the first metric that both runs have, and the
/// gate all of those that are exact.
void chooseMetrics(Runs &R, const std::vector<std::string> &Names) {
  const auto IsInBoth = [&R](const Metric &M) {
    return M.total(R.Old) && M.total(R.New);
  };
  for (const std::string &Name : Names) {
    const Metric &M = *std::ranges::find(allMetrics(), Name, &Metric::Name);
    if (!IsInBoth(M))
      throw Error(fmt::format("--metric {} needs CF_COLLECT={} in both runs, "
                              "and the {} one lacks it",
                              Name, M.Needs, M.total(R.Old) ? "new" : "old"));
    if (std::ranges::count(R.Gated, &M) == 0)
      R.Gated.push_back(&M);
  }
  R.Metrics = R.Gated;
  for (const Metric &M : allMetrics()) {
    if (!IsInBoth(M) || std::ranges::count(R.Metrics, &M) != 0)
      continue;
    R.Metrics.push_back(&M);
    if (Names.empty() && M.Needs != "time" && !repeatsAnother(M, R))
      R.Gated.push_back(&M);
  }
  if (R.Metrics.empty())
    R.Metrics.push_back(&allMetrics().front());
  if (R.Gated.empty())
    R.Gated = R.Metrics;
}

void noteUnjudgedMetrics(Runs &R) {
  std::vector<std::string> Names;
  for (const Metric &M : allMetrics())
    if (M.Needs != "time" &&
        M.total(R.Old).has_value() != M.total(R.New).has_value())
      Names.emplace_back(M.Name);
  if (!Names.empty())
    printMessage("note", R.Notes.emplace_back(
                             "the gate leaves out what only one run has: " +
                             join(Names, ", ")));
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

Profile loadSide(const std::vector<std::string> &Inputs,
                 const CommandOptions &Options) {
  if (!Options.Target.empty())
    refuseToOverwriteRuns(Options.Target, Inputs);
  Profile P = loadProfile(Inputs, Options.Load);
  if (Options.FormatName == "html" || Options.Print.Form == Format::Markdown)
    removeHostsAndArguments(P);
  if (Options.View == "line")
    P.requireSource("--by line");
  return P;
}

} // namespace

bool runDiff(const CommandOptions &Options) {
  if (Options.Folders.size() > 2)
    throw Error("diff takes at most two folders");
  const double Limit = Options.FailAbove ? parseLimit(*Options.FailAbove) : 0;
  const std::string NewFolder =
      Options.Folders.empty() ? "." : Options.Folders.back();
  const Profile Old =
      loadSide(Options.Folders.size() == 2 ? findInputs(Options.Folders.front())
                                           : findPreviousInputs(NewFolder),
               Options);
  const Profile New = loadSide(findInputs(NewFolder), Options);
  Runs R{Old, New};
  for (const auto &[Side, P] : R.sides())
    for (const std::string &Note : P->Notes)
      printMessage("note",
                   R.Notes.emplace_back(fmt::format("{}: {}", Side, Note)));

  if (Old.Totals.counted() != 0 && New.Totals.counted() != 0 &&
      std::string_view(codeName(Old.Kernels)) != codeName(New.Kernels))
    throw Error(fmt::format(
        "the old run is counted in {} and the new in {}, which cannot be "
        "compared; `counterflow run --level sass` counts any program in "
        "machine code",
        codeName(Old.Kernels), codeName(New.Kernels)));
  noteOtherTargets(R);
  chooseMetrics(R, Options.Metrics);
  if (Options.FailAbove && Options.Metrics.empty())
    noteUnjudgedMetrics(R);
  if (Options.View == "line" && !R.chosen().OfLine)
    throw Error(fmt::format(
        "--by line needs a metric that lines have, and {} is one of kernels",
        R.chosen().Name));
  sortByMost(R.Kernels, [&](const KernelPair &P) {
    return changeOf(R.chosen(), P).size();
  });
  const Verdict V =
      Options.FailAbove ? judge(R, Limit, Options.AllowUnseen) : Verdict();

  Output Out(Options.Target.empty() ? "-" : Options.Target);
  if (Options.FormatName == "html")
    writeDiffPage(R, V, Options, Out);
  else if (Options.Print.Form == Format::Markdown)
    writeDiffMarkdown(R, V, Options, Out);
  else if (Options.Print.Form == Format::Text)
    writeDiffText(R, Options, Out);
  else
    writeDiffData(R, Options, Out);
  Out.flush();

  if (!Options.FailAbove)
    return true;
  noteGoneKernels(R);
  if (!V.Doubt.empty())
    throw Error("--fail-above cannot be judged: " + V.Doubt);
  for (const Verdict::Excess &E : V.Excesses)
    printMessage("above the limit of " + *Options.FailAbove, describe(E, R));
  return V.Excesses.empty();
}

} // namespace cf::report
