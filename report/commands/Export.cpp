#include "report/commands/Commands.h"

#include "report/export/Exports.h"
#include "report/hardware/PptGpuHardware.h"
#include "report/model/Inputs.h"
#include "report/page/Html.h"

#include <algorithm>
#include <cassert>

namespace cf::report {
namespace {

Profile loadToExport(CommandOptions Options, bool KeepLaunches) {
  const std::vector<std::string> Inputs = findInputs(Options.Folder);
  refuseToOverwriteRuns(Options.Target, Inputs);
  Options.Load.KeepLaunches = KeepLaunches;
  return loadProfile(Inputs, Options.Load);
}

} // namespace

void runExport(const CommandOptions &Given, Output &Out) {
  CommandOptions Options = Given;
  const std::string &Name = Options.FormatName;
  const auto *Form =
      std::ranges::find(ExportFormats, Name, &ExportFormat::Name);
  assert(Form != ExportFormats.end() && "the command line checks the name");
  if (Form->NeedsMachineCode && !Options.Load.Code)
    Options.Load.Code = Level::Sass;
  const Profile P = loadToExport(Options, Form->NeedsLaunches);
  if (!Form->NeedsLaunches)
    P.requireCounts("--format " + Name);
  if (Form->NeedsSource)
    P.requireSource("--format " + Name);
  printNotes(P);
  if (Form->WriteFolder)
    return Form->WriteFolder(P, Options.Target, Out);
  Output Target(Options.Target);
  Form->WriteFile(P, Target);
  Target.flush();
}

void runHardware(const CommandOptions &Options, Output &Out) {
  writePptGpuHardware(measureGpu(Options.Device), Options.Name, Options.Target,
                      Out);
}

void runHtml(const CommandOptions &Given, Output &Out) {
  CommandOptions Options = Given;
  if (Options.Target.empty())
    Options.Target = "counterflow.html";
  Profile P = loadToExport(Options, /*KeepLaunches=*/true);
  P.Caches = Options.Caches;
  findMachineCode(P, Options.Program);
  removeHostsAndArguments(P);
  printNotes(P);
  Output Target(Options.Target);
  writeHtml(P, Target);
  Target.flush();
  if (Options.Target != "-")
    Out << "Wrote " << Options.Target << "\n";
}

} // namespace cf::report
