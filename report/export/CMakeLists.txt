# Writes a Profile in other tools' formats, for `counterflow export`: Callgrind,
# LCOV and Perfetto each as one file, and PPT-GPU and Accel-Sim as folders, which
# are made from the run's files of addresses. Exports.h lists the formats for the
# command line.

cf_add_library(cf_report_export
  USES cf_report_traces
  SOURCES
    AccelSim.cpp
    Callgrind.cpp
    ExportFolder.cpp
    Lcov.cpp
    Perfetto.cpp
    PptGpu.cpp
    PptGpuInstructions.cpp
    PptGpuMachineCode.cpp
    PptGpuOpcodes.cpp
    PptGpuRequests.cpp
    SassSpellings.cpp)
find_path(COUNTERFLOW_LZMA_INCLUDE_DIR lzma.h REQUIRED)
find_library(COUNTERFLOW_LZMA_LIBRARY NAMES liblzma.a lzma REQUIRED)
target_include_directories(cf_report_export SYSTEM PRIVATE "${COUNTERFLOW_LZMA_INCLUDE_DIR}")
target_link_libraries(cf_report_export PRIVATE "${COUNTERFLOW_LZMA_LIBRARY}")
