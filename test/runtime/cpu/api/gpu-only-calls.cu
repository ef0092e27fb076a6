// A call that needs a GPU is an error of the link, in a program or a library,
// with its line and the part of CUDA that it belongs to. Naming a library that
// no reachable code calls is harmless.

// RUN: %clang_cf --cf-cpu -fPIC -c %s -o %t.o
// RUN: not %clang_cf --cf-cpu %t.o -lcuda -lcublas -o %t 2>&1 | FileCheck %s
// RUN: not %clang_cf --cf-cpu -shared %t.o -lcuda -o %t.so 2>&1 | FileCheck %s

// RUN: echo 'extern "C" int cublasInit();' > %t.cpp
// RUN: echo 'int unreached() { return cublasInit(); } int main() {}' >> %t.cpp
// RUN: %clang_cf --cf-cpu %t.cpp -lcudart -lcuda -lcublas -lcufft_static -o %t
// RUN: llvm-readelf -d %t | FileCheck %s --check-prefix=NEEDS
// NEEDS-NOT: libcu
// NEEDS: libc.so
// NEEDS-NOT: libcu

// A library may still leave its own functions to the program, under any name.
// RUN: echo 'void cudaHook(); void run() { cudaHook(); }' > %t.hook.c
// RUN: %clang_cf --cf-cpu -fPIC -shared %t.hook.c -o %t.so 2>&1 | count 0
// RUN: llvm-nm -D %t.so | FileCheck %s --check-prefix=HOOK
// HOOK: U cudaHook

// RUN: echo 'void cuMemFree_v2(); void run() { cuMemFree_v2(); }' > %t.c
// RUN: not %clang_cf --cf-cpu -shared %t.c -o %t.so 2>&1 | grep 'driver API'

#include <cuda.h>

int main() {
  void *Handle;
  cudaMalloc(&Handle, 4);
  // CHECK-NOT: cudaMalloc
  // CHECK: gpu-only-calls.cu:[[@LINE+1]]{{.*}} `cuInit'
  cuInit(0);
  // CHECK: gpu-only-calls.cu:[[@LINE+1]]{{.*}} `cudaDestroyTextureObject'
  cudaDestroyTextureObject(0);
}

// CHECK: --cf-cpu lacks textures and surfaces, {{.*}} cudaDestroyTextureObject;
// CHECK: --cf-cpu lacks the driver API, and the program calls cuInit;
