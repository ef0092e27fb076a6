// The instructions that nvcc 13 makes of these kernels, as far as they matter.

// RUN: %clang_cf --cf-plain -arch=sm_90 -ptx %s -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --implicit-check-not=.local \
// RUN:   --implicit-check-not=fence --implicit-check-not=call
// RUN: ptxas -arch=sm_90 %t.ptx -o %t.cubin

// RUN: %clang_cf --cf-plain -arch=sm_90 -ptx %s -o - -DOTHER -use_fast_math \
// RUN:   -rdc=true | FileCheck %s --check-prefix=OTHER

#define KERNEL extern "C" __global__ void
#define LANE threadIdx.x

#ifndef OTHER

// CHECK-DAG: .global {{.*}}Table[
// CHECK-DAG: .const {{.*}}Declared[
// CHECK-DAG: .extern .shared .align 16 {{.*}} Dynamic[]
__device__ const float Table[20000] = {1, 2, 3};
__constant__ const float Declared[4] = {1, 2, 3, 4};
extern __shared__ char Dynamic[];

// No kernel reaches this one, so what it calls need not exist.
__device__ int elsewhere();
__device__ int unreached() { return elsewhere(); }

// CHECK-LABEL: .entry tables(
// CHECK-DAG: ld.global.nc.b32
// CHECK-DAG: ld.const.b32
// CHECK-DAG: ld.shared.v4.b32
KERNEL tables(float *Out) {
  const float *Row = reinterpret_cast<float *>(Dynamic) + 4 * LANE;
  *Out = Table[LANE] + Declared[LANE] + Row[0] + Row[1] + Row[2] + Row[3];
}

// CHECK-LABEL: .entry copy(
// CHECK: ld.global.v4.b32
// CHECK-NOT: ld.global
// CHECK: st.global.v4.b32
// CHECK-NOT: st.global
KERNEL copy(float4 *Out, const float4 *In) { Out[LANE] = In[LANE]; }

// CHECK-LABEL: .entry copyLater(
// CHECK: ld.global.nc.v2.b64
// CHECK: bar.sync
// CHECK: st.global.v2.b64
KERNEL copyLater(double2 *Out, const double2 *In) {
  const double2 Pair = __ldg(In + LANE);
  __syncthreads();
  Out[LANE] = Pair;
}

// CHECK-LABEL: .entry changePart(
// CHECK: ld.global.v4.b32
// CHECK: st.global.v4.b32
KERNEL changePart(float4 *Data) {
  float4 Point = Data[LANE];
  Point.y += 1;
  Data[LANE] = Point;
}

struct alignas(16) Page {
  char Bytes[4096];
};

// CHECK-LABEL: .entry copyPage(
// CHECK-NOT: .b8
// CHECK: st.global.v4.b32
// CHECK-NOT: .b8
KERNEL copyPage(Page *Out, const Page *In) {
  Out[LANE] = In[LANE];
  Out[LANE + 32] = Page{};
}

// The sums stay in registers, and the loop over steps stays a loop.
// CHECK-LABEL: .entry tile(
// CHECK-COUNT-96: fma.rn.f32
// CHECK: bra
KERNEL tile(float *Out, const float *In, int Steps) {
  float Sums[12][8] = {};
  for (int Step = 0; Step < Steps; ++Step)
    for (int Row = 0; Row < 12; ++Row)
      for (int Column = 0; Column < 8; ++Column)
        Sums[Row][Column] += In[Step * 20 + Row] * In[Step * 20 + 12 + Column];
  for (int At = 0; At < 96; ++At)
    Out[At * 32 + LANE] = Sums[At / 8][At % 8];
}

// Four copies, and one for the trips that are left.
// CHECK-LABEL: .entry withBarrier(
// CHECK: [[LOOP:.L__BB[0-9_]+]]: {{.*}}Loop Header
// CHECK-COUNT-4: bar.sync
// CHECK-NOT: bar.sync
// CHECK: @%p{{[0-9]+}} bra [[LOOP]];
// CHECK: bar.sync
// CHECK-NOT: bar.sync
KERNEL withBarrier(float *Data, int Steps) {
  for (int Step = 0; Step < Steps; ++Step) {
    Data[LANE] += Data[Step];
    __syncthreads();
  }
}

// Inside another loop, the three trips that may be left are unrolled too.
// CHECK-LABEL: .entry nested(
// CHECK-COUNT-7: bar.sync
// CHECK-NOT: bar.sync
KERNEL nested(float *Data, int Rounds, int Steps) {
  for (int Round = 0; Round < Rounds; ++Round)
    for (int Step = 0; Step < Steps; ++Step) {
      Data[LANE] += Data[Step];
      __syncthreads();
    }
}

// A sum is made where it is written, so that its terms need no registers after.
// CHECK-LABEL: .entry early(
// CHECK: add.f32
// CHECK: bra
KERNEL early(float *Data, int Wanted) {
  const float Sum = Data[LANE] + Data[LANE + 32];
  if (Wanted > 1)
    __syncthreads();
  if (Wanted > 0)
    Data[LANE] = Sum;
}

// CHECK-LABEL: .entry strided(
// CHECK-NOT: div
// CHECK: st.global
// CHECK-NOT: st.global
KERNEL strided(float *Data, size_t Count) {
  for (size_t At = LANE; At < Count / 4; At += blockDim.x)
    Data[At] *= 2;
}

// CHECK-LABEL: .entry stridedBySigned(
// CHECK-COUNT-5: st.global
KERNEL stridedBySigned(float *Data, int Count, int Stride) {
  for (int At = LANE; At < Count; At += Stride)
    Data[At] *= 2;
}

#define TWICE(Code) Code Code
#define OFTEN(Code) TWICE(TWICE(TWICE(TWICE(TWICE(Code)))))

__device__ void large(float *Value) { OFTEN(OFTEN(*Value = *Value * *Value;)) }

// CHECK-LABEL: .entry inlines(
KERNEL inlines(float *Data) {
  float First = Data[0], Second = Data[1];
  large(&First);
  large(&Second);
  Data[0] = First - Second;
}

// CHECK-LABEL: .entry packed(
// CHECK-NOT: vadd4
KERNEL packed(unsigned *Data) { *Data = __vadd4(Data[0], Data[1]); }

// Even on request, so long a loop gets only four copies.
// CHECK-LABEL: .entry tooLong(
// CHECK-COUNT-4: st.volatile
// CHECK-NOT: st.volatile
KERNEL tooLong(volatile int *Data) {
#pragma unroll
  for (int At = 0; At < 40'004; ++At)
    Data[At] = At;
}

// CHECK-LABEL: .entry bits(
// CHECK-NOT: $L__
// CHECK: popc.b32
// CHECK-NOT: bra
// CHECK: ret;
KERNEL bits(unsigned *Data) {
  unsigned Count = 0;
  for (unsigned Word = Data[LANE]; Word != 0; Word &= Word - 1)
    ++Count;
  Data[LANE] = Count;
}

// CHECK-LABEL: .entry stops(
// CHECK-NOT: mov.pred
// CHECK: ret;
KERNEL stops(volatile float *Data) {
  int Last = 0;
  while (Last < 12 && Data[Last] > 0)
    ++Last;
#pragma unroll
  for (int At = 0; At < 12; ++At)
    if (Last == At)
      Data[20] = Data[At + 21];
}

// CHECK-LABEL: .entry swap(
// CHECK: atom.relaxed.gpu.global.cas.b32
KERNEL swap(int *Data) { Data[1] = atomicCAS(Data, 1, 2); }

// CHECK-LABEL: .entry follows(
// CHECK: st.global.b32
KERNEL follows(int **Rows) { Rows[0][LANE] = 1; }

// CHECK-LABEL: .entry followsItsOwn(
// CHECK: st.b32
KERNEL followsItsOwn(int **Rows) {
  __shared__ int Row[32];
  Rows[LANE] = Row;
  __syncthreads();
  Rows[0][LANE] = 1;
}

#else

// Another file's variable is aligned only as its type says.
// OTHER: .extern .shared .align 4 {{.*}} Sized[128]
extern __shared__ int Sized[32];

// Another file may call it.
// OTHER: .visible .func {{.*}}exported
__device__ int exported() { return Sized[1]; }

// OTHER-LABEL: .entry fast(
// OTHER: tanh.approx.f32
KERNEL fast(float *Data) { *Data = tanhf(*Data); }

// OTHER-LABEL: .entry ordered(
// OTHER: fence.sc.sys
KERNEL ordered(int *Data) {
  __atomic_compare_exchange_n(Data, Data + 1, 2, false, __ATOMIC_SEQ_CST,
                              __ATOMIC_SEQ_CST);
}

// Another file may have stored any address.
// OTHER-LABEL: .entry follows(
// OTHER: st.b32
KERNEL follows(int **Rows) { Rows[0][LANE] = 1; }

#endif
