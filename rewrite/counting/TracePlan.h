// Where a twin streams its requests and its warps' paths.

#pragma once

#include "rewrite/counting/ProbePlan.h"
#include "rewrite/counting/TraceHooks.h"
#include "rewrite/plan/MachineTwin.h"

namespace cf::rewrite {

/// The calls point into Hooks. Gives the twin its Streamed.
std::vector<ProbeCall> planTrace(const TraceHooks &Hooks,
                                 const KernelCode &Code, bool WithPaths,
                                 MachineTwin &Twin);

} // namespace cf::rewrite
