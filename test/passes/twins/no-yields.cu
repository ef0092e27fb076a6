// No hook may make ptxas add a YIELD; see rewrite/sass/Yields.h.

// REQUIRES: nvdisasm
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{sm} =
// DEFINE: %{whose} = nvcc
// DEFINE: %{check} = %clang_cf -arch=sm_%{sm} --cf-defaults=%{whose} -O3 -cubin %s -o program.cubin && \
// DEFINE:   %clang_cf -arch=sm_%{sm} --cf-defaults=%{whose} -O3 -ptx %s -o program.ptx && \
// DEFINE:   %cf_build/test/rewrite/write_twins program.ptx addresses %{sm} watched- cubin && \
// DEFINE:   %python %S/Inputs/yields.py program.cubin
// REDEFINE: %{sm} = 80
// RUN: %{check}
// On later chips, `unread` yields only in clang's code.
// REDEFINE: %{whose} = clang
// REDEFINE: %{sm} = 90
// RUN: %{check}
// REDEFINE: %{sm} = 120
// RUN: %{check}

#define KERNEL extern "C" __global__ void

__device__ inline unsigned tally(unsigned *Bins, unsigned X) {
#pragma nounroll
  for (unsigned I = 0; I < threadIdx.x; ++I)
    X += atomicAdd(Bins + X % 64, 1);
  return X;
}
__device__ __noinline__ unsigned tallies(unsigned *Bins, unsigned X) {
  return tally(Bins, X);
}
__device__ __noinline__ unsigned count(unsigned *Bin, unsigned X) {
  int Fuel = 9;
  do {
    atomicAdd(Bin, 1);
    X = X * 5 + (X >> 7);
  } while (--Fuel > 0 && X % 3);
  return X;
}
__device__ __noinline__ unsigned mix(unsigned *Bins, unsigned X) {
  return Bins[X % 64] * 69069;
}
__device__ __noinline__ unsigned descend(unsigned *Bins, unsigned X) {
  return X < 2 ? X : mix(Bins, descend(Bins, X / 2)) + X;
}

KERNEL leaf(unsigned *Bins, unsigned X) {
  if (Bins[threadIdx.x])
    Bins[1] = tally(Bins, X);
}
KERNEL steered(unsigned *Bins, unsigned Trips) {
  for (unsigned I = 0; threadIdx.x % 2 && I < Trips; ++I)
    if (const unsigned Old = atomicAdd(Bins + threadIdx.x, 1); Old % 2)
      Bins[Old + 7] = Bins[Old * 3]++;
}
KERNEL callsFirst(unsigned *Bins, unsigned X) {
  if (Bins[threadIdx.x])
    Bins[1] = tally(Bins, mix(Bins, X));
}
KERNEL spins(unsigned *Lock) {
  while (atomicExch(Lock, 1) != 0) {
  }
  atomicExch(Lock, 0);
}
KERNEL unread(unsigned *Bins, unsigned X) {
  if (threadIdx.x % 3)
    Bins[0] = count(Bins + threadIdx.x, X + threadIdx.x);
  __syncthreads();
  Bins[threadIdx.x + 64] = 1;
}
KERNEL divides(double *Values, unsigned Trips) {
  for (unsigned I = threadIdx.x; I < Trips; ++I)
    Values[0] /= Values[I];
}
KERNEL flat(unsigned *Bins, unsigned X) {
  if (Bins[threadIdx.x])
    Bins[1] = mix(Bins, tallies(Bins, X));
}
KERNEL nested(unsigned *Bins, unsigned X) {
  if (Bins[threadIdx.x])
    Bins[1] = descend(Bins, tallies(Bins, X));
}
