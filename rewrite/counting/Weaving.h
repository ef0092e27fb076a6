// Puts the hooks between the lines of a section.

#pragma once

#include "rewrite/counting/Homes.h"
#include "rewrite/cubin/Assembly.h"

namespace cf::rewrite {

/// The result has its Origins. AtLaunch is the kernel's register count, and
/// Parameter as for HookWriter. Throws Refusal.
EditedFunction weaveHooks(const KernelCode &Code, uint32_t Section,
                          const HookPlan &Plan, const Homes &Where,
                          unsigned AtLaunch, uint32_t Parameter);

} // namespace cf::rewrite
