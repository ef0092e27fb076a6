// No kernel of a --cf-cpu object would run under NVIDIA's runtime, so that link
// fails. A GPU's program on a machine with no driver is told of --cf-cpu.

// REQUIRES: no-driver
// RUN: %clang_cf --cf-cpu -c %s -o %t.o
// RUN: not %clangxx %t.o %cuda_libraries -lcudart -o %t 2>&1 | FileCheck %s
// CHECK: __cf_link_with_cf_cpu

// RUN: %clang_cf %s -o %t && %t 2>&1 | FileCheck %s --check-prefix=DRIVER
// DRIVER: warning: {{.*}} no NVIDIA driver here; build with --cf-cpu

__global__ void nothing() {}

int main() { nothing<<<1, 1>>>(); }
