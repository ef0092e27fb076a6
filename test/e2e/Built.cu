// Kernels that run only if the build has done what nvcc's does. The argument
// names one.

#include "Check.h"

#include <cstring>
#include <cuda.h>

using namespace cf::test;

/// Takes more than the 64 registers that each of 1,024 threads may have.
extern "C" __global__ void hungry(unsigned *X, int Rounds) {
  unsigned Held[80];
#pragma unroll
  for (int I = 0; I < 80; ++I)
    Held[I] = X[I * 1024 + threadIdx.x] + 1;
  for (int Round = 0; Round < Rounds; ++Round)
#pragma unroll
    for (int I = 0; I < 80; ++I)
      Held[I] *= Held[79 - I] | 1;
#pragma unroll
  for (int I = 0; I < 80; ++I)
    X[I * 1024 + threadIdx.x] = Held[I];
}

/// Sees the other CTA's store only if its loads pass the L1 cache by.
extern "C" __global__ void overhear(int *Flags, int Zero) {
  if (blockIdx.x == 1) {
    for (int Try = 0; Try < 1000000 && atomicAdd(Flags + 64, 0) == 0; ++Try)
      continue;
    atomicExch(Flags, 1);
    return;
  }
  int Heard = Flags[0];
  atomicExch(Flags + 64, Heard + 1);
  for (int Try = 0; Try < 1000000 && Heard == 0; ++Try)
    Heard = Flags[Try * Zero];
  Flags[128] = Heard;
}

struct Tiles {
  CUtensorMap Map;
  int Column;
};

/// The parameter lacks __grid_constant__.
extern "C" __global__ void storeTile(Tiles To) {
  __shared__ alignas(128) int Tile[4];
  for (int &Value : Tile)
    Value = 7;
  asm volatile("fence.proxy.async;"
               "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group"
               " [%0, {%1}], [%2];"
               "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
               :
               : "l"(&To.Map), "r"(To.Column),
                 "r"(unsigned(__cvta_generic_to_shared(Tile)))
               : "memory");
}

static Tiles tilesOf(int *Array) {
  void *Encode = nullptr;
  CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &Encode,
                                         12000, cudaEnableDefault));
  Tiles To{{}, 8};
  const cuuint64_t Size = 16, Stride = 64;
  const cuuint32_t Box = 4, Step = 1;
  REQUIRE(reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(Encode)(
              &To.Map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, Array, &Size, &Stride,
              &Box, &Step, {}, {}, {}, {}) == CUDA_SUCCESS);
  return To;
}

int main(int, char **Words) {
  int *X = deviceArray<int>(80 * 1024);
  if (std::strcmp(Words[1], "hungry") == 0) {
    hungry<<<1, 1024>>>(reinterpret_cast<unsigned *>(X), 2);
    CHECK(cudaGetLastError());
    REQUIRE(fromDevice(X + 5000) == 1);
  } else if (std::strcmp(Words[1], "overhear") == 0) {
    overhear<<<2, 1>>>(X, 0);
    REQUIRE(fromDevice(X + 128) == 1);
  } else {
    storeTile<<<1, 1>>>(tilesOf(X));
    REQUIRE(fromDevice(X + 7) == 0 && fromDevice(X + 8) == 7);
  }
}
