# The front-end plugin: it makes clang read a source as nvcc does. It is a module
# of its own, since it needs clang's symbols, which opt lacks.
#
#   macros        Identity hides __NVCC__ from libraries that know clang
#   tokens        Spellings and Assembly rewrite them in a TokenRun
#   declarations  Spaces, SharedVariables and Builtins see each before Sema checks it
#   bodies        Assembly and HostCalls mend them before code is generated
#   errors        Errors lets some pass, draws Lessons from others, and adds Hints
#   warnings      DeviceWarnings keeps those of the host to its own code
#
# Frontend.cpp ties these to clang. On clang's lines only what clang would refuse
# is touched.

cf_add_library(CounterflowFrontend MODULE
  SOURCES
    Assembly.cpp
    Builtins.cpp
    DeviceWarnings.cpp
    Errors.cpp
    Frontend.cpp
    Hints.cpp
    HostCalls.cpp
    Identity.cpp
    Lessons.cpp
    SharedVariables.cpp
    Spaces.cpp
    Spellings.cpp
    TokenRun.cpp)
target_include_directories(CounterflowFrontend SYSTEM PRIVATE
  ${LLVM_INCLUDE_DIRS} "${COUNTERFLOW_CLANG_INCLUDE_DIR}")
set_target_properties(CounterflowFrontend PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${COUNTERFLOW_LIB_DIR}")
