// The counting and the tracing twin, which were compiled beside the kernel.

#pragma once

#include "runtime/gpu/twins/TraceChannel.h"

namespace cf::runtime::gpu {

class CompiledTwin final : public InstrumentedKernel {
public:
  /// The smallest frames grow the most: 16 bytes have become 48 and 96.
  static constexpr uint32_t CountingStack = 4;
  static constexpr uint32_t TracingStack = 8;

  /// The tracing twin also keeps the middle CTA's counts apart. `Traces` is
  /// null if this twin records no trace.
  CompiledTwin(const DeviceFunction &Function, const profile::Kernel &Info,
               Sampling Mode, bool IsTraceTwin, TraceChannel *Traces);

  [[nodiscard]] abi::LaunchArgs layOut(const Launch &L,
                                       Place Where) const override;
  [[nodiscard]] Channel *channelFor(const Launch &L) const override {
    return L.Tracing ? Traces : nullptr;
  }
  bool openChannel(const Slot &S, abi::LaunchArgs &Args) const override {
    return Traces->open(S, Args, NeedsCollector);
  }
  void report(Session &Owner, const Launch &L, uint64_t DurationNs,
              std::span<const uint64_t> Sums) const override {
    Owner.finish(L, DurationNs, Sums);
  }

private:
  bool NeedsCollector;
  Sampling Mode;
  bool IsTraceTwin;
  TraceChannel *Traces;
};

} // namespace cf::runtime::gpu
