// The warnings of -Xcompiler cover what nvcc's host compiler would see.

// clang-format off
// RUN: %clang_cf -fsyntax-only --extended-lambda -Xcompiler -Wno-unused-function,-Wall,-Wextra %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// clang-format on

__global__ void kernel(int Unused) {}

template <class T> __device__ bool isLess(T A, unsigned B) { return A < B; }

struct Both {
  __device__ bool onDevice(int Unused) { return isLess(1, 2); }
  // CHECK-DAG: warning: unused parameter 'First'
  __host__ __device__ void hostFirst(int First) {}
  // CHECK-DAG: warning: unused parameter 'Last'
  __device__ __host__ void hostLast(int Last) {}
};

__device__ int Variable;
static void uncalled() {}

// CHECK-DAG: warning: unused parameter 'Host'
void host(int Host) {
  (void)[] __device__(int Unused){};
  // CHECK-DAG: warning: unused variable 'Behind'
  int Behind;
}
