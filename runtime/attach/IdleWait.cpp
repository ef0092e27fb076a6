#include "runtime/attach/IdleWait.h"

#include "runtime/core/SignalShield.h"

#include <thread>

namespace cf::runtime::gpu {

bool IdleWait::await(Context &Ctx) {
  using namespace std::chrono_literals;
  // A wait for the device would break a capture. Counted launches still tell.
  if (HasBegunCapture)
    return Ctx.Pending.drain(/*IsLoading=*/false);
  const std::scoped_lock Lock(Mutex);
  if (Ended.valid() && Ended.wait_for(0s) != std::future_status::ready)
    return false;
  // CUDA has no wait for a context that gives up, so another thread waits.
  std::packaged_task<void()> Wait([Handle = Ctx.Handle] {
    const ScopedContext Scope(Handle);
    driver().cuCtxSynchronize.ignoringFailure();
  });
  Ended = Wait.get_future();
  {
    const SignalShield Shield;
    std::thread(std::move(Wait)).detach();
  }
  return Ended.wait_for(5s) == std::future_status::ready;
}

} // namespace cf::runtime::gpu
