// Edges that are counted somewhere else: wide choices where their arms meet,
// loops on their ways out, and all that a kernel holds at an exit.

#include "Shapes.h"

template <U32 Node, int Depth>
__device__ __forceinline__ void descend(U32 X, U32 *Out) {
  if constexpr (Depth == 0) {
    // Unlike stores, these cannot be joined into one.
    asm volatile("red.global.add.u32 [%0+%1], %2;" ::"l"(Out),
                 "n"(Node % 15 * 4), "n"(Node)
                 : "memory");
    if (Node % 5 == 0)
      tick();
  } else if (X >> (Node * 7 % 29) & 1) {
    descend<2 * Node + 1, Depth - 1>(X, Out);
  } else {
    descend<2 * Node, Depth - 1>(X, Out);
  }
}

__global__ void tree(Data D) { descend<1, 5>(input(D), output(D)); }

/// Some threads pass the trees by, and other counters lie on both sides of
/// them.
__global__ void treesAmongBranches(Data D) {
  U32 X = input(D);
  if (X % 3 == 0)
    tick();
  if (X % 7 != 0)
    descend<1, 7>(X, output(D));
  __syncthreads();
  descend<3, 5>(scramble(X), output(D));
  if (X % 5 == 0)
    tick();
}

/// Every CTA takes the same arms.
__global__ void treeByThread(Data D) {
  descend<1, 5>(scramble(threadInCta()), output(D));
  output(D)[15] = 1;
}

__device__ __noinline__ void calledTree(U32 X, U32 *Out) {
  descend<1, 5>(X, Out);
}

__global__ void treesInLoops(Data D) {
  U32 X = input(D);
  for (U32 I = X % 4; I; --I)
    calledTree(X = scramble(X), output(D));
  for (U32 I = X % 3; I; --I)
    descend<1, 5>(X = scramble(X), output(D));
}

#define ARM(N)                                                                 \
  case N:                                                                      \
    descend<N, 0>(X, output(D));                                               \
    break;
#define FIVE_ARMS(N) ARM(N) ARM(N + 1) ARM(N + 2) ARM(N + 3) ARM(N + 4)

__global__ void wideSwitch(Data D) {
  U32 X = input(D);
  switch (X % 29) {
    FIVE_ARMS(0) FIVE_ARMS(5) FIVE_ARMS(11) FIVE_ARMS(16) FIVE_ARMS(22)
  }
  output(D)[15] = X;
}

/// The first loop is counted ahead, and the second cannot be.
__global__ void exitsAmongLoops(Data D, U32 N) {
  U32 X = input(D);
  if (X % 11 == 0)
    asm volatile("exit;");
#pragma nounroll
  for (U32 I = X % 4 + N; I; --I)
    tick();
  __syncthreads();
#pragma nounroll
  for (U32 I = 0; I < N; ++I) {
    if ((X = scramble(X)) % 9 == 0)
      asm volatile("exit;");
    tick();
    __syncthreads();
  }
  output(D)[0] = X;
}

/// This one is no return, so the kernel holds no counter in a register.
__global__ void guardedExit(Data D, U32 N) {
  U32 X = input(D);
  for (U32 I = X % 3 + N; I; --I)
    tick();
  if (X % 4 == 0)
    asm volatile("exit;");
  asm volatile(
      "{ .reg .pred p; setp.lt.u32 p, %0, 50; @p exit; }" ::"r"(X % 256));
  descend<1, 4>(X, output(D));
}

/// Data ends these loops. Their indices tell the trips, unless they wrap.
__global__ void searches(Data D, int N) {
  U32 X = input(D);
  int Up = 0;
#pragma nounroll
  for (; Up < N && (X = scramble(X)) % 8; ++Up)
    tick();
  long long Down = X % 64;
#pragma nounroll
  for (; Down > -N; Down -= 4) {
    if ((X = scramble(X)) % 7 == 0)
      break;
#pragma nounroll
    for (int I = X % 5; I < N; I += 2) {
      if ((X = scramble(X)) % 61 == 0)
        return;
      if (X % 3 == 0)
        break;
      tick();
    }
  }
  U32 Wraps = X;
#pragma nounroll
  for (; (X = scramble(X ^ Wraps)) % 16; Wraps += 1U << 30)
    tick();
  output(D)[0] = Up + Down + Wraps;
}

__device__ __forceinline__ float fraction(U32 X) {
  return __uint_as_float(0x3f800000 | scramble(X) >> 9);
}

/// The plain kernel rounds this product, since an exit seems to lead to its
/// use.
__global__ void productBeforeExit(Data D) {
  U32 X = input(D);
  auto *Out = reinterpret_cast<float *>(output(D));
  float Product = fraction(X) * fraction(X + 1);
  if (X % 3 == 0) {
    Out[1] = Product + 1;
    asm volatile("exit;");
  }
  Out[0] = Product + (Out[2] - 2);
}

/// It fuses this one, since the other way never reaches the sum.
__global__ void productBesideExit(Data D) {
  U32 X = input(D);
  auto *Out = reinterpret_cast<float *>(output(D));
  float Value = fraction(X);
  if (X % 3) {
    Value *= fraction(output(D)[3] + X + 1);
  } else {
    Out[1] = 3;
    asm volatile("exit;");
  }
  Out[0] = Value + __uint_as_float(output(D)[2] | 0xc0000000);
}

#define LEAVE_IF(N)                                                            \
  if ((X = scramble(X)) % 16 == 0) {                                           \
    output(D)[(N) % 16] = N;                                                   \
    return;                                                                    \
  }                                                                            \
  __syncthreads();
#define FOUR_WAYS_OUT(N)                                                       \
  LEAVE_IF(N) LEAVE_IF(N + 1) LEAVE_IF(N + 2) LEAVE_IF(N + 3)

/// Too many returns for a flush at each.
__global__ void manyReturns(Data D) {
  U32 X = input(D);
  FOUR_WAYS_OUT(1)
  FOUR_WAYS_OUT(5) FOUR_WAYS_OUT(9) FOUR_WAYS_OUT(13) FOUR_WAYS_OUT(17) tick();
}

/// The loop's trips are worked out on its way to the return that the guard
/// takes too.
__global__ void guardThenSearch(Data D) {
  U32 X = input(D), *Out = output(D);
  if (X % 3 == 0)
    return;
  for (U32 I = X % 8; I < 9 + Out[15]; ++I)
    if (U32 Other = scramble(X + I); Other % 4)
      Out[Other % 8] = I;
}

/// Likewise the branches that each trip takes alike.
__global__ void edgesOfASweep(Data D, int Depth) {
  const U32 *In = D.In + threadInGrid();
  U32 *Out = output(D), Here = *In;
  for (int Z = 0; Z < Depth; ++Z) {
    U32 Above = Z + 1 < Depth ? Out[Z + 1] : Here;
    U32 Left = threadIdx.x > 0 ? In[-1] : Here;
    U32 Right = *In % 2 ? Out[15] : Here;
    Out[Z] = Here = scramble(Here + Left + 3 * Right + 5 * Above);
  }
}

int main() {
  RUN(tree);
  RUN(treesAmongBranches);
  RUN(treeByThread);
  RUN(treesInLoops);
  RUN(wideSwitch);
  RUN(exitsAmongLoops, 5U);
  RUN(guardedExit, 2U);
  RUN(searches, 12);
  RUN(productBeforeExit);
  RUN(productBesideExit);
  RUN(manyReturns);
  RUN(guardThenSearch);
  RUN(edgesOfASweep, 7);
}
