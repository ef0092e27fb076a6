# What machine code does. Effects gives the registers that an instruction reads
# and writes, and Timing when. On a FlowGraph, Liveness follows values, and Hazards
# follows instructions that are still under way. The Scheduler chooses the control
# fields that a user has left out, and Reuse the flags of the operand cache. Work
# gives the bytes and FLOPs of an instruction.

cf_add_library(cf_sass_analysis
  USES cf_abi cf_sass_text cf_ptx
  SOURCES
    Effects.cpp
    FlowGraph.cpp
    Hazards.cpp
    Liveness.cpp
    Reuse.cpp
    Scheduler.cpp
    Timing.cpp
    Widths.cpp
    Work.cpp)
