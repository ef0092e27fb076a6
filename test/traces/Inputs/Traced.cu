// Kernels whose paths and addresses are known. `flood` fills the ring.

#include "Check.h"

#include <vector>

using namespace cf::test;

/// One of its loads has a negative offset.
extern "C" __global__ void gather(const int *In, const int *Far, int *Out) {
  const int Cta = blockIdx.y * gridDim.x + blockIdx.x;
  const int I = threadIdx.y * blockDim.x + threadIdx.x;
  if (I % 3 != 0)
    Out[64 * Cta + I] = In[I * I] + (Far + (127 - I))[-155];
}

__device__ __noinline__ int follow(const volatile int *From, int Steps) {
  int Sum = 0;
#pragma unroll 1
  while (Steps-- > 0)
    Sum += From[Steps];
  return Sum;
}

extern "C" __global__ void mixed(const int *In, int *Out) {
  __shared__ int Tile[32];
  Tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  atomicAdd(Out + threadIdx.x,
            follow(threadIdx.x % 2 ? Tile : In, threadIdx.x % 4));
}

extern "C" __global__ void flood(const volatile int *In, int *Out) {
  const unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  int Sum = 0;
  for (unsigned Step = 0; Step < 40 + I % 5; ++Step)
    Sum += I % 7 == Step % 7 ? In[Step] : In[I * I * Step % 4096] + 1;
  atomicAdd(Out + I % 64, Sum);
}

int main(int Words, char **) {
  auto *In = deviceArray<int>(4096);
  auto *Out = deviceArray<int>(4096);
  std::vector<int> Values(4096, 1);
  CHECK(cudaMemcpy(In, Values.data(), 4 * 4096, cudaMemcpyHostToDevice));
  gather<<<dim3(3, 2), dim3(20, 2)>>>(In, In + 128, Out);
  mixed<<<1, 32>>>(In, Out);
  if (Words > 1)
    flood<<<600, 256>>>(In, Out);
  CHECK(cudaMemcpy(Values.data(), Out, 4 * 4096, cudaMemcpyDeviceToHost));
  unsigned Hash = 0;
  for (const int Each : Values)
    Hash = Hash * 31 + Each;
  std::printf("%08x\n", Hash);
}
