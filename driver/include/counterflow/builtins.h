// Macros that precede clang's own CUDA headers, to change a little of what they
// and the toolkit's declare.

// CUDA 13.2 expects this of a header that clang skips. The first releases of
// clang 22 do not make up for it.
#include <features.h>
#if __GLIBC__ * 100 + __GLIBC_MINOR__ >= 242
#define _NV_RSQRT_SPECIFIER noexcept(true)
#else
#define _NV_RSQRT_SPECIFIER
#endif

// __shfl, __any, __all and __ballot have had no instruction since sm_70. Their
// successors, given the lanes that are active, do what they did.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define __CF_SYNC(__name, ...) __name(__nvvm_activemask(), __VA_ARGS__)
// clang-format off
#define __nvvm_shfl_idx_i32(...) __CF_SYNC(__nvvm_shfl_sync_idx_i32, __VA_ARGS__)
#define __nvvm_shfl_idx_f32(...) __CF_SYNC(__nvvm_shfl_sync_idx_f32, __VA_ARGS__)
#define __nvvm_shfl_up_i32(...) __CF_SYNC(__nvvm_shfl_sync_up_i32, __VA_ARGS__)
#define __nvvm_shfl_up_f32(...) __CF_SYNC(__nvvm_shfl_sync_up_f32, __VA_ARGS__)
#define __nvvm_shfl_down_i32(...) __CF_SYNC(__nvvm_shfl_sync_down_i32, __VA_ARGS__)
#define __nvvm_shfl_down_f32(...) __CF_SYNC(__nvvm_shfl_sync_down_f32, __VA_ARGS__)
#define __nvvm_shfl_bfly_i32(...) __CF_SYNC(__nvvm_shfl_sync_bfly_i32, __VA_ARGS__)
#define __nvvm_shfl_bfly_f32(...) __CF_SYNC(__nvvm_shfl_sync_bfly_f32, __VA_ARGS__)
// clang-format on
#define __nvvm_vote_all(__p) __CF_SYNC(__nvvm_vote_all_sync, __p)
#define __nvvm_vote_any(__p) __CF_SYNC(__nvvm_vote_any_sync, __p)
#define __nvvm_vote_ballot(__p) __CF_SYNC(__nvvm_vote_ballot_sync, __p)
#endif

// clang's approximate functions are sine, cosine and two logarithms. nvcc's
// -use_fast_math takes these too.
#ifdef __CF_USE_FAST_MATH__
#define __nv_expf __nv_fast_expf
#define __nv_exp10f __nv_fast_exp10f
#define __nv_log10f __nv_fast_log10f
#define __nv_powf __nv_fast_powf
#define __nv_tanf __nv_fast_tanf
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
#define __nv_tanhf __nv_fast_tanhf
#endif
#endif

#ifdef __CF_NVCC_DEFAULTS
#include "atomics.h"
#endif

// Rides on the name of one member of cudaDeviceProp to declare others behind
// it. See removed_properties.h.
#if __CF_CUDA_VERSION >= 13000
#define __CF_REMOVED_PROPERTIES(__each)                                        \
  __each(clockRate, ClockRate) __each(memoryClockRate, MemoryClockRate)        \
      __each(computeMode, ComputeMode) __each(deviceOverlap, GpuOverlap)       \
          __each(kernelExecTimeoutEnabled, KernelExecTimeout)                  \
              __each(maxTexture1DLinear, MaxTexture1DLinearWidth)              \
                  __each(singleToDoublePrecisionPerfRatio,                     \
                         SingleToDoublePrecisionPerfRatio)
#define __CF_DECLARE_PROPERTY(__member, __name)                                \
  ;                                                                            \
  inline int __cf_##__member() const;                                          \
  __declspec(property(get = __cf_##__member)) int __member
#define luidDeviceNodeMask                                                     \
  luidDeviceNodeMask __CF_REMOVED_PROPERTIES(__CF_DECLARE_PROPERTY)
#endif
