// Failures name their cause, and leave no output.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: not %clang_cf -c %s 2>&1 | FileCheck %s --check-prefix=ASSEMBLY
// RUN: ls | count 0

__host__ __device__ inline void fence() {
  // ASSEMBLY: errors.cu:[[@LINE+1]]: error: in kernel 'publish(int*)': the inline assembly "mfence" is not PTX. {{.*}}#ifndef __CUDA_ARCH__
  asm volatile("mfence" ::: "memory");
}

__global__ void publish(int *Flag) {
  fence();
  *Flag = 1;
}

// RUN: not %clang_cf -c -DSURFACE %s 2>&1 | FileCheck %s --check-prefix=HINT
// HINT: clang_cf++: hint: CUDA 12 removed texture and surface references
#ifdef SURFACE
surface<void, 2> Table;
#endif

// A driver without its plugin never makes a plain build.
// RUN: mkdir -p bin lib/counterflow && cp %clang_cf %counterflow bin && cp -r %cf_lib/include lib/counterflow
// RUN: not %t/bin/clang_cf++ -c %s 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not %t/bin/counterflow doctor | FileCheck %s --check-prefix=MISSING
// MISSING: Counterflow{{Frontend|Passes}}.so is missing; build or install Counterflow again

// RUN: cp %cf_lib/CounterflowFrontend.so lib/counterflow
// RUN: echo damaged > lib/counterflow/CounterflowPasses.so
// RUN: not %t/bin/clang_cf++ -c %s 2>&1 | FileCheck %s --check-prefix=DAMAGED
// DAMAGED: unable to load plugin
// DAMAGED: hint: {{.*}}counterflow doctor
