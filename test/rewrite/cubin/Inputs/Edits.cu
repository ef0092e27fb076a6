// Kernels to edit in machine code. An instruction that a test looks for has a
// constant of its own. The program prints each kernel's results on a line.

#include "Check.h"

#include <cstdio>
#include <cuda_fp16.h>
#include <mma.h>

constexpr unsigned Threads = 64;

template <unsigned Constant> __device__ unsigned marked(unsigned Value) {
  asm volatile("xor.b32 %0, %0, %1;" : "+r"(Value) : "n"(Constant));
  return Value;
}

__device__ unsigned Bias = 5;
__constant__ float Weights[4] = {1.5F, 2.5F, 3.5F, 4.5F};

extern "C" __global__ void add(unsigned *Out, unsigned Count) {
  Out[threadIdx.x] = static_cast<unsigned>(static_cast<float>(threadIdx.x) +
                                           static_cast<float>(Count));
}

extern "C" __global__ void loop(unsigned *Out, unsigned Count) {
  unsigned Value = Out[threadIdx.x];
#pragma unroll 1
  for (unsigned Trip = 0; Trip < Count + threadIdx.x % 3; ++Trip)
    Value = marked<0x1111>(Value * 3);
  Out[threadIdx.x] = Value;
}

__device__ __noinline__ unsigned first(unsigned Value) {
  return marked<0x2221>(Value) + Bias;
}
__device__ __noinline__ unsigned second(unsigned Value) {
  return marked<0x2222>(Value) * 7;
}
__device__ unsigned (*Functions[2])(unsigned) = {first, second};

extern "C" __global__ void call(unsigned *Out, unsigned) {
  const unsigned Value = first(marked<0x2223>(Out[threadIdx.x]));
  Out[threadIdx.x] = marked<0x2224>(Functions[threadIdx.x % 2](Value));
}

__device__ __noinline__ unsigned choose(unsigned Value, unsigned Way) {
  asm volatile("{ ways: .branchtargets A, B, C; brx.idx %1, ways;"
               "A: xor.b32 %0, %0, 0x3331; bra D;"
               "B: mul.lo.u32 %0, %0, 0x3332; bra D;"
               "C: add.u32 %0, %0, 0x3333; D: }"
               : "+r"(Value)
               : "r"(Way));
  return Value;
}

extern "C" __global__ void jump(unsigned *Out, unsigned) {
  Out[threadIdx.x] = choose(marked<0x3330>(Out[threadIdx.x]), threadIdx.x % 3);
}

/// Has an instruction for most units, and calls of ptxas's own routines.
extern "C" __global__ void __launch_bounds__(1024)
    mixed(unsigned *Out, unsigned Count) {
  __shared__ float Tile[Threads];
  __shared__ unsigned Total;
  __shared__ __align__(32) __half Halves[16 * 16];
  __shared__ __align__(32) float Products[16 * 16];
  const unsigned Index = threadIdx.x;
  Tile[Index] = sqrtf(static_cast<float>(Out[Index])) / Weights[Index % 4];
  Total = 0;
  for (unsigned Next = Index; Next < 16 * 16; Next += Threads)
    Halves[Next] = __uint2half_rn(Next % 5);
  __syncthreads();
  if (Index < 32) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> Left;
    fragment<matrix_b, 16, 16, 16, __half, col_major> Right;
    fragment<accumulator, 16, 16, 16, float> Sum;
    fill_fragment(Sum, 1);
    load_matrix_sync(Left, Halves, 16);
    load_matrix_sync(Right, Halves, 16);
    mma_sync(Sum, Left, Right, Sum);
    store_matrix_sync(Products, Sum, 16, mem_row_major);
  }
  double Sum = 0;
  for (unsigned Trip = 0; Trip < Count; ++Trip)
    Sum = fma(Sum, 1.25,
              1 / static_cast<double>(Tile[(Index + Trip) % Threads] + 1));
  unsigned Value = static_cast<unsigned>(Sum * 1000) + __popc(Out[Index]);
  Value +=
      __shfl_xor_sync(~0U, Value, 1) + __ballot_sync(~0U, Value % 2) % Count;
  atomicAdd(&Total, Value % 16);
  __threadfence();
  __syncthreads();
  if (Count == 0)
    printf("%u\n", Value);
  Out[Index] = Value + Total + static_cast<unsigned>(Products[Index]);
}

int main() {
  unsigned *Out = nullptr;
  CHECK(cudaMalloc(&Out, Threads * sizeof *Out));
  const auto Run = [&](const char *Name, void (*Kernel)(unsigned *, unsigned)) {
    unsigned Values[Threads];
    for (unsigned Index = 0; Index < Threads; ++Index)
      Values[Index] = 100 + Index;
    CHECK(cudaMemcpy(Out, Values, sizeof Values, cudaMemcpyHostToDevice));
    Kernel<<<1, Threads>>>(Out, 6);
    CHECK(cudaMemcpy(Values, Out, sizeof Values, cudaMemcpyDeviceToHost));
    printf("%s", Name);
    for (const unsigned Value : Values)
      printf(" %u", Value);
    printf("\n");
  };
  Run("add", add);
  Run("loop", loop);
  Run("call", call);
  Run("jump", jump);
  Run("mixed", mixed);
}
