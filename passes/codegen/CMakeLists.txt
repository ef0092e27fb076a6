# Runs LLVM's NVPTX back end for the other passes (Backend.h). For plain code, a
# MachineObserver rides along and fills a MachineRecord for each function, which
# ties the blocks of the PTX to those of the late IR. For twins, two machine
# passes (TwinFusion.h) keep floating point as in the plain kernel.

cf_add_pass_library(cf_passes_codegen
  USES cf_passes_core
  SOURCES
    Backend.cpp
    MachineObserver.cpp
    SymbolNames.cpp TwinFusion.cpp)
