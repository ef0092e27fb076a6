// genhtml takes the lcov export of templates, lambdas, and inlined and
// never-launched code. From lcov 2, it refuses a file that contradicts itself;
// check_lcov.py has those rules, for machines with an older genhtml.
//
// clang-format off
// REQUIRES: genhtml
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{level} =
// DEFINE: %{check} = %clang_cf --cf-cpu %{level} %s -o program && ./program \
// DEFINE:   && %counterflow export --format lcov -o out.info \
// DEFINE:   && genhtml --branch-coverage -o pages out.info \
// DEFINE:   && %python %S/Inputs/check_lcov.py out.info
// REDEFINE: %{level} = -O0 --cf-defaults=clang
// RUN: %{check}
// REDEFINE: %{level} = -O2
// RUN: %{check}
// RUN: FileCheck %s < out.info
// clang-format on

// CHECK-DAG: FNDA:0,_Z4fillILb1EEvPii
// CHECK-DAG: FNDA:32,_Z4fillILb0EEvPii
// The branch is only in the instance that never ran, on a line that did.
// CHECK-DAG: {{^}}DA:[[@LINE+3]],32
template <bool IsChecked> __global__ void fill(int *Out, int Count) {
  // clang-format off
  if (!IsChecked || threadIdx.x < Count) Out[threadIdx.x] = 1;
  // clang-format on
}

template <bool Waits> __global__ void startsLater(int *Out) {
  if constexpr (Waits)
    __syncthreads();
  Out[threadIdx.x] += 2;
}

// CHECK-DAG: FNDA:0,_Z4idlePi
__global__ void idle(int *Out) { Out[1] = Out[0]; }

__device__ int inlinedBelowIdle(int Value) { return (Value * 3) ^ 5; }

__global__ void nests(int *Out, int Mode) {
  const auto Rare = [](int Value)
                        __attribute__((noinline)) { return Value * 7; };
  int Value = inlinedBelowIdle(Out[threadIdx.x]);
  // CHECK-DAG: BRDA:[[@LINE+1]],0,{{[01]}},32
  if (Mode > 1)
    Value = Rare(Value);
  Out[threadIdx.x] = Value;
}

int main(int Count, char **) {
  int *Out = nullptr;
  cudaMalloc(&Out, 32 * sizeof(int));
  cudaMemset(Out, 0, 32 * sizeof(int));
  if (Count > 1) {
    fill<true><<<1, 32>>>(Out, Count);
    startsLater<true><<<1, 32>>>(Out);
    idle<<<1, 1>>>(Out);
  }
  fill<false><<<1, 32>>>(Out, Count);
  startsLater<false><<<1, 32>>>(Out);
  nests<<<1, 32>>>(Out, Count);
  return cudaDeviceSynchronize();
}
