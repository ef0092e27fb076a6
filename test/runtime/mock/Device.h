// The mock's device: streams, and the kernels that run in them.

#ifndef COUNTERFLOW_TEST_RUNTIME_MOCK_DEVICE_H
#define COUNTERFLOW_TEST_RUNTIME_MOCK_DEVICE_H

#include "abi/Abi.h"
#include "test/runtime/mock/MockCuda.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace cf::mock {

/// A Rewritten twin adds to no counter, as one does in a warp's usual course.
enum Variant : uint8_t { Untouched, Counting, Tracing, Collector, Rewritten };

struct Function {
  const KernelSpec *Spec = nullptr;
  Variant Kind = Untouched;
  int MaxDynamicShared = 48 << 10;
};

struct Job {
  const Function *Kernel = nullptr;
  uint64_t Ctas = 0;
  uint64_t CtaThreads = 0;
  Work What;
  abi::LaunchArgs Args{};
};

class Stream {
public:
  Stream();
  /// Waits while the queue is full, as a real launch does.
  void push(const Job &J);
  void synchronize();

private:
  [[noreturn]] void serve();

  std::mutex Mutex;
  std::condition_variable Changed;
  std::deque<Job> Queue;
};

extern std::atomic<bool> HasFaulted;
extern std::atomic<uint64_t> StepsDone;

void require(bool Holds, const char *What);

} // namespace cf::mock

#endif
