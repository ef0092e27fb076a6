// The records are played back through the writer that a program uses, so rows,
// names and trace numbers follow the same rules as with CF_APPEND.

#include "report/commands/Commands.h"

#include "profile/format/OutputFolder.h"
#include "profile/format/ProfileReader.h"
#include "profile/format/ProfileWriter.h"
#include "report/model/Inputs.h"
#include "report/model/SourceSearch.h"
#include "report/views/Views.h"
#include "support/Formatting.h"

#include <unistd.h>

namespace cf::report {
namespace {

using TracesByRun = std::vector<std::vector<profile::TraceRecord>>;

/// Finds the listings and the traces. A trace is recorded after its launch, and
/// the writer needs it before.
class FirstPass final : public profile::ProfileVisitor {
public:
  void beginRun(const profile::RunRecord & /*Run*/) override {
    Traces.emplace_back();
  }
  void trace(const profile::TraceRecord &Trace) override {
    Traces.back().push_back(Trace);
  }
  void listing(const std::shared_ptr<const profile::Listing> &Unit,
               std::string_view /*Encoded*/) override {
    Units.push_back(Unit);
  }

  TracesByRun Traces;
  std::vector<std::shared_ptr<const profile::Listing>> Units;
};

class Replayer final : public profile::ProfileVisitor {
public:
  Replayer(profile::ProfileWriter &Writer, std::string Folder,
           const TracesByRun &Traces)
      : Writer(Writer), Folder(std::move(Folder)), Traces(Traces) {}

  void beginRun(const profile::RunRecord &Run) override {
    Writer.beginRun(Run.Info);
    Units.clear();
    Kernels.clear();
    Cubins.clear();
    if (RunsBegun < Traces.size())
      for (const profile::TraceRecord &Trace : Traces[RunsBegun++])
        if (const std::string Path = profile::tracePath(Folder, Trace.Row);
            access(Path.c_str(), F_OK) == 0)
          Writer.adoptTrace(Trace.LaunchNumber, Path);
  }
  void endRun(bool Complete) override { Writer.endRun(Complete); }
  void device(const profile::DeviceInfo &Device) override {
    Writer.addDevice(Device);
  }
  void note(const profile::Note &N) override { Writer.addNote(N); }
  void range(const profile::NvtxRange &R) override { Writer.addRange(R); }

  void listing(const std::shared_ptr<const profile::Listing> &Unit,
               std::string_view Encoded) override {
    Units.push_back(Writer.addListing(Encoded));
    for (const profile::SourceFile &File : Unit->Files)
      Writer.addSource(File);
  }
  void kernel(const profile::KernelRecord &K) override {
    Kernels.push_back(
        K.Unit == profile::NoListing
            ? Writer.addForeignKernel(K.Name)
            : Writer.addKernel(Units[K.Unit], K.Index, K.Resources));
  }
  void launch(const profile::LaunchRecord &Record,
              std::span<const uint64_t> BlockCounts) override {
    profile::Launch L = Record.Fields;
    L.Kernel = Kernels[L.Kernel];
    Writer.addSolvedLaunch(L, BlockCounts, Record.Reason, Record.Tallies);
  }
  void warps(const profile::Launch &L, const profile::WarpFigures &Figures,
             std::span<const uint64_t> /*BlockCounts*/) override {
    Writer.addWarps(L.Number, Figures);
  }
  void addresses(const profile::AddressRecord &File) override {
    Writer.adoptAddresses(File, Folder);
  }

  void repetition(const profile::Repetition &Of) override {
    Writer.addRepetition(Of);
  }
  void timing(const profile::Timing &Given) override {
    profile::Timing T = Given;
    T.Kernel = Kernels[T.Kernel];
    Writer.addTiming(T);
  }
  void hardware(const profile::HardwareFigures &Given) override {
    profile::HardwareFigures Figures = Given;
    Figures.Kernel = Kernels[Figures.Kernel];
    Writer.addHardware(Figures);
  }
  void cubin(std::string_view Compressed) override {
    Cubins.push_back(Writer.addCubin(Compressed));
  }
  void machineFigures(const profile::MachineFigures &Given) override {
    profile::MachineFigures Figures = Given;
    Figures.Kernel = Kernels[Figures.Kernel];
    if (Figures.Cubin != profile::NoCubin)
      Figures.Cubin = Cubins[Figures.Cubin];
    Writer.addMachineFigures(Figures);
  }

private:
  profile::ProfileWriter &Writer;
  std::string Folder;
  const TracesByRun &Traces;
  size_t RunsBegun = 0;
  std::vector<profile::ListingId> Units;
  std::vector<profile::KernelId> Kernels;
  std::vector<profile::CubinId> Cubins;
};

std::vector<std::string> findAllInputs(const std::vector<std::string> &Folders,
                                       const std::string &Target) {
  std::vector<std::string> Inputs;
  for (const std::string &Folder : Folders) {
    for (const std::string &Input : findInputs(Folder)) {
      if (isCountsFile(Input))
        throw Error("merge needs counterflow.prof, which " + folderOf(Input) +
                    " lacks");
      if (isSameFile(folderOf(Input), Target))
        throw Error(Target +
                    " is one of the folders to merge; give -o another");
      for (const std::string &Earlier : Inputs)
        if (isSameFile(Earlier, Input))
          throw Error(folderOf(Input) +
                      " is given twice, and would count double");
      Inputs.push_back(Input);
    }
  }
  return Inputs;
}

} // namespace

std::string mergeProfiles(const std::vector<std::string> &Inputs,
                          const std::string &Target,
                          const std::vector<std::string> &SourceRoots) {
  // Every input is read once before the target is touched.
  profile::ProfileReader Reader;
  std::vector<FirstPass> Found(Inputs.size());
  std::vector<std::shared_ptr<const profile::Listing>> Units;
  for (size_t Index = 0; Index < Inputs.size(); ++Index) {
    const profile::ReadOutcome Outcome =
        Reader.readFile(Inputs[Index], Found[Index]);
    if (Outcome.SkippedRecords != 0)
      throw Error(Inputs[Index] +
                  " holds data that only a newer Counterflow can merge");
    if (Outcome.CutOff)
      printMessage("note",
                   Inputs[Index] + " is cut off; its whole records are merged");
    std::ranges::move(Found[Index].Units, std::back_inserter(Units));
  }
  findSources(Units, SourceRoots);

  std::optional<std::string> Failure;
  profile::ProfileWriter Writer(
      {.Folder = Target,
       .OnError = [&](const std::string &Why) { Failure = Why; }});
  for (size_t Index = 0; Index < Inputs.size() && !Failure; ++Index) {
    Replayer Replay(Writer, folderOf(Inputs[Index]), Found[Index].Traces);
    Reader.readFile(Inputs[Index], Replay);
  }
  Writer.close();
  if (Failure)
    throw Error(*Failure);
  return Writer.folder();
}

void runMerge(const CommandOptions &Options, Output &Out) {
  const std::string Folder =
      mergeProfiles(findAllInputs(Options.Folders, Options.Target),
                    Options.Target, Options.Load.SourceRoots);
  const Profile Merged =
      loadProfile({Folder + "/" + profile::ProfileFileName}, Options.Load);
  printNotes(Merged);
  Out << "Merged " << countOf(Merged.Runs.size(), "run", "runs") << " into "
      << printable(Folder) << "\n\n";
  writeText(Out, runView(Merged));
}

} // namespace cf::report
