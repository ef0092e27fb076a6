// Puts the hooks between the lines of a kernel and its callees.

#pragma once

#include "rewrite/counting/Homes.h"
#include "rewrite/cubin/Assembly.h"

namespace cf::rewrite {

struct WovenCode {
  /// With their Origins.
  std::vector<EditedFunction> Sections;
  /// What hooks use below the stack pointer.
  uint32_t SpillBytes = 0;
};

/// AtLaunch is the kernel's register count, and Parameter as for HookWriter.
/// Throws Refusal.
WovenCode weaveHooks(const KernelCode &Code, const HookPlan &Plan,
                     const Homes &Where, unsigned AtLaunch, uint32_t Parameter);

} // namespace cf::rewrite
