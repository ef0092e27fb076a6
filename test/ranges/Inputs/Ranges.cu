// Launches in NVTX ranges, in the way that the argument names. Each thread of a
// launch does one FLOP and moves 8 bytes, so a range's FLOPs tell its launches.

#include "Check.h"

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <string>
#include <thread>

using cf::test::deviceArray;

__global__ void add(float *Data) { Data[threadIdx.x] += 1; }
__global__ void scale(float *Data) { Data[threadIdx.x] *= 3; }

static float *Data;

static void launch(int Threads) { add<<<1, Threads>>>(Data); }

static void launchIn(const char *Range, int Threads) {
  nvtxRangePushA(Range);
  launch(Threads);
  nvtxRangePop();
}

static void steps() {
  launch(1);
  for (int Step = 0; Step < 3; ++Step) {
    nvtxRangePushA("step");
    launchIn("forward", 2);
    nvtxRangePushA("idle");
    nvtxRangePop();
    nvtxRangePushA("backward");
    launch(4);
    scale<<<1, 64>>>(Data);
    nvtxRangePop();
    launch(8);
    nvtxRangePop();
  }
  scale<<<1, 16>>>(Data);
}

static void names() {
  launchIn("=cmd|'/c calc', \"x\" </script>", 1);
  nvtxRangePushW(L"größe");
  launch(2);
  nvtxRangePop();
  launchIn("aten::mm, seq = 7, op_id = 90", 4);
  launchIn("aten::mm, op_id = 91", 8);
  launchIn(nullptr, 16);

  // Each domain has its own stack.
  nvtxDomainHandle_t Domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t Event{};
  Event.version = NVTX_VERSION;
  Event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  Event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  Event.message.registered = nvtxDomainRegisterStringA(Domain, "sweep");
  nvtxRangePushA("outer");
  nvtxDomainRangePushEx(Domain, &Event);
  launch(32);
  nvtxRangePop();
  nvtxRangePop();
  launch(64);
  nvtxDomainRangePop(Domain);
  launch(128);
}

static void threads() {
  nvtxRangePushA("main");
  std::thread([] { launchIn("worker", 1); }).join();
  std::thread([] {
    pthread_setname_np(pthread_self(), "pt_autograd_0");
    launch(2);
  }).join();
  nvtxRangePop();

  const nvtxRangeId_t Phase = nvtxRangeStartA("phase");
  std::thread([Phase] {
    launchIn("worker", 4);
    nvtxRangeEnd(Phase);
  }).join();
  launch(8);
}

static void neverPopped() {
  for (int Depth = 0; Depth < 1000; ++Depth) {
    nvtxRangePushA("r");
    launch(1);
  }
}

static void overlapping() {
  for (int Request = 0; Request < 100; ++Request) {
    nvtxRangeStartA("request");
    launchIn("decode", 1);
  }
}

static void graph() {
  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Exec = nullptr;
  CHECK(cudaStreamCreate(&Stream));
  nvtxRangePushA("capture");
  CHECK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  add<<<1, 1, 0, Stream>>>(Data);
  add<<<1, 2, 0, Stream>>>(Data);
  CHECK(cudaStreamEndCapture(Stream, &Graph));
  CHECK(cudaGraphInstantiate(&Exec, Graph));
  nvtxRangePop();
  nvtxRangePushA("replay");
  CHECK(cudaGraphLaunch(Exec, Stream));
  nvtxRangePop();
}

int main(int, char **Arguments) {
  Data = deviceArray<float>(1024);
  const std::string Scenario = Arguments[1];
  if (Scenario == "steps")
    steps();
  else if (Scenario == "names")
    names();
  else if (Scenario == "threads")
    threads();
  else if (Scenario == "neverPopped")
    neverPopped();
  else if (Scenario == "overlapping")
    overlapping();
  else if (Scenario == "graph")
    graph();
  else
    launch(1);
  CHECK(cudaDeviceSynchronize());
  std::printf("%d\n", nvtxRangePushA("last"));
}
