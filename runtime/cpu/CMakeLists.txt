# libcounterflow_cpu.a: what a --cf-cpu program links in place of NVIDIA's
# runtime.

add_subdirectory(engine)

set(sources
  api/Allocation.cpp
  api/Arena.cpp
  api/Capture.cpp
  api/Device.cpp
  api/DeviceModel.cpp
  api/DeviceProperties.cpp
  api/ErrorNames.cpp
  api/Event.cpp
  api/Exports.cpp
  api/Graph.cpp
  api/GraphExec.cpp
  api/GraphNodes.cpp
  api/JoinedUnits.cpp
  api/KernelCall.cpp
  api/KernelRun.cpp
  api/ManagedMemory.cpp
  api/Module.cpp
  api/Occupancy.cpp
  api/Operation.cpp
  api/Pools.cpp
  api/Process.cpp
  api/Scheduler.cpp
  api/Stream.cpp
  api/Transfer.cpp
  api/TransferCalls.cpp
  api/UserObject.cpp
  api/Variables.cpp)
include_directories(SYSTEM "${COUNTERFLOW_CUDA_INCLUDE_DIR}")

# As one file they compile in a third of the time. The second library is never
# built: it gives editors and linters the flags of each file.
add_library(cf_cpu_api OBJECT ${sources})
set_target_properties(cf_cpu_api PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
add_library(cf_cpu_api_files OBJECT EXCLUDE_FROM_ALL ${sources})

set(CF_CPU_EXPORTS "cuda*" "__cuda*" "__wrap_cuda*" "__cf_toolkit_*"
    __cf_link_with_cf_cpu __cf_register_unit __cf_unregister_unit)
cf_add_sealed_archive(counterflow_cpu
  OBJECTS cf_runtime_core cf_cpu_engine cf_cpu_api
  ARCHIVES ${CF_RUNTIME_ARCHIVES} ${CF_CONTEXT_ARCHIVE}
  KEEP ${CF_CPU_EXPORTS})

include(GpuOnlyCalls.cmake)
