// Kernels whose traces can be worked out by hand. Each place of interest holds
// an opcode that appears nowhere else, so a trace spells a word:
//
//   a  brev    b  popc    c  clz    d  sad
//
//   traces [iterations of longLoop]

#include "Check.h"

// The empty statements keep the optimiser from merging or moving the marks.
#define HIDE(X) asm volatile("" : "+r"(X))
#define MARK(X, Value)                                                         \
  do {                                                                         \
    HIDE(X);                                                                   \
    X = Value;                                                                 \
    HIDE(X);                                                                   \
  } while (false)
#define A(X) MARK(X, __brev(X))
#define B(X) MARK(X, __popc(X))
#define C(X) MARK(X, __clz(X))
#define D(X) MARK(X, __usad(X, 7, 1))

__global__ void nestedLoops(unsigned *Out, int Outer, int Inner) {
  unsigned X = threadIdx.x;
  for (int I = 0; I < Outer; ++I) {
    A(X);
    for (int J = 0; J < Inner + I; ++J)
      B(X);
    C(X);
  }
  D(X);
  Out[threadIdx.x] = X;
}

__global__ void bothSides(unsigned *Out, unsigned Split) {
  unsigned X = threadIdx.x;
  A(X);
  if (threadIdx.x < Split)
    B(X);
  else
    C(X);
  __syncwarp();
  D(X);
  Out[threadIdx.x] = X;
}

/// The warp goes round as often as its slowest lane, which is not the first.
__global__ void unevenLoop(unsigned *Out) {
  unsigned X = threadIdx.x;
  A(X);
#pragma unroll 1
  for (unsigned I = 0; I < threadIdx.x % 6; ++I)
    B(X);
  __syncwarp();
  D(X);
  Out[threadIdx.x] = X;
}

__global__ void firstLanesExit(unsigned *Out) {
  unsigned X = threadIdx.x;
  A(X);
  if (threadIdx.x < 20)
    return;
  B(X);
  Out[threadIdx.x] = X;
}

__device__ __noinline__ unsigned descend(unsigned X, int Depth) {
  B(X);
  if (Depth)
    X = descend(X, Depth - 1);
  C(X);
  return X;
}

__global__ void callees(unsigned *Out, int Depth) {
  unsigned X = threadIdx.x;
  A(X);
  X = descend(X, Depth);
  D(X);
  Out[threadIdx.x] = X;
}

/// Spells the CTA's coordinates and the warp's number.
__global__ void position(unsigned *Out) {
  unsigned X =
      (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned Warp = X / 32;
  for (unsigned I = 0; I < blockIdx.x; ++I)
    A(X);
  for (unsigned I = 0; I < blockIdx.y; ++I)
    B(X);
  for (unsigned I = 0; I < blockIdx.z; ++I)
    C(X);
  for (unsigned I = 0; I < Warp; ++I)
    D(X);
  *Out = X;
}

/// Two trace points to an iteration on average, in no regular order.
__global__ void longLoop(unsigned *Out, unsigned N) {
  unsigned X = threadIdx.x;
#pragma unroll 1
  for (unsigned I = 0; I < N; ++I)
    if (I * 0x9e3779b9U >> 31)
      A(X);
    else
      B(X);
  Out[threadIdx.x] = X;
}

__device__ __noinline__ unsigned marked(unsigned X) {
  C(X);
  return X;
}

/// Nothing but the chip gathers the lanes after each round.
template <bool Calls>
__global__ void rejoining(unsigned *Out, unsigned Rounds) {
  unsigned X = threadIdx.x;
#pragma unroll 1
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    A(X);
    unsigned Trips = threadIdx.x % 4;
    HIDE(Trips);
#pragma unroll 1
    for (; Trips != 0; --Trips) {
      B(X);
      if (Calls)
        X = marked(X);
    }
    D(X);
  }
  Out[threadIdx.x] = X;
}

int main(int Argc, char **Argv) {
  auto *Out = cf::test::deviceArray<unsigned>(32);
  if (Argc > 1) {
    longLoop<<<1, 32>>>(Out, std::atoi(Argv[1]));
  } else {
    unevenLoop<<<1, 32>>>(Out);
    firstLanesExit<<<1, 32>>>(Out);
    rejoining<false><<<1, 32>>>(Out, 400);
    rejoining<true><<<1, 32>>>(Out, 5);
    callees<<<1, 32>>>(Out, 2);
    for (unsigned Split : {0, 32, 1, 31})
      bothSides<<<1, 32>>>(Out, Split);
    position<<<1, 1>>>(Out);
    position<<<2, 33>>>(Out);
    position<<<dim3(5, 6, 3), dim3(7, 5, 4)>>>(Out);
    position<<<dim3(1, 1, 9), dim3(16, 2, 2)>>>(Out);
    position<<<dim3(40, 3), 1024>>>(Out);
  }
  nestedLoops<<<1, 32>>>(Out, 3, 4);
  CHECK(cudaGetLastError());
  std::printf("%u\n", cf::test::fromDevice(Out + 3));
}
