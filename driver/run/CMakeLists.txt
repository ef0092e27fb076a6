# Carries out a Plan, command by command (Execute.cpp). Around ptxas it tunes the
# twins to their kernels and hides what the tool says about them. When a command
# fails, it gives Hints for the errors of ptxas and the linker.

cf_add_library(cf_driver_run
  USES cf_driver_nvcc cf_ptx cf_rewrite_sass
  SOURCES
    CpuHints.cpp
    Execute.cpp
    Hints.cpp
    OptionalCommand.cpp
    PtxasErrors.cpp
    TwinMessages.cpp
    TwinTuning.cpp)
