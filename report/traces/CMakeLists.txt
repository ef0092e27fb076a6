# What is worked out from a run's files of addresses. TracedLaunches finds them,
# and WarpStreams sorts one by warp. From there, IssuedCode expands a sass-trace
# into instructions, and the CacheModel replays the requests through ReuseStacks.

cf_add_library(cf_report_traces
  USES cf_report_model cf_report_text
  SOURCES
    CacheModel.cpp
    IssuedCode.cpp
    Parallel.cpp
    ReuseStack.cpp
    TracedLaunches.cpp
    WarpStreams.cpp)
# For DenseMap.
target_include_directories(cf_report_traces SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(cf_report_traces PRIVATE "$<TARGET_FILE:LLVMSupport>"
  "$<TARGET_FILE:LLVMDemangle>" "${COUNTERFLOW_ZLIB_ARCHIVE}" "${COUNTERFLOW_ZSTD_ARCHIVE}")
