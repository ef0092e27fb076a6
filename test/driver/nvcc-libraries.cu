// Libraries take the ways that they take under nvcc, where clang compiles them.

// clang-format off
// RUN: %clang_cf -arch=sm_100f -I%S/Inputs -ptx %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: ptxas -arch=sm_103 %t.ptx -o /dev/null
// RUN: %clang_cf --cf-plain -G -arch=sm_100f -I%S/Inputs -ptx %s -o - | FileCheck %s --check-prefix=DEBUG
// clang-format on

#include "KnowsClang.h"

#include <cuda.h>
#include <cuda/std/type_traits>
#include <cuda_fp4.h>

#if !defined(__NVCC__) || defined(CUTLASS_CLANG_CUDA)
#error "the wrong compiler"
#endif

struct Table {
  int Values[64];
};
struct Maps {
  int Rows;
  CUtensorMap Map[2];
};

ON_DEVICE __noinline__ int pick(const Table &T, int I) { return T.Values[I]; }
ON_DEVICE __noinline__ void clear(Table &T, int I) { T.Values[I] = 0; }
ON_DEVICE void prefetch(const void *Map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"((size_t)Map) : "memory");
}

extern "C" {

// CHECK: .target sm_100f
// DEBUG: .target sm_100f
// CHECK-LABEL: .entry narrow(
// CHECK: cvt.rn.satfinite.e2m1x2.f32
__global__ void narrow(float2 X, unsigned char *Out) {
  *Out = __nv_cvt_float2_to_fp4x2(X, __NV_E2M1, cudaRoundNearest);
}

// CHECK-LABEL: .entry pairs(
// CHECK: add.rm.f32x2
// CHECK: fma.rn.f32x2
__global__ void pairs(float2 *X) {
  X[0] = __ffma2_rn(__fadd2_rd(X[0], X[1]), X[2], X[3]);
}

// A parameter that nothing writes is not copied to the stack.
// CHECK-LABEL: .entry tensor(
// CHECK-NOT: .local
// CHECK: cvta.param
// CHECK: prefetch.tensormap
// DEBUG-LABEL: .entry tensor(
// DEBUG: cvta.param
// DEBUG-LABEL: .entry reads(
__global__ void tensor(Maps All) { prefetch(&All.Map[All.Rows]); }

// CHECK-LABEL: .entry reads(
// CHECK-NOT: .local
// CHECK: cvta.param
__global__ void reads(Table T, int *Out) { *Out = pick(T, *Out); }

// CHECK-LABEL: .entry writes(
// CHECK: .local
__global__ void writes(Table T, int *Out) {
  clear(T, Out[1]);
  *Out = pick(T, *Out);
}

// CHECK-LABEL: .entry hidesWrite(
// CHECK: .local
// CHECK: The rest is Counterflow's.
__global__ void hidesWrite(Table T, int *Out) {
  asm volatile("st.u32 [%0], 1;" ::"l"(&T) : "memory");
  *Out = T.Values[*Out];
}
}
