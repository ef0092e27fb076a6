# A program for `counterflow run` to attach to, on the mock driver.

add_executable(mock_loader MockLoader.cpp)
set_target_properties(mock_loader PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(mock_loader PRIVATE cf_mock_cuda ${CMAKE_DL_LIBS})
