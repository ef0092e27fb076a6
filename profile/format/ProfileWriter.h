// Writes everything that a run leaves: bbc.txt, PTX_Analysis.yml, ptx_traces/
// and counterflow.prof.
//
//   ProfileWriter Writer({.Folder = Folder, .OnError = logError}, Run);
//   ListingId Unit = Writer.addListing(Bytes);
//   KernelId Saxpy = Writer.addKernel(Unit, 0, Resources);
//   Writer.addLaunch({.Number = 1, .Kernel = Saxpy, ...}, Counters);
//   Writer.close();

#pragma once

#include "profile/format/KernelTable.h"
#include "profile/format/RunFiles.h"

namespace cf::profile {

struct WriterOptions {
  /// From resolveOutputFolder. It is made if it is missing.
  std::string Folder;
  /// Add to the files of earlier runs, rather than move them away.
  bool Append = false;
  /// For all of this writer's trace files together.
  uint64_t TraceLimitBytes = uint64_t{4} << 30;
  /// Called at most once, for the first file that cannot be written. It must
  /// not call the writer.
  std::function<void(const std::string &Message)> OnError;
};

struct WriterTotals {
  uint64_t Launches = 0;
  uint64_t Rows = 0;
  uint64_t Traces = 0;
  uint64_t TraceBytes = 0;
  /// Thread-level PTX instructions of all rows.
  uint64_t Instructions = 0;
  /// The launches that were counted in machine code, which have no rows.
  uint64_t MachineLaunches = 0;
  uint64_t MachineInstructions = 0;
};

/// Any thread may call any member. A failure to write is never thrown: it goes
/// to OnError, and the files stay parseable. If only a trace failed, counts are
/// still written; otherwise later calls write nothing.
class ProfileWriter {
public:
  /// Claims the folder: moves an earlier run's files to counterflow.old/<n>/,
  /// or uses counterflow.<pid>/ inside it if another process writes there.
  ProfileWriter(WriterOptions Options, const RunInfo &Run);
  /// For joining runs: each goes between beginRun and endRun.
  explicit ProfileWriter(WriterOptions Options);
  /// Calls close(). Every TraceStream must be gone.
  ~ProfileWriter();

  /// Where the files really go.
  [[nodiscard]] const std::string &folder() const { return Files.Folder; }
  [[nodiscard]] bool failed() const;
  [[nodiscard]] WriterTotals totals() const;

  void addDevice(const DeviceInfo &Device);
  void addNote(const Note &N);
  /// It gets the run's next RangeId.
  void addRange(const NvtxRange &R);

  /// Takes the output of encodeListing. Equal bytes give the same id. Copies
  /// those of its source files that are still as they were compiled. Throws
  /// FormatError.
  ListingId addListing(std::string_view Encoded);
  /// For a file whose text was found elsewhere than at its path.
  void addSource(const SourceFile &File);
  /// Valid until the next run or the writer's end.
  [[nodiscard]] const Listing &listing(ListingId Id) const;

  /// Takes an index into Listing::Kernels. The same pair gives the same id.
  /// Throws FormatError if its flow cannot be solved. The kernel enters
  /// PTX_Analysis.yml with its first launch.
  KernelId addKernel(ListingId Unit, uint32_t Index,
                     const KernelResources &Resources);
  /// A kernel with no listing. The same name gives the same id.
  KernelId addForeignKernel(std::string_view Name);

  /// Launches may come in any order, and reach counterflow.prof in that order.
  /// A row waits until each lower number has come, here or in skipLaunch, or
  /// until close().
  ///
  /// A launch whose status is Counted comes with its kernel's raw counters, and
  /// may turn out Incomplete or Inconsistent: the result is its final status.
  /// Any other may come with a Reason.
  LaunchStatus addLaunch(const Launch &L, std::span<const uint64_t> Counters,
                         std::string_view Reason = {});
  /// As addLaunch, for a launch whose block counts and tallies are known
  /// already.
  void addSolvedLaunch(const Launch &L, std::span<const uint64_t> BlockCounts,
                       std::string_view Reason = {},
                       std::span<const uint64_t> Tallies = {});
  /// Follows a counted launch, before any other launch.
  void addWarps(uint64_t LaunchNumber, const WarpFigures &Figures);
  void addAddresses(const AddressRecord &File);
  /// As addAddresses, for a file of another output folder, if it is still
  /// there.
  void adoptAddresses(const AddressRecord &File, const std::string &Folder);
  /// This number will never come, as when CUDA refused the launch.
  void skipLaunch(uint64_t Number);

  /// Must come before the launch is added, and is cheap; the stream may be used
  /// before or after that. Writing to it does not hold up other calls.
  std::unique_ptr<TraceStream> beginTrace(uint64_t LaunchNumber,
                                          KernelId Kernel);
  /// Valid as long as the listing.
  [[nodiscard]] TraceTemplates &traceTemplates(ListingId Unit);
  /// Deletes a trace that this run has finished, and frees its bytes.
  void withdrawTrace(uint64_t LaunchNumber);
  [[nodiscard]] uint64_t traceBytesLeft() const {
    return Files.Traces.bytesLeft();
  }
  /// For addresses, which share the limit. False if too few are left.
  bool reserveTraceBytes(uint64_t Bytes) { return Files.Traces.reserve(Bytes); }

  /// Gives a launch that is yet to be added a trace that exists already.
  void adoptTrace(uint64_t LaunchNumber, const std::string &Path);

  void addTiming(const Timing &T);
  void addHardware(const HardwareFigures &Figures);
  /// Takes the output of compress. Equal bytes give the same id. Throws
  /// FormatError.
  CubinId addCubin(std::string_view Compressed);
  void addMachineFigures(const MachineFigures &Figures);
  /// Right after beginRun.
  void addRepetition(const Repetition &Of);

  /// Ids and launch numbers start afresh.
  void beginRun(const RunInfo &Run);
  /// Complete says that the process reached its normal end.
  void endRun(bool Complete);

  /// Hands whole rows and records to the system. Buffers that grow large are
  /// flushed without this.
  void flush();
  /// Writes the rows that still wait, marks the run as complete, and frees the
  /// folder. Later calls write nothing.
  void close();
  /// For the child of a fork, which must then leak the writer: closes the files
  /// without writing, locking or allocating.
  void abandon();

private:
  void lockAndRecord(RecordKind Kind, const auto &...Fields);

  // These need the lock to be held.
  void attempt(auto &&Write);
  void record(RecordKind Kind, const auto &...Fields);
  void report(const std::string &Problem);
  void stop();
  void startRun(const RunInfo &Run);
  void finishRun(bool Complete);
  void writeSource(uint64_t Hash, std::string_view Text);
  void writeLaunch(const Launch &L, std::span<const uint64_t> Counts,
                   std::span<const uint64_t> Tallies, std::string_view Reason);

  mutable std::mutex Lock;
  WriterOptions Options;
  RunFiles Files;
  std::optional<Note> OpenWarning;
  bool Failed = false;
  bool Stopped = false;
  bool InRun = false;
  WriterTotals Totals;
  KernelTable Table;
  /// That of the last launch's record.
  RangeId InRange = 0;
  std::unordered_map<uint64_t, CubinId> CubinsByHash;
  /// The hashes of the texts that the file has, from any of its runs.
  std::unordered_set<uint64_t> Sources;
};

} // namespace cf::profile
