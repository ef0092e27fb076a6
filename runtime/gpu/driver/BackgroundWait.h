// A kernel may wait for one that is yet to be launched, or never end, and CUDA
// has no wait with a limit. So a thread of its own waits, and can be left.

#pragma once

#include <cuda.h>

#include <future>

namespace cf::runtime::gpu {

/// For one thread at a time.
class BackgroundWait {
public:
  /// Waits for all work of the context. False if that outlasts the limit.
  bool endsWithin(CUcontext Context, std::chrono::milliseconds Limit);
  /// The last wait was given up, and still goes on.
  [[nodiscard]] bool isRunning() const;
  /// What CUDA said at the end of the last wait. Once for each that ended.
  CUresult takeStatus() { return Status.get(); }

private:
  std::future<CUresult> Status;
};

} // namespace cf::runtime::gpu
