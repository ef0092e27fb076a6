#include "driver/run/TwinTuning.h"

#include "abi/Abi.h"
#include "abi/Occupancy.h"
#include "driver/run/Execute.h"
#include "isa/cubin/Cubin.h"
#include "isa/ptx/BackEdges.h"
#include "isa/ptx/Editor.h"
#include "isa/ptx/Module.h"
#include "isa/ptx/ModuleEdits.h"
#include "isa/ptx/Statements.h"
#include "rewrite/sass/Yields.h"
#include "support/FileSystem.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fmt/format.h>

namespace cf::driver {
namespace {

/// About a second of work for ptxas.
constexpr size_t LargePtxBytes = 500'000;
/// Beyond this, a file gets no roomy twins, and ptxas no threads. With those it
/// takes a hundred times its input in memory, four times as much as without.
constexpr size_t HugePtxBytes = 5'000'000;

constexpr size_t NotFound = std::string_view::npos;

/// A twin's name is a prefix such as `__cf_count_`, the unit, `_` and the
/// original's.
std::string_view originalOfTwin(std::string_view Entry) {
  constexpr std::string_view Ours = "__cf_";
  if (!Entry.starts_with(Ours))
    return {};
  const size_t End = Entry.find('_', Entry.find('_', Ours.size()) + 1);
  return End == NotFound ? "" : Entry.substr(End + 1);
}

bool mayCapRegisters(const ptx::Item &Twin, const KernelTrial &Trial) {
  if (Trial.Registers == 0)
    return false;
  for (ptx::StatementReader In(Twin.Body);
       const ptx::Statement *S = In.next();) {
    // `setmaxnreg` shares out just the registers of the program's own bounds.
    if (S->mnemonic() == "setmaxnreg")
      return false;
    // The CUDA driver's two functions need no registers of the caller's.
    if (Trial.IsRelocatable && S->mnemonic() == "call" &&
        !isAmong(ptx::callTarget(S->Operands), "vprintf __assertfail"))
      return false;
  }
  return true;
}

void capRegisters(const ptx::Item &Twin, unsigned Most, ptx::Editor &Tuned) {
  ptx::Scanner Bound(Twin.directive(".maxnreg"));
  if (Bound.takeKeyword().empty()) {
    Tuned.insertAfter(Twin.Header, fmt::format(".maxnreg {}\n", Most));
    return;
  }
  Bound.skipSpace();
  if (const std::string_view Own = Bound.takeWord();
      ptx::constantValue(Own) > Most)
    Tuned.replace(Own, std::to_string(Most));
}

std::string tuned(const ptx::Item &Twin, const KernelTrial &Trial,
                  unsigned Registers) {
  ptx::Editor Tuned(Twin.Text);
  if (mayCapRegisters(Twin, Trial))
    capRegisters(Twin, abi::registersOfSameOccupancy(Registers), Tuned);
  if (Trial.RotatesLoops)
    Tuned.replace(Twin.Body, ptx::unfoldBackEdges(Twin.Body));
  return Tuned.finish();
}

/// Empty unless the hooks are well beyond the registers that the kernel's
/// occupancy leaves over.
std::string roomyCopyOf(const ptx::Item &Twin, const KernelTrial &Trial) {
  constexpr unsigned BearableSpills = 2;
  // Beyond this, one step down in occupancy costs more than the spills.
  constexpr unsigned MostRegisters = 96;
  const std::string_view Note = abi::HookRegistersNote;
  unsigned Wanted = 0;
  for (size_t At = Twin.Body.find(Note); At != NotFound;
       At = Twin.Body.find(Note, At + 1))
    Wanted = std::max<unsigned>(
        Wanted, Trial.Registers +
                    std::strtoul(&Twin.Body[At + Note.size()], nullptr, 10));
  if (Wanted <=
          abi::registersOfSameOccupancy(Trial.Registers) + BearableSpills ||
      Wanted > MostRegisters || !Twin.directive(".maxnreg").empty() ||
      !mayCapRegisters(Twin, Trial) ||
      Twin.Name.starts_with(abi::ProbingTwinPrefix))
    return {};

  const bool Counts = Twin.Name.starts_with(abi::CountTwinPrefix);
  const std::string Name =
      (Counts ? abi::RoomyCountTwinPrefix : abi::RoomyTraceTwinPrefix) +
      std::string(Twin.Name.substr(
          std::strlen(Counts ? abi::CountTwinPrefix : abi::TraceTwinPrefix)));
  const std::string Text = tuned(Twin, Trial, Wanted);
  ptx::Editor Renamed(Text);
  for (size_t Use = Text.find(Twin.Name); Use != NotFound;
       Use = Text.find(Twin.Name, Use + Twin.Name.size())) {
    // The names of its parameters start with its own, and so may a callee's.
    const std::string_view Word =
        ptx::Scanner(std::string_view(Text).substr(Use)).takeWord();
    const std::string_view Rest = Word.substr(Twin.Name.size());
    if (Rest.empty() ||
        Rest.substr(0, Rest.find_last_not_of("0123456789") + 1) == "_param_")
      Renamed.replace(Word.substr(0, Twin.Name.size()), Name);
  }
  return '\n' + Renamed.finish();
}

/// One of the variables that the plugin puts last, each on a new line. Looking
/// from the end passes over inline assembly that may not parse.
ptx::Item trailingVariable(std::string_view Ptx, std::string_view NamePrefix) {
  const size_t Name = Ptx.rfind(NamePrefix);
  const ptx::Item Found = ptx::parseItem(Ptx.substr(Ptx.rfind('\n', Name) + 1));
  if (!Found.Name.starts_with(NamePrefix))
    throw Error(
        fmt::format("PTX with twins lacks its {} variable", NamePrefix));
  return Found;
}

struct Assembled {
  /// What `ptxas -v` said.
  std::string Report;
  std::string Bytes;
  std::map<std::string, uint64_t> CodeBytes;
};

std::string &outputOf(Arguments &Ptxas) {
  return std::ranges::find_if(Ptxas, [](const std::string &Word) {
    return isAmong(Word, "-o --output-file");
  })[1];
}

Assembled assembleOnTrial(Arguments Words, std::string_view Ptx, Plan &P) {
  const std::string Output = P.temporary("trial.cubin");
  Words.back() = P.temporary("trial.ptx");
  writeFile(Words.back(), Ptx);
  outputOf(Words) = Output;
  Words.insert(Words.begin() + 1, "-v");
  Outcome Result = runProcess(Words, Capture::Everything);
  if (Result.Status != 0)
    return {};

  Assembled Made{std::move(Result.Text), readFile(Output), {}};
  const cubin::Cubin Cubin(Made.Bytes);
  for (const cubin::Cubin::Section &S : Cubin.sections())
    if (!S.function().empty())
      Made.CodeBytes[std::string(S.function())] = S.Bytes.size();
  return Made;
}

/// The cubin that shows which functions need their yields.
std::string referenceFor(const std::string &Cubin, const Arguments &Ptxas,
                         std::string_view Ptx, Plan &P) {
  if (!rewrite::yieldsUntouched(Cubin))
    return Cubin;
  const std::string_view Plain = Ptx.substr(0, Ptx.find(abi::EndOfPlainPtx));
  const std::string Lean = ptx::withoutUnreadAtomics(Plain);
  const std::string Reference =
      Lean == Plain ? "" : assembleOnTrial(Ptxas, Lean, P).Bytes;
  return Reference.empty() ? Cubin : Reference;
}

/// Ptx has twins. The size of its version variable tells the runtime that their
/// yields have been removed.
Outcome assembleWithoutYields(Arguments Words, std::string_view Ptx, Plan &P) {
  ptx::Editor Marked(Ptx);
  Marked.insertAfter(trailingVariable(Ptx, abi::VersionPrefix).Name,
                     fmt::format("[{}]", abi::VersionBytesWithoutYields));
  Words.back() = P.temporary("tuned.ptx");
  writeFile(Words.back(), Marked.finish());
  Outcome Result = runProcess(Words, Capture::HeldMessages);
  if (Result.Status == 0) {
    // The output may have gone to /dev/null.
    if (const std::string Cubin = readFile(outputOf(Words));
        cubin::isElf(Cubin))
      writeFile(outputOf(Words),
                rewrite::withoutAddedYields(
                    Cubin, referenceFor(Cubin, Words, Ptx, P), originalOfTwin));
  }
  return Result;
}

void readRegisters(std::string_view Report, Trials &Kernels) {
  constexpr std::string_view Start = "Compiling entry function '";
  constexpr std::string_view Used = ": Used ";
  for (size_t At = Report.find(Start); At != NotFound;
       At = Report.find(Start, At)) {
    At += Start.size();
    const std::string Name(Report.substr(At, Report.find('\'', At) - At));
    if (const size_t Figure = Report.find(Used, At); Figure != NotFound)
      Kernels[Name].Registers = std::strtoul(
          std::string(Report.substr(Figure + Used.size(), 4)).c_str(), nullptr,
          10);
  }
}

Trials tryPlain(const Arguments &Ptxas, std::string_view Plain, Plan &P) {
  Trials Kernels;
  const std::string Folded = ptx::foldBackEdges(Plain);
  Assembled AsWritten = assembleOnTrial(Ptxas, Plain, P);
  readRegisters(AsWritten.Report, Kernels);
  for (auto &[Name, Trial] : Kernels)
    Trial.IsRelocatable = std::ranges::count(Ptxas, "-c") != 0;
  if (Folded != Plain)
    for (const auto &[Name, Size] : assembleOnTrial(Ptxas, Folded, P).CodeBytes)
      Kernels[Name].RotatesLoops = AsWritten.CodeBytes[Name] > Size;
  return Kernels;
}

} // namespace

std::string tuneTwins(std::string_view Ptx, const Trials &Kernels) {
  ptx::Editor Tuned(Ptx);
  for (const ptx::Item &Twin : ptx::parseItems(Ptx)) {
    const auto Found = Kernels.find(originalOfTwin(Twin.Name));
    if (!Twin.isKernel() || Twin.Body.empty() || Found == Kernels.end())
      continue;
    const KernelTrial &Trial = Found->second;
    Tuned.replace(
        Twin.Text,
        tuned(Twin, Trial, Trial.Registers) +
            (Ptx.size() < HugePtxBytes ? roomyCopyOf(Twin, Trial) : ""));
  }
  return Tuned.finish();
}

Outcome assembleWithTunedTwins(const Arguments &Ptxas, unsigned ToolkitVersion,
                               Plan &P) {
  const std::string Ptx = readFile(Ptxas.back());
  const size_t End = Ptx.find(abi::EndOfPlainPtx);
  if (End == NotFound)
    return runProcess(Ptxas, Capture::HeldMessages);
  if (std::ranges::count(Ptxas, "-g") == 0) {
    Arguments Words = Ptxas;
    const Trials Kernels =
        tryPlain(Ptxas, std::string_view(Ptx).substr(0, End), P);
    // Threads change no code, but they would shuffle the lines of a report.
    if (ToolkitVersion >= 12030 && Ptx.size() > LargePtxBytes &&
        Ptx.size() < HugePtxBytes &&
        std::ranges::none_of(Ptxas, [](const std::string &Word) {
          return isAmong(Word, "-v --verbose -split-compile* --split-compile*");
        }))
      Words.insert(Words.begin() + 1, "--split-compile=4");
    // ptxas fails if it cannot meet a cap.
    if (Outcome Tuned =
            assembleWithoutYields(Words, tuneTwins(Ptx, Kernels), P);
        Tuned.Status == 0)
      return Tuned;
  }
  Outcome Untuned = assembleWithoutYields(Ptxas, Ptx, P);
  if (Untuned.Status == 0)
    return Untuned;

  // The listing comes last. With it, the runtime can name what goes uncounted.
  Arguments Words = Ptxas;
  Words.back() = P.temporary("plain.ptx");
  const size_t Listing =
      trailingVariable(Ptx, abi::ListingPrefix).Text.data() - Ptx.data();
  writeFile(Words.back(), Ptx.substr(0, End) + '\n' + Ptx.substr(Listing));
  Outcome Plain = runProcess(Words, Capture::HeldMessages);
  if (Plain.Status != 0)
    return Untuned;
  report("warning", "ptxas takes this file only without its twins, so its "
                    "kernels run untouched: " +
                        Untuned.Text.substr(0, Untuned.Text.find('\n')));
  return Plain;
}

} // namespace cf::driver
