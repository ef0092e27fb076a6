// clang copies a float4 as two halves. The finding names a cure, which works.
// nvcc's lines need none.
//
// clang-format off
// RUN: rm -rf %t && mkdir %t && cd %t && %clang_cf --cf-cpu --cf-defaults=clang -O2 %s -o program
// RUN: env CF_COLLECT=memory ./program
// RUN: %counterflow report --kernel whole --format json | grep 'copy member by member'
// RUN: %counterflow report --kernel byMember --format json | not grep uncoalesced
// RUN: %clang_cf --cf-cpu -O2 %s -o program && env CF_COLLECT=memory ./program
// RUN: %counterflow report --kernel whole --format json | not grep uncoalesced
// clang-format on

__global__ void whole(const float4 *In, float4 *Out) {
  Out[threadIdx.x] = In[threadIdx.x];
}

__global__ void byMember(const float4 *In, float4 *Out) {
  const float4 &From = In[threadIdx.x];
  Out[threadIdx.x] = make_float4(From.x, From.y, From.z, From.w);
}

int main() {
  float4 *Values = nullptr;
  cudaMalloc(&Values, 128 * sizeof(float4));
  whole<<<1, 64>>>(Values, Values + 64);
  byMember<<<1, 64>>>(Values, Values + 64);
  return cudaDeviceSynchronize();
}
