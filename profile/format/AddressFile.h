// A launch's file in address_traces/: every request of every warp, and the path
// of the middle warp or of all. docs/reference/formats.md describes the format.
//
//   AddressReader Reader(Path);
//   while (Reader.next())
//     for (const WarpRequest &R : Reader.requests())
//       for (uint32_t Rank = 0; Rank < R.lanes(); ++Rank)
//         use(R.Cta, R.Instruction, R.address(Rank));

#pragma once

#include "profile/model/WarpRequest.h"

#include <cstdio>
#include <memory>
#include <span>
#include <unordered_map>

namespace cf::profile {

/// What a file starts with.
std::string addressFileHeader(bool HasMarks = false);

/// Whole chunks, ready to be appended to a file.
struct AddressChunks {
  std::string Bytes;
  uint64_t Requests = 0;
};

/// Gathers requests until they are worth compressing.
class AddressEncoder {
public:
  /// Capacity is in requests; one with a list takes the room of several.
  explicit AddressEncoder(size_t Capacity) : Capacity(Capacity) {}

  void add(const WarpRequest &Request);
  /// Lanes of the middle warp have issued this entry of Listing::TracePoints.
  void addPoint(uint32_t Point, uint32_t Lanes) {
    Path.push_back(Point);
    PathLanes.push_back(Lanes);
  }

  [[nodiscard]] bool isFull() const {
    return Requests.size() + ((Lists.size() + Path.size()) / 8) >= Capacity;
  }
  AddressChunks take();

private:
  struct CtaGroup {
    uint64_t Cta = 0;
    uint32_t Count = 0;
    uint32_t Start = 0;
  };

  uint32_t groupOf(uint64_t Cta);
  std::string_view encodeRequests();

  size_t Capacity;
  size_t Marks = 0;
  /// Each has its entry of Groups as its Cta, and one with a list has its place
  /// in Lists as its Stride.
  std::vector<WarpRequest> Requests;
  std::vector<CtaGroup> Groups;
  std::unordered_map<uint64_t, uint32_t> GroupOfCta;
  /// By the CTA's low bits: the group that was last found for them.
  std::vector<uint32_t> Recent = std::vector<uint32_t>(4096);
  /// Kept from chunk to chunk, since fresh pages cost more than the encoding.
  std::vector<uint32_t> Order;
  std::string Plain;
  std::vector<uint64_t> Lists;
  std::vector<uint32_t> Path;
  std::vector<uint32_t> PathLanes;
};

/// Holds one chunk at a time. Throws FileError, and FormatError with the path.
class AddressReader {
public:
  explicit AddressReader(std::string Path, bool WantsMarks = false);

  /// False at the end of the file.
  bool next() { return readChunk(true); }
  /// As next, but it leaves requests() empty, which is much quicker.
  bool nextPath() { return readChunk(false); }
  /// By CTA. The requests of one CTA are in order, from chunk to chunk too.
  [[nodiscard]] std::span<const WarpRequest> requests() const {
    return Requests;
  }
  /// Indices into Listing::TracePoints, which the reader cannot check.
  [[nodiscard]] std::span<const uint32_t> path() const { return Points; }
  /// The lanes that issued each point of the path; all, if the file does not
  /// say.
  [[nodiscard]] std::span<const uint32_t> pathLanes() const { return Lanes; }
  /// How many bytes of the file it has read.
  [[nodiscard]] uint64_t offset() const { return Offset; }

private:
  bool read(size_t Bytes);
  bool readChunk(bool WantsRequests);
  void decodeChunk(char Kind);

  std::string Path;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> In;
  bool WantsMarks;
  uint64_t Offset = 0;
  std::string Packed;
  std::vector<WarpRequest> Requests;
  std::vector<uint64_t> Lists;
  std::vector<uint32_t> Points;
  std::vector<uint32_t> Lanes;
};

} // namespace cf::profile
