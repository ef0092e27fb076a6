# What CUPTI measures of the untouched kernels. Measuring.cpp follows the process
# through CUPTI's callbacks. Timings pairs activity records with launches. The
# MeterSwitch turns a Meter (SassCounter or StallSampler) on around the selected
# launches, and MachineSums adds up its figures for the session.
# HardwareLaunches runs each launch alone under a CounterReader. Only CUPTI's
# headers are needed here; the library is loaded by a run that asks for it.

find_path(COUNTERFLOW_CUPTI_INCLUDE_DIR cupti_sass_metrics.h NO_CACHE
  NO_DEFAULT_PATH HINTS "${COUNTERFLOW_CUDA_INCLUDE_DIR}"
  "${COUNTERFLOW_CUDA_ROOT}/extras/CUPTI/include")

if(COUNTERFLOW_CUPTI_INCLUDE_DIR)
  cf_add_library(cf_runtime_cupti OBJECT
    USES cf_gpu_driver cf_cubin
    SOURCES CounterReader.cpp HardwareLaunches.cpp Library.cpp MachineSums.cpp
      Measuring.cpp MeterSwitch.cpp SassCounter.cpp StallSampler.cpp Timings.cpp)
  target_include_directories(cf_runtime_cupti SYSTEM PRIVATE
    "${COUNTERFLOW_CUPTI_INCLUDE_DIR}")
  target_compile_definitions(cf_runtime_cupti PRIVATE
    COUNTERFLOW_CUDA_ROOT="${COUNTERFLOW_CUDA_ROOT}")
  set_property(TARGET cf_runtime_cupti PROPERTY CUPTI_HEADERS
    "${COUNTERFLOW_CUPTI_INCLUDE_DIR}")
else()
  message(WARNING "The toolkit in ${COUNTERFLOW_CUDA_ROOT} lacks the headers "
    "of CUPTI 12.3 or later, so programs cannot collect time, sass, stalls or hardware.")
  cf_add_library(cf_runtime_cupti OBJECT USES cf_runtime_core SOURCES Absent.cpp)
endif()
