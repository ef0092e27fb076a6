// Waits in inline PTX. Each counts its own tries, and gives up in the end. For
// each kernel, this prints its name and their sum.

#include "Check.h"

#include <cuda/barrier>

using U32 = unsigned;

constexpr U32 Ctas = 3;
constexpr U32 Threads = 96;
constexpr U32 Patience = 2000000;

struct Totals {
  U32 Tries, Sum, Lock, Turn;
};

__device__ U32 sharedAddress(const void *Pointer) {
  return __cvta_generic_to_shared(Pointer);
}

__device__ void prepare(U32 Barrier, U32 Arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(Barrier),
               "r"(Arrivals)
               : "memory");
}

__device__ void arrive(U32 Barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(Barrier) : "memory");
}

/// In the form that CUTLASS has.
__device__ __forceinline__ void await(U32 Barrier, U32 Parity, U32 &Tries) {
  asm volatile("{ .reg .pred p;\n"
               "WAIT: add.u32 %0, %0, 1;\n"
               "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\n"
               "setp.gt.or.u32 p, %0, %3, p; @p bra DONE;\n"
               "bra WAIT;\n"
               "DONE: }"
               : "+r"(Tries)
               : "r"(Barrier), "r"(Parity), "n"(Patience)
               : "memory");
}

/// The first thread copies 16 bytes at a time, and the other warps add them up.
__global__ void pipeline(Totals *T, const U32 *Ones) {
  __shared__ unsigned long long Barriers[2];
  __shared__ uint4 Stage;
  const U32 Full = sharedAddress(Barriers), Empty = Full + 8;
  if (threadIdx.x == 0) {
    prepare(Full, 1);
    prepare(Empty, Threads - 32);
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();
  U32 Tries = 0, Sum = 0;
  for (U32 Step = 0; Step < 100; ++Step)
    if (threadIdx.x == 0) {
      await(Empty, ~Step & 1, Tries);
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16;\n"
                   "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx"
                   "::bytes [%1], [%2], 16, [%0];" ::"r"(Full),
                   "r"(sharedAddress(&Stage)), "l"(Ones)
                   : "memory");
    } else if (threadIdx.x >= 32) {
      await(Full, Step & 1, Tries);
      Sum += Stage.w;
      arrive(Empty);
    }
  atomicAdd(&T->Tries, Tries);
  atomicAdd(&T->Sum, Sum);
}

/// A wait for a token, whose phase a late lane of the last warp completes.
__global__ void token(Totals *T) {
  __shared__ unsigned long long Barrier;
  const U32 At = sharedAddress(&Barrier);
  if (threadIdx.x == 0)
    prepare(At, Threads);
  __syncthreads();
  // This try must end, for the phase needs the thread that makes it.
  U32 IsOver = 0;
  if (threadIdx.x == Threads - 3)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], "
                 "0; selp.b32 %0, 1000, 0, p; }"
                 : "=r"(IsOver)
                 : "r"(At)
                 : "memory");
  U32 Tries = 0;
  asm volatile("{ .reg .pred p; .reg .b64 state;\n"
               "mbarrier.arrive.shared.b64 state, [%1];\n"
               "L: add.u32 %0, %0, 1;\n"
               "mbarrier.test_wait.shared.b64 p, [%1], state;\n"
               "setp.gt.or.u32 p, %0, %2, p; @!p bra L; }"
               : "+r"(Tries)
               : "r"(At), "n"(Patience)
               : "memory");
  atomicAdd(&T->Tries, Tries);
  atomicAdd(&T->Sum, 1 + IsOver);
}

/// Lanes of one warp take the lock in turn, so those that spin must give way.
__global__ void lock(Totals *T) {
  U32 Tries = 0;
  asm volatile("{ .reg .pred p; .reg .b32 old;\n"
               "L: add.u32 %0, %0, 1;\n"
               "atom.acquire.gpu.cas.b32 old, [%1], 0, 1;\n"
               "setp.eq.u32 p, old, 0; setp.gt.or.u32 p, %0, %2, p;\n"
               "@p bra MINE; nanosleep.u32 50; bra L;\n"
               "MINE: }"
               : "+r"(Tries)
               : "l"(&T->Lock), "n"(Patience)
               : "memory");
  ++T->Sum;
  asm volatile("st.release.gpu.b32 [%0], 0;" ::"l"(&T->Lock) : "memory");
  atomicAdd(&T->Tries, Tries);
}

__device__ __noinline__ U32 awaitTurn(U32 *Turn, U32 Own) {
  U32 Tries = 0;
  asm volatile("{ .reg .pred p; .reg .b32 now;\n"
               "L: add.u32 %0, %0, 1; ld.acquire.gpu.b32 now, [%1];\n"
               "setp.ne.u32 p, now, %2; setp.le.and.u32 p, %0, %3, p;\n"
               "@p bra L; }"
               : "+r"(Tries)
               : "l"(Turn), "r"(Own), "n"(Patience)
               : "memory");
  return Tries;
}

/// Every eighth thread of the grid waits for the one after it.
__global__ void turns(Totals *T) {
  if (threadIdx.x % 8 != 0)
    return;
  const U32 Own = (Ctas * Threads - 1 - blockIdx.x * Threads - threadIdx.x) / 8;
  atomicAdd(&T->Tries, awaitTurn(&T->Turn, Own));
  T->Sum += T->Sum == Own;
  asm volatile("st.release.gpu.b32 [%0], %1;" ::"l"(&T->Turn), "r"(Own + 1)
               : "memory");
}

__global__ void library(Totals *T) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ alignas(8) char Storage[sizeof(Barrier)];
  auto *Meeting = reinterpret_cast<Barrier *>(Storage);
  if (threadIdx.x == 0)
    init(Meeting, Threads);
  __syncthreads();
  for (U32 Step = 0; Step < 4; ++Step)
    Meeting->arrive_and_wait();
  atomicAdd(&T->Sum, 1);
}

/// Thread N goes round N + 1 times. It loads in the odd trips, 8 bytes beyond
/// its neighbour, and stores 8 bytes in the first.
__global__ void guarded(const U32 *Ones, unsigned long long *Out) {
  asm volatile("{ .reg .pred p; .reg .b32 i, odd, v; .reg .b64 w;\n"
               "mov.b32 i, 0; setp.eq.u32 p, i, 0; mov.b64 w, 0;\n"
               "L: @p st.global.b64 [%1], w;\n"
               "and.b32 odd, i, 1; setp.eq.u32 p, odd, 0; @p bra EVEN;\n"
               "ld.volatile.global.b32 v, [%0];\n"
               "EVEN: add.u32 i, i, 1; setp.gt.u32 p, i, %2; @!p bra L; }"
               :
               : "l"(Ones + 2 * threadIdx.x), "l"(Out + threadIdx.x),
                 "r"(threadIdx.x)
               : "memory");
}

__device__ __forceinline__ void jump(U32 &Sum, U32 Entry, bool Jumps) {
  asm volatile("{ .reg .pred p; T: .branchtargets A, B, A;\n"
               "setp.ne.u32 p, %2, 0; @p brx.idx %1, T;\n"
               "A: add.u32 %0, %0, 1;\n"
               "B: }"
               : "+r"(Sum)
               : "r"(Entry), "r"(U32{Jumps}));
}

/// Only the last jump leads a warp's lanes to different blocks.
__global__ void table(Totals *T) {
  const U32 Odd = threadIdx.x % 2;
  U32 Sum = 0;
  jump(Sum, 2 * Odd, true);
  jump(Sum, 2, Odd);
  jump(Sum, Odd, true);
  atomicAdd(&T->Sum, Sum);
}

/// A phase that has all its arrivals still waits for its bytes.
__global__ void bytes(Totals *T) {
  __shared__ unsigned long long Barriers[Threads];
  U32 Digits;
  asm volatile(
      "{ .reg .pred p; .reg .b64 state;\n"
      "mbarrier.init.shared.b64 [%1], 2;\n"
      "mbarrier.arrive.noComplete.shared.b64 state, [%1], 1;\n"
      "mbarrier.pending_count.b64 %0, state;\n"
      "mbarrier.expect_tx.shared.b64 [%1], 48;\n"
      "mbarrier.arrive.shared.b64 state, [%1];\n"
      "L: mbarrier.complete_tx.shared.b64 [%1], 16;\n"
      "add.u32 %0, %0, 10; mbarrier.test_wait.shared.b64 p, [%1], state;\n"
      "setp.gt.or.u32 p, %0, 90, p; @!p bra L; }"
      : "=&r"(Digits)
      : "r"(sharedAddress(Barriers + threadIdx.x))
      : "memory");
  atomicAdd(&T->Sum, Digits);
}

int main() {
  Totals *T = cf::test::deviceArray<Totals>(1);
  U32 *Ones = cf::test::deviceArray<U32>(64);
  const U32 Four[] = {1, 1, 1, 1};
  CHECK(cudaMemcpy(Ones, Four, sizeof Four, cudaMemcpyHostToDevice));
  auto Run = [&](const char *Name, U32 Sum, auto Kernel, auto... More) {
    Totals Found{};
    CHECK(cudaMemset(T, 0, sizeof *T));
    Kernel<<<Ctas, Threads>>>(T, More...);
    CHECK(cudaMemcpy(&Found, T, sizeof *T, cudaMemcpyDeviceToHost));
    REQUIRE(Found.Sum == Sum);
    std::printf("%s %u\n", Name, Found.Tries);
  };
  Run("pipeline", Ctas * (Threads - 32) * 100, pipeline, Ones);
  Run("token", Ctas * Threads, token);
  Run("lock", Ctas * Threads, lock);
  Run("turns", Ctas * Threads / 8, turns);
  Run("library", Ctas * Threads, library);
  Run("table", Ctas * Threads * 5 / 2, table);
  Run("bytes", Ctas * Threads * 32, bytes);
  guarded<<<1, 32>>>(Ones, cf::test::deviceArray<unsigned long long>(32));
  CHECK(cudaDeviceSynchronize());
}
