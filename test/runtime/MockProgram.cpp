// A program for the mock device: `mock_program SCENARIO [NUMBER]`. It registers
// its unit as the host pass would. test_backend.py checks what it leaves.

#include "abi/Abi.h"
#include "profile/format/ListingCodec.h"
#include "test/runtime/FailingHeap.h"
#include "test/runtime/mock/MockCuda.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace cf;
using mock::KernelSpec;
using mock::Work;

namespace {

constexpr KernelSpec Simple{"simple"};
constexpr KernelSpec Hungry{"hungry", {1024, 512, 256}, {16, 12, 8}};
constexpr KernelSpec Wide{"wide"};
constexpr KernelSpec Exits{"exits"};
constexpr KernelSpec Refused{"refused"};
constexpr KernelSpec Foreign{"_Z7foreignv"};

constexpr abi::KernelRecord Records[] = {{&Simple, Simple.Name},
                                         {&Hungry, Hungry.Name},
                                         {&Wide, Wide.Name},
                                         {&Exits, Exits.Name},
                                         {&Refused, Refused.Name}};
constexpr abi::UnitRecord Unit{abi::Version, std::size(Records), Records,
                               mock::UnitId};

/// Blocks `a` and `b` have counters 1 and 2, and loop through node 5.
profile::Listing makeListing() {
  using profile::FlowEdge;
  profile::Function F;
  for (const auto &[Label, Opcode] : {std::pair{"entry", "mov.b32"},
                                      {"a", "add.s32"},
                                      {"b", "ld.volatile.b32"},
                                      {"exit", "ret"}})
    F.Blocks.push_back({Label,
                        {{"", Opcode, "", 0}},
                        {},
                        {static_cast<uint32_t>(F.Blocks.size() + 1)}});
  F.Flow = {6,
            {{0, 1, FlowEdge::EveryThread},
             {1, 5},
             {5, 2, 1},
             {2, 5},
             {5, 3, 2},
             {3, 5},
             {5, 4},
             {4, 0}}};

  profile::Listing L;
  L.Positions.resize(1);
  L.Functions = {F};
  for (uint32_t Block = 0; Block < F.Blocks.size(); ++Block)
    L.TracePoints.push_back({0, Block, 0, 1});
  for (const abi::KernelRecord &Record : Records) {
    profile::Kernel &K = L.Kernels.emplace_back();
    K.Name = Record.Name;
    K.Functions = {0};
    K.ParameterCount = 1;
    K.CounterCount = Record.Handle == &Wide ? 5000 : 3;
    K.NeedsCollector = Record.Handle == &Exits;
    K.Refusal = Record.Handle == &Refused ? "it is too odd" : "";
  }
  return L;
}

int Number = 0;

cudaError_t launch(const KernelSpec &Kernel, unsigned Ctas, unsigned Threads,
                   Work What, cudaStream_t Stream = nullptr,
                   size_t Shared = 0) {
  void *Argument = &What;
  return cudaLaunchKernel(&Kernel, Ctas, Threads, &Argument, Shared, Stream);
}

cudaStream_t newStream() {
  cudaStream_t Stream = nullptr;
  cudaStreamCreate(&Stream);
  return Stream;
}

void show(int Status) { std::printf("status %d\n", Status); }

/// Loads OtherLibrary.cpp.
auto outOfSight() {
  return reinterpret_cast<void (*)(const void *Kernel, void **Arguments)>(
      dlsym(dlopen("libcf_mock_other.so", RTLD_LAZY), "launchOutOfSight"));
}

void sizes() {
  const auto Alone = [](const KernelSpec &Kernel, unsigned Ctas,
                        unsigned Threads, uint64_t Steps) {
    launch(Kernel, Ctas, Threads, {Steps});
    cudaStreamSynchronize(nullptr);
  };
  Alone(Simple, 1, 1, 1);
  Alone(Simple, 64, 1024, 2);
  Alone(Simple, 2049, 1, 3);
  Alone(Wide, 1000, 70, 4);
  Alone(Exits, 1, 1, 5);
}

/// Launch I has I % 5 + 1 steps.
void row() {
  for (int I = 0; I < Number; ++I)
    launch(Simple, I % 2 == 0 ? 3000 : 300, 64, {(I % 5) + 1U});
}

void rowBesideLibrary() {
  outOfSight();
  row();
}

void rowBesideStream() {
  static std::atomic<bool> Start{false};
  launch(Simple, 1, 1, {1, &Start}, newStream());
  row();
  Start = true;
}

/// Makes no further call before it is killed.
void rowThenSilence() {
  row();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  std::raise(SIGKILL);
}

void rowThenFault() {
  row();
  launch(Number % 2 == 0 ? Simple : Foreign, 300, 64, {1, nullptr, true});
  show(cudaStreamSynchronize(nullptr));
  std::exit(0);
}

/// Thread T launches CTAs of T + 1 threads, with 1 to 5 steps in turn.
void threads() {
  std::vector<std::jthread> Threads;
  Threads.reserve(8);
  for (unsigned T = 0; T < 8; ++T)
    Threads.emplace_back([T] {
      cudaStream_t Stream = newStream();
      for (int I = 0; I < Number; ++I)
        launch(Simple, I % 7 == 0 ? 3000 : 1, T + 1, {(I % 5) + 1U}, Stream);
      cudaStreamSynchronize(Stream);
    });
}

/// The first launch ends only after `Number` later ones.
void stuckFirst() {
  static std::atomic<bool> Start{false};
  launch(Simple, 1, 2, {1, &Start}, newStream());
  for (int I = 0; I < Number; ++I)
    launch(Simple, 1, 1, {1});
  cudaStreamSynchronize(nullptr);
  Start = true;
}

/// The slots of launches that wait for the last one pass the pool's budget.
void waitingSlots() {
  static std::atomic<bool> Start{false};
  for (int I = 0; I < 500; ++I)
    launch(Wide, 1, 1, {1, &Start});
  Start = true;
}

void endless() {
  static const std::atomic<bool> Never{false};
  launch(Simple, 1, 1, {1, &Never}, newStream());
  launch(Simple, 1, 1, {2});
}

void longTraces() {
  launch(Simple, 1, 1, {3});
  for (int I = 0; I < 2; ++I)
    launch(Simple, 1, 6, {static_cast<uint64_t>(Number)}, newStream());
}

void fault() {
  static std::atomic<bool> Start{false};
  launch(Simple, 3000, 1, {1});
  launch(Simple, 1, 1, {2, &Start, true});
  launch(Simple, 1, 1, {3});
  Start = true;
  if (Number == 0)
    std::exit(0);
  show(cudaStreamSynchronize(nullptr));
  show(launch(Simple, 1, 1, {4}));
  cudaDeviceReset();
  launch(Simple, 1, 1, {5});
}

void blockingFault() {
  launch(Simple, 1, 1, {1});
  show(launch(Simple, 1, 1, {2, nullptr, true}));
  show(launch(Simple, 1, 1, {3}));
  std::exit(0);
}

void fallbacks() {
  for (const unsigned Threads : {256, 512, 1024, 2048})
    show(launch(Hungry, 1, Threads, {1}));
}

void sharedMemory() {
  show(launch(Simple, 1, 1, {1}, nullptr, 100'000));
  cudaFuncSetAttribute(&Simple, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       100'000);
  show(launch(Simple, 1, 1, {2}, nullptr, 100'000));
}

void strangers() {
  for (int Round = 0; Round < 2; ++Round)
    for (const KernelSpec *Kernel : {&Refused, &Foreign, &Simple})
      launch(*Kernel, 1, 1, {1});
}

void noListing() {
  mock::setListing("not a listing");
  launch(Simple, 1, 1, {1});
}

void noMemory() {
  mock::exhaustMemory();
  show(launch(Simple, 1, 1, {1}));
}

cudaGraph_t chain(uint64_t Steps) {
  cudaGraph_t Graph = nullptr;
  cudaGraphCreate(&Graph, 0);
  for (const KernelSpec *Kernel : {&Simple, &Exits}) {
    Work What{Steps++};
    void *Argument = &What;
    const cudaKernelNodeParams Params{
        const_cast<KernelSpec *>(Kernel), 3000, 1, 0, &Argument, nullptr};
    cudaGraphNode_t Node = nullptr;
    cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Params);
  }
  return Graph;
}

void graphs() {
  cudaGraph_t Graph = chain(1);
  cudaGraphExec_t Exec = nullptr;
  cudaGraphInstantiate(&Exec, Graph, 0);
  cudaGraphDestroy(Graph);
  cudaGraphLaunch(Exec, nullptr);
  cudaGraphLaunch(Exec, nullptr);
  Graph = chain(5);
  cudaGraphExecUpdate(Exec, Graph, nullptr);
  cudaGraphDestroy(Graph);
  cudaGraphLaunch(Exec, nullptr);
  cudaGraphExecDestroy(Exec);
}

/// The mock refuses a replay in the per-thread stream.
void refusedReplay() {
  cudaGraphExec_t Exec = nullptr;
  cudaGraphInstantiate(&Exec, chain(1), 0);
  show(cudaGraphLaunch(Exec, cudaStreamPerThread));
  show(cudaGraphLaunch(Exec, nullptr));
}

CUfunction functionOf(const KernelSpec &Kernel) {
  CUfunction Function = nullptr;
  cudaGetFuncBySymbol(&Function, &Kernel);
  return Function;
}

CUkernel objectOf(const KernelSpec &Kernel) {
  CUkernel Object = nullptr;
  cudaGetKernel(&Object, &Kernel);
  return Object;
}

void launchBy(void *Call, void *Kernel, Work What, unsigned Shared = 0) {
  void *Argument = &What;
  show(reinterpret_cast<decltype(&cuLaunchKernel)>(Call)(
      static_cast<CUfunction>(Kernel), 1, 1, 1, 1, 1, 1, Shared, nullptr,
      &Argument, nullptr));
}

void *importedLaunch() { return reinterpret_cast<void *>(cuLaunchKernel); }

void driverLaunches() {
  launchBy(importedLaunch(), functionOf(Simple), {1});
  launchBy(importedLaunch(), objectOf(Simple), {2});
  launchBy(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuLaunchKernel"),
           functionOf(Simple), {3});
  void *EntryPoint = nullptr;
  cuGetProcAddress("cuLaunchKernel", &EntryPoint, CUDA_VERSION, 0, nullptr);
  launchBy(EntryPoint, functionOf(Simple), {4});

  Work Packed{5};
  size_t Bytes = sizeof Packed;
  void *Extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &Packed,
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &Bytes, CU_LAUNCH_PARAM_END};
  show(cuLaunchKernel(functionOf(Simple), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr,
                      Extra));
  for (int I = 0; I < Number; ++I)
    launchBy(importedLaunch(), functionOf(Foreign), {100});
}

/// The limit is raised through the function, and then lowered and raised
/// through the object.
void driverAttributes() {
  constexpr auto Limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  launchBy(importedLaunch(), functionOf(Simple), {1});
  cuFuncSetAttribute(functionOf(Simple), Limit, 60'000);
  show(launch(Simple, 1, 1, {2}, nullptr, 60'000));
  cuKernelSetAttribute(Limit, 100, objectOf(Simple), 0);
  show(launch(Simple, 1, 1, {9}, nullptr, 101));
  cuKernelSetAttribute(Limit, 70'000, objectOf(Simple), 0);
  launchBy(importedLaunch(), objectOf(Simple), {3}, 70'000);
}

void launchAllOfModule() {
  CUmodule Module = nullptr;
  cuFuncGetModule(&Module, functionOf(Simple));
  unsigned Count = 0;
  cuModuleGetFunctionCount(&Count, Module);
  std::vector<CUfunction> Functions(Count);
  cuModuleEnumerateFunctions(Functions.data(), Count, Module);
  for (CUfunction Function : Functions)
    launchBy(importedLaunch(), Function, {1});
}

void otherLibrary() {
  const auto Launch = outOfSight();
  Work What{100};
  void *Argument = &What;
  if (Number != 0)
    launch(Simple, 1, 1, {1});
  if (Number != 1)
    Launch(&Simple, &Argument);
}

void die(void * = nullptr) { std::raise(SIGKILL); }

/// Ten launches end behind one that never does. `Number` says how the program
/// hears of it.
void killedAfterWait() {
  static const std::atomic<bool> Never{false};
  launch(Simple, 1, 1, {1, &Never}, newStream());
  for (unsigned Steps = 1; Steps <= 10; ++Steps)
    launch(Simple, Steps % 2 != 0 ? 1 : 3000, 1, {Steps});
  if (Number == 0)
    cudaStreamSynchronize(nullptr);
  else if (Number == 1)
    cuStreamSynchronize(nullptr);
  else
    cuLaunchHostFunc(nullptr, die, nullptr);
  die();
}

/// The heap fails after `Number` allocations: once, or for good if that is
/// negative.
void failingHeap() {
  cudaGraph_t Graph = chain(4);
  test::FailsForGood = Number < 0;
  test::AllocationsLeft = std::abs(Number);
  show(launch(Simple, 1, 1, {1}));
  show(cudaFuncSetAttribute(
      &Simple, cudaFuncAttributeMaxDynamicSharedMemorySize, 100'000));
  launchBy(importedLaunch(), functionOf(Simple), {2}, 100'000);
  show(launch(Simple, 3000, 1, {3}));
  show(cudaStreamSynchronize(nullptr));
  cudaGraphExec_t Exec = nullptr;
  show(cudaGraphInstantiate(&Exec, Graph, 0));
  show(cudaGraphDestroy(Graph));
  show(cudaGraphLaunch(Exec, nullptr));
  show(cudaGraphLaunch(Exec, nullptr));
  show(cudaGraphExecDestroy(Exec));
  show(cudaStreamSynchronize(nullptr));
  std::printf("unused %ld\n", test::AllocationsLeft.load());
}

void forks() {
  for (int I = 0; I < 20; ++I) {
    launch(Simple, 1, 1, {1});
    if (fork() == 0)
      std::exit(0);
    wait(nullptr);
  }
}

void lateLaunch() { launch(Simple, 1, 1, {9}); }

} // namespace

int main(int Argc, char **Argv) {
  __cf_register_unit(&Unit);
  for (const KernelSpec *K :
       {&Simple, &Hungry, &Wide, &Exits, &Refused, &Foreign})
    mock::addKernel(*K);
  mock::setListing(profile::encodeListing(makeListing()));

  const std::map<std::string_view, void (*)()> Scenarios{
      {"sizes", sizes},
      {"row", row},
      {"rowBesideLibrary", rowBesideLibrary},
      {"rowBesideStream", rowBesideStream},
      {"rowThenSilence", rowThenSilence},
      {"rowThenFault", rowThenFault},
      {"threads", threads},
      {"stuckFirst", stuckFirst},
      {"waitingSlots", waitingSlots},
      {"endless", endless},
      {"longTraces", longTraces},
      {"fault", fault},
      {"blockingFault", blockingFault},
      {"fallbacks", fallbacks},
      {"sharedMemory", sharedMemory},
      {"strangers", strangers},
      {"noListing", noListing},
      {"noMemory", noMemory},
      {"graphs", graphs},
      {"refusedReplay", refusedReplay},
      {"driverLaunches", driverLaunches},
      {"driverAttributes", driverAttributes},
      {"launchAllOfModule", launchAllOfModule},
      {"otherLibrary", otherLibrary},
      {"killedAfterWait", killedAfterWait},
      {"failingHeap", failingHeap},
      {"forks", forks},
      {"duringExit", [] {
         std::atexit(lateLaunch);
         launch(Simple, 1, 1, {1});
       }}};
  Number = Argc > 2 ? static_cast<int>(std::strtol(Argv[2], nullptr, 10)) : 0;
  Scenarios.at(Argv[1])();

  cudaStreamSynchronize(nullptr);
  const mock::Statistics S = mock::statistics();
  rusage Usage{};
  getrusage(RUSAGE_SELF, &Usage);
  std::printf("steps %lu\nuntouched %lu\ncollectors %lu\nallocations %lu\n"
              "graphs %lu\npeak_kib %ld\n",
              S.Steps, S.UntouchedLaunches, S.Collectors, S.Allocations,
              S.LiveGraphs, Usage.ru_maxrss);
}
