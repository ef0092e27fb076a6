// What each call of the driver tells the back end. A route takes the back end,
// the call, and then the call's own arguments.

#include "runtime/link/DriverWrappers.h"

#include "runtime/core/Session.h"
#include "runtime/gpu/backend/Backend.h"
#include "runtime/gpu/driver/KernelLists.h"
#include "runtime/link/Allocations.h"
#include "runtime/link/AnyArguments.h"

#include <array>

namespace cf::runtime::gpu {
namespace {
namespace route {

using enum DefaultStream;

template <DefaultStream Default>
void launchEx(Backend &B, RealCall &Real, const CUlaunchConfig *Given,
              CUfunction Kernel, void **Pointers, void **Extra) {
  if (!Given)
    return;
  CUlaunchConfig Config = *Given;
  Config.hStream = explicitStream(Config.hStream, Default);
  B.launch({Kernel}, Config, {Pointers, Extra}, Real);
}

template <DefaultStream Default>
void launch(Backend &B, RealCall &Real, CUfunction Kernel, unsigned GridX,
            unsigned GridY, unsigned GridZ, unsigned BlockX, unsigned BlockY,
            unsigned BlockZ, unsigned Shared, CUstream Stream, void **Pointers,
            void **Extra) {
  const CUlaunchConfig Config{GridX,  GridY,  GridZ,  BlockX,  BlockY,
                              BlockZ, Shared, Stream, nullptr, 0};
  launchEx<Default>(B, Real, &Config, Kernel, Pointers, Extra);
}

template <DefaultStream Default>
void launchCooperative(Backend &B, RealCall &Real, CUfunction Kernel,
                       unsigned GridX, unsigned GridY, unsigned GridZ,
                       unsigned BlockX, unsigned BlockY, unsigned BlockZ,
                       unsigned Shared, CUstream Stream, void **Pointers) {
  CUlaunchAttribute Cooperative{};
  Cooperative.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  Cooperative.value.cooperative = 1;
  const CUlaunchConfig Config{GridX,  GridY,  GridZ,  BlockX,       BlockY,
                              BlockZ, Shared, Stream, &Cooperative, 1};
  launchEx<Default>(B, Real, &Config, Kernel, Pointers, nullptr);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

void launchDeprecated(Backend &B, RealCall &Real, CF_ANY_PARAMETERS) {
  if (Real.succeeds())
    B.noteUnseen("launches through cuLaunchGrid and the driver's other "
                 "deprecated calls are not counted");
}

void wait(Backend &B, RealCall &Real, CF_ANY_PARAMETERS) { B.await(Real); }

/// These two are for calls with at most six arguments.
void pass(Backend &, RealCall &, void *, void *, void *, void *, void *,
          void *) {}

void capture(Backend &B, RealCall &, void *, void *, void *, void *, void *,
             void *) {
  B.beforeCapture();
}

/// The kernel is the argument of this number.
template <size_t Index>
void load(Backend &B, RealCall &Real, CF_ANY_PARAMETERS) {
  if (Real.succeeds())
    B.prepare({std::array{CF_ANY_ARGUMENTS}[Index]});
}

template <size_t Index>
void setAttribute(Backend &B, RealCall &Real, CF_ANY_PARAMETERS) {
  B.setAttribute({std::array{CF_ANY_ARGUMENTS}[Index]}, Real);
}

void allocate(Backend &B, RealCall &, CF_ANY_PARAMETERS) {
  B.makeRoomFor(reinterpret_cast<size_t>(W1));
}

void getEntryPoint(Backend &B, RealCall &Real, CF_ANY_PARAMETERS) {
  if (Real.succeeds())
    B.wrapEntryPoint(static_cast<const char *>(W0), static_cast<void **>(W1));
}

#pragma GCC diagnostic pop

template <DefaultStream Default>
void hostCall(Backend &B, RealCall &Real, CUstream Stream, CUhostFn &Function,
              void *&Data) {
  B.enqueueHostCall(explicitStream(Stream, Default), Function, Data, Real);
}

void callback(Backend &B, RealCall &Real, CUstream, CUstreamCallback &Function,
              void *&Data, unsigned) {
  B.enqueueCallback(Function, Data, Real);
}

void loadByName(Backend &B, RealCall &Real, CUfunction *Kernel, CUmodule,
                const char *) {
  if (Real.succeeds())
    B.prepare({*Kernel});
}

template <typename Holder>
void count(Backend &, RealCall &Real, unsigned *Count, Holder In) {
  countKernels(Real, Count, In);
}

template <typename Kernel, typename Holder>
void list(Backend &, RealCall &Real, Kernel *Into, unsigned Room, Holder In) {
  listKernels(Real, Into, Room, In);
}

void functionCache(Backend &B, RealCall &Real, CUfunction Kernel,
                   CUfunc_cache Config) {
  if (Real.succeeds())
    B.noteCacheConfig({Kernel}, Config);
}

void kernelCache(Backend &B, RealCall &Real, CUkernel Kernel,
                 CUfunc_cache Config, CUdevice Device) {
  if (Real.succeeds())
    B.noteCacheConfig(Kernel, Device, Config);
}

void allocatePitched(Backend &B, RealCall &, CUdeviceptr *, size_t *,
                     size_t RowBytes, size_t Height, unsigned) {
  B.makeRoomFor(mostPitchedBytes(RowBytes, Height));
}

void createArray(Backend &B, RealCall &, CUarray *,
                 const CUDA_ARRAY_DESCRIPTOR *Array) {
  if (Array)
    B.makeRoomFor(mostArrayBytes(Array->Width, Array->Height));
}

/// Only a mipmap has the last argument.
void createArray3D(Backend &B, RealCall &, void *,
                   const CUDA_ARRAY3D_DESCRIPTOR *Array, unsigned) {
  if (Array)
    B.makeRoomFor(mostArrayBytes(Array->Width, Array->Height, Array->Depth));
}

void measureMemory(Backend &B, RealCall &Real, size_t *Free, size_t *) {
  if (Real.succeeds() && Free)
    *Free += B.lentBytes();
}

void waitForDevice(Backend &B, RealCall &Real) { B.awaitDevice(Real); }

void setLimit(Backend &B, RealCall &Real, CUlimit Which, size_t Value) {
  if (Which != CU_LIMIT_STACK_SIZE)
    B.makeRoomFor(Value);
  if (Real.succeeds() && Which == CU_LIMIT_STACK_SIZE)
    B.noteStackLimitSet();
}

void getLimit(Backend &B, RealCall &Real, size_t *Value, CUlimit Which) {
  if (Real.succeeds() && Which == CU_LIMIT_STACK_SIZE)
    *Value = B.stackLimitAsProgramSees(*Value);
}

void reset(Backend &B, RealCall &Real, CUdevice Device) {
  B.resetDevice(Device, Real);
}

void release(Backend &B, RealCall &Real, CUdevice Device) {
  if (Real.succeeds())
    B.noteRelease(Device);
}

void destroyContext(Backend &B, RealCall &Real, CUcontext Handle) {
  B.destroyContext(Handle, Real);
}

void unload(Backend &B, RealCall &Real, void *) {
  if (Real.succeeds())
    B.noteModuleUnload();
}

template <bool On> void profile(Backend &, RealCall &) {
  Session::get().setProfiling(On);
}

void instantiate(Backend &B, RealCall &Real, CUgraphExec *Exec, CUgraph Graph,
                 unsigned long long Flags) {
  if (Real.succeeds())
    B.addGraph(*Exec, Graph, Flags);
}

void instantiateWithLog(Backend &B, RealCall &Real, CUgraphExec *Exec,
                        CUgraph Graph, CUgraphNode *, char *, size_t) {
  instantiate(B, Real, Exec, Graph, 0);
}

void instantiateWithParams(Backend &B, RealCall &Real, CUgraphExec *Exec,
                           CUgraph Graph,
                           CUDA_GRAPH_INSTANTIATE_PARAMS *Params) {
  instantiate(B, Real, Exec, Graph, Params ? Params->flags : 0);
}

template <DefaultStream Default>
void launchGraph(Backend &B, RealCall &Real, CUgraphExec Exec,
                 CUstream Stream) {
  B.launchGraph(Exec, explicitStream(Stream, Default), Real);
}

/// The call's versions have one or two results.
void update(Backend &B, RealCall &Real, CUgraphExec Exec, CUgraph New, void *,
            void *) {
  B.updateGraph(Exec, nullptr, New, Real);
}

void updateChild(Backend &B, RealCall &Real, CUgraphExec Exec, CUgraphNode Node,
                 CUgraph New) {
  B.updateGraph(Exec, Node, New, Real);
}

/// The later versions of the struct may name a kernel object instead.
template <typename KernelParams>
void updateKernel(Backend &B, RealCall &Real, CUgraphExec Exec,
                  CUgraphNode Node, const KernelParams *P) {
  if (!Real.succeeds())
    return;
  KernelHandle Kernel{P->func};
  if constexpr (requires { P->kern; })
    if (!P->func)
      Kernel.Address = P->kern;
  B.noteKernelUpdate(Exec, Node, Kernel,
                     {nullptr, P->gridDimX, P->gridDimY, P->gridDimZ,
                      P->blockDimX, P->blockDimY, P->blockDimZ,
                      P->sharedMemBytes, P->kernelParams, P->extra, nullptr,
                      nullptr});
}

template <typename HostParams>
void updateHost(Backend &B, RealCall &Real, CUgraphExec Exec, CUgraphNode Node,
                const HostParams *P) {
  if (Real.succeeds())
    B.noteHostUpdate(Exec, Node, {P->fn, P->userData});
}

void updateNode(Backend &B, RealCall &Real, CUgraphExec Exec, CUgraphNode Node,
                CUgraphNodeParams *P) {
  if (P && P->type == CU_GRAPH_NODE_TYPE_GRAPH)
    updateChild(B, Real, Exec, Node, P->graph.graph);
  else if (P && P->type == CU_GRAPH_NODE_TYPE_KERNEL)
    updateKernel(B, Real, Exec, Node, &P->kernel);
  else if (P && P->type == CU_GRAPH_NODE_TYPE_HOST)
    updateHost(B, Real, Exec, Node, &P->host);
}

void enable(Backend &B, RealCall &Real, CUgraphExec Exec, CUgraphNode Node,
            unsigned On) {
  if (Real.succeeds())
    B.noteEnabled(Exec, Node, On != 0);
}

/// A child graph's node may get new nodes.
void setNode(Backend &B, RealCall &, CUgraphNode Node, CUgraphNodeParams *P) {
  if (P && P->type == CU_GRAPH_NODE_TYPE_GRAPH)
    B.releaseNode(Node, true);
}

void destroyNode(Backend &B, RealCall &, CUgraphNode Node) {
  B.releaseNode(Node, false);
}

void destroyGraph(Backend &B, RealCall &Real, CUgraph Graph) {
  B.destroyGraph(Graph, Real);
}

void destroyExecutable(Backend &B, RealCall &, CUgraphExec Exec) {
  B.removeGraph(Exec);
}

/// Calls with the same route share this.
template <auto Through> struct Shared;
template <typename... Parameters,
          void (*Through)(Backend &, RealCall &, Parameters...)>
struct Shared<Through> {
  template <typename T> using Value = std::remove_reference_t<T>;
  using Function = CUresult (*)(Value<Parameters>...);

  [[gnu::noinline]] static CUresult serve(Value<Parameters>... Values,
                                          void *Real) {
    return static_cast<CUresult>(serveBy(
        Backend::get(), Api::Driver,
        [&] { return reinterpret_cast<Function>(Real)(Values...); },
        [&](Backend &B, RealCall &Own) { Through(B, Own, Values...); }));
  }

  template <std::atomic<void *> *Real>
  static CUresult wrapper(Value<Parameters>... Values) {
    return serve(Values..., Real->load());
  }
};

template <Symbol Name, auto Through, bool OnlyLoads = false>
constexpr DriverWrapper wrap() {
  return {Name.Text.data(),
          [] {
            return reinterpret_cast<void *>(
                &Shared<Through>::template wrapper<&RealOf<Name>>);
          },
          &RealOf<Name>, OnlyLoads};
}

constexpr DriverWrapper All[] = {
#define CF_CALL(...) wrap<__VA_ARGS__>(),
#define CF_LOADING_CALL(...) wrap<__VA_ARGS__, true>(),
#include "runtime/link/DriverCalls.def"
};

} // namespace route
} // namespace

std::span<const DriverWrapper> backendWrappers() { return route::All; }

} // namespace cf::runtime::gpu
