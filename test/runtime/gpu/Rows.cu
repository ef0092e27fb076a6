// Launches that follow each other with no other call between, so that each is
// published by the next.

#include "Scenario.h"

#include <csignal>
#include <unistd.h>

__global__ void tick(unsigned *Total, int Times) { addOnes(Total, Times); }

/// Has no loop. Every third thread executes an atomic.
__global__ void tickThirds(unsigned *Total) {
  const unsigned Cta = blockIdx.x + (gridDim.x * blockIdx.y);
  if ((threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * Cta)))) % 3 ==
      0)
    atomicAdd(Total, 1);
}

/// All threads fault, as soon as they can.
template <char How> __global__ void fail(unsigned *Total, size_t Far) {
  if (How == 't')
    __trap();
  if (How == 'l')
    *Total = Total[Far];
  if (How == 's')
    Total[Far + threadIdx.x] = 1;
  if (How == 'm')
    *reinterpret_cast<unsigned *>(reinterpret_cast<char *>(Total) +
                                  (Far >> 40)) = 1;
}

__global__ void firstCtaLingers(unsigned long long Nanoseconds) {
  unsigned long long Start = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(Start));
  for (unsigned long long Now = Start;
       blockIdx.x == 0 && Now - Start < Nanoseconds;)
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(Now));
}

/// Loads the kernels, which would otherwise interrupt the row.
template <typename... Kernels> static unsigned *prepare(Kernels... Each) {
  cudaFuncAttributes Ignored;
  (CHECK(cudaFuncGetAttributes(&Ignored, Each)), ...);
  return deviceArray<unsigned>(1);
}

/// Prints each launch's atomics.
static void shapes() {
  unsigned *Total = prepare(tick, tickThirds);
  const dim3 Grids[] = {1, 7, 132, {40, 30}, 5000, {1, 300}, 1};
  const dim3 Blocks[] = {1, 33, 256, {16, 5}, 1024};
  unsigned Expected[1500];
  for (unsigned I = 0; I < 1500; ++I) {
    const dim3 Grid = Grids[I % 7], Block = Blocks[I % 5];
    const unsigned Threads = Grid.x * Grid.y * Block.x * Block.y;
    if (I % 3 == 0)
      tick<<<Grid, Block>>>(Total, I % 4);
    else
      tickThirds<<<Grid, Block>>>(Total);
    Expected[I] = I % 3 == 0 ? Threads * (I % 4) : (Threads + 2) / 3;
  }
  CHECK(cudaDeviceSynchronize());
  for (const unsigned Atomics : Expected)
    std::printf("%u\n", Atomics);
}

static void tickFiveTimes(unsigned *Total, cudaStream_t Stream = nullptr) {
  for (int Times = 1; Times <= 5; ++Times)
    tick<<<100, 100, 0, Stream>>>(Total, Times);
}

/// The argument is the fault's letter, and then the number of CTAs.
static void fault() {
  auto *Fail = Argument[0] == 't'   ? fail<'t'>
               : Argument[0] == 'l' ? fail<'l'>
               : Argument[0] == 's' ? fail<'s'>
                                    : fail<'m'>;
  unsigned *Total = prepare(tick, Fail);
  // The first launch sets up the runtime, which takes longer than a row waits.
  tickFiveTimes(Total);
  tickFiveTimes(Total);
  Fail<<<std::atoi(Argument + 1), 128>>>(Total, size_t{1} << 40);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

static void destroyStream() {
  unsigned *Total = prepare(tick);
  for (int Round = 0; Round < 20; ++Round) {
    const cudaStream_t Stream = newStream();
    tickFiveTimes(Total, Stream);
    CHECK(cudaStreamDestroy(Stream));
    usleep(2000);
    CHECK(cudaDeviceSynchronize());
  }
  printTotal(Total);
}

/// Prints how many nodes were captured while no kernel was launched.
static void capture() {
  unsigned *Total = prepare(tick);
  const cudaStream_t Stream = newStream();
  tickFiveTimes(Total, Stream);
  CHECK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  usleep(20000);
  cudaGraph_t Graph = nullptr;
  CHECK(cudaStreamEndCapture(Stream, &Graph));
  size_t Nodes = 0;
  CHECK(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  std::printf("%zu\n", Nodes);
}

static void killAfterEvent() {
  unsigned *Total = prepare(tick);
  cudaEvent_t Event = nullptr;
  CHECK(cudaEventCreate(&Event));
  tickFiveTimes(Total);
  CHECK(cudaEventRecord(Event));
  CHECK(cudaEventSynchronize(Event));
  std::raise(SIGKILL);
}

static void times() {
  unsigned *Total = prepare(firstCtaLingers, tickThirds);
  for (int Round = 0; Round < 10; ++Round) {
    firstCtaLingers<<<2000, 64>>>(100'000);
    tickThirds<<<200, 64>>>(Total);
    usleep(400);
  }
  CHECK(cudaDeviceSynchronize());
}

int main(int Argc, char **Argv) {
  return runScenario(Argc, Argv,
                     {SCENARIO(shapes), SCENARIO(fault),
                      SCENARIO(destroyStream), SCENARIO(capture),
                      SCENARIO(killAfterEvent), SCENARIO(times)});
}
