// The kernels that serve twins in machine code, whose modules have no others.

#pragma once

#include "runtime/gpu/launch/LoadedKernel.h"

namespace cf::runtime::gpu {

struct ServiceKernels {
  /// As abi::CollectorPrefix describes it.
  DeviceFunction Collector;
  /// Brings LaunchArgs::Counters words of 32 bits from ProgramConstants to
  /// Slot, one with each thread.
  CUfunction Renewer = nullptr;
  /// One thread writes a launch's abi::RingRecord::End.
  CUfunction RingEnd = nullptr;
};

/// Into the current context. The handles are null if that fails.
ServiceKernels compileServiceKernels();

} // namespace cf::runtime::gpu
