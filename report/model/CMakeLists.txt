# A profile in memory, and all that is worked out from it. It prints nothing.
# 
# findInputs names the files that a folder stands for. loadProfile streams their
# records through a ProfileBuilder, which sums the selected launches into one
# KernelProfile for each kernel, and notes what the figures leave out. The other
# files derive figures from a list of kernels: costs by instruction, source line
# and warp, calls, edges and loops, and the launches' places in time.

cf_add_library(cf_report_model
  USES cf_report_machine cf_flux cf_sass_analysis
  SOURCES
    Bounds.cpp
    Calls.cpp
    Caveats.cpp
    ControlFlow.cpp
    Hardware.cpp
    Inputs.cpp
    InstructionCost.cpp
    JoinedAccesses.cpp
    LineCosts.cpp
    MeasurementSums.cpp
    Names.cpp
    OwnLines.cpp
    Profile.cpp
    ProfileBuilder.cpp
    ProgramCode.cpp
    RangeSums.cpp
    Selection.cpp
    SourceLines.cpp
    SourceSearch.cpp
    TimeModel.cpp
    Timeline.cpp
    WarpCosts.cpp)
target_include_directories(cf_report_model SYSTEM PRIVATE "${COUNTERFLOW_CUDA_INCLUDE_DIR}")
