cf_add_unit_test(report_test SOURCES BoundsTest.cpp CostTest.cpp ReportTest.cpp ReuseTest.cpp
  LIBS cf_report_views cf_sample RAPIDCHECK)

add_executable(write_hardware WriteHardware.cpp)
target_link_libraries(write_hardware PRIVATE cf_report_hardware)
set_target_properties(write_hardware PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
