// The command line of `counterflow`. It exits with 0 when done, 1 when a diff
// exceeded its limit or a cubin failed its check, and 2 on an error.

#include "report/commands/Commands.h"
#include "report/commands/Metrics.h"
#include "report/export/Exports.h"
#include "report/model/Lists.h"
#include "report/views/Views.h"
#include "rewrite/plan/MachineTwin.h"
#include "support/Strings.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace cf::report {
namespace {

constexpr int Done = 0;
constexpr int LimitPassed = 1;
constexpr int Failed = 2;

/// Accepts the names in a list of views, metrics or formats.
CLI::IsMember isOneOf(const auto &Entries) {
  return CLI::IsMember(mapped(
      Entries, [](const auto &Entry) { return std::string(Entry.Name); }));
}

/// Holds the options of every command while the command line is parsed.
class CommandLine {
public:
  CommandLine() {
    App.set_version_flag("--version", "counterflow " COUNTERFLOW_VERSION);
    App.require_subcommand(0, 1);
    App.footer(
        "DIR is a program's output folder, by default the working directory.\n"
        "`counterflow COMMAND --help` lists a command's options.");
    addRun();
    addReport();
    addAnnotate();
    addHtml();
    addDiff();
    addExport();
    addHardware();
    addMerge();
    addClean();
    addSass();
    addCubin();
    addRewrite();
    add("doctor", "Check the installation, and say what to mend", runDoctor);
  }

  int run(int Count, char **Arguments) {
    try {
      App.parse(Count, Arguments);
    } catch (const CLI::Success &Request) {
      return App.exit(Request);
    } catch (const CLI::ParseError &Why) {
      std::string Words;
      for (auto Level = App.get_subcommands(); !Level.empty();
           Level = Level[0]->get_subcommands())
        Words += Level[0]->get_name() + " ";
      throw Error(
          fmt::format("{}; see counterflow {}--help", Why.what(), Words));
    }
    if (App.get_subcommands().empty()) {
      std::fputs(App.help().c_str(), stderr);
      return Failed;
    }
    Out.flush();
    return Status;
  }

private:
  using Runner = std::function<void(const CommandOptions &, Output &)>;

  CLI::App &add(const char *Name, const char *Summary, const Runner &Run) {
    return addTo(App, Name, Summary, Run);
  }

  CLI::App &addTo(CLI::App &Parent, const char *Name, const char *Summary,
                  const Runner &Run) {
    return *Parent.add_subcommand(Name, Summary)->callback([this, Run] {
      Given.Print.Form = Given.FormatName == "csv"        ? Format::Csv
                         : Given.FormatName == "json"     ? Format::Json
                         : Given.FormatName == "markdown" ? Format::Markdown
                                                          : Format::Text;
      Run(Given, Out);
    });
  }

  void addFolder(CLI::App &Command) {
    Command.add_option("DIR", Given.Folder, "The output folder");
    addSourceRoots(Command);
  }

  void addSourceRoots(CLI::App &Command) {
    Command
        .add_option("--source-root", Given.Load.SourceRoots,
                    "Also look for source files here; may be repeated")
        ->type_name("DIR")
        ->allow_extra_args(false);
  }

  void addKernelSelection(CLI::App &Command) {
    Command
        .add_option("--kernel", Given.Load.Kernels,
                    "Only kernels whose demangled name matches")
        ->type_name("REGEX");
  }

  void addSelection(CLI::App &Command) {
    addKernelSelection(Command);
    Command
        .add_option("--launch", Given.Load.Launches,
                    "Only these launches: 3,10-20")
        ->type_name("LIST");
    Command
        .add_option("--range", Given.Load.Ranges,
                    "Only launches in an NVTX range whose path matches")
        ->type_name("REGEX");
    addLevel(Command, "Of a run with both, the kernels counted in this code");
  }

  void addLevel(CLI::App &Command, const char *Meaning) {
    Command
        .add_option_function<std::string>(
            "--level",
            [this](const std::string &Name) {
              Given.Load.Code = Name == "sass" ? Level::Sass : Level::Ptx;
            },
            Meaning)
        ->check(CLI::IsMember({"ptx", "sass"}));
  }

  void addCacheSizes(CLI::App &Command) {
    for (auto [Name, Size] : {std::pair("--l1", &Given.Caches.L1),
                              std::pair("--l2", &Given.Caches.L2)})
      Command
          .add_option_function<std::string>(
              Name,
              [Name, Size](const std::string &Text) {
                *Size = parseSize(Text);
                if (!*Size)
                  throw CLI::ValidationError(
                      Name, "it takes a size, such as 64K or 1.5M");
              },
              "Model this cache with this size: 64K, 40M")
          ->type_name("SIZE");
  }

  void addTableOptions(CLI::App &Command,
                       const std::vector<std::string> &Formats = {"text", "csv",
                                                                  "json"}) {
    Command.add_option("--format", Given.FormatName, "Text unless given")
        ->check(CLI::IsMember(Formats));
    Command.add_option_function<uint32_t>(
        "--top", [this](uint32_t Rows) { Given.Print.Top = Rows; },
        "At most this many rows; 0 is all");
  }

  void addRun() {
    CLI::App &Command =
        add("run", "Profile any CUDA program, in as many runs as that takes",
            runProgram);
    Command
        .add_option("--collect", Given.Collect,
                    "Of counts, trace, warps, memory, addresses, sass-trace, "
                    "probe, time, sass, "
                    "stalls, hardware and all")
        ->type_name("LIST");
    Command.add_option("-o,--output", Given.Target, "The output folder")
        ->type_name("DIR");
    addLevel(Command,
             "sass counts the kernels of clang_cf++ in machine code too");
    Command
        .add_option("--replace", Given.Text,
                    "Run this edited machine code in place of the program's")
        ->type_name("TEXT")
        ->check(CLI::ExistingFile);
    Command
        .add_option("--probe", Given.Probe,
                    "Put this probe's hooks into the machine code")
        ->type_name("FILE.cu")
        ->check(CLI::ExistingFile);
    Command.add_option("PROGRAM", Given.Command, "With its arguments")
        ->required()
        ->allow_extra_args();
    // What follows the program's name is the program's.
    Command.positionals_at_end();
  }

  void addSass() {
    CLI::App &Command =
        add("sass", "List the machine code of a program's untouched kernels",
            runSass);
    Command
        .add_option("PROGRAM", Given.Program,
                    "A program, library, object file or cubin")
        ->required();
    Command.add_option("--arch", Given.Architecture, "Only this one: sm_90");
    Command.add_option("--by", Given.View, "Count the opcodes instead")
        ->check(CLI::IsMember({"opcode"}));
    addTableOptions(Command);
    addKernelSelection(Command);
    addSourceRoots(Command);
  }

  void addCubin() {
    CLI::App &Cubin =
        *App.add_subcommand(
                "cubin",
                "Take machine code out of a file, and put it back edited")
             ->require_subcommand(1);
    Cubin.footer("FILE is a cubin, fat binary, object, library or program.");
    CLI::App &List = addTo(
        Cubin, "list", "List its cubins, kernels and symbols", runCubinList);
    CLI::App &Extract = addTo(
        Cubin, "extract", "Write its machine code as text", runCubinExtract);
    CLI::App &Insert =
        addTo(Cubin, "insert", "Assemble a text into a copy of the file",
              runCubinInsert);
    CLI::App &Check =
        addTo(Cubin, "check",
              "List the instructions whose text does not give their bits",
              [this](auto &Options, Output &To) {
                Status = runCubinCheck(Options, To) ? Done : LimitPassed;
              });
    Insert.add_option("TEXT", Given.Text, "As extract wrote it, and edited")
        ->required();
    for (CLI::App *Command : {&List, &Extract, &Insert, &Check}) {
      Command
          ->add_option("FILE", Given.Program, "The file with the machine code")
          ->required();
      Command->add_option("--arch", Given.Architecture, "Only this one: sm_90");
      addKernelSelection(*Command);
    }
    addTableOptions(List);
    Extract.add_option("-o,--output", Given.Target,
                       "The text to write; standard output unless given");
    Extract
        .add_option("--profile", Given.ProfileFolder,
                    "Add this output folder's counts and stalls")
        ->type_name("DIR");
    addSourceRoots(Extract);
    Insert.add_option("-o,--output", Given.Target, "The copy to write")
        ->required();
    for (CLI::App *Command : {&Insert, &Check})
      Command->add_flag("--bank-conflicts", Given.BankConflicts,
                        "List the register bank conflicts");
  }

  void addRewrite() {
    CLI::App &Command = *add("rewrite", "", runRewrite).group("");
    Command.add_option("--symbol", Given.Symbol);
    Command.add_option("--arch", Given.Architecture);
    Command.add_option("--registers", Given.Registers);
    Command.add_option("--release", Given.Release);
    Command.add_option("--ptxas", Given.PtxasOptions);
    Command.add_option("--collect", Given.Collect)
        ->check(CLI::IsMember(std::vector<std::string>(
            rewrite::WatchNames.begin(), rewrite::WatchNames.end())));
    Command.add_option("--output", Given.Target);
    Command.add_option("--replace", Given.Text);
  }

  void addReport() {
    CLI::App &Command =
        add("report", "Show a summary with findings, or one view", runReport);
    addFolder(Command);
    Command.add_option("--by", Given.View, "The view")
        ->check(isOneOf(allViews()));
    addTableOptions(Command);
    addSelection(Command);
    Command.add_flag("--per-kernel", Given.PerKernel,
                     "Do not sum rows over kernels");
    addCacheSizes(Command);
  }

  void addAnnotate() {
    CLI::App &Command =
        add("annotate", "Show the source with its figures", runAnnotate);
    addFolder(Command);
    addSelection(Command);
    Command.add_option("--context", Given.Context,
                       "Lines shown around device code");
    Command.add_flag("--sass", Given.Sass,
                     "Show the machine code, with the source between");
    Command.add_option("--color", Given.Colour, "On a terminal unless given")
        ->check(CLI::IsMember({"auto", "always", "never"}));
  }

  void addHtml() {
    CLI::App &Command = add("html", "Write one self-contained page", runHtml);
    addFolder(Command);
    Command.add_option("-o,--output", Given.Target,
                       "counterflow.html unless given; - is standard output");
    Command
        .add_option("--program", Given.Program,
                    "Take the machine code from here, if the profile lacks it")
        ->type_name("FILE");
    addSelection(Command);
    addCacheSizes(Command);
  }

  void addDiff() {
    CLI::App &Command =
        add("diff", "Compare two runs; with no folders, the last two",
            [this](auto &Options, Output &) {
              Status = runDiff(Options) ? Done : LimitPassed;
            });
    Command.add_option(
        "DIR", Given.Folders,
        "The old folder and the new; with one, its last two runs");
    addSourceRoots(Command);
    Command.add_option("--by", Given.View, "The view")
        ->check(CLI::IsMember({"kernel", "line"}));
    Command
        .add_option_function<std::string>(
            "--fail-above",
            [this](const std::string &Limit) { Given.FailAbove = Limit; },
            "Exit with 1 if a metric grew by more: 2%")
        ->type_name("PERCENT");
    Command.add_flag(
        "--allow-unseen", Given.AllowUnseen,
        "Judge the counted launches, though others may have run unseen");
    Command
        .add_option(
            "--metric", Given.Metrics,
            "A comma list, whose first is for the tables; unless given, "
            "instructions, and for the gate all but time_ns")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->transform(isOneOf(allMetrics()))
        ->transform(
            [](const std::string &Name) { return std::string(trim(Name)); });
    addTableOptions(Command, {"text", "csv", "json", "markdown", "html"});
    Command.add_option("-o,--output", Given.Target,
                       "The file to write; standard output unless given");
    addSelection(Command);
  }

  void addExport() {
    CLI::App &Command =
        add("export", "Write the profile for another tool", runExport);
    addFolder(Command);
    Command.add_option("--format", Given.FormatName, "The other tool's format")
        ->required()
        ->check(isOneOf(ExportFormats));
    Command
        .add_option("-o,--output", Given.Target,
                    "The file to write, or a simulator's folder; - is "
                    "standard output")
        ->required();
    addSelection(Command);
  }

  void addHardware() {
    CLI::App &Command =
        add("hardware", "Measure the GPU, and describe it for PPT-GPU",
            runHardware);
    Command
        .add_option("-o,--output", Given.Target, "PPT-GPU's folder hardware/")
        ->type_name("DIR")
        ->required();
    Command.add_option("--name", Given.Name,
                       "For its --config; from the GPU's name unless given");
    Command.add_option("--device", Given.Device, "0 unless given");
  }

  void addMerge() {
    CLI::App &Command =
        add("merge", "Join ranks or runs in one folder", runMerge);
    Command.add_option("DIR", Given.Folders, "The folders to join")->required();
    Command.add_option("-o,--output", Given.Target, "The folder to write")
        ->required();
    addSourceRoots(Command);
  }

  void addClean() {
    CLI::App &Command =
        add("clean", "Delete the earlier runs in counterflow.old", runClean);
    Command.add_option("DIR", Given.Folder, "The output folder");
    Command.add_option("--keep", Given.KeptRuns, "Leave the newest N of them")
        ->type_name("N");
  }

  CLI::App App{"Profiles CUDA programs, and shows the results.", "counterflow"};
  Output Out;
  int Status = Done;
  CommandOptions Given;
};

} // namespace
} // namespace cf::report

int main(int Count, char **Arguments) {
  try {
    return cf::report::CommandLine().run(Count, Arguments);
  } catch (const std::bad_alloc &) {
    cf::report::printMessage("error", "out of memory");
  } catch (const std::exception &Why) {
    cf::report::printMessage("error", Why.what());
  }
  return cf::report::Failed;
}
