// Kernels that a twin from another module, or a careless hook, would change.
// It prints a digest of what each one computes.

#include "Check.h"

#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL extern "C" __global__ void

constexpr unsigned Words = 4096;

__device__ unsigned Total;
static __device__ unsigned Private[4] = {5, 6, 7, 8};
__constant__ unsigned Table[32];
__managed__ unsigned Managed;

__device__ __noinline__ unsigned readAny(const unsigned *From) { return *From; }

KERNEL variables(unsigned *Out) {
  unsigned Lane = threadIdx.x % 32;
  atomicAdd(&Total, Table[Lane] + atomicAdd(&Private[Lane % 4], 0));
  atomicAdd(&Managed, 1);
  Out[threadIdx.x] = readAny(&Table[Lane % 2]) + "counterflow"[Lane % 11];
}

__device__ __noinline__ unsigned twice(unsigned X) { return 2 * X; }
__device__ __noinline__ unsigned square(unsigned X) { return X * X; }
using Step = unsigned (*)(unsigned);
__device__ Step Initialised = twice;
__device__ Step Stored[2];

KERNEL storePointers(unsigned *) {
  Stored[threadIdx.x % 2] = threadIdx.x % 2 ? twice : square;
}
KERNEL callPointers(unsigned *Out) {
  Step Own = Stored[threadIdx.x % 2];
  Out[threadIdx.x] = Own(threadIdx.x) + (Own == Initialised) + Initialised(3);
}

/// ptxas fuses each product with its sum, across the load between them.
KERNEL fused(unsigned *Out) {
  auto *Halves = reinterpret_cast<volatile unsigned short *>(Out);
  __half Sum = __float2half(0.37F * threadIdx.x);
#pragma unroll
  for (unsigned Round = 0; Round < 12; ++Round) {
    __half Product = __hmul(Sum, __float2half(0.917F));
    Sum = __hadd(Product, __ushort_as_half(0x3555 + Halves[4096 + Round * 3]));
  }
  Out[threadIdx.x] = __half_as_ushort(Sum);
}

/// Some lanes of each warp leave while the others have barriers ahead.
KERNEL leavesEarly(unsigned *Out) {
  __shared__ unsigned Tile[128];
  if (threadIdx.x % 4 == 1)
    return;
  if (threadIdx.x % 4 == 2) {
    Out[threadIdx.x] = 7;
    return;
  }
  Tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  Out[threadIdx.x] = Tile[threadIdx.x ^ 64];
}

/// 1,024 threads with all the registers that they can have.
extern "C" __global__ void __launch_bounds__(1024) crowded(unsigned *Out) {
  unsigned Held[52];
#pragma unroll
  for (unsigned I = 0; I < 52; ++I)
    Held[I] = Out[Words / 2 + I] + I * threadIdx.x;
  for (unsigned Round = 0; Round < threadIdx.x % 3 + 2; ++Round)
#pragma unroll
    for (unsigned I = 0; I < 52; ++I)
      Held[I] = Held[I] * Held[(I + 7) % 52] + 1;
#pragma unroll
  for (unsigned I = 1; I < 52; ++I)
    Held[0] ^= Held[I];
  Out[threadIdx.x] = Held[0];
}

KERNEL prints(unsigned *Out) {
  if (threadIdx.x != 0)
    return;
  auto *Own = static_cast<unsigned *>(malloc(4));
  *Own = 42;
  printf("from the device: %u\n", Out[0] = readAny(Own));
  free(Own);
}

KERNEL matrices(unsigned *Out) {
  __shared__ uint4 Rows[128];
  Rows[threadIdx.x] = {threadIdx.x, 1, 2, 3};
  __syncthreads();
  unsigned Low = 0, High = 0;
  // Rows 128 bytes apart lie in the same banks.
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(Low), "=r"(High)
               : "r"(static_cast<unsigned>(
                   __cvta_generic_to_shared(&Rows[threadIdx.x % 16 * 8]))));
  using namespace nvcuda::wmma;
  fragment<accumulator, 16, 16, 16, float> Tile;
  fill_fragment(Tile, 1.5F);
  store_matrix_sync(reinterpret_cast<float *>(Out) + 256, Tile, 16,
                    mem_row_major);
  Out[threadIdx.x] = Low + High;
}

KERNEL textured(unsigned *Out, cudaTextureObject_t Texture) {
  Out[threadIdx.x] = tex1Dfetch<unsigned>(Texture, threadIdx.x) + 1;
}

template <unsigned Node, int Depth>
__device__ __forceinline__ void descend(unsigned Bits, unsigned *Out) {
  if constexpr (Depth == 0)
    atomicAdd(Out + Node, Node * Node);
  else if (Bits * (2 * Node + 1) & 64)
    descend<2 * Node, Depth - 1>(Bits, Out);
  else
    descend<2 * Node + 1, Depth - 1>(Bits, Out);
}

/// The first warp leaves whole, and the others in parts, by many exits.
KERNEL manyExits(unsigned *Out) {
  descend<1, 4>(threadIdx.x < 32 ? 0 : threadIdx.x, Out);
}

void show(const char *Name, unsigned *Out) {
  static unsigned Host[Words];
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(Host, Out, sizeof Host, cudaMemcpyDeviceToHost));
  unsigned Digest = 0;
  for (unsigned Word : Host)
    Digest = Digest * 31 + Word;
  std::printf("%s %u\n", Name, Digest);
  CHECK(cudaMemset(Out, 0, sizeof Host));
}

int main() {
  unsigned *Out = cf::test::deviceArray<unsigned>(Words);
  unsigned Host[32];
  for (unsigned I = 0; I < 32; ++I)
    Host[I] = 100 + I;
  CHECK(cudaMemcpyToSymbol(Table, Host, sizeof Host));
  Managed = 1000;

#define RUN(Kernel, Threads) (Kernel<<<1, Threads>>>(Out), show(#Kernel, Out))
  RUN(variables, 128);
  CHECK(cudaMemcpyFromSymbol(Host, Total, sizeof(unsigned)));
  std::printf("%u %u\n", Host[0], Managed);
  RUN(storePointers, 32);
  RUN(callPointers, 128);
  RUN(fused, 128);
  RUN(leavesEarly, 128);
  RUN(manyExits, 128);
  RUN(crowded, 1024);
  RUN(prints, 32);
  RUN(matrices, 128);

  cudaResourceDesc Resource = {};
  Resource.resType = cudaResourceTypeLinear;
  Resource.res.linear = {cf::test::deviceArray<unsigned>(128),
                         cudaCreateChannelDesc<unsigned>(), 512};
  cudaTextureDesc Reading = {};
  cudaTextureObject_t Texture = 0;
  CHECK(cudaCreateTextureObject(&Texture, &Resource, &Reading, nullptr));
  textured<<<1, 128>>>(Out, Texture);
  show("textured", Out);

  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Replay = nullptr;
  CHECK(cudaStreamCreate(&Stream));
  CHECK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  leavesEarly<<<1, 128, 0, Stream>>>(Out);
  CHECK(cudaStreamEndCapture(Stream, &Graph));
  CHECK(cudaGraphInstantiate(&Replay, Graph));
  for (int Round = 0; Round < 2; ++Round)
    CHECK(cudaGraphLaunch(Replay, Stream));
  show("graph", Out);
}
