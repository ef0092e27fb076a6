// A twin in machine code, in a module of its own that shares the variables of
// its kernel's.

#pragma once

#include "rewrite/plan/MachineTwin.h"
#include "runtime/gpu/twins/RequestRing.h"

namespace cf::runtime::gpu {

class LoadedTwin final : public InstrumentedKernel {
public:
  /// Loads it into the current context, which can wait for the device. Throws
  /// Error with the reason.
  LoadedTwin(const LoadedKernel &Kernel, rewrite::MachineTwin Made,
             RequestRing &Ring, CUfunction RingEnd);

  [[nodiscard]] const std::string &whyUnwatched() const {
    return Twin.WhyUnwatched;
  }
  /// Whether renewConstants must come before each launch.
  [[nodiscard]] bool hasConstants() const { return Twin.ConstantBytes != 0; }
  [[nodiscard]] CUresult renewConstants(CUfunction Renewer,
                                        CUstream Stream) const;

  [[nodiscard]] abi::LaunchArgs layOut(const Launch &L,
                                       Place Where) const override;
  [[nodiscard]] Channel *channelFor(const Launch &L) const override {
    return L.Addresses && ChannelEnd ? &Ring : nullptr;
  }
  bool openChannel(const Slot &S, abi::LaunchArgs &Args) const override;
  void report(Session &Owner, const Launch &L, uint64_t DurationNs,
              std::span<const uint64_t> Sums) const override;

  /// Its owner unloads it, since a twin can end on a thread that must not call
  /// CUDA.
  CUmodule Module = nullptr;

private:
  rewrite::MachineTwin Twin;
  RequestRing &Ring;
  /// A context reports one launch at a time.
  mutable profile::FlowSolver Solver;
  CUdeviceptr ProgramConstants = 0;
  CUdeviceptr OwnConstants = 0;
  CUdeviceptr ProbeState = 0;
};

} // namespace cf::runtime::gpu
