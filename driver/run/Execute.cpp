#include "driver/run/Execute.h"

#include "driver/run/Hints.h"
#include "driver/run/OptionalCommand.h"
#include "driver/run/PtxasErrors.h"
#include "driver/run/TwinMessages.h"
#include "driver/run/TwinTuning.h"
#include "support/FileSystem.h"
#include "support/Process.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <unistd.h>

namespace cf::driver {
namespace {

/// Well under the least that Linux allows a command line.
constexpr size_t LongestCommand = 100'000;

/// clang would go on without some of our files, and make a plain program.
void requireOurFiles(const Plan &P, const Installation &I) {
  for (const Command &C : P.Commands)
    for (const std::string &Word : C.Words)
      if (size_t At = Word.find(I.LibraryDir + "/"); At != std::string::npos)
        if (!Word.starts_with("-cf-shared-runtime=") &&
            !exists(Word.substr(At)))
          throw Error(Word.substr(At) +
                      " is missing; build or install Counterflow again");
}

/// Moves the arguments of a long clang command into a response file.
Arguments shorten(const Arguments &Words, Plan &P) {
  std::string Path = P.temporary("arguments.rsp");
  std::string Text;
  for (size_t At = 1; At < Words.size(); ++At) {
    for (char C : Words[At])
      Text.append(std::strchr(" \t\n\"'\\", C) ? 1 : 0, '\\').push_back(C);
    Text += '\n';
  }
  writeFile(Path, Text);
  return {Words[0], "@" + Path};
}

/// What to say when ptxas has failed with these messages. It assembles the
/// untouched PTX, whose errors are the user's own and are not repeated for each
/// twin. If that has none, the fault is ours.
std::string explainPtxas(const Command &C, const std::string &Messages,
                         Plan &P) {
  std::string Ptx = P.temporary("untouched.ptx");
  const Arguments Compile = concat({C.PlainPtx, {"-S", "-o", Ptx}});
  if (runProcess(Compile, Capture::Everything).Status != 0)
    return Messages;
  Arguments Assemble = C.Words;
  Assemble.back() = Ptx;
  *(std::ranges::find(Assemble, "-o") + 1) = "/dev/null";
  Outcome Result = runProcess(Assemble, Capture::Everything);
  if (Result.Status == 0)
    return Messages +
           "clang_cf++: error: ptxas takes this file only without the "
           "profiler. That is a fault in Counterflow; --cf-plain builds it "
           "unprofiled\n";
  for (const std::string &Line : explainPtxasErrors(Result.Text, readFile(Ptx)))
    Result.Text += Line + "\n";
  return Result.Text;
}

Outcome runClang(Arguments Words, Capture What, Plan &P) {
  // clang's messages pass through our pipe, which hides the terminal from it.
  if (isatty(STDERR_FILENO))
    Words.insert(Words.begin() + 1, "-fcolor-diagnostics");
  if (join(Words, " ").size() > LongestCommand)
    Words = shorten(Words, P);
  return runProcess(Words, What);
}

/// The flag that is the same in all compilations of one CUDA file, or nothing.
std::string unitFlag(const Arguments &Words) {
  for (const std::string &Word : Words)
    if (Word.starts_with("-cuid="))
      return Word;
  return "";
}

bool readsStandardInput(const Arguments &Words) {
  for (size_t At = 1; At < Words.size(); ++At)
    if (Words[At] == "-" && !isAmong(Words[At - 1], "-o -MF"))
      return true;
  return false;
}

/// The front-end plugin notes in a file what would cure its errors. So clang
/// runs again as long as that file grows, and only its last messages are shown.
/// The unit's later commands get the same file, and any flag that it names.
Outcome compileCuda(Arguments Words, Plan &P) {
  const auto AddToUnit = [&, Unit = unitFlag(Words)](const std::string &Flag) {
    Words.push_back(Flag);
    for (Command &Each : P.Commands)
      for (Arguments *Flags : {&Each.Words, &Each.PlainPtx})
        if (unitFlag(*Flags) == Unit)
          Flags->push_back(Flag);
  };
  const std::string Option = "-fplugin-arg-counterflow-lessons=";
  std::string Path;
  for (const std::string &Word : Words)
    if (Word.starts_with(Option))
      Path = Word.substr(Option.size());
  if (Path.empty()) {
    Path = P.temporary("lessons");
    unlink(Path.c_str());
    AddToUnit(Option + Path);
  }
  const auto Lessons = [&] { return exists(Path) ? readFile(Path) : ""; };
  while (true) {
    const size_t Known = Lessons().size();
    Outcome Result = runClang(Words, Capture::HeldMessages, P);
    const std::string New = Lessons().substr(Known);
    // Standard input cannot be read twice.
    if (Result.Status == 0 || New.empty() || readsStandardInput(Words)) {
      std::fputs(Result.Text.c_str(), stderr);
      return Result;
    }
    for (std::string_view Line : splitLines(New))
      if (const std::string Flag(Line.substr(1, Line.find('\t') - 1));
          Line.starts_with('F') && Words.back() != Flag)
        AddToUnit(Flag);
  }
}

/// A linker lets a shared library call what nobody defines, so a call that
/// needs a GPU would fail only when the library is loaded. So the link is first
/// tried without that freedom, and stays failed if what is missing is part of
/// CUDA.
Outcome linkCpuLibrary(const Arguments &Words, Plan &P, const Installation &I) {
  Arguments Strict = Words;
  Strict.insert(Strict.begin() + 1, "-Wl,-z,defs");
  Outcome Result = runClang(Strict, Capture::HeldMessages, P);
  if (Result.Status != 0 && !missesCudaCall(Result.Text, I.Cuda.IncludeDir))
    return runClang(Words, Capture::Messages, P);
  std::fputs(Result.Text.c_str(), stderr);
  return Result;
}

/// ptxas or nvlink.
Outcome runDeviceTool(const Command &C, Plan &P, const Installation &I) {
  Arguments Words = C.Words;
  const bool Strict = takeWarningsAsErrors(Words);
  Outcome Result = C.PlainPtx.empty()
                       ? runProcess(Words, Capture::HeldMessages)
                       : assembleWithTunedTwins(Words, I.Cuda.Version, P);
  Result.Text = withoutTwins(Result.Text);
  if (Result.Status != 0 && !C.PlainPtx.empty())
    Result.Text = explainPtxas(C, Result.Text, P);
  std::fputs(Result.Text.c_str(), stderr);
  if (Strict && Result.Status == 0 && holdsWarning(Result.Text)) {
    unlink((std::ranges::find(Words, "-o") + 1)->c_str());
    throw Error(fileName(Words[0]) +
                " warned, and -Werror makes that an error");
  }
  return Result;
}

int run(const Command &C, Plan &P, const Installation &I) {
  if (C.Foreign)
    return runProcess(C.Words, Capture::Nothing).Status;
  const Arguments &Words = C.Words;
  Outcome Result;
  if (!C.PlainPtx.empty() || Words[0] == I.Cuda.tool("nvlink"))
    Result = runDeviceTool(C, P, I);
  else if (Words[0] != I.Clang)
    Result = runProcess(Words, Capture::Messages);
  else if (P.ForCpu && std::ranges::count(Words, "-shared") != 0)
    Result = linkCpuLibrary(Words, P, I);
  else if (unitFlag(Words).empty())
    Result = runClang(Words, Capture::Messages, P);
  else
    Result = compileCuda(Words, P);
  if (Result.Status == 0)
    return 0;
  if (Result.Status > 128 && Result.Status < 128 + 32)
    report("error", fmt::format("{} was ended by a signal: {}", Words[0],
                                strsignal(Result.Status - 128)));
  Arguments Hints = hintsFor(Result.Text);
  if (P.ForCpu)
    Hints += cpuHintsFor(Result.Text);
  for (const std::string &Hint : Hints)
    report("hint", Hint);
  return 1;
}

} // namespace

void report(std::string_view Kind, std::string_view Message) {
  std::fputs(fmt::format("clang_cf++: {}: {}\n", Kind, Message).c_str(),
             stderr);
}

int execute(Plan &P, const Request &R, const Installation &I) {
  if (std::ranges::count(R.Common, "-w") == 0)
    for (const std::string &Warning : P.Warnings)
      report("warning", Warning);
  if (R.PrintOnly) {
    for (const Command &C : P.Commands)
      std::puts(quoteForShell(C.Words).c_str());
    return 0;
  }
  requireOurFiles(P, I);
  for (const std::string &Path : P.StaleFiles)
    unlink(Path.c_str());
  OptionalCommand Beside;
  for (Command &C : P.Commands) {
    Beside.settle(C.Words);
    if (R.Verbose)
      std::fprintf(stderr, "#$ %s\n", quoteForShell(C.Words).c_str());
    if (!C.Provides.empty())
      Beside.start(C);
    else if (int Status = run(C, P, I))
      return Status;
    else if (C.Afterwards)
      C.Afterwards();
  }
  return 0;
}

} // namespace cf::driver
