// A finding names the line that the user can change.
//
// clang-format off
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %clang_cf --cf-cpu -O2 -I%S/Inputs/library %s -o program && env CF_COLLECT=memory ./program
// RUN: %counterflow report --kernel ofLibrary | FileCheck %s --check-prefix LIBRARY
// RUN: %counterflow report --kernel ofCalled | FileCheck %s --check-prefix CALLED
// RUN: %counterflow report --kernel ofHeader | FileCheck %s --check-prefix HEADER
// RUN: %counterflow report --kernel shapes | FileCheck %s --check-prefix SHAPES --implicit-check-not divergent
// RUN: %counterflow report --kernel ofOwn | FileCheck %s --check-prefix OWN
// RUN: %counterflow report --kernel inCallees | FileCheck %s --check-prefix LANES
// RUN: %counterflow report --kernel either | FileCheck %s --check-prefix GENERIC
// RUN: %clang_cf --cf-cpu -G -I%S/Inputs/library %s -o program && ./program
// RUN: %counterflow report --kernel ofOwn | grep 'Optimise (-O2'

#include "Inputs/own/Divide.h"

#include <Move.h>

// HEADER: 1. Divide.h:5 in ofHeader: {{.*}} are integer divisions.
__global__ void ofHeader(int *Out, int By) { *Out = divide(threadIdx.x, By); }

__global__ void ofLibrary(float *Out, const float *In) {
  move(Out, In, threadIdx.x);
  // LIBRARY: 1. findings.cu:[[@LINE+1]] in ofLibrary: uncoalesced load (inside Move.h:6): 32 sectors per request, where 4 would do.
  move(Out + 32, In, 32 * threadIdx.x);
}

__global__ void ofCalled(float *Out, const float *In) {
  // CALLED: 1. findings.cu:[[@LINE+1]] in ofCalled: uncoalesced load (inside Move.h:{{[0-9]+}}): 32 sectors
  moveByCalls(Out, In, 32 * threadIdx.x);
}

// OWN: 1. findings.cu:[[@LINE+1]] in ofOwn: uncoalesced load
__device__ float load(const float *In, int Index) { return In[Index]; }

__global__ void ofOwn(float *Out, const float *In) {
  const float Near = load(In, 2 * threadIdx.x);
  // OWN-SAME: (called from findings.cu:[[@LINE+1]]): 32 sectors per request
  Out[threadIdx.x] = Near + load(In, 32 * threadIdx.x);
}

__device__ __noinline__ float work(float Value) {
#pragma unroll
  for (int Step = 0; Step < 1000; ++Step)
    Value = Value * Value + 1;
  return Value;
}

__global__ void inCallees(float *Out) {
  // LANES: 1. findings.cu:[[@LINE+1]] in inCallees: divergent branch: it splits 100.0% of its warps, and the kernel averages 4.{{[0-9]+}} of 32 lanes.
  if (threadIdx.x < 4)
    Out[threadIdx.x] = work(Out[threadIdx.x]);
  __syncthreads();
  if (threadIdx.x % 2 != 0)
    Out[32 + threadIdx.x] = __sinf(Out[threadIdx.x]);
  // LANES-NOT: hoist
  // LANES: Most are arithmetic
}

// SHAPES: 1. {{.*}} blocks of 8 threads
__global__ void shapes(float *Out, int Steps) {
  float Value = Out[threadIdx.x];
  for (int Step = 0; Step < Steps; ++Step)
    Value = Value * Value + 1;
  Out[threadIdx.x] = Value;
  if (threadIdx.x == 0)
    Out[999] = 1;
}

__global__ void either(float *Out) {
  __shared__ float Tile[64];
  volatile float *Place = threadIdx.x % 2 != 0 ? Tile : Out;
#pragma unroll
  for (int Step = 0; Step < 32; ++Step)
    Place[threadIdx.x + Step] = 1;
  // GENERIC: accesses through generic pointers
  // GENERIC-NEXT: let each pointer lead to one space only
}
// clang-format on

int main() {
  float *Values = nullptr;
  cudaMalloc(&Values, 2048 * sizeof(float));
  cudaMemset(Values, 0, 2048 * sizeof(float));
  ofLibrary<<<1, 32>>>(Values, Values + 1024);
  ofCalled<<<1, 32>>>(Values, Values + 1024);
  ofOwn<<<1, 32>>>(Values, Values + 1024);
  inCallees<<<1, 32>>>(Values);
  shapes<<<40, 256>>>(Values, 1);
  shapes<<<8, 8>>>(Values, 5000);
  ofHeader<<<1, 32>>>(reinterpret_cast<int *>(Values), 3);
  either<<<1, 32>>>(Values);
  return cudaDeviceSynchronize();
}
