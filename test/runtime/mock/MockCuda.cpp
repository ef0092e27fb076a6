// The calls of the driver and of the CUDA runtime, on the mock's device.

#include "test/runtime/mock/Device.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

#include <algorithm>
#include <array>
#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <fstream>
#include <list>
#include <map>
#include <utility>
#include <vector>

using namespace cf::mock;
using namespace cf::abi;

// The headers leave these types incomplete.
// NOLINTBEGIN(readability-identifier-naming)
struct CUfunc_st : Function {
  /// Null for the kernels of addKernel.
  CUmodule Module = nullptr;
};
/// One that was loaded from an image. It has a kernel of any name.
struct CUmod_st {
  Variant Kind;
  int Architecture;
  std::map<std::string, std::pair<KernelSpec, CUfunc_st>> Kernels = {};
};
struct CUkern_st {
  CUfunction Function;
};
struct CUstream_st : Stream {};
struct CUgraphNode_st {
  CUDA_KERNEL_NODE_PARAMS Params{};
  Work What;
  void *Argument = &What;
  CUgraphNode Previous = nullptr;
};
/// A chain of kernel nodes.
struct CUgraph_st {
  std::list<CUgraphNode_st> Nodes;
};
struct CUgraphExec_st {
  std::vector<CUgraphNode> Nodes;
  std::vector<Job> Jobs;
};
// NOLINTEND(readability-identifier-naming)

namespace {

struct State {
  std::mutex Mutex;
  std::map<const void *, std::array<CUfunc_st, 3>> Kernels;
  CUfunc_st Collect{{nullptr, Collector}};
  std::list<CUkern_st> Objects;
  std::list<CUmod_st> Modules;
  std::string Listing;
  std::list<CUstream_st> Streams{1};
  CUstream Default = &Streams.front();
  std::list<std::vector<uint64_t>> Memory;
  std::list<CUgraphExec_st> Executables;
  std::atomic<uint64_t> ContextId{1};
  std::atomic<bool> Exhausted{false};
  std::atomic<uint64_t> UntouchedLaunches{0};
  std::atomic<uint64_t> Collectors{0};
  std::atomic<uint64_t> Allocations{0};
  std::atomic<uint64_t> LiveGraphs{0};
};

/// Never destroyed, like its streams' threads.
State &S = *new State;

constexpr int Multiprocessors = 4;

CUresult health() {
  return HasFaulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

template <typename T, typename V> CUresult give(T *To, V Value) {
  *To = static_cast<T>(Value);
  return CUDA_SUCCESS;
}

CUstream streamOf(CUstream Handle) {
  return !Handle || Handle == CU_STREAM_LEGACY ? S.Default : Handle;
}

bool isLoaded(CUmodule Module) {
  return Module != reinterpret_cast<CUmodule>(&S);
}

CUfunction untouched(const void *Handle) {
  return &S.Kernels.at(Handle)[Untouched];
}

Job jobOf(CUfunction F, uint64_t Ctas, uint64_t Threads, void **Arguments) {
  Job J{F, Ctas, Threads, {}, {}};
  if (F->Kind != Collector)
    J.What = *static_cast<Work *>(*Arguments++);
  if (F->Kind != Untouched)
    J.Args = *static_cast<LaunchArgs *>(*Arguments);
  return J;
}

Job jobOf(const CUDA_KERNEL_NODE_PARAMS &P) {
  return jobOf(P.func, P.gridDimX, P.blockDimX, P.kernelParams);
}

void submit(CUstream Handle, const Job &J) {
  S.UntouchedLaunches += J.Kernel->Kind == Untouched;
  S.Collectors += J.Kernel->Kind == Collector;
  streamOf(Handle)->push(J);
  if (std::getenv("CUDA_LAUNCH_BLOCKING"))
    streamOf(Handle)->synchronize();
}

cudaError_t launchUntouched(const void *Kernel, dim3 Grid, dim3 Block,
                            void **Arguments, size_t Shared, CUstream Stream) {
  CUlaunchConfig Config{};
  Config.gridDimX = Grid.x;
  Config.blockDimX = Block.x;
  Config.sharedMemBytes = Shared;
  Config.hStream = Stream;
  return static_cast<cudaError_t>(
      cuLaunchKernelEx(&Config, untouched(Kernel), Arguments, nullptr));
}

} // namespace

void cf::mock::addKernel(const KernelSpec &Spec) {
  S.Kernels[&Spec] = {
      {{{&Spec, Untouched}}, {{&Spec, Counting}}, {{&Spec, Tracing}}}};
}

void cf::mock::setListing(const std::string &Encoded) {
  const uint64_t Length = Encoded.size();
  S.Listing.assign(reinterpret_cast<const char *>(&Length), sizeof Length);
  S.Listing += Encoded;
}

void cf::mock::exhaustMemory() { S.Exhausted = true; }

Statistics cf::mock::statistics() {
  return {StepsDone, S.UntouchedLaunches, S.Collectors, S.Allocations,
          S.LiveGraphs};
}

//===--- Contexts and memory ----------------------------------------------===//

CUresult cuCtxGetCurrent(CUcontext *C) {
  return give(C, reinterpret_cast<CUcontext>(&S));
}
CUresult cuCtxGetDevice(CUdevice *Device) { return give(Device, 0); }
CUresult cuCtxGetId(CUcontext, unsigned long long *Id) {
  return give(Id, S.ContextId.load());
}
CUresult cuCtxGetLimit(size_t *Value, CUlimit) { return give(Value, 1024); }
CUresult cuCtxSetLimit(CUlimit, size_t) { return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext *) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuCtxPushCurrent(CUcontext) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute, CUdevice) {
  return give(Value, Multiprocessors);
}
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *Name, int Size, CUdevice) {
  std::strncpy(Name, "Mock", Size);
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned *, int *IsActive) {
  return give(IsActive, 1);
}
CUresult cuDevicePrimaryCtxRetain(CUcontext *C, CUdevice) {
  return cuCtxGetCurrent(C);
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult, const char **Text) {
  return give(Text, "the mock's error");
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *) {
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *Free, size_t *Total) {
  *Total = size_t{1} << 30;
  return give(Free, S.Exhausted ? 0 : *Total);
}
CUresult cuMemAlloc(CUdeviceptr *Address, size_t Bytes) {
  if (S.Exhausted)
    return CUDA_ERROR_OUT_OF_MEMORY;
  ++S.Allocations;
  const std::scoped_lock Lock(S.Mutex);
  auto &Garbage = S.Memory.emplace_back((Bytes + 7) / 8, 0xbad);
  return give(Address, reinterpret_cast<CUdeviceptr>(Garbage.data()));
}
CUresult cuMemcpyDtoHAsync(void *To, CUdeviceptr From, size_t Bytes, CUstream) {
  std::memcpy(To, reinterpret_cast<void *>(From), Bytes);
  return health();
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr To, const void *From, size_t Bytes,
                           CUstream) {
  std::memcpy(reinterpret_cast<void *>(To), From, Bytes);
  return health();
}
CUresult cuMemHostRegister(void *, size_t, unsigned) {
  ++S.Allocations;
  return health();
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr *Address, void *Host, unsigned) {
  return give(Address, reinterpret_cast<CUdeviceptr>(Host));
}

//===--- Functions --------------------------------------------------------===//

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute A, CUfunction F) {
  if (A == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    return give(Value,
                F->Spec && !F->Module ? F->Spec->MaxThreads[F->Kind] : 1024);
  if (A == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    return give(Value, F->MaxDynamicShared);
  if (A == CU_FUNC_ATTRIBUTE_BINARY_VERSION && F->Module)
    return give(Value, F->Module->Architecture);
  return give(Value, 0);
}
CUresult cuFuncSetAttribute(CUfunction F, CUfunction_attribute, int Value) {
  return give(&F->MaxDynamicShared, Value);
}
CUresult cuFuncSetCacheConfig(CUfunction, CUfunc_cache) { return CUDA_SUCCESS; }
CUresult cuFuncGetModule(CUmodule *Module, CUfunction F) {
  for (const CUkern_st &Object : S.Objects)
    if (static_cast<const void *>(&Object) == F)
      return CUDA_ERROR_INVALID_HANDLE;
  return give(Module, F->Module ? F->Module : reinterpret_cast<CUmodule>(&S));
}
CUresult cuFuncGetName(const char **Name, CUfunction F) {
  const std::array Names{F->Spec ? F->Spec->Name : "", CountTwinPrefix,
                         TraceTwinPrefix, CollectorPrefix,
                         F->Spec ? F->Spec->Name : ""};
  return give(Name, Names.at(F->Kind));
}
CUresult cuFuncGetParamInfo(CUfunction, size_t, size_t *Offset, size_t *Size) {
  *Offset = 0;
  return give(Size, sizeof(Work));
}
CUresult cuKernelGetFunction(CUfunction *F, CUkernel Kernel) {
  for (const CUkern_st &Object : S.Objects)
    if (&Object == Kernel)
      return give(F, Object.Function);
  return CUDA_ERROR_INVALID_HANDLE;
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Ctas, CUfunction F,
                                                     int, size_t) {
  if (F->Module)
    return give(Ctas, 1);
  return give(Ctas, F->Spec->ResidentCtas[F->Kind] / Multiprocessors);
}

CUresult cuModuleLoadData(CUmodule *Module, const void *Image) {
  const int Architecture =
      static_cast<const Elf64_Ehdr *>(Image)->e_flags >> 8 & 0xff;
  return give(Module,
              &S.Modules.emplace_back(CUmod_st{Untouched, Architecture}));
}
/// Only the attached library calls it. Twins are kept as twin1.cubin and so on.
CUresult cuModuleLoadDataEx(CUmodule *Module, const void *Image, unsigned,
                            CUjit_option *, void **) {
  const std::string_view Text = static_cast<const char *>(Image);
  const bool IsTwin = Text.starts_with(ELFMAG);
  if (!IsTwin && Text.find(".entry __cf_collect(") == Text.npos)
    return CUDA_ERROR_NOT_SUPPORTED;
  *Module =
      &S.Modules.emplace_back(CUmod_st{IsTwin ? Rewritten : Collector, 0});
  if (const auto *Header = static_cast<const Elf64_Ehdr *>(Image); IsTwin)
    std::ofstream("twin" +
                  std::to_string(std::ranges::count(S.Modules, Rewritten,
                                                    &CUmod_st::Kind)) +
                  ".cubin")
        .write(
            Text.begin(),
            std::max(Header->e_phoff + (Header->e_phnum * sizeof(Elf64_Phdr)),
                     Header->e_shoff + (Header->e_shnum * sizeof(Elf64_Shdr))));
  return CUDA_SUCCESS;
}
CUresult cuModuleUnload(CUmodule) { return CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction *F, CUmodule Module, const char *Name) {
  if (isLoaded(Module) && Module->Kind == Collector)
    return give(F, &S.Collect);
  if (isLoaded(Module) && !std::string_view(Name).starts_with("__cf_")) {
    auto &[Own, Entry] = *Module->Kernels.try_emplace(Name).first;
    Entry.first.Name = Own.c_str();
    Entry.second = {{&Entry.first, Module->Kind}, Module};
    return give(F, &Entry.second);
  }
  if (Name == std::string(CollectorPrefix) + UnitId)
    return give(F, &S.Collect);
  for (auto &[Handle, Variants] : S.Kernels) {
    const std::string Suffix =
        std::string(UnitId) + "_" + Variants[Untouched].Spec->Name;
    if (Name == CountTwinPrefix + Suffix)
      return give(F, &Variants[Counting]);
    if (Name == TraceTwinPrefix + Suffix)
      return give(F, &Variants[Tracing]);
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetFunctionCount(unsigned *Count, CUmodule) {
  return give(Count, 1 + (3 * S.Kernels.size()));
}
CUresult cuModuleEnumerateFunctions(CUfunction *Into, unsigned Room, CUmodule) {
  std::vector<CUfunction> All{&S.Collect};
  for (auto &[Handle, Variants] : S.Kernels)
    for (CUfunc_st &F : Variants)
      All.push_back(&F);
  std::copy_n(All.begin(), std::min<size_t>(Room, All.size()), Into);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *Address, size_t *Bytes, CUmodule Module,
                           const char *Name) {
  if (isLoaded(Module) && !std::string_view(Name).starts_with("__cf_"))
    return give(Address, VariableAddress);
  if (std::string_view(Name).starts_with(VersionPrefix))
    return give(Bytes, VersionBytesWithoutYields);
  if (S.Listing.empty() || Name != std::string(ListingPrefix) + UnitId)
    return CUDA_ERROR_NOT_FOUND;
  *Bytes = S.Listing.size();
  return give(Address, reinterpret_cast<CUdeviceptr>(S.Listing.data()));
}

CUresult cuKernelSetAttribute(CUfunction_attribute Which, int Value,
                              CUkernel Object, CUdevice) {
  return cuFuncSetAttribute(Object->Function, Which, Value);
}

//===--- Streams ----------------------------------------------------------===//

CUresult cuStreamCreate(CUstream *Handle, unsigned) {
  const std::scoped_lock Lock(S.Mutex);
  return give(Handle, &S.Streams.emplace_back());
}
CUresult cuStreamGetId(CUstream Handle, unsigned long long *Id) {
  return give(Id, reinterpret_cast<uintptr_t>(Handle));
}
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus *Status) {
  return give(Status, CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuStreamQuery(CUstream) { return health(); }
CUresult cuStreamSynchronize(CUstream Handle) {
  streamOf(Handle)->synchronize();
  return health();
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *C, CUfunction F,
                          void **Arguments, void **) {
  if (HasFaulted)
    return health();
  if (F->Spec && !F->Module &&
      (std::cmp_greater(C->blockDimX, F->Spec->MaxThreads[F->Kind]) ||
       std::cmp_greater(C->sharedMemBytes, F->MaxDynamicShared)))
    return CUDA_ERROR_INVALID_VALUE;
  submit(C->hStream, jobOf(F, C->gridDimX, C->blockDimX, Arguments));
  return std::getenv("CUDA_LAUNCH_BLOCKING") ? health() : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction F, unsigned GridX, unsigned GridY,
                        unsigned GridZ, unsigned BlockX, unsigned BlockY,
                        unsigned BlockZ, unsigned Shared, CUstream Stream,
                        void **Arguments, void **Extra) {
  const CUlaunchConfig Config{GridX,  GridY,  GridZ,  BlockX,  BlockY,
                              BlockZ, Shared, Stream, nullptr, 0};
  CUfunction OfObject = nullptr;
  cuKernelGetFunction(&OfObject, reinterpret_cast<CUkernel>(F));
  return cuLaunchKernelEx(&Config, OfObject ? OfObject : F,
                          Extra ? Extra + 1 : Arguments, nullptr);
}

/// Calls it on the caller's thread.
CUresult cuLaunchHostFunc(CUstream Stream, CUhostFn Function, void *Data) {
  streamOf(Stream)->synchronize();
  Function(Data);
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *Name, void **Function, int, cuuint64_t,
                          CUdriverProcAddressQueryResult *) {
  *Function = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), Name);
  return *Function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

//===--- Graphs -----------------------------------------------------------===//

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode, CUgraph *) {
  return CUDA_ERROR_INVALID_VALUE;
}
CUresult cuGraphDestroy(CUgraph Graph) {
  delete Graph;
  --S.LiveGraphs;
  return CUDA_SUCCESS;
}
CUresult cuGraphGetNodes(CUgraph Graph, CUgraphNode *Nodes, size_t *Count) {
  if (Nodes)
    for (CUgraphNode_st &Node : Graph->Nodes)
      *Nodes++ = &Node;
  return give(Count, Graph->Nodes.size());
}
CUresult cuGraphNodeGetType(CUgraphNode, CUgraphNodeType *Type) {
  return give(Type, CU_GRAPH_NODE_TYPE_KERNEL);
}
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode Node, CUgraphNode *From,
                                       CUgraphEdgeData *, size_t *Count) {
  if (From)
    *From = Node->Previous;
  return give(Count, Node->Previous != nullptr);
}
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode, CUkernelNodeAttrID,
                                       CUkernelNodeAttrValue *) {
  return CUDA_SUCCESS;
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode Node,
                                    CUDA_KERNEL_NODE_PARAMS *Params) {
  return give(Params, Node->Params);
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec Exec, CUgraphNode Node,
                                        const CUDA_KERNEL_NODE_PARAMS *Params) {
  require(S.LiveGraphs > 0, "the node's graph to exist");
  Exec->Jobs.at(std::ranges::find(Exec->Nodes, Node) - Exec->Nodes.begin()) =
      jobOf(*Params);
  return CUDA_SUCCESS;
}

//===--- The CUDA runtime -------------------------------------------------===//

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *F, const void *Kernel) {
  *F = untouched(Kernel);
  return cudaSuccess;
}
cudaError_t cudaFuncSetAttribute(const void *Kernel, cudaFuncAttribute,
                                 int Value) {
  untouched(Kernel)->MaxDynamicShared = Value;
  return cudaSuccess;
}
cudaError_t cudaGetKernel(cudaKernel_t *Object, const void *Kernel) {
  *Object = &S.Objects.emplace_back(CUkern_st{untouched(Kernel)});
  return cudaSuccess;
}
cudaError_t cudaLaunchKernel(const void *Kernel, dim3 Grid, dim3 Block,
                             void **Arguments, size_t Shared, CUstream Stream) {
  return launchUntouched(Kernel, Grid, Block, Arguments, Shared, Stream);
}
cudaError_t cudaLaunchCooperativeKernel(const void *Kernel, dim3 Grid,
                                        dim3 Block, void **Arguments,
                                        size_t Shared, CUstream Stream) {
  if (std::cmp_greater(Grid.x, untouched(Kernel)->Spec->ResidentCtas[0]))
    return cudaErrorCooperativeLaunchTooLarge;
  return launchUntouched(Kernel, Grid, Block, Arguments, Shared, Stream);
}
cudaError_t cudaStreamCreate(CUstream *Handle) {
  return static_cast<cudaError_t>(cuStreamCreate(Handle, 0));
}
cudaError_t cudaStreamSynchronize(CUstream Handle) {
  return static_cast<cudaError_t>(cuStreamSynchronize(Handle));
}
cudaError_t cudaDeviceReset() {
  S.Default->synchronize();
  S.Memory.clear();
  HasFaulted = false;
  ++S.ContextId;
  return cudaSuccess;
}

cudaError_t cudaGraphCreate(CUgraph *Graph, unsigned) {
  *Graph = new CUgraph_st;
  ++S.LiveGraphs;
  return cudaSuccess;
}
cudaError_t cudaGraphDestroy(CUgraph Graph) {
  return static_cast<cudaError_t>(cuGraphDestroy(Graph));
}
cudaError_t cudaGraphAddKernelNode(CUgraphNode *Added, CUgraph Graph,
                                   const CUgraphNode *, size_t,
                                   const cudaKernelNodeParams *P) {
  CUgraphNode Previous = Graph->Nodes.empty() ? nullptr : &Graph->Nodes.back();
  CUgraphNode Node = *Added = &Graph->Nodes.emplace_back();
  Node->Previous = Previous;
  Node->What = *static_cast<Work *>(*P->kernelParams);
  Node->Params.func = untouched(P->func);
  Node->Params.gridDimX = P->gridDim.x;
  Node->Params.blockDimX = P->blockDim.x;
  Node->Params.gridDimY = Node->Params.gridDimZ = 1;
  Node->Params.blockDimY = Node->Params.blockDimZ = 1;
  Node->Params.kernelParams = &Node->Argument;
  return cudaSuccess;
}
cudaError_t cudaGraphExecUpdate(CUgraphExec Exec, CUgraph Graph,
                                cudaGraphExecUpdateResultInfo *) {
  Exec->Jobs.clear();
  for (const CUgraphNode_st &Node : Graph->Nodes)
    Exec->Jobs.push_back(jobOf(Node.Params));
  return cudaSuccess;
}
cudaError_t cudaGraphInstantiate(CUgraphExec *Exec, CUgraph Graph,
                                 unsigned long long) {
  *Exec = &S.Executables.emplace_back();
  for (CUgraphNode_st &Node : Graph->Nodes)
    (*Exec)->Nodes.push_back(&Node);
  return cudaGraphExecUpdate(*Exec, Graph, nullptr);
}
cudaError_t cudaGraphLaunch(CUgraphExec Exec, CUstream Handle) {
  if (Handle == CU_STREAM_PER_THREAD)
    return cudaErrorNotSupported;
  for (const Job &J : Exec->Jobs)
    submit(Handle, J);
  return cudaSuccess;
}
cudaError_t cudaGraphExecDestroy(CUgraphExec) { return cudaSuccess; }
