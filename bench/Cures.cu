// Kernels with one fault each, and with its cure. gains.py sets the gain that
// the report estimates for the first against the time of the second.

#include "Check.h"

using cf::test::deviceArray;

constexpr int Threads = 256, Side = 4096, Size = Side * Side;

__device__ int threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <bool IsCured> __global__ void rowSums(const float *In, float *Out) {
  constexpr int Each = 64;
  float Sum = 0;
  for (int K = 0; K < Each; ++K)
    Sum += In[IsCured ? K * (Size / Each) + threadNumber()
                      : threadNumber() * Each + K];
  Out[threadNumber()] = Sum;
}

template <bool IsCured> __global__ void oneField(const float *In, float *Out) {
  Out[threadNumber()] = 2 * In[threadNumber() * (IsCured ? 1 : 8)];
}

template <bool IsCured> __global__ void columns(const float *In, float *Out) {
  const int I = threadNumber();
  Out[IsCured ? I : I % Side * Side + I / Side] = In[I];
}

template <int Stride> __device__ void walkBanks(float *Out) {
  __shared__ float Table[Threads * 32];
  for (int K = 0; K < 32; ++K)
    Table[K * Threads + threadIdx.x] = K;
  __syncthreads();
  float Sum = 0;
  for (int K = 0; K < 256; ++K)
    Sum += Table[(threadIdx.x * Stride + K * 33) % (Threads * 32)];
  Out[threadNumber()] = Sum;
}
template <bool IsCured> __global__ void oneBank(float *Out) {
  walkBanks<IsCured ? 1 : 32>(Out);
}
template <bool IsCured> __global__ void eightBanks(float *Out) {
  walkBanks<IsCured ? 1 : 4>(Out);
}

template <bool IsCured> __global__ void fourWays(float *Out, int Rounds) {
  float X = threadIdx.x;
  const int Way = (IsCured ? threadIdx.x / 32 : threadIdx.x) % 4;
  if (Way == 0)
    for (int K = 0; K < Rounds; ++K)
      X = X * X + 0.1F;
  else if (Way == 1)
    for (int K = 0; K < Rounds; ++K)
      X = X * 0.5F + 2;
  else if (Way == 2)
    for (int K = 0; K < Rounds; ++K)
      X = X * 0.25F - X;
  else
    for (int K = 0; K < Rounds; ++K)
      X = 3 - X * X;
  Out[threadNumber()] = X;
}

template <bool IsCured> __global__ void remainders(float *Out, int Divisor) {
  unsigned State = threadNumber();
  for (int K = 0; K < 64; ++K)
    State = State * 77 + State % (IsCured ? 1021 : Divisor + K);
  Out[threadNumber()] = State;
}

template <bool IsCured> __global__ void constants(float *Out) {
  float X = threadIdx.x;
  for (int K = 0; K < 128; ++K)
    X = IsCured ? X * 0.9F + 0.1F : X * 0.9 + 0.1;
  Out[threadNumber()] = X;
}

template <bool IsCured> __global__ void quotients(float *Out) {
  float X = threadIdx.x;
  for (int K = 0; K < 64; ++K)
    X = IsCured ? __fdividef(X + 3, X + 2) : (X + 3) / (X + 2);
  Out[threadNumber()] = X;
}

template <bool IsCured> __global__ void window(float *Out, int Step) {
  float Last[16];
  for (int K = 0; K < 16; ++K)
    Last[K] = threadIdx.x + K;
#pragma unroll 16
  for (int K = 0; K < 256; ++K) {
    const int At = IsCured ? K : K * Step;
    Last[At % 16] = Last[(At + 1) % 16] * 0.5F + Last[(At + 5) % 16];
  }
  Out[threadNumber()] = Last[0];
}

template <bool IsCured> __global__ void total(const float *In, float *Out) {
  float Sum = In[threadNumber()] + 1;
  if (IsCured)
    for (int Distance = 16; Distance > 0; Distance /= 2)
      Sum += __shfl_down_sync(~0U, Sum, Distance);
  if (!IsCured || threadIdx.x % 32 == 0)
    atomicAdd(&Out[blockIdx.x % 1024 * 32], Sum);
}

__constant__ float Weights[1024];

template <bool IsCured> __global__ void lookUp(const float *In, float *Out) {
  float Sum = 0;
  for (int K = 0; K < 64; ++K)
    Sum += (IsCured ? In : Weights)[(threadIdx.x + K * 7) % 256];
  Out[threadNumber()] = Sum;
}

__device__ void churn(float *Out, int Items) {
  for (int I = threadNumber(); I < Items; I += gridDim.x * blockDim.x) {
    float X = I;
    float Y = 1;
    for (int K = 0; K < 128; ++K) {
      X = X * 0.5F + 1;
      Y = Y * 0.25F + X;
    }
    Out[I] = Y;
  }
}
template <bool> __global__ void narrowBlocks(float *Out, int Items) {
  churn(Out, Items);
}
template <bool> __global__ void fewBlocks(float *Out, int Items) {
  churn(Out, Items);
}

template <bool> __global__ void fewWarps(const float *In, float *Out) {
  Out[threadNumber()] = In[threadNumber()] + 1;
}

template <bool IsCured> static void launchAll(const float *In, float *Out) {
  constexpr int Blocks = 4096;
  rowSums<IsCured><<<Size / 64 / Threads, Threads>>>(In, Out);
  oneField<IsCured><<<Size / 8 / Threads, Threads>>>(In, Out);
  columns<IsCured><<<Size / Threads, Threads>>>(In, Out);
  oneBank<IsCured><<<Blocks, Threads>>>(Out);
  eightBanks<IsCured><<<Blocks, Threads>>>(Out);
  fourWays<IsCured><<<Blocks, Threads>>>(Out, 256);
  remainders<IsCured><<<Blocks, Threads>>>(Out, 1021);
  constants<IsCured><<<Blocks, Threads>>>(Out);
  quotients<IsCured><<<Blocks, Threads>>>(Out);
  window<IsCured><<<Blocks, Threads>>>(Out, 1);
  total<IsCured><<<Blocks, Threads>>>(In, Out);
  lookUp<IsCured><<<Blocks, Threads>>>(In, Out);
  narrowBlocks<IsCured><<<Blocks, IsCured ? 64 : 40>>>(Out, Size / 8);
  fewBlocks<IsCured><<<IsCured ? Blocks : 16, Threads>>>(Out, Size / 8);

  constexpr int SharedBytes = IsCured ? 0 : 100 << 10;
  CHECK(cudaFuncSetAttribute(fewWarps<IsCured>,
                             cudaFuncAttributeMaxDynamicSharedMemorySize,
                             SharedBytes));
  fewWarps<IsCured><<<Size / Threads, Threads, SharedBytes>>>(In, Out);
}

int main() {
  const float *In = deviceArray<float>(Size);
  float *Out = deviceArray<float>(Size);
  for (int Round = 0; Round < 5; ++Round) {
    launchAll<false>(In, Out);
    launchAll<true>(In, Out);
  }
  CHECK(cudaDeviceSynchronize());
}
