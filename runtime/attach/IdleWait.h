// Loading a module waits for all work of its context, and holds up every launch
// meanwhile. If some of that work waits for a launch, it would never end.

#pragma once

#include "runtime/gpu/driver/BackgroundWait.h"
#include "runtime/gpu/launch/Context.h"

namespace cf::runtime::gpu {

/// One for each context. Any thread may call it.
class IdleWait {
public:
  /// False if the context is still busy after a few seconds, and then at once
  /// for as long as that work lasts.
  bool await(Context &Ctx);

private:
  std::mutex Mutex;
  BackgroundWait Wait;
};

} // namespace cf::runtime::gpu
