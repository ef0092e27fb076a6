// Has the driver compile a kernel's watching twin (rewrite/ptx/TwinWriter.h)
// for one context. The first takes the registers that it likes; a launch that
// it does not fit gets another with fewer. One also stands in for the other
// twins where those cannot run.

#pragma once

#include "rewrite/ptx/TwinWriter.h"
#include "runtime/gpu/launch/Context.h"
#include "runtime/gpu/twins/RequestRing.h"

namespace cf::runtime::gpu {

struct WatchingTwin final : InstrumentedKernel {
  /// A frame of 16 bytes has become 112, and hooks that are called take up to
  /// 168 more, once.
  static constexpr uint32_t Stack = 10;

  WatchingTwin(RequestRing &Ring, Sampling Mode) : Ring(Ring), Mode(Mode) {
    StackFactor = Stack;
  }

  [[nodiscard]] abi::LaunchArgs layOut(const Launch &L,
                                       Place Where) const override;
  [[nodiscard]] Channel *channelFor(const Launch &L) const override {
    return L.Tracing || L.Addresses ? &Ring : nullptr;
  }
  bool openChannel(const Slot &S, abi::LaunchArgs &Args) const override;
  void report(Session &Owner, const Launch &L, uint64_t DurationNs,
              std::span<const uint64_t> Sums) const override {
    Owner.finishWatched(L, DurationNs, Plan->read(Shard.countersOf(Sums)));
  }

  RequestRing &Ring;
  Sampling Mode;
  /// Why the twin could not be made; empty if it was.
  std::string Obstacle;
  std::shared_ptr<const rewrite::WatchPlan> Plan;
  rewrite::ShardLayout Shard;
};

/// Any thread may call any member, with the context current.
class WatchingTwins {
public:
  /// With `HasFirst`, a twin is sure to be needed, and is compiled at once.
  WatchingTwins(Context &Ctx, LoadedKernel &Kernel, RequestRing &Ring,
                bool HasFirst);

  /// The best twin for the launch, though it may not fit it either.
  std::shared_ptr<const WatchingTwin> choose(const LaunchShape &Shape);

private:
  /// `IsLoading` is for PendingLaunches::drain.
  std::shared_ptr<const WatchingTwin> withRegisters(uint32_t Most,
                                                    bool IsLoading = false);
  void compile(WatchingTwin &Twin, uint32_t MostRegisters) const;

  Context &Ctx;
  LoadedKernel &Kernel;
  RequestRing &Ring;
  const bool HasFirst;
  std::mutex Mutex;
  std::map<uint32_t, std::shared_ptr<const WatchingTwin>> ByRegisters;
};

} // namespace cf::runtime::gpu
