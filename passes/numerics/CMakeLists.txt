# Fixes the rounding of floating point wherever ptxas would otherwise decide it
# differently for a kernel and for its twins. These passes run on the program's
# own code, at the end of the optimiser, and also for --cf-plain.

cf_add_pass_library(cf_passes_numerics
  USES cf_passes_core
  SOURCES
    CarriedProducts.cpp
    InlineLoops.cpp)
