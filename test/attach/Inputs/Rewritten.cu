// Kernels whose twins are checked by disassembly. The mock driver gives each
// one parameter.

struct Arrays {
  float *X, *Y;
  int Count;
};

__device__ unsigned Hits;

extern "C" __global__ void straight(Arrays A) {
  A.Y[threadIdx.x] = 3 * A.X[threadIdx.x] + 1; // straight
}

__device__ __noinline__ float steps(float Value, int Count) {
  while (Value > 1 && Count-- > 0)
    Value = Value > 9 ? Value / 3 : sqrtf(Value);
  return Value;
}

extern "C" __global__ void winding(Arrays A) {
  __shared__ float2 Tile[64];
  if (threadIdx.x >= A.Count)
    return;
  Tile[threadIdx.x] = {steps(A.X[threadIdx.x], A.Count), 0};
  __syncthreads();
  const float2 Other = Tile[A.Count - threadIdx.x];
  if (Other.x > Other.y)
    A.Y[atomicAdd(&Hits, 1)] = Other.x;
}

extern "C" __global__ void nvjet_tst_64x8(Arrays A) { *A.Y = 1; }

extern "C" __global__ void ampere_gemm_128x64(Arrays A) { *A.Y = 2; }

extern "C" __global__ void ampere_sgemm_128x64_nn(Arrays A) { *A.Y = 3; }

extern "C" __global__ void joined(Arrays A) {
  __shared__ float Tile[1024];
  for (unsigned I = threadIdx.x; I < 1024; I += blockDim.x)
    Tile[I] = A.X[I];
  __syncthreads();
  const float *Own = Tile + 4 * threadIdx.x;
  A.Y[threadIdx.x] = Own[0] * Own[1] + Own[2] * Own[3];
}

extern "C" __global__ void strided(Arrays A) {
  __shared__ float Tile[1024];
  for (unsigned I = threadIdx.x; I < 1024; I += blockDim.x)
    Tile[I] = A.X[I];
  __syncthreads();
  A.Y[threadIdx.x] = Tile[4 * threadIdx.x];
}

int main() {
  Arrays A{};
  cudaMalloc(&A.X, 4096);
  cudaMalloc(&A.Y, 4096);
  joined<<<1, 256>>>(A);
  strided<<<1, 256>>>(A);
  return cudaDeviceSynchronize();
}
