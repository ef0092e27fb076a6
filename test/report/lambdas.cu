// The compiler numbers lambdas, so a new one renames the kernels of those below
// it. `diff` still compares each with itself.
//
// clang-format off
// RUN: rm -rf %t && mkdir -p %t/base %t/more %t/slow && cd %t
// RUN: grep -v '[/]/ extra' %s > base/app.cu
// RUN: cp %s more/app.cu
// RUN: sed 's/Out\[I\] = 1;/Out[I] = Out[I] * I + 1;/' %s > slow/app.cu
// RUN: bash -c 'for v in base more slow; do (cd $v && %clang_cf --cf-cpu -O2 app.cu && ./a.out) || exit; done'
// RUN: %counterflow diff base more --by kernel --format csv | FileCheck %s --check-prefix SAME
// RUN: bash -c '%counterflow diff base slow --fail-above 5%% 2>&1; test $? = 1' | FileCheck %s --check-prefix SLOW
// RUN: %counterflow diff more base --fail-above 0 2>&1 | FileCheck %s --check-prefix GONE
// clang-format on

// SAME:      kernel,old_instructions,new_instructions,change,
// SAME-NEXT: 'lambda'(int){{.*}},new{{$}}
// SAME-NEXT: 'lambda0'(int){{[^,]*}},[[FIRST:[1-9][0-9]*]],[[FIRST]],0,
// SAME-NEXT: 'lambda1'(int){{[^,]*}},[[SECOND:[1-9][0-9]*]],[[SECOND]],0,

// SLOW-NOT: above the limit{{.*}}'lambda0'
// SLOW:     above the limit of 5%: each<main::'lambda1'(int)>
// SLOW-NOT: above the limit{{.*}}'lambda0'

// GONE: did not launch 1 kernel of the old: each<main::'lambda'(int)>

template <class Function> __global__ void each(Function F) { F(threadIdx.x); }

int main() {
  float *Out = nullptr;
  cudaMalloc(&Out, 32 * sizeof(float));
  each<<<1, 2>>>([=] __device__(int I) { Out[I] = 7; }); // extra
  each<<<1, 32>>>([=] __device__(int I) { Out[I] = sinf(Out[I]); });
  each<<<1, 32>>>([=] __device__(int I) {
    Out[I + 0] += 2;
    __syncthreads();
    Out[I] = 1;
  });
  return cudaDeviceSynchronize();
}
