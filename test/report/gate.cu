// A change that saves instructions and wastes sectors.
//
// clang-format off
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %clang_cf --cf-cpu -O2 '-DINDEX=Step * Stride + Thread' %s -o old && env CF_COLLECT=memory CF_OUTPUT=good ./old secret
// RUN: %clang_cf --cf-cpu -O2 '-DINDEX=Thread * 32 + Step' %s -o new && env CF_COLLECT=memory CF_OUTPUT=bad ./new
// DEFINE: %{exceeds} = bash -c '"$@" 2>&1; test $? = 1' -
//
// Each of 512 warps stores 4 sectors, and loads 32 times from 4 or from 32.
// RUN: %{exceeds} %counterflow diff good bad --fail-above 2% | FileCheck %s --check-prefix ALL
// RUN: %{exceeds} %counterflow diff --metric 'instructions, sectors' good bad --fail-above 2% | FileCheck %s --check-prefix ALL
// ALL: above the limit of 2%: sum, sectors: 67,584 -> 526,336 (+678.8%)
// RUN: %counterflow diff good bad --fail-above 2% --metric instructions,wavefronts
// RUN: env CF_OUTPUT=counted ./new && %counterflow diff good counted --fail-above 2% 2>&1 | grep 'leaves out what only one run has: .*sectors'
// RUN: %fails %counterflow diff good bad --metric sectors,speed | grep 'speed not in'
//
// RUN: %{exceeds} %counterflow diff good bad --fail-above 2% --format markdown | FileCheck %s --check-prefix MARKDOWN
// MARKDOWN: ### Counterflow: Above the limit of 2%
// MARKDOWN: | `sum` | `sectors` | 67,584 | 526,336 | +678.8% |
// MARKDOWN: `sectors` | 65,536 | 524,288 | +700.0% | `` Sum += In[INDEX]; // `a` \| <b> @c `` |
//
// RUN: %{exceeds} %counterflow diff good bad --fail-above 2% --format html -o page.html
// RUN: bash -c '! grep secret page.html'
// RUN: %if chromium %{ %python %S/Inputs/check_page.py comparison page.html %}
// RUN: %fails %counterflow diff good bad -o good/counterflow.prof && %counterflow report good
// clang-format on

#ifndef INDEX
#define INDEX Thread
#endif

extern "C" __global__ void sum(const float *In, float *Out, int Stride) {
  const int Thread = blockIdx.x * blockDim.x + threadIdx.x;
  float Sum = 0;
  for (int Step = 0; Step < 32; ++Step)
    Sum += In[INDEX]; // `a` | <b> @c
  Out[Thread] = Sum;
}

int main() {
  constexpr int Threads = 64 * 256;
  float *Values = nullptr;
  cudaMalloc(&Values, 33 * Threads * sizeof(float));
  sum<<<64, 256>>>(Values + Threads, Values, Threads);
  return cudaDeviceSynchronize();
}
