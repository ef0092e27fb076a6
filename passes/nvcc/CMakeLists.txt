# Makes device code that is like nvcc's, in meaning and in speed, on nvcc's
# command lines. These passes run within the optimiser, on the program's own
# code, and also for --cf-plain. NvccPipeline.cpp says where each one runs.

cf_add_pass_library(cf_passes_nvcc USES cf_passes_core
  SOURCES Aggregates.cpp BitCounts.cpp Flags.cpp Inlining.cpp MathBuiltins.cpp Meaning.cpp
          NvccPipeline.cpp PackedIntegers.cpp Spaces.cpp Unrolling.cpp)
