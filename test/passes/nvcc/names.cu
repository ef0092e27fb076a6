// PTX cannot spell these names. Only those that the host must find matter.

// RUN: not %clang_cf -arch=sm_90 -c %s -o %t.o 2>&1 | FileCheck %s \
// RUN:   --implicit-check-not=error: --implicit-check-not=backtrace

// CHECK: error: the name of 'größer(int*)' is not ASCII
// CHECK: error: the name of 'Größe' is not ASCII

__device__ int Größe;
__device__ __noinline__ int fünf() { return 5 + Größe; }
__global__ void größer(int *Out) { *Out = fünf(); }
