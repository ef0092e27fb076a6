// Reads counterflow.prof as a stream, so that memory does not grow with the
// number of launches.

#pragma once

#include "profile/format/Records.h"
#include "profile/model/Listing.h"

#include <memory>
#include <span>
#include <unordered_map>

namespace cf::profile {

/// Gets the records in the file's order. Every id refers to an earlier record
/// of the same run, and a counted launch has one count for each block.
class ProfileVisitor {
public:
  virtual ~ProfileVisitor() = default;

  virtual void beginRun(const RunRecord & /*Run*/) {}
  /// Complete says that the process reached its normal end.
  virtual void endRun(bool /*Complete*/) {}
  virtual void device(const DeviceInfo & /*Device*/) {}
  virtual void listing(const std::shared_ptr<const Listing> & /*Unit*/,
                       std::string_view /*Encoded*/) {}
  virtual void kernel(const KernelRecord & /*K*/) {}
  virtual void range(const NvtxRange & /*R*/) {}
  virtual void launch(const LaunchRecord & /*L*/,
                      std::span<const uint64_t> /*BlockCounts*/) {}
  virtual void trace(const TraceRecord & /*Trace*/) {}
  /// Follows its launch, which is counted, before any other launch.
  virtual void warps(const Launch & /*L*/, const WarpFigures & /*Figures*/,
                     std::span<const uint64_t> /*BlockCounts*/) {}
  virtual void addresses(const AddressRecord & /*File*/) {}
  virtual void note(const Note & /*N*/) {}
  virtual void repetition(const Repetition & /*Of*/) {}
  virtual void timing(const Timing & /*T*/) {}
  virtual void hardware(const HardwareFigures & /*H*/) {}
  virtual void cubin(std::string_view /*Compressed*/) {}
  virtual void machineFigures(const MachineFigures & /*F*/) {}
};

struct ReadOutcome {
  /// The file ends inside a record.
  bool CutOff = false;
  /// Records of kinds that only a newer version knows.
  uint64_t SkippedRecords = 0;
};

/// Decodes each listing once, and gives its files their text, whether that
/// comes before the listing or after it.
class ListingCache {
public:
  /// Throws FormatError.
  const std::shared_ptr<const Listing> &add(std::string_view Encoded);
  void addSource(std::string_view Text);

private:
  std::unordered_map<uint64_t, std::shared_ptr<const Listing>> ByHash;
  /// The texts, and the files that lack theirs so far, by SourceFile::Hash.
  std::unordered_map<uint64_t, std::string> Texts;
  std::unordered_map<uint64_t, std::vector<const SourceFile *>> Waiting;
};

/// One reader gives equal listings the same pointer, over all runs and files.
class ProfileReader {
public:
  /// Throws FormatError.
  ReadOutcome read(std::istream &In, ProfileVisitor &Visitor);
  /// Throws FileError, or a FormatError that names the path.
  ReadOutcome readFile(const std::string &Path, ProfileVisitor &Visitor);

private:
  ListingCache Listings;
};

} // namespace cf::profile
