// Picks the view, and frames it with what was run and what is missing.

#include "report/commands/Commands.h"

#include "report/model/Bounds.h"
#include "report/model/Inputs.h"
#include "report/model/JoinedAccesses.h"
#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "report/page/Html.h"
#include "report/views/Findings.h"
#include "report/views/Views.h"
#include "support/Formatting.h"

#include <algorithm>

namespace cf::report {
namespace {

void writeHeading(Output &Out, const Profile &P, size_t MostNotes = SIZE_MAX) {
  for (const std::string &Line : describeProfile(P))
    Out << printable(Line) << "\n";
  // The last notes are the report's own, and say what the figures leave out.
  const size_t Hidden = P.Notes.size() - std::min(P.Notes.size(), MostNotes);
  for (const std::string &Note : std::span(P.Notes).subspan(Hidden))
    Out << "Note: " << printable(Note) << "\n";
  if (Hidden != 0)
    Out << "... and " << countOf(Hidden, "more note", "more notes")
        << "; --by kernel shows all\n";
}

/// A line each for the mix, the FLOPs, the stalls and the first kernel's
/// bounds, if the profile has them.
std::vector<std::string> describeMix(const Profile &P) {
  constexpr size_t Shown = 6;

  const Work Total = totalWork(P.Kernels);
  std::vector<std::string> Flops;
  constexpr std::array Names = {" fp16", " fp32", " fp64", " tensor"};
  for (size_t Index = 0; Index < Names.size(); ++Index)
    if (const auto Count = Total.FlopsByPrecision[Index].value(); Count != 0)
      Flops.push_back(
          (Count ? formatScaled(static_cast<double>(*Count)) : "-") +
          Names[Index]);

  std::vector<std::string> Lines;
  for (const auto &[Title, Text] :
       {std::pair("Mix: ", describeShares(measureMix(P.Kernels),
                                          P.Totals.Instructions, Shown)),
        std::pair("FLOPs: ", join(Flops, ", ")),
        std::pair("Stalls: ", describeStalls(P.Kernels))})
    if (!Text.empty())
      Lines.push_back(Title + Text);
  const KernelProfile &First = *P.Kernels.front();
  if (const std::string Text = Bounds(First).describe(); !Text.empty())
    Lines.push_back(printable(First.ShortName) + ": " + Text);
  return Lines;
}

void writeHottestLines(Output &Out, const Profile &P, size_t Count) {
  const RankingMetric Rank(P.Kernels);
  std::vector<LineCost> Lines = measureLines(P.Kernels);
  std::erase_if(Lines, [&](const LineCost &L) {
    return !L.Where.isUsers() || Rank.Of(L) == 0;
  });
  sortByMost(Lines, Rank.Of);
  Lines.resize(std::min(Lines.size(), Count));
  SourceText Text;
  const auto RowOf = [&](const LineCost &L) {
    return makeRow(L.Where.brief(), percentOf(Rank.Of(L), Rank.Total),
                   Text.at(L.Where));
  };
  const ColumnList Columns = {{"", "line", Look::Text},
                              {"", "share", Look::Percent},
                              {"", "source", Look::Text}};
  if (!Lines.empty())
    writeText(Out << "\n", Table::of(Columns, Lines, RowOf));
}

/// With the heading, 24 lines at most, notes aside. The hottest lines get the
/// room that kernels and findings leave.
void writeSummary(Output &Out, const Profile &P, const TableOptions &Options) {
  constexpr size_t Screen = 24;
  constexpr size_t MostFindings = 4;
  constexpr size_t MostLines = 5;
  // Each section takes a blank line and a title.
  constexpr size_t Frame = 2;
  if (P.Kernels.empty())
    return;
  const std::vector<std::string> Mix = describeMix(P);
  std::vector<Finding> Findings = findFindings(P);
  Findings.resize(std::min(Findings.size(), MostFindings));
  size_t Room = Screen - describeProfile(P).size() - Frame -
                (Mix.empty() ? 0 : 1 + Mix.size()) -
                (Findings.empty() ? 0 : Frame + (2 * Findings.size()));

  // One line says how many kernels were left out.
  const size_t Kernels = P.Kernels.size() <= Room ? P.Kernels.size() : Room - 1;
  TableOptions{Format::Text, Options.Top.value_or(Kernels)}.write(
      Out << "\n", kernelView(P));
  Room -= std::min(P.Kernels.size(), Room);
  if (!Mix.empty())
    Out << "\n" << join(Mix, "\n") << "\n";
  if (Room > Frame)
    writeHottestLines(Out, P, std::min(Room - Frame, MostLines));

  if (!Findings.empty())
    Out << "\nFindings\n";
  uint64_t Number = 0;
  for (const Finding &F : Findings)
    Out << ++Number << ". " << printable(F.place()) << ": " << F.Figure
        << (F.Estimate ? ". " + F.describeGain() : ".") << "\n   " << F.Cure
        << "\n";
}

void writeJsonReport(Output &Out, const Profile &P, const View &V,
                     const Table &T, size_t Limit) {
  JsonWriter Json(Out);
  Json.object([&] {
    Json.key("view").value(V.Name);
    Json.key("level").value(V.isWarpLevel() ? "warp" : "thread");
    Json.key("code").value(
        codeName(P.Kernels) == std::string_view("SASS") ? "sass" : "ptx");
    Json.key("total_instructions").value(P.Totals.Instructions);
    Json.key("notes").list(P.Notes);
    writeJson(Json.newLine().key("runs"), runView(P));
    writeJson(Json.newLine().key("rows"), T, Limit);
    if (V.Traits & View::Findings)
      writeFindings(Json.newLine().key("findings"), findFindings(P));
  });
  Out << "\n";
}

} // namespace

void printNotes(const Profile &P) {
  for (const std::string &Note : P.Notes)
    printMessage("note", Note);
}

void runReport(const CommandOptions &Options, Output &Out) {
  const auto Named = std::ranges::find(allViews(), Options.View, &View::Name);
  const View &V = Named == allViews().end() ? allViews().front() : *Named;
  LoadOptions Load = Options.Load;
  Load.KeepLaunches = V.Traits & View::Launches;
  Load.KeepRanges = V.Figures == Needs::Ranges;
  Profile P = loadProfile(findInputs(Options.Folder), Load);
  P.Caches = Options.Caches;
  if (P.IsFromFluxFiles && V.Traits & View::Lines)
    P.Notes.emplace_back("bbc.txt and PTX_Analysis.yml hold no source lines");

  if (V.Traits & View::Findings &&
      std::ranges::any_of(
          P.Kernels, [](const auto *K) { return hasJoinableAccesses(*K); }))
    findMachineCode(P, {});

  Table T = V.makeTable(P, Options.PerKernel);
  if (Load.KeepRanges)
    T = Table::of(T.Columns, P.rangesWithWeightiest(Options.Print.limit()),
                  T.RowAt);
  if (Options.Print.Form == Format::Json) {
    writeJsonReport(Out, P, V, T, Options.Print.limit());
  } else if (Options.Print.Form == Format::Csv) {
    printNotes(P);
    Options.Print.write(Out, T);
  } else if (Options.View.empty()) {
    constexpr size_t MostNotes = 4;
    writeHeading(Out, P, MostNotes);
    writeSummary(Out, P, Options.Print);
  } else {
    writeHeading(Out, P);
    if (V.Preface)
      Out << V.Preface(P.Kernels);
    Options.Print.write(Out << "\n", T);
  }
}

} // namespace cf::report
