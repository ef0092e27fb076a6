// Sources that nvcc takes, and that plain clang refuses or gets wrong.

// RUN: %clang_cf -arch=sm_90 -DN=7 -DTHREAD_NUM=512 --extended-lambda -Wall -Werror -ptx -o %t.ptx %s 2>&1 | count 0
// RUN: FileCheck %s < %t.ptx
// RUN: not %clang_cf -arch=sm_80 -DN=7 -DTHREAD_NUM=512 -ptx -o %t.ptx %s 2>&1 | FileCheck %s --check-prefix=OLD
// OLD: the __cluster_dims__ of 'shaped' needs -arch=sm_90 or newer

// A source that takes two tries, with its output to a pipe.
// RUN: %clang_cf --extended-lambda -I %cf_source/test/harness/include -ptx -o - %S/Inputs/Spaces.cu \
// RUN:   | FileCheck %s --check-prefix=PIPED
// PIPED: .entry

// RUN: %clang_cf -E -Xcompiler -dM -DN=7 -DTHREAD_NUM=512 %s | FileCheck %s --check-prefix=MACROS
// MACROS: #define THREAD_NUM 512

// clang's headers neither trip over these names nor take them.
static_assert(N == 7 && THREAD_NUM == 512);
[[maybe_unused]] const int TBL_SIZE = 1, temper = 2;

#pragma nv_diag_suppress static_var_with_dynamic_init

extern "C" {

// CHECK-LABEL: .entry shaped(
// CHECK-DAG: .reqnctapercluster 7, 2, 1
// CHECK-DAG: .maxnreg 40
__global__ void __cluster_dims__(N, 2) __maxnreg__(40) shaped() {}

// CHECK-LABEL: .entry ordered(
// CHECK: ld.global.cg
// CHECK: st.global
// CHECK: ld.global.cg
// CHECK: atom.add.v2.f32
// CHECK: ret;
__global__ void ordered(unsigned long *P, float2 *Sum) {
  *P = __ldcg(P) + 1;
  P[1] = __ldcg(P);
#if __CUDA_ARCH__ >= 900
  atomicAdd(Sum, make_float2(1, 2));
#endif
}

#pragma clang diagnostic ignored "-Wreturn-type"
static __device__ int forgetful(float *To) { *To = 2; }

// The two pointers may be one.
// CHECK-LABEL: .entry punning(
// CHECK-COUNT-2: st.global
// CHECK: ld.global
// CHECK: ret;
__global__ void punning(int *Bits, float *Number) {
  Bits[0] = 1;
  forgetful(Number);
  Bits[1] = Bits[0];
}

struct Barrier {
  __device__ ~Barrier() { State = 0; }
  int State;
};

// CHECK-LABEL: .entry withDestructor(
// CHECK: atom.shared
__global__ void withDestructor(int *Out) {
  __shared__ Barrier Gate;
  *Out = [] { return atomicAdd(&Gate.State, 1); }();
}

struct Seven {
  int Value = 7;
};

// As under nvcc, no constructor runs.
// CHECK-LABEL: .entry withConstructor(
// CHECK-NOT: st.shared
// CHECK: malloc
// CHECK: ret;
__global__ void withConstructor(int **Out) {
  __shared__ Seven Table[2][4];
  __device__ __shared__ int Row;
  *Out = new int(Table[Row][threadIdx.x].Value);
}

// PTX has no constant that holds a shared variable's address.
// CHECK-LABEL: .entry buffered(
// CHECK: cvta.shared
// CHECK: ret;
__global__ void buffered() {
  __shared__ int Front[8], Back[8];
  int *Buffers[] = {Front, Back + 1};
  atomicAdd(Buffers[threadIdx.x], 1);
}

// CHECK-LABEL: .entry textured(
// CHECK: ld.global{{.*}}[Table]
// CHECK: tex.1d
texture<float> Table;
__global__ void textured(float *Out) { *Out = tex1Dfetch(Table, 1); }
}

main() {
  // clang-format off
  textured << <1, 1 >> >(nullptr);
  // clang-format on
  return isnan(1.0F);
}
