// `cubin extract`, and `cubin check`, which says what that would write raw.

#include "report/commands/CubinComments.h"
#include "report/model/Inputs.h"
#include "report/model/Names.h"
#include "rewrite/cubin/HazardMessages.h"
#include "rewrite/cubin/Text.h"
#include "support/Formatting.h"

#include <fmt/format.h>

namespace cf::report {
namespace {

using rewrite::StoredFunction;

void forEachFunction(const SelectedCubin &C, sass::Assembler &Tool,
                     const std::function<void(const StoredFunction &)> &Use) {
  for (const auto Batch : rewrite::inBatches(C.File, C.Functions))
    for (const StoredFunction &F : rewrite::extract(C.File, Batch, Tool))
      Use(F);
}

void appendFunction(const SelectedCubin &C, const StoredFunction &F,
                    const sass::Assembler &Tool, CubinComments &Comments,
                    std::string &Text) {
  constexpr size_t CommentColumn = 88;
  Text += fmt::format("\n// {}\n", printable(readableName(F.Of.Name)));
  Text += rewrite::functionLines(F.Code, C.File.parameters(F.Of));
  const auto Conflicts = rewrite::describeBankConflicts(F.Code, Tool);
  std::string Source;
  for (uint32_t Index = 0; Index < F.Code.Lines.size(); ++Index) {
    const sass::Line &L = F.Code.Lines[Index];
    const uint32_t Offset = Index * sass::Word::Bytes;
    for (const std::string &Label : L.Labels)
      Text += Label + ":\n";
    if (std::string Next = Comments.sourceAt(Offset);
        !Next.empty() && Next != Source)
      Text += "// " + printable(Source = std::move(Next)) + "\n";
    std::string Remarks = profile::offsetLabel(Offset);
    for (const std::string &Remark :
         {Comments.figuresAt(Offset),
          Conflicts.contains(Index) ? Conflicts.at(Index) : "",
          L.Raw ? fmt::format("raw, since {}: {}", F.WhyRaw.at(Index),
                              L.Text.text())
                : ""})
      Remarks += Remark.empty() ? "" : "  " + printable(Remark);
    Text += fmt::format("{:<{}} // {}\n", rewrite::instructionLine(L),
                        CommentColumn - 1, Remarks);
  }
}

} // namespace

void runCubinExtract(const CommandOptions &Options, Output &) {
  refuseToOverwriteInputs(Options);
  std::optional<Profile> Figures;
  if (!Options.ProfileFolder.empty())
    Figures = loadProfile(findInputs(Options.ProfileFolder), Options.Load);

  std::string Text = "// Each line has its control field: [B barriers waited "
                     "for : R read barrier :\n"
                     "// W write barrier : Y yield : S stall cycles]. Leave it "
                     "out to have one chosen.\n";
  Assemblers Tools;
  bool HasFigures = false;
  forEachReadableCubin(Options, [&](const SelectedCubin &C) {
    sass::Assembler &Tool = Tools.of(C.File.architecture());
    CubinComments Comments(C, Figures ? &*Figures : nullptr, Options.Load);
    Text += "\n" + rewrite::cubinLine(C.Index, architectureOf(C.Entry));
    forEachFunction(C, Tool, [&](const StoredFunction &F) {
      HasFigures |= Comments.startFunction(F.Of);
      appendFunction(C, F, Tool, Comments, Text);
      if (Text.size() > rewrite::MostTextBytes)
        throw Error("the text would have more than 1 GiB; select less with "
                    "--kernel or --arch");
    });
  });
  if (Figures && !HasFigures)
    printMessage("note",
                 Options.ProfileFolder +
                     " has no figures for this very code; collect `sass` or "
                     "`stalls` from this build");
  writeResult(Options.Target.empty() ? "-" : Options.Target, Text);
}

bool runCubinCheck(const CommandOptions &Options, Output &Out) {
  Assemblers Tools;
  uint64_t Instructions = 0;
  uint64_t Differing = 0;
  uint64_t Functions = 0;
  forEachReadableCubin(Options, [&](const SelectedCubin &C) {
    sass::Assembler &Tool = Tools.of(C.File.architecture());
    forEachFunction(C, Tool, [&](const StoredFunction &F) {
      ++Functions;
      Instructions += F.Words.size();
      Differing += F.WhyRaw.size();
      const auto List = [&](const std::map<uint32_t, std::string> &Findings) {
        for (const auto &[Index, Finding] : Findings)
          Out << printable(fmt::format(
                     "{} {}+{}: {} {}", architectureOf(C.Entry), F.Code.Name,
                     profile::offsetLabel(Index * sass::Word::Bytes),
                     F.Code.Lines[Index].Text.text(), Finding))
              << "\n";
      };
      List(F.WhyRaw);
      if (Options.BankConflicts)
        List(rewrite::describeBankConflicts(F.Code, Tool));
    });
  });
  Out << fmt::format(
      "{} of {} in {} assemble from their text to the same bits\n",
      formatCount(Instructions - Differing),
      countOf(Instructions, "instruction", "instructions"),
      countOf(Functions, "function", "functions"));
  return Differing == 0;
}

} // namespace cf::report
