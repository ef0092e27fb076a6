// Bulk and tensor copies. A tensor copy prints how many bytes of shared memory
// it changed. Its arguments are where the map is, the type, the interleave, the
// pixels of an im2col map or 0, and each axis's box and stride.

#include "Check.h"

#include <cstdint>
#include <cuda.h>
#include <dlfcn.h>
#include <string>
#include <vector>

constexpr int TileBytes = 40 << 10;
constexpr unsigned char Unwritten = 0xee;

struct alignas(1024) Landing {
  unsigned char Tile[TileBytes];
  uint64_t Barrier;
};

__constant__ CUtensorMap ConstantMap;

__device__ uint32_t shared(const void *Address) {
  return __cvta_generic_to_shared(Address);
}

__device__ void prepare(Landing &Here, uint32_t Expected) {
  for (int I = threadIdx.x; I < TileBytes; I += blockDim.x)
    Here.Tile[I] = Unwritten;
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], 1;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
                     shared(&Here.Barrier)),
                 "r"(Expected));
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
}

/// Gives up if the bytes that were expected do not come.
__device__ void await(Landing &Here) {
  for (uint32_t Tries = 0, IsDone = 0; Tries < 200 && !IsDone; ++Tries) {
    __nanosleep(20000);
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1],"
                 "  0; selp.b32 %0, 1, 0, p; }"
                 : "=r"(IsDone)
                 : "r"(shared(&Here.Barrier))
                 : "memory");
  }
  __syncthreads();
}

__device__ void countChanges(Landing &Here, unsigned *Changed) {
  await(Here);
  unsigned Count = 0;
  for (int I = threadIdx.x; I < TileBytes; I += blockDim.x)
    Count += Here.Tile[I] != Unwritten;
  atomicAdd(Changed, Count);
}

/// The first CTA sends Size bytes to both, and each writes half of them back.
extern "C" __global__ __cluster_dims__(2) void bulk(char *Data, uint32_t Size) {
  __shared__ Landing Here;
  prepare(Here, Size);
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %4, 0;"
               "@p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes.multicast::cluster [%0], [%1], %2, [%3], %5; }" ::"r"(
                   shared(Here.Tile)),
               "l"(Data), "r"(Size), "r"(shared(&Here.Barrier)),
               "r"(threadIdx.x + blockIdx.x), "h"(uint16_t{3})
               : "memory");
  await(Here);
  if (threadIdx.x == 0)
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(Data +
                                                                        Size),
        "r"(shared(Here.Tile)), "r"(Size / 2)
        : "memory");
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

#define LOAD(Shape, Coordinates, Offsets)                                      \
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %3, 0; @p cp.async.bulk."       \
               "tensor." Shape ".shared::cluster.global.mbarrier::complete_tx" \
               "::bytes [%0], [%1, {" Coordinates "}], [%2]" Offsets           \
               "; }" ::"r"(shared(Here.Tile)),                                 \
               "l"(Map), "r"(shared(&Here.Barrier)), "r"(threadIdx.x), "r"(0), \
               "h"(uint16_t{0})                                                \
               : "memory")

extern "C" __global__ void tensor(const __grid_constant__ CUtensorMap Own,
                                  const CUtensorMap *Other, bool IsConstant,
                                  int Rank, bool IsImage, unsigned *Changed) {
  __shared__ Landing Here;
  // The size is not told to the kernel, which waits until it gives up.
  prepare(Here, 2 * TileBytes);
  const CUtensorMap *Map = IsConstant ? &ConstantMap : Other ? Other : &Own;
  // Threads whose guard is false have no map.
  if (threadIdx.x != 0)
    Map = nullptr;
  if (IsImage)
    LOAD("4d.im2col", "%4, %4, %4, %4", ", {%5, %5}");
  else if (Rank == 1)
    LOAD("1d", "%4", "");
  else if (Rank == 2)
    LOAD("2d.tile", "%4, %4", "");
  else if (Rank == 3)
    LOAD("3d", "%4, %4, %4", "");
  else if (Rank == 4)
    LOAD("4d", "%4, %4, %4, %4", "");
  else
    LOAD("5d", "%4, %4, %4, %4, %4", "");
  countChanges(Here, Changed);
}

#define LOAD_AT(Place, Map, Modifier, Mask)                                    \
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::"     \
               "complete_tx::bytes" Modifier                                   \
               " [%0], [%1, {%3, %3}], [%2]" Mask                              \
               ";" ::"r"(shared(Here.Tile + 2048 * (Place))),                  \
               "l"(Map), "r"(shared(&Here.Barrier)), "r"(0), "h"(Ctas)         \
               : "memory")

struct MapPair {
  CUtensorMap Unused, Used;
};

/// Maps that cannot change. Each CTA makes seven copies and the first CTA one
/// more, which goes to both.
extern "C" __global__
__cluster_dims__(2) void fixed(const __grid_constant__ MapPair Own, int Trips,
                               uint16_t Ctas, unsigned *Changed) {
  __shared__ Landing Here;
  prepare(Here, 2 * TileBytes);
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  if (threadIdx.x == 0) {
    LOAD_AT(0, &Own.Used, "", "");
    for (int Trip = 0; Trip < Trips; ++Trip) {
      LOAD_AT(2 + 2 * Trip, &Own.Used, "", "");
      LOAD_AT(3 + 2 * Trip, &ConstantMap, "", "");
    }
    if (blockIdx.x == 0)
      LOAD_AT(1, &Own.Used, ".multicast::cluster", ", %4");
  }
  countChanges(Here, Changed);
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

#define DRIVER(Name)                                                           \
  reinterpret_cast<decltype(&Name)>(                                           \
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), #Name))

int main(int Count, char **Words) {
  char *Data = cf::test::deviceArray<char>(size_t{1} << 27);
  if (Count == 1) {
    bulk<<<2, 64>>>(Data, 4096);
    return cudaDeviceSynchronize();
  }

  const std::string Place = Words[1];
  const auto Type = static_cast<CUtensorMapDataType>(std::stoi(Words[2]));
  const auto Layout = static_cast<CUtensorMapInterleave>(std::stoi(Words[3]));
  const int Pixels = std::stoi(Words[4]);
  std::vector<uint32_t> Box, Steps;
  for (int At = 5; At + 1 < Count; At += 2) {
    Box.push_back(std::stoi(Words[At]));
    Steps.push_back(std::stoi(Words[At + 1]));
  }
  const cuuint64_t Extents[] = {256, 16, 16, 16, 16};
  const cuuint64_t Strides[] = {1 << 11, 1 << 15, 1 << 19, 1 << 23};
  const int Corner[3] = {};
  const auto Swizzle = Layout == CU_TENSOR_MAP_INTERLEAVE_32B
                           ? CU_TENSOR_MAP_SWIZZLE_32B
                           : CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMap Map;
  REQUIRE(CUDA_SUCCESS ==
          (Pixels ? DRIVER(cuTensorMapEncodeIm2col)(
                        &Map, Type, Box.size(), Data, Extents, Strides, Corner,
                        Corner, Box[0], Pixels, Steps.data(), Layout, Swizzle,
                        {}, {})
                  : DRIVER(cuTensorMapEncodeTiled)(
                        &Map, Type, Box.size(), Data, Extents, Strides,
                        Box.data(), Steps.data(), Layout, Swizzle, {}, {})));
  auto *InMemory = cf::test::deviceArray<CUtensorMap>(1);
  CHECK(cudaMemcpy(InMemory, &Map, sizeof Map, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpyToSymbol(ConstantMap, &Map, sizeof Map));
  auto *Changed = cf::test::deviceArray<unsigned>(1);
  if (Place == "fixed")
    fixed<<<2, 64>>>({{}, Map}, 3, 3, Changed);
  else
    tensor<<<1, 64>>>(Map, Place == "global" ? InMemory : nullptr,
                      Place == "constant", Box.size(), Pixels != 0, Changed);
  std::printf("%u\n", cf::test::fromDevice(Changed));
}
