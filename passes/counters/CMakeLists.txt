# Decides what to measure, and says so with marker calls (core/Markers.h).
# markUnit (MarkedUnit.h) is the half of a device compilation that GPU and CPU
# share: it generates the plain PTX, lists and matches each function, and marks
# it. A CounterPlan puts counters on the edges outside a spanning tree, with the
# help of LoopFacts and CtaInvariance; TallyMarks adds counters for what block
# counts cannot tell; and each segment gets a trace point.

cf_add_pass_library(cf_passes_counters
  USES cf_passes_probes
  SOURCES
    AsmEditor.cpp
    BoxSizes.cpp
    CounterPlan.cpp
    CtaInvariance.cpp
    LoopFacts.cpp
    MarkedUnit.cpp
    TallyMarks.cpp)
