# Headers that stand in front of clang's and the toolkit's in every compilation.
# They supply what nvcc has and clang lacks, and what newer toolkits removed.
# Every CUDA file starts with counterflow/prelude.h.

foreach(Header
    __clang_cuda_cmath.h
    __clang_cuda_intrinsics.h
    __clang_cuda_math_forward_declares.h
    __clang_cuda_runtime_wrapper.h
    counterflow/atomics.h
    counterflow/builtins.h
    counterflow/cache_hints.h
    counterflow/host_intrinsics.h
    counterflow/host_math.h
    counterflow/integer_powers.h
    counterflow/intrinsics.h
    counterflow/lenience.h
    counterflow/nv_atomics.h
    counterflow/prelude.h
    counterflow/probe.h
    counterflow/probe_device.h
    counterflow/probe_host.h
    counterflow/removed_calls.h
    counterflow/removed_properties.h
    counterflow/texture_references.h
    counterflow/uncached.h
    cuda_runtime.h
    cuda_runtime_api.h
    curand_kernel.h
    curand_mtgp32_kernel.h
    omp.h)
  configure_file(${Header} "${COUNTERFLOW_LIB_DIR}/include/${Header}" COPYONLY)
endforeach()
configure_file("${PROJECT_SOURCE_DIR}/abi/Probe.h"
  "${COUNTERFLOW_LIB_DIR}/include/counterflow/probe_abi.h" COPYONLY)
