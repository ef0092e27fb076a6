# Decides which counters watch a kernel's warps, whatever code then keeps them. A
# WatchPlan gives each trace point of a listing counters for its issues, threads
# and splits, and each memory access (a Site) counters for its cost. The watching
# twin and the CPU engine both follow the plan, and WatchPlan::read turns their
# counters into block counts and WarpFigures. A MachineTwin holds the same for a
# twin that was made from machine code, along with that code, and a ProbeImage
# what the runtime needs of a user's probe.

cf_add_library(cf_rewrite_plan
  USES cf_model
  SOURCES
    MachineTwin.cpp
    ProbeImage.cpp
    WatchPlan.cpp)
