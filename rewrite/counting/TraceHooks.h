// The hooks that write to the ring (abi/Ring.h), as rewrite/ptx/device/
// Streaming.h does for PTX. They have the form of a probe's, and read these
// words: the Guard, the Address, the record's site as SiteLine, and its
// ptx::MemorySpace as SiteSpace.

#pragma once

#include "rewrite/counting/MachineProbe.h"

namespace cf::rewrite {

struct TraceHooks {
  explicit TraceHooks(uint32_t Architecture);

  /// It sends the lanes alone.
  HookBody Mark;
  HookBody Request;
  /// A request for each space that its lanes lead to.
  HookBody GenericRequest;
};

} // namespace cf::rewrite
