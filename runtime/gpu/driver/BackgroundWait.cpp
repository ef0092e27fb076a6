#include "runtime/gpu/driver/BackgroundWait.h"

#include "runtime/core/SignalShield.h"
#include "runtime/gpu/driver/Driver.h"

#include <thread>

namespace cf::runtime::gpu {

bool BackgroundWait::endsWithin(CUcontext Context,
                                std::chrono::milliseconds Limit) {
  std::packaged_task<CUresult()> Wait([Context] {
    const ScopedContext Scope(Context);
    return driver().cuCtxSynchronize();
  });
  Status = Wait.get_future();
  try {
    const SignalShield Shield;
    std::thread(std::move(Wait)).detach();
  } catch (const std::system_error &) {
    Status = {};
    return false;
  }
  return Status.wait_for(Limit) == std::future_status::ready;
}

bool BackgroundWait::isRunning() const {
  return Status.valid() && Status.wait_for(std::chrono::milliseconds(0)) !=
                               std::future_status::ready;
}

} // namespace cf::runtime::gpu
