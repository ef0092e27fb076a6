# Turns a Request and an Installation into a Plan, a list of commands, without
# running anything. Plan.cpp decides which files are compiled how far, Images.cpp
# for which GPUs, and ClangCommands.cpp with which flags. A Backend adds the
# steps that differ between a build for the GPU and one for the CPU.
# Dependencies and CacheStamp complete the output of a command once it has run.

cf_add_library(cf_driver_plan
  USES cf_driver_toolchain cf_rewrite_probes
  SOURCES
    CacheStamp.cpp
    ClangCommands.cpp
    CpuBackend.cpp
    Dependencies.cpp
    GpuBackend.cpp
    Images.cpp
    NvccMacros.cpp
    OpenMp.cpp
    Plan.cpp)
