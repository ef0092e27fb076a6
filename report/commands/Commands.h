// The commands of `counterflow`, and their options. Each throws Error.

#pragma once

#include "report/model/Profile.h"
#include "report/text/Table.h"

namespace cf::report {

/// What the command line gives. A command reads only the options that it takes.
struct CommandOptions {
  std::string Folder = ".";
  std::vector<std::string> Folders;
  /// -o, where `-` is standard output.
  std::string Target;
  /// A file that holds machine code.
  std::string Program;
  /// --by
  std::string View;
  /// --format; for a table, Print has it too.
  std::string FormatName;
  TableOptions Print;
  LoadOptions Load;

  /// What `run` collects, and the program with its arguments.
  std::string Collect;
  std::vector<std::string> Command;
  bool PerKernel = false;
  CacheSizes Caches;
  /// For `hardware`: the device, and the name of its description.
  uint32_t Device = 0;
  std::string Name;
  /// Lines that `annotate` shows around those that have code.
  uint32_t Context = 3;
  /// Machine code with its source, rather than source.
  bool Sass = false;
  std::string Colour = "auto";
  /// `sm_90` or `90`; empty for all that the program holds.
  std::string Architecture;
  /// What a diff's limit is about, and with the first of them its tables.
  std::vector<std::string> Metrics;
  /// `2%`
  std::optional<std::string> FailAbove;
  /// The gate judges the counted launches, whatever else may have run.
  bool AllowUnseen = false;
  uint32_t KeptRuns = 0;
  /// The edited machine code for `cubin insert` and `run`.
  std::string Text;
  /// The output folder whose figures `cubin extract` adds; empty for none.
  std::string ProfileFolder;
  bool BankConflicts = false;
  /// The kernel for `rewrite`, and the registers that the driver says it has.
  std::string Symbol;
  uint32_t Registers = 0;
  /// The source of a user's probe.
  std::string Probe;
  /// Of CUDA, in the driver: `13.0`.
  std::string Release;
  /// With commas between.
  std::string PtxasOptions;
};

/// If empty, Collect and Target come from CF_COLLECT and CF_OUTPUT. If the
/// program fails or its runs cannot be joined, what was collected is kept.
void runProgram(const CommandOptions &Options, Output &Out);

/// With no view, prints the summary, which as CSV or JSON is the view by
/// kernel.
void runReport(const CommandOptions &Options, Output &Out);

/// Prints the profile's notes on standard error, for output with no place for
/// them.
void printNotes(const Profile &P);

/// Prints the user's source, with figures beside each line.
void runAnnotate(const CommandOptions &Options, Output &Out);
void writeAnnotated(const Profile &P, const CommandOptions &Options,
                    Output &Out);

/// Lists a program's machine code.
void runSass(const CommandOptions &Options, Output &Out);

void runCubinList(const CommandOptions &Options, Output &Out);
void runCubinExtract(const CommandOptions &Options, Output &Out);
/// Prints each error and warning with its line. With an error, it writes
/// nothing.
void runCubinInsert(const CommandOptions &Options, Output &Out);
/// Returns whether every instruction assembles to its own bits.
bool runCubinCheck(const CommandOptions &Options, Output &Out);

/// Serves the attached library.
void runRewrite(const CommandOptions &Options, Output &Out);

/// Prints machine code with its source lines between, and any figures beside.
void writeMachineListing(const KernelList &Kernels, Output &Out);

/// Compares two folders, or the last two runs of one. With no view, text is by
/// kernel and by line, and CSV and JSON are by kernel. Returns false if a
/// metric grew past the limit, and throws if counts that could have are
/// missing.
bool runDiff(const CommandOptions &Options);

void runExport(const CommandOptions &Options, Output &Out);

/// Measures a GPU, and describes it for PPT-GPU.
void runHardware(const CommandOptions &Options, Output &Out);

/// Program, unless it is empty, has the machine code that the profile lacks.
void runHtml(const CommandOptions &Options, Output &Out);

/// Writes all the runs of the folders, one after another, into an output folder
/// of the usual form. Each stays a run of its own, with its rank. Ends with a
/// table of them.
void runMerge(const CommandOptions &Options, Output &Out);
/// The same for files counterflow.prof. Returns the folder that it wrote.
std::string mergeProfiles(const std::vector<std::string> &Inputs,
                          const std::string &Target,
                          const std::vector<std::string> &SourceRoots = {});

/// Removes all but the newest runs from the folder's counterflow.old, and from
/// those of its ranks and processes. Nothing else deletes a run.
void runClean(const CommandOptions &Options, Output &Out);

/// Becomes the clang_cf++ beside this program, which knows what to check.
[[noreturn]] void runDoctor(const CommandOptions &Options, Output &Out);

} // namespace cf::report
