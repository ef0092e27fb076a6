# Reads a command line into a Request, and asks nothing of the machine. Each
# option is an entry in one of the tables that Options.h declares: its spellings,
# its syntax, and a function that changes the Request. CommandLine.cpp matches
# the words against the tables, once ResponseFiles.cpp has expanded `@FILE`.

cf_add_library(cf_driver_options
  USES cf_support
  SOURCES
    Architecture.cpp
    Arguments.cpp
    ClangOptions.cpp
    CommandLine.cpp
    GccFlags.cpp
    NvccOptions.cpp
    OwnOptions.cpp
    ResponseFiles.cpp
    SharedOptions.cpp)

target_link_libraries(cf_driver_options PUBLIC fmt::fmt-header-only)
target_include_directories(cf_driver_options SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# By its file, since the target would bring Z3 and other shared libraries along.
target_link_libraries(cf_driver_options PRIVATE "$<TARGET_FILE:LLVMSupport>" LLVMDemangle
  "${COUNTERFLOW_ZLIB_ARCHIVE}" "${COUNTERFLOW_ZSTD_ARCHIVE}" pthread ${CMAKE_DL_LIBS})
