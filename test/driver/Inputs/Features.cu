// What nvcc offers and plain clang with CUDA 13 does not. Exits with 0 if each
// gives the right value.

#include <cassert>

__device__ __managed__ int Total = 5;
static __managed__ float Halves[4];
extern __managed__ int Elsewhere;

struct Shape {
  __device__ virtual int sides() const = 0;
};
struct Square : Shape {
  __device__ int sides() const override { return 4; }
};

__global__ void oldWarpCalls() {
  int Lane = threadIdx.x;
  int Next = __shfl_down(Lane, 1);
  unsigned Odd = __ballot(Lane % 2);
  if (__any(Lane == 7) && Odd == 0xAAAAAAAA && Lane < 31)
    atomicAdd(&Total, Next - Lane);
}

__global__ void theRest() {
  Square S;
  const Shape &Any = S;
  __stcs(&Halves[1], __ldca(&Halves[0]) / 2);
  Elsewhere += Any.sides() + isnan(nanf(""));
}

extern __shared__ int Tile[32];
__device__ void fillTile();
extern "C" __device__ float fast_expf(float X);

__global__ void acrossFiles() {
  fillTile();
  __syncthreads();
  if (threadIdx.x == 0)
    Halves[2] = fast_expf(Tile[0] + Tile[1] + Tile[2] + Tile[3]);
}

const float Scale = 1.5F;
const int Cells = 4 * Scale;

__global__ void withBraces() {
  __shared__ char Row[Cells];
  extern __shared__ int Rest[];
  if (threadIdx.x + threadIdx.y == 0) {
    Rest[0] = gridDim.y * blockDim.y;
    atomicAdd(&Halves[3], sizeof(Row) * Rest[0]);
  }
}

int main() {
  Total += 100;
  Halves[0] = 3;
  oldWarpCalls<<<1, 32>>>();
  theRest<<<1, 1>>>();
  acrossFiles<<<1, 32>>>();
  withBraces<<<{1, 2}, {4, 5}, sizeof(int)>>>();
  assert(cudaThreadSynchronize() == cudaSuccess);
  assert(Halves[2] == 1 + 4 * 7 && Halves[3] == 2 * 6 * (2 * 5));
  assert(Total == 5 + 100 + 31);
  assert(Halves[1] == 1.5F);
  assert(Elsewhere == 10 + 4 + 1);
  cudaDeviceProp Properties;
  int Kilohertz = -1;
  cudaGetDeviceProperties(&Properties, 0);
  cudaDeviceGetAttribute(&Kilohertz, cudaDevAttrClockRate, 0);
  assert(Properties.clockRate == Kilohertz);
  assert(min(2, 3U) == 2 && max(1.5F, 1) == 1.5F && llmax(1, 2) == 2);
}
