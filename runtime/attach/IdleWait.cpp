#include "runtime/attach/IdleWait.h"

namespace cf::runtime::gpu {

bool IdleWait::await(Context &Ctx) {
  using namespace std::chrono_literals;
  // A wait for the device would break a capture. Counted launches still tell.
  if (HasBegunCapture)
    return Ctx.Pending.drain(/*IsLoading=*/false);
  const std::scoped_lock Lock(Mutex);
  return !Wait.isRunning() && Wait.endsWithin(Ctx.Handle, 5s);
}

} // namespace cf::runtime::gpu
