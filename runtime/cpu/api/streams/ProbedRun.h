// Gives a kernel that has a probe its state, for as long as it runs.

#pragma once

#include "abi/CpuAbi.h"
#include "runtime/core/Probe.h"

#include <shared_mutex>

namespace cf::runtime::cpu::cudart {

/// The launch's device must have its variables in use. A launch that is not
/// counted has the same code, whose hooks do nothing without a state.
class ProbedRun {
public:
  ProbedRun(const abi::cpu::Unit &Unit, const Launch &L, bool IsCounted);
  /// Once the kernel has ended without a fault, and the session has its counts.
  void finish();

  static bool isInRing(const void *Address);

private:
  const Launch &Record;
  class ProbeMemory *Memory = nullptr;
  Probe::Turn Awaited;
  std::shared_lock<std::shared_mutex> Turn;
};

/// At the end of the process.
void fetchProbes();

} // namespace cf::runtime::cpu::cudart
