// Files come in the order of their cost. A line's figure includes the library
// code that it calls; what belongs to no line of the user's is summed at the
// end.
//
//   instructions  share  executions  line
//          4,096  25.0%       1,024    12  int I = threadIdx.x;
//              0              never    14    Y[I] = 0;

#include "report/commands/Commands.h"

#include "report/model/Inputs.h"
#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>
#include <functional>

namespace cf::report {
namespace {

struct FileCost {
  const profile::SourceFile *File = nullptr;
  std::span<const LineCost> Lines;
  uint64_t Amount = 0;
};

std::vector<FileCost> groupByFile(std::span<const LineCost> Lines,
                                  const RankingMetric &Rank) {
  std::vector<FileCost> Files;
  for (const LineCost &Line : Lines) {
    if (!Line.Where.isUsers())
      continue;
    if (Files.empty() || Files.back().File != Line.Where.File)
      Files.push_back({Line.Where.File, {&Line, 0}, 0});
    FileCost &File = Files.back();
    File.Lines = {File.Lines.data(), File.Lines.size() + 1};
    File.Amount += Rank.Of(Line);
  }
  sortByMost(Files, [](const FileCost &F) { return F.Amount; });
  return Files;
}

/// A column left of the source.
struct Margin {
  std::string_view Title;
  bool Collected::*Needs;
  /// The margin's text for a line, which may be empty.
  std::function<std::string(const LineCost &, const Profile &,
                            uint64_t Samples)>
      Of;
};

/// `8x` if eight times as many were needed as would have done.
std::string timesIdeal(uint64_t Needed, uint64_t Ideal) {
  return Ideal == 0 ? "" : formatReal(percentOf(Needed, Ideal) / 100) + "x";
}

std::vector<Margin> marginsOf(const KernelList &Kernels) {
  std::vector<Margin> All = {
      {"instructions", &Collected::Counts,
       [](const LineCost &L, const Profile &, uint64_t) {
         return formatCount(L.Users.Instructions);
       }},
      {"share", &Collected::Counts,
       [](const LineCost &L, const Profile &P, uint64_t) {
         return L.Executions == 0
                    ? ""
                    : formatPercent(percentOf(L.Users.Instructions,
                                              P.Totals.Instructions));
       }},
      {"executions", &Collected::Counts,
       [](const LineCost &L, const Profile &, uint64_t) {
         return L.Executions == 0 ? "never" : formatCount(L.Executions);
       }},
      {"lanes", &Collected::Warps,
       [](const LineCost &L, const Profile &, uint64_t) {
         const std::optional<double> Lanes = L.Warps.lanes();
         return Lanes ? formatReal(*Lanes) : "";
       }},
      {"sectors", &Collected::Memory,
       [](const LineCost &L, const Profile &, uint64_t) {
         return timesIdeal(L.Warps.Sectors, L.Warps.IdealSectors);
       }},
      {"banks", &Collected::Memory,
       [](const LineCost &L, const Profile &, uint64_t) {
         return timesIdeal(L.Warps.Wavefronts, L.Warps.IdealWavefronts);
       }},
      {"warp SASS", &Collected::Sass,
       [](const LineCost &L, const Profile &, uint64_t) {
         return L.Machine.Warps == 0 ? "" : formatCount(L.Machine.Warps);
       }},
      {"samples", &Collected::Stalls,
       [](const LineCost &L, const Profile &, uint64_t Samples) {
         return L.Machine.Samples == 0
                    ? ""
                    : formatPercent(percentOf(L.Machine.Samples, Samples));
       }},
  };
  for (const std::string_view Name : probeCounters(Kernels))
    All.push_back({Name, &Collected::Probe,
                   [Name](const LineCost &L, const Profile &, uint64_t) {
                     return L.Probed.contains(Name)
                                ? formatCount(L.Probed.at(Name))
                                : "";
                   }});
  return All;
}

class Annotator {
public:
  Annotator(const Profile &P, std::span<const LineCost> Lines,
            const CommandOptions &Options, Output &Out)
      : P(P), Rank(P.Kernels), Options(Options), Out(Out),
        Samples(totalMachineCost(P.Kernels).Samples) {
    const Collected Has(P.Kernels);
    for (const Margin &M : Margins) {
      size_t Width = 0;
      for (const LineCost &L : Lines)
        if (Has.*M.Needs && L.Where.isUsers())
          Width = std::max(Width, M.Of(L, P, Samples).size());
      if (Width != 0)
        Shown.emplace_back(&M, std::max(Width, M.Title.size()));
    }
  }

  void writeFile(const FileCost &File) {
    const std::vector<std::string_view> &Text = Source.lines(*File.File);
    Out.writeLine(colour::Bold,
                  printable(File.File->Path) + ": " + describe(File.Amount) +
                      (Text.empty() ? "; the profile has no text of it" : ""));
    Out.writeLine(colour::Plain, gutter(&Margin::Title, "line"));

    uint64_t Next = 1;
    const auto WriteContext = [&](uint64_t First, uint64_t End) {
      for (First = std::max(First, Next);
           First < std::min<uint64_t>(End, Text.size() + 1); ++First)
        writeSource(colour::Plain, blankGutter(fmt::to_string(First)),
                    Text[First - 1], First, Next);
    };
    for (size_t Index = 0; Index < File.Lines.size(); ++Index) {
      const LineCost &L = File.Lines[Index];
      const uint64_t Line = L.Where.Line;
      WriteContext(Line - std::min<uint64_t>(Line, Options.Context), Line);
      writeSource(heat(L), figures(L),
                  Line <= Text.size() ? Text[Line - 1] : "", Line, Next);
      const uint64_t Following = Index + 1 < File.Lines.size()
                                     ? File.Lines[Index + 1].Where.Line
                                     : UINT64_MAX;
      WriteContext(Line + 1, std::min(Following, Line + 1 + Options.Context));
    }
    Out << "\n";
  }

  [[nodiscard]] std::string describe(uint64_t Amount) const {
    return fmt::format("{} {} ({})", formatCount(Amount), Rank.Unit,
                       formatPercent(percentOf(Amount, Rank.Total)));
  }

private:
  [[nodiscard]] std::string_view heat(const LineCost &L) const {
    const double Percent = std::max(percentOf(Rank.Of(L), Rank.Total),
                                    percentOf(L.Machine.Samples, Samples));
    if (L.Executions == 0 && Percent == 0)
      return colour::Faint;
    return Percent >= 10  ? colour::Red
           : Percent >= 2 ? colour::Yellow
                          : colour::Green;
  }

  [[nodiscard]] std::string gutter(auto &&TextOf, std::string_view Line) const {
    std::string Text;
    for (const auto &[M, Width] : Shown)
      Text += padLeft(std::invoke(TextOf, *M), Width) + "  ";
    return Text + padLeft(Line, 5);
  }

  [[nodiscard]] std::string blankGutter(std::string_view Line) const {
    return gutter([](const Margin &) { return ""; }, Line);
  }

  [[nodiscard]] std::string figures(const LineCost &L) const {
    return gutter([&](const Margin &M) { return M.Of(L, P, Samples); },
                  fmt::to_string(L.Where.Line));
  }

  void writeSource(std::string_view Colour, const std::string &Gutter,
                   std::string_view Text, uint64_t Line, uint64_t &Next) {
    if (Line != Next && Next != 1)
      Out.writeLine(colour::Faint, blankGutter("..."));
    Out.writeLine(Colour,
                  Gutter + (Text.empty() ? "" : "  ") + printable(Text));
    Next = Line + 1;
  }

  const Profile &P;
  const RankingMetric Rank;
  const CommandOptions &Options;
  Output &Out;
  const uint64_t Samples;
  const std::vector<Margin> Margins = marginsOf(P.Kernels);
  /// The margins that have something to show, with their widths.
  std::vector<std::pair<const Margin *, size_t>> Shown;
  SourceText Source;
};

} // namespace

void runAnnotate(const CommandOptions &Options, Output &Out) {
  const Profile P = loadProfile(findInputs(Options.Folder), Options.Load);
  printNotes(P);
  Out.chooseColours(Options.Colour);
  writeAnnotated(P, Options, Out);
}

void writeAnnotated(const Profile &P, const CommandOptions &Options,
                    Output &Out) {
  P.requireSource("annotate");
  const Collected Has(P.Kernels);
  if (Options.Sass && !Has.Sass && !Has.Stalls)
    throw Error("--sass needs a profile from `counterflow run --collect "
                "sass` or `stalls`; `counterflow sass` lists the code "
                "without figures");
  const bool LacksLines =
      Has.Sass && std::ranges::all_of(P.Kernels, [](const auto *K) {
        return K->isMachineCode() && K->Unit->Files.empty();
      });
  if (Options.Sass || LacksLines)
    return writeMachineListing(P.Kernels, Out);
  const RankingMetric Rank(P.Kernels);
  if (Rank.Total == 0 && !Has.Probe)
    throw Error("annotate needs counts, sass, stalls or a probe's counters, "
                "and the profile "
                "has none");
  const std::vector<LineCost> Lines = measureLines(P.allKernels());
  Annotator Writer(P, Lines, Options, Out);
  uint64_t Elsewhere = Rank.Total;
  for (const FileCost &File : groupByFile(Lines, Rank)) {
    Writer.writeFile(File);
    Elsewhere -= File.Amount;
  }
  if (Elsewhere != 0)
    Out << "In system headers, or on no line: " << Writer.describe(Elsewhere)
        << "\n";
}

} // namespace cf::report
