# What the back ends share. Session is their one way in: it holds the Settings,
# the Log and the KernelCatalog, and numbers launches. The Recorder queues what
# becomes of each launch, and writes it from a Worker's thread; traces go through
# the TraceQueue, and addresses through AddressLogs. Copies.h chooses one runtime
# among those of a process's libraries, and PrivateHeap is all of its memory.
# A Probe serves the hooks and the host code of a user's probe. Nvtx tells
# the session of the program's ranges, which it keeps in OpenRanges.

cf_add_library(cf_runtime_core OBJECT
  USES cf_format cf_rewrite_plan
  SOURCES AddressLogs.cpp Copies.cpp KernelCatalog.cpp Log.cpp NoLaunchMark.cpp
    Nvtx.cpp OpenRanges.cpp PrivateHeap.cpp Probe.cpp ProbeRecords.cpp
    Recorder.cpp Session.cpp Settings.cpp TraceBudget.cpp TraceQueue.cpp
    TraceSpool.cpp Worker.cpp)
if(NOT EXISTS "${COUNTERFLOW_CUDA_INCLUDE_DIR}/nvtx3/nvToolsExt.h")
  message(WARNING "The toolkit in ${COUNTERFLOW_CUDA_ROOT} lacks the headers "
    "of NVTX, so profiles will have no ranges.")
endif()

target_include_directories(cf_runtime_core SYSTEM PRIVATE
  "${COUNTERFLOW_CUDA_INCLUDE_DIR}"
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
# Otherwise spdlog would catch the sink's exceptions, and report them with fmt.
target_compile_definitions(cf_runtime_core PRIVATE
  SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY SPDLOG_NO_TLS SPDLOG_NO_EXCEPTIONS)
set_source_files_properties(Log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# These two take the place of libraries when a runtime is sealed.
add_library(cf_small_zstd OBJECT SmallZstd.cpp)
target_include_directories(cf_small_zstd SYSTEM PRIVATE
  "${COUNTERFLOW_XXHASH_INCLUDE_DIR}" "${COUNTERFLOW_ZSTD_INCLUDE_DIR}")
add_library(cf_runtime_malloc OBJECT Malloc.cpp)
target_link_libraries(cf_runtime_malloc PRIVATE cf_runtime_core)
target_compile_options(cf_runtime_malloc PRIVATE -fno-builtin)
