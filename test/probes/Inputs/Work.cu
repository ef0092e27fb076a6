// Kernels for probes to look at. It prints a hash of each one's results. With
// an argument, it also plants a NaN.

#include "Check.h"

#include <vector>

using namespace cf::test;

constexpr int Count = 1000;

extern "C" __global__ void fill(float *X) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    X[I] = I % 4 * 1.5F; // filled
}

extern "C" __global__ void blend(const float *X, float *Y) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Y[I] = X[I] * 0.3F + X[Count - 1 - I] * 0.7F + 0.1F; // blended
}

__device__ __noinline__ unsigned steps(unsigned Value, const float *Bias) {
  unsigned Made = *static_cast<const volatile float *>(Bias) > 2; // generic
  for (; Value > 1; ++Made)
    Value = Value % 2 ? 3 * Value + 1 : Value / 2;
  return Made;
}

extern "C" __global__ void wander(const float *X, float *Y) {
  __shared__ float Tile[64];
  Tile[threadIdx.x] = X[threadIdx.x];
  __syncthreads(); // waited
  const float *Bias = threadIdx.x % 4 ? Tile + 63 - threadIdx.x : X + 1;
  Y[threadIdx.x] = steps(threadIdx.x, Bias); // called
  Y[64 + threadIdx.x] = __shfl_xor_sync(~0U, Tile[threadIdx.x] / 7, 1);
}

extern "C" __global__ void spoil(const float *X, float *Y) {
  const float Huge = X[threadIdx.x] * 3e38F;
  Y[threadIdx.x] = Huge * X[0]; // planted
  Y[32 + threadIdx.x] = Y[31 - threadIdx.x] + 1;
}

static void show(const char *Name, const float *Values) {
  std::vector<unsigned> Bits(Count);
  CHECK(cudaMemcpy(Bits.data(), Values, 4 * Count, cudaMemcpyDeviceToHost));
  unsigned Hash = 0;
  for (const unsigned Each : Bits)
    Hash = Hash * 31 + Each;
  std::printf("result %s %08x at %p\n", Name, Hash, Values);
}

int main(int Words, char **) {
  auto *X = deviceArray<float>(Count);
  auto *Y = deviceArray<float>(Count);
  fill<<<8, 128>>>(X);
  show("fill", X);
  for (int Round = 0; Round < 2; ++Round)
    blend<<<8, 128>>>(X, Y);
  show("blend", Y);
  wander<<<1, 64>>>(X, Y);
  show("wander", Y);
  if (Words > 1)
    spoil<<<1, 32>>>(X, Y);
  CHECK(cudaDeviceSynchronize());
}
