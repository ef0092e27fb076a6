# The CUDA driver as the back end uses it: the table of its calls (Driver.h),
# memory and copies that disturb no running kernel (Memory.h), and the program's
# own call with its kernel and arguments (RealCall.h).

cf_add_library(cf_gpu_driver OBJECT
  USES cf_runtime_core
  SOURCES Arguments.cpp BackgroundWait.cpp Driver.cpp KernelLists.cpp Memory.cpp)
target_include_directories(cf_gpu_driver SYSTEM PUBLIC "${COUNTERFLOW_CUDA_INCLUDE_DIR}")
