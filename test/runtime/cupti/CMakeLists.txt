# The mock is for the lit tests here. test_*.py need a GPU.

get_target_property(Includes cf_runtime_cupti CUPTI_HEADERS)
if(EXISTS "${Includes}/cupti_range_profiler.h")
  add_library(cf_mock_cupti MODULE MockCupti.cpp)
  target_include_directories(cf_mock_cupti SYSTEM PRIVATE
    "${COUNTERFLOW_CUDA_INCLUDE_DIR}" ${Includes})
  target_compile_options(cf_mock_cupti PRIVATE -O0)
  set_target_properties(cf_mock_cupti PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endif()

# So that what a toolkit without CUPTI builds is compiled here too.
add_library(cf_runtime_no_cupti OBJECT "${PROJECT_SOURCE_DIR}/runtime/cupti/Absent.cpp")
