// Kernels that share their module's variables with the host and with each
// other. The first argument names a scenario, which checks its own results.

#include "Check.h"

#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

using namespace cf::test;

__device__ unsigned Total;
static __device__ unsigned Table[4] = {1, 2, 3, 4};
__managed__ unsigned Managed = 5;
__constant__ unsigned Factors[4];

extern "C" __global__ void addUp(unsigned Amount) {
  atomicAdd(&Total, Amount * Table[threadIdx.x % 4]); // added
}

extern "C" __global__ void doubleAll() {
  static unsigned Calls;
  Total *= 2;
  Table[0] += ++Calls;
  Managed += Total;
}

extern "C" __global__ void scale(unsigned *Out) {
  Out[threadIdx.x] = 3 * Factors[threadIdx.x % 4];
}

extern "C" __global__ void speak(int Value) {
  auto *Kept = static_cast<int *>(malloc(sizeof(int)));
  *Kept = Value + static_cast<int>(threadIdx.x);
  if (threadIdx.x == 1)
    printf("kept %d\n", *Kept);
  free(Kept);
}

__device__ const unsigned *Kept;

extern "C" __global__ void keepAddress() { Kept = Factors + 1; }

extern "C" __global__ void readThrough(unsigned *Out) {
  *Out = *Kept + __ldg(Factors + 1);
}

/// Lane k adds k % 8 times, so lanes leave one by one.
extern "C" __global__ void uneven(float *Out) {
#pragma unroll 1
  for (unsigned Left = threadIdx.x % 8; Left != 0; --Left)
    Out[threadIdx.x] += 1;
}

/// It fills its 32 registers, and two of its CTAs fill an SM.
extern "C" __global__ __launch_bounds__(1024, 2) void crowded(unsigned *Data) {
  constexpr unsigned Count = 40;
  unsigned Values[Count];
  volatile unsigned *Own = Data + (blockIdx.x * 1024 + threadIdx.x) * Count;
#pragma unroll
  for (unsigned I = 0; I < Count; ++I)
    Values[I] = Own[I] + I;
#pragma unroll
  for (unsigned I = 0; I < Count; ++I)
    Own[I] = Values[Count - 1 - I];
}

/// Gives up after some seconds.
extern "C" __global__ void await(volatile int *Flags, int Seconds) {
  for (int Turn = 0; Turn < 2000 * Seconds && Flags[0] == 0; ++Turn)
    __nanosleep(1'000'000);
  Flags[1] = Flags[0];
}

extern "C" __global__ void release(volatile int *Flags) { Flags[0] = 1; }

extern "C" __global__ void stray(unsigned *Nowhere) { *Nowhere = 1; }

static unsigned total() {
  unsigned Value = 0;
  CHECK(cudaMemcpyFromSymbol(&Value, Total, sizeof Value));
  return Value;
}

static void variables() {
  addUp<<<1, 4>>>(1);
  doubleAll<<<1, 1>>>();
  doubleAll<<<1, 1>>>();
  addUp<<<1, 4>>>(1);
  REQUIRE(total() == 40 + 13 && Managed == 5 + 20 + 40);
  auto *Out = deviceArray<unsigned>(4);
  for (const unsigned Value : {7U, 9U}) {
    CHECK(cudaMemcpyToSymbol(Factors, &Value, sizeof Value, 2 * sizeof Value));
    scale<<<1, 4>>>(Out);
    REQUIRE(fromDevice(Out + 2) == 3 * Value);
  }
  speak<<<1, 40>>>(6);
  CHECK(cudaDeviceSynchronize());
}

static void constants() {
  auto *Out = deviceArray<unsigned>(4);
  keepAddress<<<1, 1>>>();
  const unsigned *Seen = nullptr;
  void *Own = nullptr;
  CHECK(cudaMemcpyFromSymbol(&Seen, Kept, sizeof Seen));
  CHECK(cudaGetSymbolAddress(&Own, Factors));
  REQUIRE(Seen == static_cast<unsigned *>(Own) + 1);
  for (const unsigned Value : {7U, 9U}) {
    CHECK(cudaMemcpyToSymbol(Factors, &Value, sizeof Value, sizeof Value));
    readThrough<<<1, 1>>>(Out);
    REQUIRE(fromDevice(Out) == 2 * Value);
  }
}

static void rows() {
  auto *Out = deviceArray<float>(1024);
  for (int Round = 0; Round < 20; ++Round)
    for (const auto &[Grid, Block] :
         {std::pair(dim3(1), dim3(8)), std::pair(dim3(3, 5, 2), dim3(8, 3, 4)),
          std::pair(dim3(5000), dim3(256)), std::pair(dim3(1, 700), dim3(64))})
      uneven<<<Grid, Block>>>(Out);
  CHECK(cudaDeviceSynchronize());
}

static void crowd() {
  int Sms = 0;
  CHECK(cudaDeviceGetAttribute(&Sms, cudaDevAttrMultiProcessorCount, 0));
  std::vector<unsigned> Values(Sms * 2 * 1024 * 40);
  auto *Data = deviceArray<unsigned>(Values.size());
  crowded<<<2 * Sms, 1024>>>(Data);
  CHECK(cudaMemcpy(Values.data(), Data, Values.size() * 4, cudaMemcpyDefault));
  for (size_t I = 0; I < Values.size(); ++I)
    REQUIRE(Values[I] == 39 - I % 40);
}

template <bool LoadsAhead> static void waits() {
  cudaFuncAttributes Unused;
  if (LoadsAhead) {
    CHECK(cudaFuncGetAttributes(&Unused, await));
    CHECK(cudaFuncGetAttributes(&Unused, release));
  }
  auto *Flags = deviceArray<int>(2);
  cudaStream_t Streams[2];
  for (cudaStream_t &Stream : Streams)
    CHECK(cudaStreamCreate(&Stream));
  await<<<1, 1, 0, Streams[0]>>>(Flags, LoadsAhead ? 1 : 30);
  release<<<1, 1, 0, Streams[1]>>>(Flags);
  REQUIRE(fromDevice(Flags + 1) == 1);
}

static void graph() {
  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Exec = nullptr;
  CHECK(cudaStreamCreate(&Stream));
  CHECK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  addUp<<<1, 4, 0, Stream>>>(1);
  addUp<<<2, 4, 0, Stream>>>(2);
  CHECK(cudaStreamEndCapture(Stream, &Graph));
  CHECK(cudaGraphInstantiate(&Exec, Graph));
  for (int Replay = 0; Replay < 3; ++Replay)
    CHECK(cudaGraphLaunch(Exec, Stream));
  REQUIRE(total() == 3 * (10 + 40));
}

static void threads() {
  std::vector<std::thread> All(4);
  for (std::thread &One : All)
    One = std::thread([] {
      for (int Launch = 0; Launch < 100; ++Launch)
        addUp<<<1, 4, 0, cudaStreamPerThread>>>(1);
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    });
  for (std::thread &One : All)
    One.join();
  REQUIRE(total() == 400 * 10);
}

static void resets() {
  for (int Round = 0; Round < 3; ++Round) {
    addUp<<<1, 4>>>(1);
    REQUIRE(total() == 10);
    CHECK(cudaDeviceReset());
  }
}

/// Its only child is its own, whatever else runs on its behalf.
static void forks() {
  const pid_t Child = fork();
  addUp<<<1, 4>>>(1);
  REQUIRE(total() == 10);
  if (Child != 0)
    REQUIRE(wait(nullptr) == Child && wait(nullptr) == -1);
}

static void faults() {
  for (int Launch = 0; Launch < 3; ++Launch)
    addUp<<<1, 4>>>(1);
  stray<<<1, 1>>>(nullptr);
  REQUIRE(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

int main(int, char **Arguments) {
  for (const auto &[Name, Run] :
       {std::pair("variables", &variables), std::pair("graph", &graph),
        std::pair("threads", &threads), std::pair("resets", &resets),
        std::pair("constants", &constants), std::pair("rows", &rows),
        std::pair("crowd", &crowd), std::pair("waits", &waits<true>),
        std::pair("blocks", &waits<false>), std::pair("forks", &forks),
        std::pair("faults", &faults)})
    if (std::string(Name) == Arguments[1])
      Run();
}
