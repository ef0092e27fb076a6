# `counterflow hardware`. Microbenchmarks runs its own PTX on a Gpu, through the
# driver alone, and PptGpuHardware writes the results as PPT-GPU's three files.

cf_add_library(cf_report_hardware
  USES cf_report_export
  SOURCES Gpu.cpp Microbenchmarks.cpp PptGpuHardware.cpp)
target_include_directories(cf_report_hardware SYSTEM PUBLIC "${COUNTERFLOW_CUDA_INCLUDE_DIR}")
target_link_libraries(cf_report_hardware PRIVATE ${CMAKE_DL_LIBS})
