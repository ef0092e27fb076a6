# The Clang plugin. It links no LLVM of its own: clang and opt have theirs loaded.
# Plugin.cpp puts the folders in order. A device compilation goes through them so:
#
#   nvcc      -> numerics -> codegen -> listing -> matching -> counters -> twins or cpu
#   like nvcc    rounding    plain PTX  its blocks IR like PTX markers     instrumented code
#
# counters/ has probes/ add a user's hooks.
# A host compilation runs only host/. core/ has what they all share.
# frontend/ is a second plugin, for clang's tokens and AST.

# LLVM's headers and fmt's, precompiled once for all folders.
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
add_library(cf_passes_llvm OBJECT "${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp")
set_target_properties(cf_passes_llvm PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(cf_passes_llvm PUBLIC fmt::fmt-header-only)
target_include_directories(cf_passes_llvm SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_precompile_headers(cf_passes_llvm PRIVATE
  <fmt/format.h>
  <llvm/ADT/MapVector.h>
  <llvm/ADT/SetVector.h>
  <llvm/Analysis/ScalarEvolution.h>
  <llvm/IR/DebugInfoMetadata.h>
  <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h>
  <llvm/IR/InstIterator.h>
  <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h>
  <llvm/Support/CommandLine.h>
  <llvm/Target/TargetMachine.h>
  <llvm/Transforms/Utils/BasicBlockUtils.h>
  <llvm/Transforms/Utils/Cloning.h>)

cf_add_library(CounterflowPasses MODULE SOURCES Plugin.cpp)
target_precompile_headers(CounterflowPasses REUSE_FROM cf_passes_llvm)
set_target_properties(CounterflowPasses PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${COUNTERFLOW_LIB_DIR}")

# Takes the arguments of cf_add_library, and makes a folder part of the plugin.
function(cf_add_pass_library Name)
  cf_add_library(${Name} OBJECT ${ARGN})
  target_precompile_headers(${Name} REUSE_FROM cf_passes_llvm)
  target_link_libraries(CounterflowPasses PRIVATE ${Name})
endfunction()

add_subdirectory(frontend)
# The driver never loads one without the other.
add_dependencies(CounterflowPasses CounterflowFrontend)
add_subdirectory(core)
add_subdirectory(codegen)
add_subdirectory(nvcc)
add_subdirectory(numerics)
add_subdirectory(lifting)
add_subdirectory(listing)
add_subdirectory(matching)
add_subdirectory(probes)
add_subdirectory(counters)
add_subdirectory(twins)
add_subdirectory(host)
add_subdirectory(cpu)
