# The counterflow command. Main.cpp parses the command line and calls one of
# commands/, which loads a Profile (model/) and prints it as a table (views/),
# a page (page/) or another tool's file (export/). It must run on a compute
# node, so what it needs beyond the C++ runtime is linked statically where the
# system allows.

link_libraries(fmt::fmt-header-only)

add_subdirectory(text)
add_subdirectory(machine)
add_subdirectory(model)
add_subdirectory(traces)
add_subdirectory(views)
add_subdirectory(export)
add_subdirectory(hardware)
add_subdirectory(page)
add_subdirectory(commands)

find_package(CLI11 REQUIRED CONFIG)
add_executable(counterflow Main.cpp)
target_link_libraries(counterflow PRIVATE cf_report_commands CLI11::CLI11)

# Optimising CLI11 would take longer than all the parsing that it will ever do.
set_source_files_properties(Main.cpp PROPERTIES COMPILE_OPTIONS -O0)
