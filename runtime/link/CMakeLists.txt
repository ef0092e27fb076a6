# The front for programs that clang_cf++ builds. The linker's --wrap sends their
# calls of the CUDA runtime to Wrap*.cpp, and DriverImports.cpp redirects those of
# the driver to DriverWrappers.cpp. Both tell the Backend. The kernels come from
# EmbeddedKernels.cpp, and UnseenLaunchers names the files that are out of reach.
# cf_runtime_wrappers is what this front shares with that of attach/.

cf_add_library(cf_runtime_wrappers OBJECT
  USES cf_gpu_backend
  SOURCES DriverLookup.cpp DriverWrappers.cpp EmbeddedKernels.cpp LoadedFile.cpp)
cf_add_library(cf_runtime_link OBJECT
  USES cf_runtime_wrappers
  SOURCES DriverImports.cpp UnseenLaunchers.cpp WatchedImports.cpp WrapDevice.cpp
    WrapGraphs.cpp WrapKernels.cpp WrapLaunches.cpp WrapMemory.cpp WrapWaits.cpp)
target_include_directories(cf_runtime_link PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
# A tail call would write to words of the stack that may be no arguments
# (AnyArguments.h).
foreach(Library cf_runtime_wrappers cf_runtime_link)
  target_compile_options(${Library} PRIVATE -fno-optimize-sibling-calls)
endforeach()

include(WrappedCalls.cmake)
function(cf_write_lines File Before After)
  list(JOIN ARGN "${After}\n${Before}" Lines)
  file(CONFIGURE OUTPUT "${File}" CONTENT "${Before}${Lines}${After}\n")
endfunction()
cf_write_lines("${COUNTERFLOW_LIB_DIR}/wrap.rsp" --wrap= "" ${WaitingCalls} ${OtherCalls})
cf_write_lines(WrappedCalls.def "CF_WRAPPED(" ")" ${WaitingCalls} ${OtherCalls})
cf_write_lines(WaitingCalls.def "CF_WRAP_WAIT(" ")" ${WaitingCalls})

set(Parts ${CF_GPU_RUNTIME} cf_runtime_link)
set(Archives cf_twin_writer ${CF_RUNTIME_ARCHIVES})
if(CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_CXX_COMPILER_VERSION MATCHES "^${LLVM_VERSION_MAJOR}[.]")
  list(FILTER Archives INCLUDE REGEX "^cf_")
  cf_add_whole_program("${CMAKE_CURRENT_BINARY_DIR}/WholeRuntime.o"
    LIBRARIES ${Parts} ${Archives}
    KEEP "__wrap_*" "__cf_*" "*primaryHeap*"
    HOT
      # A launch, and its result.
      GpuBackend::serve GpuBackend::launchCounted Contexts::current
      PendingLaunches::pollLocked sumRelayed Recorder::begin Recorder::enqueue
      PooledHeap::allocate PooledHeap::release
      # Its row and its record.
      FlowSolver::solve CountsFile::addRow ProfileWriter::addLaunch ByteWriter::putInteger
      __to_chars_10_impl
      # Traces and addresses.
      TraceChannel::take TraceChannel::pass RequestRing::take TraceQueue::append
      TraceSpool::append TraceSpool::merge Cursor::advance TraceStream::append
      TraceRenderer::add TraceRenderer::render TraceRenderer::renderInFrames
      AddressEncoder::add AddressEncoder::encodeRequests)
  set(Parts "${CMAKE_CURRENT_BINARY_DIR}/WholeRuntime.o")
  set(Archives "${COUNTERFLOW_ZSTD_ARCHIVE}")
endif()
cf_add_sealed_archive(counterflow_rt
  OBJECTS ${Parts} cf_small_zstd
  ARCHIVES ${Archives}
  KEEP "__wrap_*" __cf_register_unit __cf_unregister_unit)

# libcounterflow_rt.so: the same for programs that another compiler has linked.
# It names no CUDA runtime, and so uses the one that the program loaded.
add_library(counterflow_rt_shared MODULE LateWrapping.cpp LoadedFile.cpp)
set_target_properties(counterflow_rt_shared PROPERTIES
  OUTPUT_NAME counterflow_rt LIBRARY_OUTPUT_DIRECTORY "${COUNTERFLOW_LIB_DIR}"
  LINK_DEPENDS "${COUNTERFLOW_LIB_DIR}/wrap.rsp")
target_include_directories(counterflow_rt_shared PRIVATE
  $<TARGET_PROPERTY:cf_runtime_link,INTERFACE_INCLUDE_DIRECTORIES>)
add_dependencies(counterflow_rt_shared counterflow_rt)
target_link_libraries(counterflow_rt_shared PRIVATE
  "${COUNTERFLOW_LIB_DIR}/libcounterflow_rt.a" pthread ${CMAKE_DL_LIBS})
target_link_options(counterflow_rt_shared PRIVATE
  "-Wl,@${COUNTERFLOW_LIB_DIR}/wrap.rsp" "LINKER:--exclude-libs,ALL,-z,nodelete")
