// Loading a module waits for all work of its context, and holds up every launch
// meanwhile. If some of that work waits for a launch, it would never end.

#pragma once

#include "runtime/gpu/launch/Context.h"

#include <future>

namespace cf::runtime::gpu {

/// One for each context. Any thread may call it.
class IdleWait {
public:
  /// False if the context is still busy after a few seconds, and then at once
  /// for as long as that work lasts.
  bool await(Context &Ctx);

private:
  std::mutex Mutex;
  std::future<void> Ended;
};

} // namespace cf::runtime::gpu
