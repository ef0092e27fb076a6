# What Counterflow costs. programs.py builds each benchmark three ways with the
# tests' builder, and variants.py runs them. kernel_time.py, launch_time.py and
# compile_time.py each print their tables; cpu/ measures --cf-cpu.
# gains.py checks the findings' estimates.
# real_programs.py times any two builds of a program, with KernelClock.cpp.
#
# The benchmarks build themselves when run, and only on request:
#
#   cmake --build build --target bench

if(COUNTERFLOW_TESTS)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  add_custom_target(bench USES_TERMINAL
    COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}" run
            --build "${PROJECT_BINARY_DIR}")

  get_target_property(Includes cf_runtime_cupti CUPTI_HEADERS)
  find_library(Cupti cupti NO_CACHE HINTS "${Includes}/../lib64" "${Includes}/../lib")
  if(Includes AND Cupti)
    add_library(cf_kernel_clock MODULE KernelClock.cpp)
    target_include_directories(cf_kernel_clock SYSTEM PRIVATE
      "${COUNTERFLOW_CUDA_INCLUDE_DIR}" ${Includes})
    target_link_libraries(cf_kernel_clock PRIVATE "${Cupti}")
    set_target_properties(cf_kernel_clock PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
endif()
