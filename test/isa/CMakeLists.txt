cf_add_unit_test(isa_test LIBS cf_ptx cf_cubin_tools
  SOURCES ContainerTest.cpp CubinTest.cpp ElfEditorTest.cpp FatBinaryTest.cpp
          FlowGraphTest.cpp OpcodeTraitsTest.cpp PtxTest.cpp)
# The macros of its <elf.h> clash with the names in LLVM's ELF.h.
set_source_files_properties(CubinTest.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# For containers.test.
add_executable(replace_cubin Inputs/ReplaceCubin.cpp)
target_link_libraries(replace_cubin PRIVATE cf_cubin_tools)
set_target_properties(replace_cubin PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
