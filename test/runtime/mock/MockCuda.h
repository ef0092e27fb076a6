// A stand-in for libcuda.so.1 and the CUDA runtime, so that the GPU back end
// runs with no GPU. Each stream is a thread, and its kernels follow the twins'
// protocol in abi/Abi.h. It aborts where the back end breaks that protocol.

#ifndef COUNTERFLOW_TEST_RUNTIME_MOCK_MOCKCUDA_H
#define COUNTERFLOW_TEST_RUNTIME_MOCK_MOCKCUDA_H

#include <atomic>
#include <cstdint>
#include <string>

#pragma GCC visibility push(default)

namespace cf::mock {

inline constexpr const char *UnitId = "unit";
/// That of every variable of a loaded module.
inline constexpr uint64_t VariableAddress = 0x1122334455667788;

/// The one parameter of every kernel. Each thread goes through block `a` twice
/// and then through `b`, and so on for Steps steps. In a trace, lane 0 leads
/// `a` and lane 5 leads `b`.
struct Work {
  uint64_t Steps = 0;
  /// The kernel first waits for this, unless it is null.
  const std::atomic<bool> *Start = nullptr;
  bool Faults = false;
};

struct KernelSpec {
  const char *Name;
  /// Of the untouched kernel, the count twin and the trace twin.
  int MaxThreads[3] = {1024, 1024, 1024};
  int ResidentCtas[3] = {8, 8, 8};
};

/// Its address is the kernel's handle.
void addKernel(const KernelSpec &Spec);
void setListing(const std::string &Encoded);
/// Later allocations of device memory fail.
void exhaustMemory();

struct Statistics {
  uint64_t Steps;
  uint64_t UntouchedLaunches;
  uint64_t Collectors;
  uint64_t Allocations;
  uint64_t LiveGraphs;
};
Statistics statistics();

} // namespace cf::mock

#pragma GCC visibility pop

#endif
