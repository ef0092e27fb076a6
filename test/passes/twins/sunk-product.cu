// On clang's lines, the back end sinks a product through a jump table to the
// sum that uses it, and ptxas then fuses the two. It must do so in both twins.

// RUN: %clang_cf --cf-defaults=clang -O2 -arch=sm_90 -ptx %s -o - \
// RUN:   | FileCheck %s

// CHECK-LABEL: .entry arms(
// CHECK-NOT:   mul.f32
// CHECK:       brx.idx
// CHECK:       mul.f32
// CHECK-LABEL: .entry __cf_count_{{.*}}arms(
// CHECK-NOT:   mul.f32
// CHECK:       brx.idx
// CHECK:       mul.f32
// CHECK-LABEL: .entry __cf_trace_{{.*}}arms(
// CHECK-NOT:   mul.f32
// CHECK:       brx.idx
// CHECK:       mul.f32

extern "C" __global__ void arms(float *Out, const unsigned *Ways) {
  const float Value = Out[threadIdx.x];
  const float Square = Value * Value;
  Out[32] = Square + 1;
  switch (Ways[threadIdx.x]) {
  case 1:
    Out[33] = Square + 2;
    break;
  case 2:
    atomicAdd(Out + 34, 1);
    break;
  case 3:
    __threadfence();
    break;
  case 4:
    atomicExch(Out + 35, 2);
    break;
  case 5:
    __nanosleep(5);
    break;
  }
}
