// Accesses whose reuse can be worked out. Each warp reads whole sectors.
//
// clang-format off
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %clang_cf --cf-cpu -O2 -I%cf_source/test/harness/include %s -o program
// RUN: env CF_COLLECT=addresses ./program
// RUN: %counterflow report --by reuse --format csv | FileCheck %s --check-prefix LINES
// RUN: %counterflow report --by reuse --format csv --l1 16K | FileCheck %s --check-prefix SMALL-L1
// RUN: %counterflow report --by cache --format csv --l1 16K --l2 16K | FileCheck %s --check-prefix SMALL
// RUN: %counterflow report --by cache --format csv --l1 1.5M --l2 200G | FileCheck %s --check-prefix HUGE
// RUN: %fails %counterflow report --by cache --l1=-1 | grep 'takes a size'
// RUN: %counterflow report --by reuse | grep 'Modelled, not measured'
// RUN: %if chromium %{ %counterflow html && %python %S/Inputs/check_page.py caches counterflow.html %}
// RUN: env CF_COLLECT=memory ./program && %fails %counterflow report --by reuse | grep CF_COLLECT=addresses
//
// Each of two sweeps asks for 3 x 1,024 sectors. The last two rounds hit in the
// first cache that holds 32 KiB.
// LINES: sweep,{{.*}},6144,32768,66.6{{[0-9]*}},2048,,0,65536,0
// LINES: sweep,{{.*}},8,,0,8,,100,0,256
// SMALL-L1: sweep,{{.*}},6144,32768,0,6144,32768,66.6{{[0-9]*}},65536,0
// SMALL: sweep,2,6152,32768,0,6152,32768,{{.*}},196608,256,16384,16384
//
// No cache is so large that a first use hits.
// HUGE: sweep,2,6152,32768,{{[0-9.]*}},2056,,{{[0-9.]*}},65536,256,1572864,214748364800
//
// Each SM reads 4 sectors twice, and DRAM gives them once. Then 80 are written.
// SMALL: share,1,160,{{[0-9]*}},25,120,{{.*}},128,2560,16384,16384
// clang-format on

#include "Check.h"

using namespace cf::test;

/// One warp goes three times over 32 KiB.
extern "C" __global__ void sweep(const float *In, float *Out) {
  float Sum = 0;
#pragma unroll 1
  for (int Step = 0; Step < 3 * 256; ++Step)
    Sum += In[Step % 256 * 32 + threadIdx.x];
  Out[threadIdx.x] = Sum;
}

/// Two warps in each CTA read the same 128 bytes.
extern "C" __global__ void share(const float *In, float *Out) {
  Out[blockIdx.x * 64 + threadIdx.x] = In[threadIdx.x % 32];
}

int main() {
  auto *In = deviceArray<float>(8192);
  auto *Out = deviceArray<float>(8192);
  for (int Round = 0; Round < 2; ++Round)
    sweep<<<1, 32>>>(In, Out);
  share<<<10, 64>>>(In, Out);
  CHECK(cudaDeviceSynchronize());
}
