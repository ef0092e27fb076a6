// Kernels whose requests can be worked out by hand; test_figures.py does that.
// Unless it says otherwise, each runs as 2 CTAs of 64 threads: 4 warps.
//
//   patterns          runs them all, and prints where its arrays are
//   patterns probe    runs one warp for each line of the file `probes`
//   patterns flood N  makes N rounds of irregular requests in every warp

#include "Check.h"

#include <cstring>

#define KERNEL extern "C" __global__ void

/// clang copies a float4 in two halves, and this type in one piece.
using Four = float __attribute__((ext_vector_type(4)));

__device__ inline unsigned self() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

KERNEL dense(const float *In, float *Out) { Out[self()] = In[self()]; }
KERNEL shifted(const float *In, float *Out) { Out[self()] = In[self() + 1]; }
KERNEL pairs(const float *In, float *Out) { Out[self()] = In[2 * self()]; }
KERNEL strided(const float *In, float *Out) {
  float Value = In[32 * self()]; // uncoalesced
  Out[self()] = Value;
}
KERNEL reversed(const float *In, float *Out) { Out[self()] = In[127 - self()]; }
KERNEL broadcast(const float *In, float *Out) { Out[self()] = In[blockIdx.x]; }
KERNEL vector(const Four *In, Four *Out) { Out[self()] = In[self()]; }
KERNEL bytes(const char *In, char *Out) { Out[self()] = In[self()]; }
/// One CTA of 40 threads.
KERNEL ragged(const float *In, float *Out) { Out[self()] = In[self()]; }
KERNEL guarded(const float *In, float *Out) {
  if (threadIdx.x % 32 < 9)
    Out[self()] = In[self()];
}
/// CTAs of 16 x 4 threads, on rows of 64 floats.
KERNEL tiles(const float *In, float *Out) {
  unsigned At = 64 * threadIdx.y + 16 * blockIdx.x + threadIdx.x;
  Out[At] = In[At];
}
/// One CTA of 8 x 5 threads, whose rows all do the same.
KERNEL sameRows(const float *In, float *Out) { Out[self()] = In[8 * self()]; }
/// The loads share a register, and their offsets differ in all but two.
KERNEL stencil(const float *In, float *Out) {
  const volatile float *Own = In + self();
  Out[self()] = Own[0] + Own[1] + Own[8] + Own[9];
}

/// One load of the IR, and two of the PTX.
KERNEL halves(const float *In, float *Out) {
  using Eight = float __attribute__((ext_vector_type(8)));
  reinterpret_cast<Eight *>(Out)[self()] =
      reinterpret_cast<const Eight *>(In)[self()];
}

/// Read-only loads, of which the last is split and loses its first part.
KERNEL readOnly(const float *__restrict__ In, float *__restrict__ Out) {
  using Eight = float __attribute__((ext_vector_type(8)));
  float Sum = 0;
#pragma unroll
  for (unsigned Step = 1; Step < 3; ++Step)
    Sum += In[Step * self()];
  Eight Wide = reinterpret_cast<const Eight *>(In + 1024)[self()];
  Out[self()] = Sum + Wide[4] + Wide[5] + Wide[6] + Wide[7];
}

template <class T> __device__ void throughBanks(T *Out, unsigned Place) {
  __shared__ T Tile[64 * 33];
  Tile[threadIdx.x] = T{};
  __syncthreads();
  Out[self()] = Tile[Place]; // conflict
}
KERNEL banksDense(float *Out) { throughBanks(Out, 63 - threadIdx.x); }
KERNEL banksTwoWay(float *Out) { throughBanks(Out, 2 * threadIdx.x); }
KERNEL banksColumn(float *Out) { throughBanks(Out, 32 * threadIdx.x); }
KERNEL banksPadded(float *Out) { throughBanks(Out, 33 * threadIdx.x); }
KERNEL banksBroadcast(float *Out) { throughBanks(Out, blockIdx.x); }
KERNEL banksDouble(double *Out) { throughBanks(Out, 63 - threadIdx.x); }
KERNEL banksVector(Four *Out) { throughBanks(Out, 63 - threadIdx.x); }

KERNEL atomics(int *Out) {
  __shared__ int Bins[32];
  if (threadIdx.x < 32)
    Bins[threadIdx.x] = 0;
  __syncthreads();
  Out[self()] = atomicMax(&Bins[threadIdx.x % 8], threadIdx.x) >= 0;
  atomicAdd(&Out[1024 + 8 * (threadIdx.x % 4)], threadIdx.x);
}

/// No lane is idle, and no two meet in a global word.
KERNEL spreadAtomics(int *Out) {
  __shared__ int Bins[64];
  Bins[threadIdx.x] = 0;
  __syncthreads();
  Out[self()] = atomicMax(&Bins[threadIdx.x % 8], threadIdx.x) >= 0;
  atomicAdd(&Out[1024 + 2 * self()], threadIdx.x);
}

__constant__ float Weights[8] = {1, 2, 3, 4, 5, 6, 7, 8};
KERNEL constants(float *Out) { Out[self()] = Weights[threadIdx.x % 4]; }

/// Every lane writes element 1 and reads the element of its own parity.
KERNEL locals(float *Out, unsigned One) {
  volatile float Own[64];
  Own[One] = 1;
  Out[self()] = Own[One + threadIdx.x % 2 * 8] * 0;
}

__device__ __noinline__ float readAny(const float *From) { return *From; }
/// One instruction reads global memory in half of each warp, and shared memory
/// in the other.
KERNEL generic(const float *In, float *Out) {
  __shared__ float Tile[64];
  Tile[threadIdx.x] = 1;
  __syncthreads();
  Out[self()] =
      readAny(threadIdx.x % 32 < 16 ? &In[self()] : &Tile[threadIdx.x]);
}

KERNEL copyLoop(const char *In, char *Out, unsigned Length) {
  std::memcpy(Out + 32 * self(), In + 32 * self(), Length);
}

KERNEL inlinePtx(const float *In, float *Out) {
  float Value = 0;
  asm volatile("{ .reg .pred p; .reg .b64 at; setp.lt.u32 p, %2, 8;"
               "  add.u64 at, %1, 16; @p ld.global.f32 %0, [at+16]; }"
               : "+f"(Value)
               : "l"(In + self()), "r"(threadIdx.x));
  Out[self()] = Value;
}

/// The second warp of each CTA only fills its part with zeros.
KERNEL asyncCopy(const Four *In, Four *Out) {
  __shared__ Four Tile[64];
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;\n"
               "cp.async.wait_all;" ::"r"(static_cast<unsigned>(
                   __cvta_generic_to_shared(&Tile[threadIdx.x]))),
               "l"(In + self()), "r"(threadIdx.x < 32 ? 16 : 0)
               : "memory");
  Out[self()] = Tile[threadIdx.x];
}

struct Five {
  int Parts[5];
};
__device__ __noinline__ int pick(Five All, unsigned Which) {
  return All.Parts[0] + All.Parts[4] + Which;
}
KERNEL byValue(const Five *In, int *Out) { Out[self()] = pick(In[self()], 1); }

__device__ inline unsigned churn(unsigned Value, unsigned Rounds) {
#pragma nounroll
  for (unsigned Round = 0; Round < Rounds; ++Round)
    asm volatile("xor.b32 %0, %0, 85;" : "+r"(Value));
  return Value;
}
KERNEL oddAndEven(unsigned *Out) {
  unsigned Value = self();
  if (threadIdx.x % 2) // divergent
    Value = churn(Value, 100);
  Out[self()] = Value;
}
KERNEL byWarp(unsigned *Out) {
  unsigned Value = self();
  if (threadIdx.x / 32)
    Value = churn(Value, 100);
  Out[self()] = Value;
}
/// Lane k goes round k + 1 times.
KERNEL triangle(unsigned *Out) { Out[self()] = churn(0, threadIdx.x % 32 + 1); }

KERNEL votesAndHalves(unsigned *Out) {
  unsigned Pair = __ballot_sync(~0U, threadIdx.x % 3 == 0) & 0x3c003c00;
  asm("mul.f16x2 %0, %0, %0;" : "+r"(Pair));
  __threadfence();
  asm("add.f16x2 %0, %0, %1;" : "+r"(Pair) : "r"(Out[self()]));
  Out[self()] = Pair;
}

/// An index for each lane, or -1 for one that sits out.
struct Lanes {
  int Index[32];
};

template <class T, char Kind>
__global__ void probe(const __grid_constant__ Lanes All, T *Memory) {
  extern __shared__ Four Window[];
  int Index = All.Index[threadIdx.x];
  if (Index < 0)
    return;
  T *Shared = reinterpret_cast<T *>(Window) + Index;
  if constexpr (Kind == 'l')
    Memory[threadIdx.x] = *Shared;
  else if constexpr (Kind == 's')
    *Shared = Memory[Index];
  else
    Memory[threadIdx.x] = atomicMax(Shared, Index);
}

template <class T> void runProbe(char Kind, const Lanes &All, void *Memory) {
  (Kind == 'l' ? probe<T, 'l'> : probe<T, 's'>)<<<1, 32, 32768>>>(
      All, static_cast<T *>(Memory));
}

/// Each line: `l`, `s` or `a`, the width, and the 32 indices.
void runProbes(void *Memory) {
  std::FILE *In = std::fopen("probes", "r");
  REQUIRE(In);
  char Kind = 0;
  int Width = 0;
  while (std::fscanf(In, " %c %d", &Kind, &Width) == 2) {
    Lanes All;
    for (int &Index : All.Index)
      REQUIRE(std::fscanf(In, "%d", &Index) == 1);
    if (Kind == 'a')
      probe<int, 'a'><<<1, 32, 32768>>>(All, static_cast<int *>(Memory));
    else
      (Width == 1   ? runProbe<char>
       : Width == 4 ? runProbe<float>
       : Width == 8 ? runProbe<double>
                    : runProbe<Four>)(Kind, All, Memory);
  }
}

KERNEL flood(const unsigned *In, unsigned *Out, unsigned Rounds) {
  unsigned Sum = 0;
  for (unsigned State = self(); Rounds != 0; --Rounds) {
    State = State * 1664525 + 1013904223;
    Sum += In[State >> 20];
  }
  Out[self()] = Sum;
}

int main(int Count, char **Words) {
  using cf::test::deviceArray;
  float *In = deviceArray<float>(16384), *Out = deviceArray<float>(16384);
  auto *In4 = reinterpret_cast<Four *>(In);
  auto *Out4 = reinterpret_cast<Four *>(Out);
  auto *Ints = reinterpret_cast<int *>(Out);
  auto *Unsigned = reinterpret_cast<unsigned *>(Out);
  auto *InBytes = reinterpret_cast<char *>(In);
  auto *OutBytes = reinterpret_cast<char *>(Out);
  std::printf("%p %p\n", In, Out);
  if (Count == 2) {
    runProbes(In);
  } else if (Count == 3) {
    for (int Round = 0; Round < 2; ++Round)
      flood<<<64, 128>>>(reinterpret_cast<unsigned *>(In), Unsigned,
                         std::atoi(Words[2]));
  } else {
    for (auto Kernel : {dense, shifted, pairs, strided, reversed, broadcast,
                        guarded, stencil, halves, readOnly, generic, inlinePtx})
      Kernel<<<2, 64>>>(In, Out);
    for (auto Kernel : {banksDense, banksTwoWay, banksColumn, banksPadded,
                        banksBroadcast, constants})
      Kernel<<<2, 64>>>(Out);
    for (auto Kernel : {oddAndEven, byWarp, triangle, votesAndHalves})
      Kernel<<<2, 64>>>(Unsigned);
    vector<<<2, 64>>>(In4, Out4);
    asyncCopy<<<2, 64>>>(In4, Out4);
    bytes<<<2, 64>>>(InBytes, OutBytes);
    copyLoop<<<2, 64>>>(InBytes, OutBytes, 3);
    ragged<<<1, 40>>>(In, Out);
    sameRows<<<1, dim3(8, 5)>>>(In, Out);
    tiles<<<2, dim3(16, 4)>>>(In, Out);
    banksDouble<<<2, 64>>>(reinterpret_cast<double *>(Out));
    banksVector<<<2, 64>>>(Out4);
    atomics<<<2, 64>>>(Ints);
    spreadAtomics<<<2, 64>>>(Ints);
    locals<<<2, 64>>>(Out, 1);
    byValue<<<2, 64>>>(reinterpret_cast<Five *>(In), Ints);
  }
  CHECK(cudaDeviceSynchronize());
}
