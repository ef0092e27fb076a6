// The records of counterflow.prof and their framing. docs/reference/formats.md
// describes the same for readers in other languages.

#pragma once

#include "profile/model/Measurements.h"
#include "profile/model/Run.h"
#include "profile/model/WarpFigures.h"
#include "support/Bytes.h"

#include <functional>
#include <iosfwd>
#include <span>

namespace cf::profile {

/// Changes only when old readers would misread a file. They skip a new kind of
/// record, and new fields at the end of an old kind.
inline constexpr uint32_t FormatVersion = 1;
inline constexpr uint32_t MaxRecordBytes = uint32_t{256} << 20;

enum class RecordKind : uint8_t {
  Run = 1,
  Device = 2,
  /// The payload is the output of encodeListing, as a string.
  Listing = 3,
  Kernel = 4,
  Launch = 5,
  Trace = 6,
  Note = 7,
  /// The run reached its normal end. No payload.
  End = 8,
  /// The text of a source file, for every listing that has its hash. The
  /// payload is the output of compress, as a string.
  Source = 9,
  Range = 10,
  /// The payload is the RangeId of the launches whose records follow.
  InRange = 11,
  /// A launch's number and its WarpFigures, before the next launch's record.
  Warps = 16,
  Addresses = 17,

  Timing = 32,
  /// The payload is the output of compress, as a string.
  Cubin = 33,
  MachineFigures = 34,
  /// Comes right after the run's own record.
  Repetition = 35,
  Hardware = 36,
};

struct RunRecord {
  RunInfo Info;
  /// How many rows bbc.txt had when the run began.
  uint64_t RowsBefore = 0;
};

struct KernelRecord {
  /// As in bbc.txt.
  std::string Name;
  ListingId Unit = NoListing;
  /// Into Listing::Kernels.
  uint32_t Index = 0;
  KernelResources Resources;
};

/// Unless RepeatsCounts is set, the list of block counts follows. Then comes
/// the list of tallies, if there are any.
struct LaunchRecord {
  Launch Fields;
  std::string_view Reason;
  /// Its counts are those of the kernel's last counted launch in the file.
  bool RepeatsCounts = false;
  /// From a reader: one for each tally of the kernel, or none if they are
  /// unknown.
  std::span<const uint64_t> Tallies = {};
};

/// A later record for the same launch, with no bytes, says that the file has
/// been deleted.
struct TraceRecord {
  uint64_t LaunchNumber = 0;
  uint64_t Row = 0;
  uint64_t Bytes = 0;
};

void describe(auto &Archive, MaybeConst<RunRecord> auto &R) {
  auto &I = R.Info;
  Archive(I.Where, I.Command, I.Host, I.Pid, I.Rank, I.StartUnixNs, I.Collect,
          I.ToolVersion, R.RowsBefore);
  Archive.optional(I.Job);
  Archive.optional(I.Tag);
}
void describe(auto &Archive, MaybeConst<DeviceInfo> auto &D) {
  Archive(D.Ordinal, D.Name, D.ComputeCapability, D.Multiprocessors);
  Archive.optional(D.ClockKhz, D.MemoryClockKhz, D.MemoryBusBits);
  Archive.optional(D.L2Bytes, D.MostThreads, D.MostCtas, D.SharedBytes);
}
void describe(auto &Archive, MaybeConst<KernelRecord> auto &K) {
  Archive(K.Name, K.Unit, K.Index, K.Resources.Registers,
          K.Resources.StaticSharedBytes, K.Resources.LocalBytes);
  Archive.optional(K.Resources.SiteFile, K.Resources.SiteLine);
}
void describe(auto &Archive, MaybeConst<Dim3> auto &D) {
  Archive(D.X, D.Y, D.Z);
}
void describe(auto &Archive, MaybeConst<LaunchRecord> auto &R) {
  auto &L = R.Fields;
  Archive(L.Number, L.Kernel, L.Status, L.Mode, L.Grid, L.Block,
          L.DynamicSharedBytes, L.Device, L.Stream, L.SubmitNs, L.DurationNs,
          R.Reason, R.RepeatsCounts);
}
void describe(auto &Archive, MaybeConst<TraceRecord> auto &T) {
  Archive(T.LaunchNumber, T.Row, T.Bytes);
}
void describe(auto &Archive, MaybeConst<SiteFigures> auto &S) {
  Archive(S.Instruction, S.What, S.Space, S.HasAddresses, S.Requests, S.Bytes,
          S.Transactions, S.Excess);
}
void describe(auto &Archive, MaybeConst<WarpFigures> auto &W) {
  Archive(W.Issues, W.Splits, W.HasMemory, W.Sites);
}
void describe(auto &Archive, MaybeConst<AddressRecord> auto &A) {
  Archive(A.LaunchNumber, A.FileName, A.Requests, A.Bytes, A.IsWhole);
}
void describe(auto &Archive, MaybeConst<Note> auto &N) {
  Archive(N.Kind, N.Text);
  Archive.optional(N.IsOfUnseenLaunches);
}
void describe(auto &Archive, MaybeConst<Timing> auto &T) {
  Archive(T.Number, T.Kernel, T.Grid, T.Block, T.DynamicSharedBytes, T.Device,
          T.Stream, T.StartNs, T.DurationNs);
  Archive.optional(T.Range);
}
void describe(auto &Archive, MaybeConst<NvtxRange> auto &R) {
  Archive(R.Parent, R.Domain, R.Name);
}
void describe(auto &Archive, MaybeConst<HardwareValue> auto &V) {
  Archive(V.Counter, V.Value);
}
void describe(auto &Archive, MaybeConst<HardwareFigures> auto &H) {
  Archive(H.Number, H.Kernel, H.Range, H.Values);
}
void describe(auto &Archive, MaybeConst<MachineFigure> auto &F) {
  Archive(F.Offset, F.Metric, F.Value);
}
void describe(auto &Archive, MaybeConst<MachineFigures> auto &F) {
  Archive(F.Kernel, F.Cubin, F.Function, F.Metrics, F.Figures);
}
void describe(auto &Archive, MaybeConst<Repetition> auto &R) {
  Archive(R.Pid, R.StartUnixNs);
}

/// What a file starts with.
std::string fileHeader();

/// Leaves room for a record's header, and returns where it starts.
size_t openRecord(std::string &Out);
/// Frames all that has been added to Out since. Past MaxRecordBytes, removes it
/// and throws FormatError.
void sealRecord(std::string &Out, size_t Start, RecordKind Kind);

template <typename... Ts>
void appendRecord(std::string &Out, RecordKind Kind, const Ts &...Fields) {
  const size_t Start = openRecord(Out);
  ByteWriter{Out}(Fields...);
  sealRecord(Out, Start, Kind);
}

/// Splits a file into records and checks them. Throws FormatError.
class RecordScanner {
public:
  /// Gives at most so many of the file's next bytes, and none only at its end.
  using Source = std::function<std::string(size_t Most)>;

  explicit RecordScanner(Source Read);
  explicit RecordScanner(std::istream &In);

  /// False at the end of the file, or of its last whole record.
  bool next();
  [[nodiscard]] RecordKind kind() const { return Kind; }
  [[nodiscard]] std::string_view payload() const { return Payload; }

  /// Where the current record starts; at the end, where a next one would.
  [[nodiscard]] uint64_t offset() const { return Offset; }
  [[nodiscard]] bool isCutOff() const { return CutOff; }
  /// Blames the current record.
  [[noreturn]] void throwDamaged(const std::string &Problem) const;

private:
  bool fill(size_t Length);

  Source Read;
  std::string Buffer;
  /// The part of Buffer from the current record on.
  std::string_view Unread;
  std::string_view Payload;
  RecordKind Kind = RecordKind::End;
  uint64_t Offset = 0;
  size_t CurrentBytes = 0;
  bool CutOff = false;
};

} // namespace cf::profile
