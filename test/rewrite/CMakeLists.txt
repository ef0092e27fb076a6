cf_add_unit_test(memory_test SOURCES MemoryTest.cpp LIBS cf_report_export)

add_executable(write_twins WriteTwins.cpp)
target_link_libraries(write_twins PRIVATE cf_twin_writer cf_format)
set_target_properties(write_twins PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

cf_add_unit_test(sass_test RAPIDCHECK LIBS cf_rewrite_cubin
  SOURCES ../isa/SassTest.cpp ../isa/SchedulerTest.cpp cubin/AlignmentTest.cpp)

# Built only on request, in a build with sanitizers: see docs/internals/testing.md.
add_executable(fuzz_cubin EXCLUDE_FROM_ALL cubin/CubinFuzzer.cpp)
target_link_libraries(fuzz_cubin PRIVATE cf_rewrite_cubin)
target_link_options(fuzz_cubin PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzz_cubin PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
