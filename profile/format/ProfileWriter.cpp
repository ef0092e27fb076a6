// Takes the lock, decides what goes into which of the RunFiles, and turns the
// first failure to write into one message.

#include "profile/format/ProfileWriter.h"

#include "profile/format/ListingCodec.h"
#include "profile/format/OutputFolder.h"
#include "profile/model/SourceFiles.h"
#include "support/Compression.h"

#include <algorithm>
#include <numeric>

namespace cf::profile {

/// Runs Write unless writing has stopped.
void ProfileWriter::attempt(auto &&Write) {
  if (Stopped)
    return;
  try {
    Write();
    Files.advance();
  } catch (const FileError &Error) {
    report(Error.what());
    stop();
  }
}

void ProfileWriter::record(RecordKind Kind, const auto &...Fields) {
  attempt([&] { Files.addRecord(Kind, Fields...); });
}

void ProfileWriter::lockAndRecord(RecordKind Kind, const auto &...Fields) {
  const std::scoped_lock Held(Lock);
  record(Kind, Fields...);
}

void ProfileWriter::report(const std::string &Problem) {
  if (!std::exchange(Failed, true) && Options.OnError)
    Options.OnError(Problem + "; the profile will be incomplete");
}

void ProfileWriter::stop() {
  Stopped = true;
  Files.Traces.discardAll();
  Files.close();
}

void ProfileWriter::writeSource(uint64_t Hash, std::string_view Text) {
  if (Sources.insert(Hash).second)
    record(RecordKind::Source, compress(Text, "a source file"));
}

void ProfileWriter::startRun(const RunInfo &Run) {
  Table = {};
  InRange = 0;
  CubinsByHash.clear();
  Files.Analysis.beginRun();
  Files.Counts.beginRun();
  InRun = true;
  attempt([&] {
    Files.addRecord(RecordKind::Run, RunRecord{Run, Files.Counts.rows()});
    if (const std::optional<Note> Warning = std::exchange(OpenWarning, {}))
      Files.addRecord(RecordKind::Note, *Warning);
    Files.flush();
  });
}

void ProfileWriter::finishRun(bool Complete) {
  if (!std::exchange(InRun, false))
    return;
  attempt([&] {
    Files.Counts.stopWaiting();
    Files.advance();
    Files.Traces.discardAll();
    if (Complete)
      Files.addRecord(RecordKind::End);
    Files.flush();
  });
}

void ProfileWriter::writeLaunch(const Launch &L,
                                std::span<const uint64_t> Counts,
                                std::span<const uint64_t> Tallies,
                                std::string_view Reason) {
  KernelTable::KernelEntry &K = Table.Kernels.at(L.Kernel);
  ++Totals.Launches;
  attempt([&] {
    const bool IsByChoice = L.Status == LaunchStatus::Filtered ||
                            L.Status == LaunchStatus::Observed ||
                            L.Status == LaunchStatus::Probed;
    // bbc.txt and PTX_Analysis.yml are about PTX.
    const bool IsMachineCode = K.Owner && K.Owner->Unit.IsMachineCode;
    if (K.Listed && !IsByChoice && L.Status != LaunchStatus::Untouched &&
        !IsMachineCode && !std::exchange(K.IsInAnalysisFile, true))
      Files.Analysis.addEntry(K.Name, K.Owner->Unit, *K.Listed);

    if (std::exchange(InRange, L.Range) != L.Range)
      Files.addRecord(RecordKind::InRange, InRange);
    const auto AddRecord = [&](const auto &...Fields) {
      if (Tallies.empty())
        Files.addRecord(RecordKind::Launch, Fields...);
      else
        Files.addRecord(RecordKind::Launch, Fields..., Tallies);
    };
    if (L.Status != LaunchStatus::Counted) {
      AddRecord(LaunchRecord{L, Reason, false});
      Files.Traces.setRow(L.Number, 0);
      if (IsByChoice || IsMachineCode)
        Files.Counts.skip(L.Number);
      else
        Files.Counts.addMissingRow(K.Name, L, Reason);
      return;
    }

    if (std::ranges::equal(Counts, K.LastCounts)) {
      AddRecord(LaunchRecord{L, {}, true});
    } else {
      AddRecord(LaunchRecord{L, {}, false}, Counts);
      K.LastCounts.assign(Counts.begin(), Counts.end());
    }
    if (IsMachineCode)
      Files.Counts.skip(L.Number);
    else
      Files.Counts.addRow(K.Name, L, Counts, Files.Traces.expects(L.Number));
    ++(IsMachineCode ? Totals.MachineLaunches : Totals.Rows);
    (IsMachineCode ? Totals.MachineInstructions : Totals.Instructions) +=
        std::inner_product(Counts.begin(), Counts.end(), K.BlockSizes.begin(),
                           uint64_t{0});
  });
}

ProfileWriter::ProfileWriter(WriterOptions Given) : Options(std::move(Given)) {
  Files.Traces.setLimit(Options.TraceLimitBytes);
  attempt([&] { OpenWarning = Files.open(Options.Folder, Options.Append); });
}

ProfileWriter::ProfileWriter(WriterOptions Given, const RunInfo &Run)
    : ProfileWriter(std::move(Given)) {
  startRun(Run);
}

ProfileWriter::~ProfileWriter() {
  // A run that an exception has cut short must not get an end record.
  if (std::uncaught_exceptions() == 0)
    close();
}

bool ProfileWriter::failed() const {
  const std::scoped_lock Held(Lock);
  return Failed;
}

WriterTotals ProfileWriter::totals() const {
  const std::scoped_lock Held(Lock);
  WriterTotals All = Totals;
  All.Traces = Files.PublishedTraces;
  All.TraceBytes = Files.PublishedTraceBytes;
  return All;
}

void ProfileWriter::beginRun(const RunInfo &Run) {
  const std::scoped_lock Held(Lock);
  finishRun(true);
  Files.Counts.addComment(
      (Run.Rank == NoRank ? "" : "rank " + std::to_string(Run.Rank) + ", ") +
      "process " + std::to_string(Run.Pid) + " on " + Run.Host);
  startRun(Run);
}

void ProfileWriter::endRun(bool Complete) {
  const std::scoped_lock Held(Lock);
  finishRun(Complete);
}

void ProfileWriter::addDevice(const DeviceInfo &Device) {
  lockAndRecord(RecordKind::Device, Device);
}

void ProfileWriter::addNote(const Note &N) {
  lockAndRecord(RecordKind::Note, N);
}

void ProfileWriter::addRange(const NvtxRange &R) {
  lockAndRecord(RecordKind::Range, R);
}

void ProfileWriter::addTiming(const Timing &T) {
  lockAndRecord(RecordKind::Timing, T);
}

void ProfileWriter::addHardware(const HardwareFigures &Figures) {
  lockAndRecord(RecordKind::Hardware, Figures);
}

CubinId ProfileWriter::addCubin(std::string_view Compressed) {
  const uint64_t Hash = hashBytes(Compressed);
  const std::scoped_lock Held(Lock);
  if (!CubinsByHash.contains(Hash))
    record(RecordKind::Cubin, Compressed);
  return CubinsByHash.emplace(Hash, CubinsByHash.size()).first->second;
}

void ProfileWriter::addMachineFigures(const MachineFigures &Figures) {
  lockAndRecord(RecordKind::MachineFigures, Figures);
}

void ProfileWriter::addRepetition(const Repetition &Of) {
  lockAndRecord(RecordKind::Repetition, Of);
}

ListingId ProfileWriter::addListing(std::string_view Encoded) {
  const uint64_t Hash = hashBytes(Encoded);
  const std::scoped_lock Held(Lock);
  if (const auto Known = Table.UnitsByHash.find(Hash);
      Known != Table.UnitsByHash.end())
    return Known->second;
  Listing Decoded = decodeListing(Encoded);
  record(RecordKind::Listing, Encoded);
  for (const SourceFile &File : Decoded.Files) {
    if (!File.Text.empty())
      Sources.insert(File.Hash);
    else if (!Sources.contains(File.Hash))
      if (const auto Text = readMatchingSource(File, File.Path))
        writeSource(File.Hash, *Text);
  }
  Table.Units.emplace_back().Unit = std::move(Decoded);
  return Table.UnitsByHash[Hash] = Table.Units.size() - 1;
}

void ProfileWriter::addSource(const SourceFile &File) {
  const std::scoped_lock Held(Lock);
  if (!File.Text.empty())
    writeSource(File.Hash, File.Text);
}

const Listing &ProfileWriter::listing(ListingId Id) const {
  const std::scoped_lock Held(Lock);
  return Table.Units.at(Id).Unit;
}

KernelId ProfileWriter::addKernel(ListingId Unit, uint32_t Index,
                                  const KernelResources &Resources) {
  const std::scoped_lock Held(Lock);
  KernelTable::UnitEntry &Owner = Table.Units.at(Unit);
  if (const auto Known = Owner.KernelIds.find(Index);
      Known != Owner.KernelIds.end())
    return Known->second;

  KernelTable::KernelEntry K(Owner, Index);
  K.Name = Owner.Unit.IsMachineCode
               ? K.Listed->Name
               : Files.Analysis.nameKernel(Owner.Unit, *K.Listed);
  record(RecordKind::Kernel, KernelRecord{K.Name, Unit, Index, Resources});
  Table.Kernels.push_back(std::move(K));
  return Owner.KernelIds[Index] = Table.Kernels.size() - 1;
}

KernelId ProfileWriter::addForeignKernel(std::string_view Name) {
  const std::scoped_lock Held(Lock);
  const auto [Entry, IsNew] =
      Table.ForeignKernels.emplace(Name, Table.Kernels.size());
  if (IsNew) {
    Table.Kernels.emplace_back().Name = Name;
    record(RecordKind::Kernel, KernelRecord{Entry->first, NoListing, 0, {}});
  }
  return Entry->second;
}

LaunchStatus ProfileWriter::addLaunch(const Launch &L,
                                      std::span<const uint64_t> Counters,
                                      std::string_view Reason) {
  const std::scoped_lock Held(Lock);
  Launch Solved = L;
  const KernelTable::KernelEntry &K = Table.Kernels.at(L.Kernel);
  if (L.Status == LaunchStatus::Counted)
    K.solve(Solved, Counters, Reason);
  if (Solved.Status == LaunchStatus::Counted)
    writeLaunch(Solved, K.Solver->blockCounts(), K.Solver->tallies(), Reason);
  else
    writeLaunch(Solved, {}, {}, Reason);
  return Solved.Status;
}

void ProfileWriter::addSolvedLaunch(const Launch &L,
                                    std::span<const uint64_t> BlockCounts,
                                    std::string_view Reason,
                                    std::span<const uint64_t> Tallies) {
  const std::scoped_lock Held(Lock);
  if (L.Status == LaunchStatus::Counted &&
      BlockCounts.size() != Table.Kernels.at(L.Kernel).BlockSizes.size())
    throw FormatError("a launch's counts do not match its kernel's blocks");
  writeLaunch(L, BlockCounts, Tallies, Reason);
}

void ProfileWriter::addWarps(uint64_t LaunchNumber,
                             const WarpFigures &Figures) {
  lockAndRecord(RecordKind::Warps, LaunchNumber, Figures);
}

void ProfileWriter::addAddresses(const AddressRecord &File) {
  lockAndRecord(RecordKind::Addresses, File);
}

void ProfileWriter::adoptAddresses(const AddressRecord &File,
                                   const std::string &Folder) {
  const std::scoped_lock Held(Lock);
  attempt([&] {
    if (shareAddressFile(File.FileName, Folder, Files.Folder))
      Files.addRecord(RecordKind::Addresses, File);
  });
}

void ProfileWriter::skipLaunch(uint64_t Number) {
  const std::scoped_lock Held(Lock);
  attempt([&] {
    Files.Traces.setRow(Number, 0);
    Files.Counts.skip(Number);
  });
}

std::unique_ptr<TraceStream> ProfileWriter::beginTrace(uint64_t LaunchNumber,
                                                       KernelId Kernel) {
  const std::scoped_lock Held(Lock);
  KernelTable::UnitEntry *Owner = Table.Kernels.at(Kernel).Owner;
  if (!Owner)
    throw FormatError("a kernel with no listing cannot be traced");
  return Files.Traces.begin(
      LaunchNumber, Owner->templates(),
      [this, LaunchNumber](uint64_t Bytes, const std::string &Error) {
        const std::scoped_lock HeldAtEnd(Lock);
        if (!Error.empty())
          report(Error);
        if (Stopped)
          Files.Traces.discardAll();
        Files.Traces.setWritten(LaunchNumber, Bytes);
        attempt([] {});
      });
}

void ProfileWriter::adoptTrace(uint64_t LaunchNumber, const std::string &Path) {
  const std::scoped_lock Held(Lock);
  attempt([&] { Files.Traces.adopt(LaunchNumber, Path); });
}

TraceTemplates &ProfileWriter::traceTemplates(ListingId Unit) {
  const std::scoped_lock Held(Lock);
  return Table.Units.at(Unit).templates();
}

void ProfileWriter::withdrawTrace(uint64_t LaunchNumber) {
  const std::scoped_lock Held(Lock);
  attempt([&] { Files.withdrawTrace(LaunchNumber); });
}

void ProfileWriter::flush() {
  const std::scoped_lock Held(Lock);
  attempt([&] { Files.flush(); });
}

void ProfileWriter::close() {
  const std::scoped_lock Held(Lock);
  finishRun(true);
  stop();
}

void ProfileWriter::abandon() {
  Stopped = true;
  Files.close();
}

} // namespace cf::profile
