# Unit tests, and the whole GPU back end on a mock device: as it is shipped, and
# under each sanitizer.

include(CheckLinkerFlag)

# The runtime as it is before sealing.
set(parts cf_runtime_core cf_gpu_driver cf_gpu_launch cf_gpu_twins cf_gpu_backend
  cf_runtime_wrappers cf_runtime_link)
add_library(cf_runtime_parts STATIC)
target_link_libraries(cf_runtime_parts PUBLIC ${parts} cf_runtime_cupti ${CMAKE_DL_LIBS})

cf_add_unit_test(runtime_test
  SOURCES GraphShapeTest.cpp SettingsTest.cpp TraceSpoolTest.cpp
  LIBS cf_runtime_parts cf_mock_cuda)
target_link_options(runtime_test PRIVATE "-Wl,@${COUNTERFLOW_LIB_DIR}/wrap.rsp")

cf_add_unit_test(small_zstd_test SOURCES SmallZstdTest.cpp LIBS cf_small_zstd cf_support)

add_library(cf_mock_cuda SHARED mock/Device.cpp mock/MockCuda.cpp)
set_target_properties(cf_mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(cf_mock_cuda SYSTEM PUBLIC
  "${COUNTERFLOW_CUDA_INCLUDE_DIR}")

add_library(cf_mock_other SHARED OtherLibrary.cpp)
target_link_libraries(cf_mock_other PRIVATE cf_mock_cuda)
target_link_options(cf_mock_other PRIVATE "LINKER:-z,lazy")

add_library(cf_mock_program OBJECT MockProgram.cpp)
target_link_libraries(cf_mock_program PUBLIC cf_mock_cuda cf_format)
add_dependencies(cf_mock_program cf_mock_other)
target_compile_options(cf_mock_program PRIVATE -O0)

# Linked after the mock, it supplies the wrapped calls that are never made.
find_library(COUNTERFLOW_CUDART cudart REQUIRED NO_DEFAULT_PATH
  HINTS "${COUNTERFLOW_CUDA_ROOT}"
  PATH_SUFFIXES lib64 lib targets/x86_64-linux/lib)
target_link_libraries(cf_mock_cuda INTERFACE "${COUNTERFLOW_CUDART}")

function(cf_add_mock_program name)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${name} PRIVATE cf_mock_program)
  target_link_options(${name} PRIVATE "-Wl,@${COUNTERFLOW_LIB_DIR}/wrap.rsp")
  cf_add_pytest(${name} -m mock -k "[${name}]" -p no:xdist)
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 600)
endfunction()

cf_add_mock_program(mock_program)
add_dependencies(mock_program counterflow_rt)
target_link_libraries(mock_program PRIVATE
  "${COUNTERFLOW_LIB_DIR}/libcounterflow_rt.a" cf_mock_cuda)

# Not sealed, so that the program's operator new serves the runtime.
cf_add_mock_program(mock_program_failing_heap)
target_sources(mock_program_failing_heap PRIVATE FailingHeap.cpp)
target_link_libraries(mock_program_failing_heap PRIVATE
  cf_runtime_parts cf_mock_cuda)

set(sources)
foreach(library IN LISTS parts)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(files ${library} SOURCES)
  list(TRANSFORM files PREPEND "${folder}/")
  list(APPEND sources ${files})
endforeach()
set(shared "/Log\\.cpp")
list(FILTER sources EXCLUDE REGEX "${shared}")

foreach(sanitizer thread address)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=${sanitizer})
  check_linker_flag(CXX -fsanitize=${sanitizer} COUNTERFLOW_HAS_${sanitizer})
  if(NOT COUNTERFLOW_HAS_${sanitizer})
    continue()
  endif()
  set(name mock_program_${sanitizer})
  cf_add_mock_program(${name})
  target_sources(${name} PRIVATE ${sources})
  target_include_directories(${name} PRIVATE "${PROJECT_BINARY_DIR}/runtime/link")
  target_link_libraries(${name} PRIVATE cf_runtime_cupti cf_twin_writer cf_format
    "$<FILTER:$<TARGET_OBJECTS:cf_runtime_core>,INCLUDE,${shared}>")
  target_compile_options(${name} PRIVATE
    -O0 -g1 -fsanitize=${sanitizer})
  target_link_options(${name} PRIVATE -fsanitize=${sanitizer})
  # One file compiles far faster than twenty, and is no news to the linters.
  set_target_properties(${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
endforeach()

add_subdirectory(cupti)
add_subdirectory(cpu/api)
