#include "report/traces/WarpStreams.h"

#include "support/Descriptor.h"
#include "support/FileSystem.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <unistd.h>
#include <utility>

namespace cf::report {
namespace {

using profile::WarpRequest;

constexpr const char *ScratchName = "a temporary file in TMPDIR";

/// A list follows it.
struct StoredRecord {
  uint64_t First;
  uint32_t Instruction;
  uint32_t Mask;
  int32_t Stride;
  uint8_t Width;
  ptx::Access What;
  ptx::MemorySpace Space;
  uint8_t Is : 2;
  uint8_t IsListed : 1;
};

bool needsList(const WarpRequest &R) {
  return R.List || R.Stride != static_cast<int32_t>(R.Stride);
}

void appendRecord(std::string &Bytes, const WarpRequest &R) {
  const auto Append = [&Bytes](const auto &Value) {
    Bytes.append(reinterpret_cast<const char *>(&Value), sizeof Value);
  };
  Append(StoredRecord{R.First, R.Instruction, R.Mask,
                      static_cast<int32_t>(R.Stride), R.Width, R.What, R.Space,
                      R.Is, needsList(R)});
  for (uint32_t Rank = 0; needsList(R) && Rank < R.lanes(); ++Rank)
    Append(R.address(Rank));
}

/// Calls Take with the requests of each CTA.
void forEachCta(std::span<const WarpRequest> Chunk, auto &&Take) {
  while (!Chunk.empty()) {
    const size_t Count =
        std::ranges::upper_bound(Chunk, Chunk[0].Cta, {}, &WarpRequest::Cta) -
        Chunk.begin();
    Take(Chunk.first(Count));
    Chunk = Chunk.subspan(Count);
  }
}

/// It has no name, and so goes with the process.
std::FILE *openScratch() {
  const TemporaryFolder Folder;
  std::FILE *Made = std::fopen((Folder.path() + "/warps").c_str(), "w+be");
  if (!Made)
    throwFileError("write", ScratchName);
  return Made;
}

} // namespace

WarpStreams::WarpStreams(const TracedLaunch &L, Keep Kept)
    : Warps(L.warpsOfCta()), Sorted(openScratch(), std::fclose) {
  const bool WantsAll = Kept == Keep::Everything;
  const auto IsKept = [WantsAll](const WarpRequest &R) {
    return WantsAll || R.Space == ptx::MemorySpace::Global ||
           R.Space == ptx::MemorySpace::Local;
  };
  // By CTA: the bytes of each warp, and then where its next record goes.
  std::map<uint64_t, std::vector<uint64_t>> Places;
  L.forEachChunk(WantsAll, [&](std::span<const WarpRequest> Chunk) {
    forEachCta(Chunk, [&](std::span<const WarpRequest> Own) {
      auto &Bytes = Places.try_emplace(Own[0].Cta, Warps).first->second;
      for (const WarpRequest &R : Own)
        if (IsKept(R))
          Bytes[R.Warp] += sizeof(StoredRecord) +
                           (needsList(R) ? R.lanes() * sizeof(uint64_t) : 0);
    });
  });
  Starts = {0};
  for (auto &[Cta, Own] : Places) {
    Ctas.push_back(Cta);
    for (uint64_t &Place : Own)
      Starts.push_back(Starts.back() + std::exchange(Place, Starts.back()));
  }

  // Pieces that follow each other take one write.
  std::string Pending;
  uint64_t PendingEnd = 0;
  const auto Flush = [&] {
    for (std::string_view Rest = Pending; !Rest.empty();) {
      const ssize_t Done = pwrite(fileno(Sorted.get()), Rest.data(),
                                  Rest.size(), PendingEnd - Rest.size());
      if (Done <= 0)
        throwFileError("write", ScratchName);
      Rest.remove_prefix(Done);
    }
    Pending.clear();
  };
  std::vector<std::string> Pieces(Warps);
  L.forEachChunk(WantsAll, [&](std::span<const WarpRequest> Chunk) {
    forEachCta(Chunk, [&](std::span<const WarpRequest> Own) {
      for (const WarpRequest &R : Own)
        if (IsKept(R))
          appendRecord(Pieces[R.Warp], R);
      std::vector<uint64_t> &Next = Places.at(Own[0].Cta);
      for (uint32_t Warp = 0; Warp < Warps; ++Warp) {
        if (Pieces[Warp].empty())
          continue;
        if (Next[Warp] != PendingEnd)
          Flush();
        Pending += Pieces[Warp];
        PendingEnd = Next[Warp] += Pieces[Warp].size();
        Pieces[Warp].clear();
      }
    });
    Flush();
  });
}

WarpStreams::Cursor WarpStreams::open(size_t Index, uint32_t Warp) const {
  Cursor Made;
  Made.File = fileno(Sorted.get());
  Made.Offset = Starts[(Index * Warps) + Warp];
  Made.End = Starts[(Index * Warps) + Warp + 1];
  Made.Latest.Cta = Ctas[Index];
  Made.Latest.Warp = Warp;
  return Made;
}

void WarpStreams::Cursor::take(void *Into, size_t Bytes) {
  // A GPU's worth of warps can be open at once.
  constexpr uint64_t BufferBytes = 2048;
  if (Buffer.size() - Used < Bytes) {
    Buffer.erase(0, std::exchange(Used, 0));
    const size_t Kept = Buffer.size();
    const size_t More = std::min(BufferBytes - Kept, End - Offset);
    Buffer.resize(Kept + More);
    if (Buffer.size() < Bytes ||
        pread(File, &Buffer[Kept], More, Offset) != static_cast<ssize_t>(More))
      throwFileError("read", ScratchName);
    Offset += More;
  }
  std::memcpy(Into, &Buffer[std::exchange(Used, Used + Bytes)], Bytes);
}

const WarpRequest *WarpStreams::Cursor::next() {
  if (Used == Buffer.size() && Offset == End)
    return nullptr;
  StoredRecord R;
  take(&R, sizeof R);
  Latest = {.Cta = Latest.Cta,
            .First = R.First,
            .Stride = R.Stride,
            .List = R.IsListed ? List.data() : nullptr,
            .Instruction = R.Instruction,
            .Mask = R.Mask,
            .Warp = Latest.Warp,
            .Width = R.Width,
            .What = R.What,
            .Space = R.Space,
            .Is = static_cast<WarpRequest::Kind>(R.Is)};
  if (R.IsListed)
    take(List.data(), Latest.lanes() * sizeof(uint64_t));
  return &Latest;
}

} // namespace cf::report
