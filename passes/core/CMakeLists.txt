# What every pass shares. The marker calls (Markers.h) are the contract between
# counters/, which decides what to measure, and twins/ and cpu/, which lower it.
# Beside them are the plugin's options, its statistics and debug output, the
# device call graph, how products are fused, and what the passes ask about inline PTX.

cf_add_pass_library(cf_passes_core
  USES cf_passes_llvm cf_format
  SOURCES
    AddedBlocks.cpp
    Annotations.cpp
    CallGraph.cpp
    Debug.cpp
    Fusion.cpp
    InlinePtx.cpp
    Markers.cpp
    Pipeline.cpp)
