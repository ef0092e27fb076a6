// A kernel that the compiler cannot make fast, since for all it knows each
// store changes the next value to load. docs/guide/tuning.md moves the loads in
// its machine code; the checksum that the program prints stays the same.

#include <cstdio>
#include <vector>

constexpr int Blocks = 128, Threads = 128, Stride = Blocks * Threads;
constexpr int Size = 1024 * Stride;

extern "C" __global__ void twice(float *Out, const float *In) {
  int First = blockIdx.x * Threads + threadIdx.x;
#pragma unroll 1
  for (const float *End = (In += First) + Size; In < End; In += 4 * Stride) {
    for (int K = 0; K < 4; ++K)
      Out[First + K * Stride] = 2 * In[K * Stride];
    Out += 4 * Stride;
  }
}

int main() {
  std::vector<float> Values(Size);
  for (int Index = 0; Index < Size; ++Index)
    Values[Index] = static_cast<float>(Index % 1000);
  float *In = nullptr, *Out = nullptr;
  cudaMalloc(&In, sizeof(float) * Size);
  cudaMalloc(&Out, sizeof(float) * Size);
  cudaMemcpy(In, Values.data(), sizeof(float) * Size, cudaMemcpyHostToDevice);

  constexpr int Launches = 20;
  cudaEvent_t Start, Stop;
  cudaEventCreate(&Start);
  cudaEventCreate(&Stop);
  twice<<<Blocks, Threads>>>(Out, In);
  cudaEventRecord(Start);
  for (int Launch = 0; Launch < Launches; ++Launch)
    twice<<<Blocks, Threads>>>(Out, In);
  cudaEventRecord(Stop);

  if (cudaError_t Error = cudaMemcpy(Values.data(), Out, sizeof(float) * Size,
                                     cudaMemcpyDeviceToHost)) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(Error));
    return 1;
  }
  double Sum = 0;
  for (int Index = 0; Index < Size; ++Index)
    Sum += static_cast<double>(Values[Index]) * (Index % 7);
  float Milliseconds = 0;
  cudaEventElapsedTime(&Milliseconds, Start, Stop);
  std::printf("checksum %.0f, %.1f us\n", Sum, Milliseconds * 1000 / Launches);
}
