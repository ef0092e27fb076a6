// Loops with so many counters that those get narrow fields, which must be
// flushed before they overflow. Each arm executes an opcode of its own, and the
// program prints how often it did.

#include "Check.h"

using namespace cf::test;
using U64 = unsigned long long;

constexpr int Arms = 4;

struct Walker {
  unsigned State;
  U64 Passes[Arms] = {};

  template <int Arm> __device__ void maybe(unsigned OneIn) {
    State = (State * 1664525) + 1013904223;
    if ((State >> 16) % OneIn != 0)
      return;
    unsigned Unused = State;
    if (Arm == 0)
      asm volatile("brev.b32 %0, %0;" : "+r"(Unused));
    if (Arm == 1)
      asm volatile("popc.b32 %0, %0;" : "+r"(Unused));
    if (Arm == 2)
      asm volatile("clz.b32 %0, %0;" : "+r"(Unused));
    if (Arm == 3)
      asm volatile("bfind.u32 %0, %0;" : "+r"(Unused));
    ++Passes[Arm];
  }

  __device__ void all() {
    maybe<0>(2);
    maybe<1>(3);
    maybe<2>(5);
    maybe<3>(101);
  }

  __device__ void addTo(U64 *Totals) const {
    for (int Arm = 0; Arm < Arms; ++Arm)
      atomicAdd(Totals + Arm, Passes[Arm]);
  }
};

__device__ Walker walker() { return {threadIdx.x + (977 * blockIdx.x)}; }

__global__ void oneLoop(U64 *Totals, int Trips) {
  Walker W = walker();
  for (int I = threadIdx.x % 7 * 1000; I < Trips; ++I)
    W.all();
  W.addTo(Totals);
}

__global__ void loopAfterLoop(U64 *Totals, int Trips) {
  Walker W = walker();
  for (int I = 0; I < Trips; ++I)
    W.all();
  if (threadIdx.x % 3 != 0)
    for (int I = 0; I < Trips / 2; ++I)
      W.all();
  for (U64 I = 0; I < Trips / 3; ++I)
    W.all();
  W.addTo(Totals);
}

/// The inner loop is nearly always left before the end of its first trip.
__global__ void leftEarly(U64 *Totals, int Trips) {
  Walker W = walker();
  // With a start that all lanes share, ptxas 13.0 keeps I in a uniform register
  // although they part, and the loop does not end.
  for (int I = threadIdx.x; I < Trips; ++I) {
    for (;;) {
      W.all();
      if (W.State >> 20 != 0)
        break;
      W.maybe<0>(7);
    }
    W.maybe<1>(11);
  }
  W.addTo(Totals);
}

/// Sums of trip counts, which are added outside the inner loop.
__global__ void longInnerLoops(U64 *Totals, int Trips) {
  Walker W = walker();
  for (int I = 0; I < 100; ++I) {
    W.all();
    const int Inner = ((Trips << 10) + I + blockIdx.x) & 0x3fffffff;
#pragma unroll 1
    for (int J = 0; J < Inner; ++J)
      asm volatile("{ .reg .b32 unused; cnot.b32 unused, 0; }");
    atomicAdd(Totals + Arms, Inner);
  }
  W.addTo(Totals);
}

int main() {
  for (auto *Kernel : {oneLoop, loopAfterLoop, leftEarly, longInnerLoops}) {
    auto *Totals = deviceArray<U64>(Arms + 1);
    Kernel<<<3, 40>>>(Totals, 200'001);
    for (int Arm = 0; Arm <= Arms; ++Arm)
      std::printf("%llu ", fromDevice(Totals + Arm));
    std::puts("");
  }
}
