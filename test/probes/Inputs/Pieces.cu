// Inline PTX, halves and host threads. The argument says what to run.

#include "Check.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

using namespace cf::test;

extern "C" __global__ void pieces(unsigned *In, unsigned *Out) {
  __shared__ uint4 Tile[32];
  const unsigned I = threadIdx.x;
  const unsigned IsLow = I < 16;
  unsigned A = 0, B = 0, C = 0, D = 0, E = 0;
  // clang-format off
  asm volatile("ld.global.u32 %0, [%1+8];" : "=r"(E) : "l"(In + I)); // offset
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global.v4.u32 {%0, %1, %2, %3}, [%4]; }" : "+r"(A), "+r"(B), "+r"(C), "+r"(D) : "l"(In + 4 * I), "r"(IsLow)); // guarded
  const unsigned To = __cvta_generic_to_shared(Tile + I);
  asm volatile("cp.async.cg.shared.global [%0], [%1], %2, %3;" :: "r"(To), "l"(In + 4 * I), "n"(16), "r"(16 * IsLow)); // copied
  // clang-format on
  asm volatile("cp.async.wait_all;");
  Out[I] = A + B + C + D + E + atomicCAS(In + 128 + I, 0, 1); // swapped
}

extern "C" __global__ void spoil(char Kind, float Huge, float *Out) {
  const __half H = Huge;
  const __half2 Two(1, H);
  const __nv_bfloat16 Brain = Huge;
  if (Kind == 'l')
    *Out = H * __half(Out[1]); // half
  else if (Kind == 'i')
    *Out = (Two * __float2half2_rn(Out[1])).y; // pair
  else if (Kind == 'a')
    *Out = Brain * __nv_bfloat16(Out[1]); // brain
  else
    *Out = powf(Out[1] - 2, Out[2] + 0.5F); // power
}

extern "C" __global__ void idle() {}

int main(int Count, char **Words) {
  const std::string Work = Count > 1 ? Words[1] : "";
  if (Work == "threads") {
    const auto Launch = [](int Ctas) {
      for (int Round = 0; Round < 20; ++Round)
        idle<<<Ctas, 64, 0, cudaStreamPerThread>>>();
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    };
    std::thread Other(Launch, 300);
    Launch(200);
    Other.join();
  } else if (!Work.empty()) {
    spoil<<<1, 1>>>(Work[2], INFINITY, deviceArray<float>(3));
    CHECK(cudaDeviceSynchronize());
  } else {
    std::vector<unsigned> Values(1024);
    std::iota(Values.begin(), Values.end(), 0);
    // A probe finds the place of an address in it by its last 12 bits.
    auto *In = deviceArray<unsigned>(2048);
    In += -reinterpret_cast<uintptr_t>(In) % 4096 / 4;
    auto *Out = deviceArray<unsigned>(32);
    CHECK(cudaMemcpy(In, Values.data(), 4096, cudaMemcpyHostToDevice));
    pieces<<<1, 32>>>(In, Out);
    CHECK(cudaMemcpy(Values.data(), Out, 128, cudaMemcpyDeviceToHost));
    std::printf("sum %u\n", std::reduce(&Values[0], &Values[32]));
  }
}
