// Built several times into one program, each time with another Name.h or NAME.

#if __has_include("Name.h")
#include "Name.h"
#endif
#if __CUDA_ARCH__ == 900
#include "only hopper.h"
#endif

static __device__ int Factor;

static __global__ void scale(int *X) {
  *X *= Factor;
#ifdef NEEDS_HOPPER
  asm volatile("wgmma.fence.sync.aligned;");
#endif
}

void NAME(int *X) {
  cudaMemcpyToSymbol(Factor, X, sizeof(int));
  scale<<<1, 1>>>(X);
}
