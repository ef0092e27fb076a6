// The host's end of a context's trace buffer: passes complete chunks to the
// session, each lane's in order, and releases them. abi/Abi.h has the protocol.

#pragma once

#include "runtime/gpu/launch/SlotPool.h"

#include <chrono>
#include <optional>
#include <unordered_map>

namespace cf::runtime::gpu {

/// Any thread may call any member. Only open() calls CUDA.
class TraceChannel final : public Channel {
public:
  TraceChannel(Session &Owner, const PrivateStream &Stream)
      : Owner(Owner), Stream(Stream) {}

  /// As InstrumentedKernel::openChannel. A thread that exits marks no end.
  bool open(const Slot &S, abi::LaunchArgs &Args, bool CanExit);
  [[nodiscard]] uint32_t scratchBytes() const override {
    return WarpLanes * sizeof(abi::TraceLane);
  }
  bool wantsPoll() override;
  bool close(uint32_t Tag) override;
  /// Takes the complete chunks, and all those of the closed launches.
  size_t pollAfterResults() override;
  /// The launch may still write to its grant, which is therefore never given
  /// out again.
  void forget(uint32_t Tag) override;

private:
  struct OpenTrace {
    /// Null once the trace is given up.
    Trace *Target = nullptr;
    /// The lanes whose TraceEnd is still to come.
    uint32_t Running = 0;
    bool CanExit = false;
    /// Once the result is there: by when the last records will be too.
    std::optional<std::chrono::steady_clock::time_point> Due;
    /// No more records will come.
    bool IsOver = false;
    std::array<uint32_t, WarpLanes> NextChunk{};
  };

  bool allocate();
  bool take(uint32_t Chunk, uint64_t ChunkOwner);
  [[nodiscard]] std::span<uint64_t> recordsOf(uint32_t Chunk) const;
  /// Unrolls loops. Returns false if the trace was given up.
  bool pass(Trace &To, uint32_t Lane, std::span<const uint64_t> Records,
            uint64_t Clock);
  void release(uint32_t Chunk, uint32_t Records);
  /// A lane has waited too long for a chunk.
  void stop();

  Session &Owner;
  const PrivateStream &Stream;

  std::mutex Mutex;
  std::vector<std::unique_ptr<PinnedMemory>> Allocations;
  abi::TraceBuffer *Buffer = nullptr;
  CUdeviceptr BufferOnDevice = 0;
  CUdeviceptr Claims = 0;
  bool Stopped = false;
  /// The latest tag, without its grant.
  uint32_t LastTag = 0;
  uint32_t LaunchesWithoutGrant = 0;
  /// A bit for each grant.
  uint64_t UsedGrants = 0;
  static_assert(abi::TraceGrants == 64);
  std::unordered_map<uint32_t, OpenTrace> Open;
  /// Owner and index of each claimed chunk, during a poll.
  std::vector<std::pair<uint64_t, uint32_t>> Claimed;
  /// The chunk that is being taken.
  std::vector<uint64_t> Copy;
  std::vector<TraceEvent> Events;
};

} // namespace cf::runtime::gpu
