// The host's end of a context's ring (abi/Ring.h): passes each launch's
// requests and path to the session, and makes room for more.

#pragma once

#include "abi/Ring.h"
#include "profile/model/LanesMarks.h"
#include "runtime/gpu/launch/SlotPool.h"

#include <unordered_map>

namespace cf::runtime::gpu {

/// Any thread may call any member. Only open() calls CUDA.
class RequestRing final : public Channel {
public:
  RequestRing(Session &Owner, const PrivateStream &Stream)
      : Owner(Owner), Stream(Stream) {}

  /// As InstrumentedKernel::openChannel. A record's site has what that does not
  /// tell itself.
  bool open(const Launch &L, std::vector<profile::WarpRequest> Sites,
            abi::LaunchArgs &Args);
  /// Takes what has arrived, a ringful at most.
  size_t pollBeforeResults() override;
  bool close(uint32_t Tag) override;
  void forget(uint32_t Tag) override;
  void abandon() override;
  [[nodiscard]] uint64_t progress() const override { return Taken; }

private:
  struct OpenStream {
    Trace *Tracing = nullptr;
    AddressLog *Log = nullptr;
    std::vector<profile::WarpRequest> Sites;
    profile::AddressEncoder Encoder;
    std::vector<TraceEvent> Path;
    profile::LanesMarker Marker;
    bool HasEnded = false;
  };

  bool allocate();
  /// Returns the length of the record at Place; 0 if it has not all arrived.
  uint32_t take(uint64_t Place);
  static void addPoint(OpenStream &To, uint32_t Point, uint32_t Lanes);
  void pass(OpenStream &From);
  void stopLocked();

  Session &Owner;
  const PrivateStream &Stream;
  std::atomic<uint64_t> Taken{0};

  std::mutex Mutex;
  std::vector<std::unique_ptr<PinnedMemory>> Allocations;
  abi::RingBuffer *Buffer = nullptr;
  CUdeviceptr Control = 0;
  bool Stopped = false;
  uint64_t PointsInVain = 0;
  uint32_t LastTag = 0;
  std::unordered_map<uint32_t, OpenStream> Open;
};

} // namespace cf::runtime::gpu
