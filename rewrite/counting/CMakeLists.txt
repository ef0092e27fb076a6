# Makes a twin from a kernel's finished machine code, for programs that clang_cf++
# did not build. Rewriter.cpp has the steps.
#
# KernelCode cuts the kernel and its callees into blocks, and MachineListing lists
# them for the reports. A HookPlan says what is counted where, and Homes which
# counters live in uniform registers. Weaving puts the hooks between the kernel's
# lines: Counting writes those for blocks and the flush, Requests those for memory
# and RelayStart the first, in registers that Scratch finds. TwinCubin makes a
# module of the result.
#
# A user's MachineProbe has HookBodies. The ProbePlan gives them ProbeSites, and
# the ProbeWriter copies them there. The TracePlan places TraceHooks in that way.

cf_add_library(cf_rewrite_counting
  USES cf_rewrite_cubin cf_rewrite_probes
  SOURCES
    Counting.cpp
    Homes.cpp
    HookBodies.cpp
    HookPlan.cpp
    KernelCode.cpp
    MachineListing.cpp
    MachineProbe.cpp
    ProbePlan.cpp
    ProbeSites.cpp
    ProbeWriter.cpp
    RelayStart.cpp
    Requests.cpp
    Rewriter.cpp
    Scratch.cpp
    TraceHooks.cpp
    TracePlan.cpp
    TwinCubin.cpp
    Weaving.cpp)
