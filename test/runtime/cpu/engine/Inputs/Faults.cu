// Runs the faulty kernel that its argument names, and prints the error. A test
// finds each fault's line by the comment on it.

#include "Check.h"

#include <cassert>
#include <csignal>
#include <string>
#include <sys/mman.h>

__device__ bool isCulprit() {
  return blockIdx.x == 2 && threadIdx.x == 5 && threadIdx.y == 1;
}

__global__ void wildRead(int *Out, int *Wild) {
  int *From = isCulprit() ? Wild : Out + 1;
  int Value = *From; // wildRead
  atomicMax(Out, Value + Out[2]);
}

__global__ void wildWrite(int *Out, int *Wild) {
  __syncthreads();
  (isCulprit() ? Wild : Out)[1] = 1; // wildWrite
}

/// The host runs this one on vectors. The array ends at the culprit's element.
__global__ void wildInStrip(int *Out, int *) {
  int Index = threadIdx.y * 32 + threadIdx.x;
  if (blockIdx.x == 2 && threadIdx.y == 1)
    Out[Index] += 1; // wildInStrip
}

__global__ void wildAtomic(int *Out, int *Wild) {
  atomicAdd(isCulprit() ? Wild : Out, 1); // wildAtomic
}

__global__ void wildShared(int *Out, int *) {
  __shared__ int Few[32];
  Few[isCulprit() ? 100000 : threadIdx.x] = 1; // wildShared
  __syncthreads();
  *Out = Few[0];
}

__global__ void wildCall(int *, int *Wild) {
  if (isCulprit())
    reinterpret_cast<void (*)()>(Wild)(); // wildCall
}

__global__ void wildCopy(int *Out, int *Wild) {
  if (isCulprit())
    memcpy(Out + 4, Wild, Out[0] + 9); // wildCopy
}

__global__ void wildFree(int *Out, int *) {
  if (isCulprit())
    free(Out); // wildFree
}

__global__ void oddOffset(int *Out, int *) {
  char *Bytes = reinterpret_cast<char *>(Out);
  *reinterpret_cast<int *>(Bytes + (isCulprit() ? 2 : 4)) = 1; // oddOffset
}

__global__ void oddArgument(int *, int *Odd) {
  if (isCulprit())
    *Odd = 1; // oddArgument
}

__global__ void oddVector(int *Out, int *) {
  __syncthreads();
  auto *To = reinterpret_cast<float4 *>(Out + (isCulprit() ? 2 : 4));
  *To = make_float4(Out[0], 1, 2, 3); // oddVector
}

__global__ void trapping(int *, int *) {
  if (isCulprit())
    __trap(); // trapping
}

__global__ void asserting(int *Out, int *) {
  assert(!isCulprit() || *Out == 7); // asserting
}

// clang-format off
__device__ __noinline__ int descend(int *Out) { return atomicOr(Out, 0) ? 9 : atomicOr(Out, descend(Out)); } // recursing
// clang-format on

__global__ void recursing(int *Out, int *) {
  if (isCulprit())
    *Out = descend(Out);
}

__global__ void mismatched(int *, int *) {
  if (isCulprit())
    __syncwarp();  // mismatched other
  __syncthreads(); // mismatched
}

__global__ void tooFew(int *, int *) {
  if (blockIdx.x == 2)
    asm volatile("bar.sync 3, 96;"); // tooFew
}

__global__ void spinning(int *, int *) {
  __shared__ volatile int Flag;
  Flag = 0;
  __syncthreads();
  if (isCulprit())
    while (Flag == 0) { // spinning other
    }
  __syncthreads(); // spinning
  Flag = 1;
}

__global__ void trying(int *, int *) {
  __shared__ unsigned long long Barrier;
  if (isCulprit())
    asm volatile( // trying other
        "{ .reg .pred p; mbarrier.init.b64 [%0], 1;"
        "L: mbarrier.try_wait.parity.b64 p, [%0], 0; @!p bra L; }" ::"l"(
            &Barrier));
  __syncthreads(); // trying
}

__global__ void locked(int *, int *) {
  __shared__ int Lock;
  Lock = 1;
  __syncthreads();
  if (isCulprit())
    while (atomicExch(&Lock, 1) != 0) { // locked other
    }
  __syncthreads(); // locked
  Lock = 0;
}

__global__ void endless(int *, int *) {
  if (isCulprit())
    for (;;) { // endless other
    }
  __syncthreads(); // endless
}

/// A GPU lets all of this pass.
__global__ void harmless(int *Out, int *) {
  __shared__ int Few[32];
  Few[threadIdx.x] = 0;
  __syncthreads();
  int Before = Few[threadIdx.x - 1];
  Out[1] = 1 / Out[0] + (threadIdx.x == 0 ? 0 : Before);
}

/// Counts what start-up left in the program's first arrays.
int countDirtyBytes() {
  int Dirty = 0;
  for (int Array = 0; Array < 16; ++Array) {
    char *volatile Bytes = static_cast<char *>(malloc(1200));
    for (int I = 0; I < 1200; ++I)
      Dirty += Bytes[I] != 0;
  }
  return Dirty;
}

int main(int, char **Arguments) {
  std::string Name = Arguments[1];
  if (Name == "fresh")
    return countDirtyBytes() != 0;
  signal(SIGSEGV, [](int) { _Exit(42); });
  int *Out = nullptr;
  CHECK(cudaMalloc(&Out, 64));
  CHECK(cudaMemset(Out, 0, 64));
  int *Wild = reinterpret_cast<int *>(0x40);
#define OFFER(Kernel)                                                          \
  if (Name == #Kernel)                                                         \
  Kernel<<<4, dim3(32, 2)>>>(Out, Wild)
  harmless<<<4, 32>>>(Out, Wild);
  CHECK(cudaDeviceSynchronize());
  OFFER(wildRead);
  OFFER(wildWrite);
  OFFER(wildAtomic);
  OFFER(wildShared);
  OFFER(wildCall);
  OFFER(wildCopy);
  OFFER(wildFree);
  OFFER(trapping);
  OFFER(asserting);
  OFFER(recursing);
  OFFER(mismatched);
  OFFER(tooFew);
  OFFER(spinning);
  OFFER(trying);
  OFFER(locked);
  OFFER(endless);
  OFFER(oddOffset);
  OFFER(oddVector);
  if (Name == "oddArgument")
    oddArgument<<<4, dim3(32, 2)>>>(Out, (int *)((char *)Out + 1));
  if (Name == "wildInStrip") {
    auto *Pages = static_cast<int *>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(Pages + 1024, 4096, PROT_NONE);
    wildInStrip<<<4, dim3(32, 2)>>>(Pages + 1024 - 37, Wild);
  }
  if (Name == "host")
    *static_cast<volatile int *>(Wild) = 1;
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
