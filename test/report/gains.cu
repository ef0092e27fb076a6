// What the estimates must satisfy on any GPU. bench/gains.py has their errors.
//
// clang-format off
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %clang_cf --cf-cpu -O2 %s -o program && env CF_COLLECT=memory ./program
// RUN: %counterflow report --format json | %python %S/Inputs/check_gains.py
// RUN: %counterflow report | FileCheck %s
// CHECK: 1. {{.*}} in banks<32>: bank conflict: {{.*}}. Estimated gain: {{[0-9]+}}x.{{$}}
//
// A sample of the threads stands for them all.
// RUN: %counterflow report --kernel 'lanes<8>' | grep -o 'Estimated gain.*' > whole
// RUN: env CF_COLLECT=memory MEKONG_PROFILINGMODE=2 ./program
// RUN: %counterflow report --kernel 'lanes<8>' | grep -o 'Estimated gain.*' | diff - whole
// clang-format on

/// Nearly all its time goes to shared memory, in which it takes Ways as long.
template <int Ways> __global__ void banks() {
  __shared__ volatile float Table[1024];
  Table[threadIdx.x] = 0;
#pragma unroll 64
  for (int Step = 0; Step < 512; ++Step)
    Table[threadIdx.x % 32 * Ways] = 1;
}

/// One way in Ways does the work, and the other lanes wait.
template <int Ways> __global__ void lanes(float *Out) {
  float Value = threadIdx.x;
  if (threadIdx.x % Ways == 0)
#pragma unroll 64
    for (int Step = 0; Step < 2048; ++Step)
      Value = Value * Value + 1;
  Out[threadIdx.x] = Value;
}

/// Its one strided load is a small part of its work.
__global__ void minor(const float *In, float *Out) {
  float Value = In[threadIdx.x * 2];
#pragma unroll 64
  for (int Step = 0; Step < 256; ++Step)
    Value = Value * Value + 1;
  Out[threadIdx.x] = Value;
}

int main() {
  float *Values = nullptr;
  cudaMalloc(&Values, 4096 * sizeof(float));
  cudaMemset(Values, 0, 4096 * sizeof(float));
  banks<4><<<1, 1024>>>();
  banks<32><<<1, 1024>>>();
  lanes<2><<<1, 1024>>>(Values);
  lanes<8><<<1, 1024>>>(Values);
  minor<<<1, 1024>>>(Values + 1024, Values);
  return cudaDeviceSynchronize();
}
