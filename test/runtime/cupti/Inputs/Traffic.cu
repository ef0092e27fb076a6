// Kernels whose traffic follows from their sizes, launched in the way that the
// argument names.

#include "Check.h"

#include <nvtx3/nvToolsExt.h>
#include <string>
#include <thread>

using cf::test::deviceArray;

/// Far more than any L2 holds.
constexpr int Size = 1 << 28, Threads = 256, Blocks = Size / Threads;

__global__ void copy(const float *In, float *Out) {
  const int I = blockIdx.x * Threads + threadIdx.x;
  Out[I] = In[I];
}

/// Reads one kilobyte again and again.
__global__ void reread(const float *In, float *Out) {
  float Sum = 0;
  for (int K = 0; K < 256; ++K)
    Sum += In[(threadIdx.x + 32 * K) % 256 + (Sum > 0)];
  if (Sum > 0)
    *Out = Sum;
}

/// Reads a megabyte again and again, past L1.
__global__ void fromL2(const float *In, float *Out) {
  const int I = blockIdx.x * Threads + threadIdx.x;
  if (const float Value = __ldcg(&In[I % (1 << 18)]); Value > 0)
    *Out = Value;
}

__global__ void nothing() {}

/// Gives up after some seconds.
__global__ void await(volatile int *Flag) {
  for (const long long Start = clock64();
       Flag[0] == 0 && clock64() - Start < 20'000'000'000;)
    __nanosleep(1000);
  Flag[1] = Flag[0];
}
__global__ void release(volatile int *Flag) { Flag[0] = 1; }

static cudaStream_t newStream() {
  cudaStream_t Stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  return Stream;
}

int main(int, char **Arguments) {
  const std::string Scenario = Arguments[1];
  float *In = deviceArray<float>(Size);
  float *Out = deviceArray<float>(Size);
  // A copy beside a kernel must not count for it.
  const auto Work = [&](cudaStream_t Stream) {
    nvtxRangePushA("work");
    copy<<<Blocks, Threads, 0, Stream>>>(In, Out);
    CHECK(cudaMemcpyAsync(Out, In, Size, cudaMemcpyDefault, newStream()));
    reread<<<4096, Threads, 0, Stream>>>(In, Out);
    fromL2<<<Blocks / 8, Threads, 0, Stream>>>(In, Out);
    nvtxRangePop();
  };
  CHECK(cudaDeviceSynchronize());
  if (Scenario == "threads") {
    std::thread Other(Work, newStream());
    Work(newStream());
    Other.join();
  } else if (Scenario == "together") {
    int *Flag = deviceArray<int>(2);
    cudaStream_t First = newStream();
    cudaStream_t Second = newStream();
    release<<<1, 1>>>(deviceArray<int>(1));
    CHECK(cudaDeviceSynchronize());
    int Released = 0;
    // With a second's wait in each round, the test would run out of time.
    for (int Round = 0; Round < 200; ++Round) {
      CHECK(cudaMemset(Flag, 0, 2 * sizeof(int)));
      CHECK(cudaDeviceSynchronize());
      await<<<1, 1, 0, First>>>(Flag);
      release<<<1, 1, 0, Second>>>(Flag);
      CHECK(cudaDeviceSynchronize());
      Released += cf::test::fromDevice(Flag + 1);
    }
    std::printf("%d\n", Released);
    Work(nullptr);
  } else {
    for (int Round = 0; Round < 2; ++Round) {
      Work(nullptr);
      for (int Launch = 0; Launch < 300; ++Launch)
        nothing<<<1, 1>>>();
    }
  }
  CHECK(cudaGetLastError());
}
