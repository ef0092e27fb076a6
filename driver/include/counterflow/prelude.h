// Included before every CUDA file: what nvcc provides and clang does not.

#ifndef COUNTERFLOW_PRELUDE_H
#define COUNTERFLOW_PRELUDE_H

#pragma clang system_header

// Without clang's CUDA headers (-nocudainc) there is nothing to add to.
#ifdef __CLANG_CUDA_RUNTIME_WRAPPER_H__

// This defines the device's `new` and `delete`.
#include <new>

// nvcc includes these unasked. On clang's lines they could clash with names
// that the program is free to use.
#ifdef __CF_NVCC_DEFAULTS
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <time.h>
#ifdef __CUDACC_EXTENDED_LAMBDA__
#include <functional>
#include <utility>
#endif

// clang defines this as nothing, which `#if __CUDACC__` cannot test.
#undef __CUDACC__
#define __CUDACC__ 1
// See passes/frontend/Identity.cpp.
#pragma counterflow_identity

// nvcc knows `#pragma nv_diag_suppress`, and takes `#pragma unroll` as a wish.
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma clang diagnostic ignored "-Wpass-failed"
// It takes __host__ and __device__ on a deduction guide.
#pragma clang diagnostic ignored "-Wdeprecated-attributes"
#endif

// clang has declared all that this header does, and some of it otherwise.
#define __SM_20_INTRINSICS_H__

#include "removed_calls.h"
#include "removed_properties.h"

#if __cplusplus >= 201103L
#include "cache_hints.h"
#include "host_math.h"
#endif
#include "intrinsics.h"
#if __cplusplus >= 201103L
#include "texture_references.h"
#endif
#if __cplusplus >= 201103L && defined(__CF_NVCC_DEFAULTS)
#include "host_intrinsics.h"
#include "lenience.h"
#if __CF_CUDA_VERSION >= 12080
#include "nv_atomics.h"
#endif
#endif

// clang has the cluster intrinsics, but cooperative groups look for nvcc.
#ifndef _CG_CLUSTER_INTRINSICS_AVAILABLE
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
#endif

// The plugin does the rest.
#undef __managed__
#define __managed__ __attribute__((device, section("__cf_managed")))

// The plugin moves the variables that only clang has made constant.
#if defined(__CF_NVCC_DEFAULTS) && defined(__CUDA_ARCH__)
#undef __constant__
#define __constant__ __attribute__((constant, annotate("__cf_constant")))
#endif

// clang takes these and drops them. The plugin applies them to the device code.
#undef __cluster_dims__
#undef __maxnreg__
#ifdef __CUDA_ARCH__
#define __CF_KERNEL_ATTRIBUTE(...) __attribute__((annotate(__VA_ARGS__)))
#else
#define __CF_KERNEL_ATTRIBUTE(...)
#endif
#define __cluster_dims__(...)                                                  \
  __CF_KERNEL_ATTRIBUTE("__cf_nvvm.cluster_dim", ##__VA_ARGS__)
#define __maxnreg__(__n) __CF_KERNEL_ATTRIBUTE("__cf_nvvm.maxnreg", __n)

// Without the first, every launch would have another shape. The rest are hints.
#undef __block_size__
#undef __nv_pure__
#undef __inline_hint__
#define __block_size__(...)                                                    \
  _Pragma("GCC error \"clang lacks __block_size__; give it at the launch\"")
#define __nv_pure__ __attribute__((pure))
#define __inline_hint__

#endif
#endif
