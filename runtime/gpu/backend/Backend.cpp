// Routes each launch to a twin or to the program's own call, and sees the
// pending launches through resets, unloads, forks and the end of the process.

#include "runtime/gpu/backend/Backend.h"

#include "runtime/core/Copies.h"
#include "runtime/core/SignalShield.h"
#include "runtime/cupti/Measuring.h"
#include "runtime/gpu/backend/Front.h"
#include "runtime/gpu/backend/Graphs.h"
#include "runtime/gpu/backend/HostCalls.h"
#include "runtime/gpu/driver/Arguments.h"
#include "runtime/gpu/launch/KernelHandles.h"

#include <algorithm>
#include <utility>

namespace cf::runtime {
namespace gpu {
namespace {

/// Set while the thread launches or polls. A signal handler that calls
/// exit() there may have interrupted it with our locks or the driver's held.
constinit thread_local bool MayHoldLocks = false;

/// Set while the thread is inside any wrapper.
constinit thread_local bool IsServing = false;

class LaunchScope {
public:
  LaunchScope() { MayHoldLocks = true; }
  ~LaunchScope() { MayHoldLocks = false; }
  LaunchScope(const LaunchScope &) = delete;
  LaunchScope &operator=(const LaunchScope &) = delete;

private:
  cupti::NumberedCall Call;
};

LaunchShape shapeOf(const CUlaunchConfig &C) {
  LaunchShape Shape{.Grid = {C.gridDimX, C.gridDimY, C.gridDimZ},
                    .Block = {C.blockDimX, C.blockDimY, C.blockDimZ},
                    .SharedBytes = C.sharedMemBytes,
                    .Stream = C.hStream};
  for (const CUlaunchAttribute &A :
       std::span(C.attrs, C.attrs ? C.numAttrs : 0)) {
    if (A.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      Shape.IsCooperative |= A.value.cooperative != 0;
    else if (A.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      Shape.Cluster = {A.value.clusterDim.x, A.value.clusterDim.y,
                       A.value.clusterDim.z};
  }
  return Shape;
}

/// The driver launches in the context of the stream, whichever is current. Null
/// if the current one serves, as it does for a part of its own SMs.
CUcontext contextToLaunchIn(CUstream Stream) {
  CUcontext Current = nullptr;
  CUcontext Own = nullptr;
  CUgreenCtx Green = nullptr;
  if (Stream == CU_STREAM_LEGACY || Stream == CU_STREAM_PER_THREAD)
    return nullptr;
  driver().cuCtxGetCurrent.ignoringFailure(&Current);
  if (Current && driver().cuStreamGetGreenCtx)
    driver().cuStreamGetGreenCtx.ignoringFailure(Stream, &Green);
  if (!Green && driver().cuStreamGetCtx)
    driver().cuStreamGetCtx.ignoringFailure(Stream, &Own);
  return Own;
}

class GpuBackend final : public Backend {
public:
  int serve(Api From, FunctionRef<int> Make, Route Through) override;
  void persist() noexcept override;

  void adoptFileAt(const void *Address) override {
    if (Owner.settings().collects())
      front::adoptFileAt(Address);
  }
  void wrapEntryPoint(const char *Name, void **Function) override {
    if (Name && Function)
      *Function = front::wrapperOfEntryPoint(Name, *Function);
  }
  void noteUnseen(const char *Why) override { Owner.noteUnseen(Why); }

  void launch(KernelHandle Kernel, const CUlaunchConfig &Config,
              KernelArguments Arguments, RealCall &Real) override;
  void await(RealCall &Real) override;
  void awaitDevice(RealCall &Real) override;
  void beforeCapture() override {
    HasBegunCapture = true;
    Row.stop();
  }
  void enqueueHostCall(CUstream Stream, CUhostFn &Function, void *&Data,
                       RealCall &Real) override {
    // A captured call becomes a node, which the program may read.
    if (Owner.settings().Counts && !isCapturing(Stream))
      persistBefore(Function, Data, Real);
  }
  void enqueueCallback(CUstreamCallback &Function, void *&Data,
                       RealCall &Real) override {
    if (Owner.settings().Counts)
      persistBefore(Function, Data, Real);
  }

  void prepare(KernelHandle Kernel) override;
  void setAttribute(KernelHandle Kernel, RealCall &Real) override;
  void noteCacheConfig(KernelHandle Kernel, CUfunc_cache Config) override {
    if (const Resolved R = Handles.resolve(Kernel, false); R.Kernel)
      R.Kernel->setCacheConfig(Config, LoadedKernel::SetOn::Function);
    prepare(Kernel);
  }
  void noteCacheConfig(CUkernel Kernel, CUdevice Device,
                       CUfunc_cache Config) override {
    Handles.noteCacheConfig(Kernel, Device, Config);
  }
  void noteKernelObject(const void *Object, const void *Stub) override {
    Handles.noteKernelObject(Object, Stub);
  }

  void makeRoomFor(size_t Bytes) override {
    if (const auto Ctx = Known.current())
      Ctx->Stack.makeRoomFor(Bytes);
  }
  size_t lentBytes() override {
    const auto Ctx = Known.current();
    return Ctx ? Ctx->Stack.lentBytes() : 0;
  }
  void noteStackLimitSet() override {
    if (const auto Ctx = Known.current())
      Ctx->Stack.noteProgramSet();
    persist();
  }
  size_t stackLimitAsProgramSees(size_t Actual) override {
    const auto Ctx = Known.current();
    return Ctx ? Ctx->Stack.asProgramSees(Actual) : Actual;
  }
  void resetDevice(std::optional<CUdevice> Device, RealCall &Real) override;
  void destroyContext(CUcontext Handle, RealCall &Real) override;
  void noteRelease(CUdevice Device) override;
  void beforeUnload() override;
  void noteModuleUnload() override {
    for (const auto &Ctx : Known.all())
      Ctx->forgetProgramModules();
    persist();
  }

  void addGraph(CUgraphExec Exec, CUgraph Source,
                unsigned long long Flags) override {
    AllGraphs.add(Exec, Source, Flags);
  }
  void launchGraph(CUgraphExec Exec, CUstream Stream, RealCall &Real) override;
  void updateGraph(CUgraphExec Exec, CUgraphNode Child, CUgraph New,
                   RealCall &Real) override;
  void noteKernelUpdate(CUgraphExec Exec, CUgraphNode Node, KernelHandle Kernel,
                        CUDA_KERNEL_NODE_PARAMS New) override {
    AllGraphs.with(Exec, [&](ExecutableGraph &G) {
      G.noteKernelUpdate(Node, Kernel, New);
    });
  }
  void noteHostUpdate(CUgraphExec Exec, CUgraphNode Node,
                      const CUDA_HOST_NODE_PARAMS &New) override {
    AllGraphs.with(Exec,
                   [&](ExecutableGraph &G) { G.noteHostUpdate(Node, New); });
  }
  void noteEnabled(CUgraphExec Exec, CUgraphNode Node, bool On) override {
    AllGraphs.with(Exec, [&](ExecutableGraph &G) { G.noteEnabled(Node, On); });
  }
  void releaseNode(CUgraphNode Node, bool KeepsOwn) override {
    AllGraphs.forEach(
        [&](ExecutableGraph &G) { G.releaseHandles(Node, KeepsOwn); });
  }
  void destroyGraph(CUgraph Graph, RealCall &Real) override {
    if (AllGraphs.deferDestruction(Graph))
      Real.skip();
  }
  void removeGraph(CUgraphExec Exec) override { AllGraphs.remove(Exec); }

  void settleAtExit();
  void close();

private:
  bool isActive() override {
    return Owner.settings().collects() && driver().IsUsable;
  }

  void launchCounted(KernelHandle Kernel, const CUlaunchConfig &Config,
                     KernelArguments Arguments, RealCall &Real);
  void launchUntouched(KernelHandle Kernel, const CUlaunchConfig &Config,
                       RealCall &Real);
  void afterLaunch(RealCall &Real);
  void noteFault(CUresult Fault);
  /// `Real` destroys the contexts, unless it fails.
  void endContexts(const std::vector<std::shared_ptr<Context>> &Doomed,
                   RealCall &Real, std::string_view Why);
  void forget(Context &Gone, std::string_view Why);
  void armExitWait();
  void settle();

  Session &Owner = localSession();
  Contexts Known{Owner, front::partsOfContext()};
  KernelHandles Handles{Owner, Known};
  Relay Row{front::seesAllCalls};
  HostNodeCalls HostNodes;
  Graphs AllGraphs{{Owner, Known, Handles, HostNodes}};
  std::atomic<bool> ExitWaitArmed{false};
};

/// Null until the first use, and again in the child of a fork.
constinit std::atomic<GpuBackend *> Local{nullptr};

int GpuBackend::serve(Api From, FunctionRef<int> Make, Route Through) {
  if (From == Api::Driver && IsServing)
    return Make();
  const auto InterruptAndMake = [&] {
    Session::guard([this] { Row.interrupt(); });
    return Make();
  };
  RealCall Real(InterruptAndMake);
  const struct Serving {
    bool Before = std::exchange(IsServing, true);
    ~Serving() { IsServing = Before; }
  } Scope;
  Session::guard([&] { Through(*this, Real); });
  return Real();
}

void GpuBackend::persist() noexcept {
  if (!Owner.settings().Counts || MayHoldLocks)
    return;
  MayHoldLocks = true;
  // A signal that the shield has held back is handled once the flag is clear.
  std::optional<SignalShield> Shield;
  Session::guard([&] {
    bool IsIdle = true;
    for (const auto &Ctx : Known.all()) {
      if (Ctx->Pending.isEmpty())
        continue;
      if (!Shield)
        Shield.emplace();
      Ctx->Pending.reportEnded();
      IsIdle &= Ctx->Pending.isEmpty();
    }
    if (IsIdle)
      Row.noteIdle(/*IsDeviceIdle=*/false);
    MayHoldLocks = false;
    Owner.persist();
  });
  MayHoldLocks = false;
}

void GpuBackend::await(RealCall &Real) {
  if (isFault(Real()))
    noteFault(static_cast<CUresult>(Real()));
  if (Real() != CUDA_ERROR_NOT_READY)
    persist();
}

void GpuBackend::awaitDevice(RealCall &Real) {
  await(Real);
  const auto Ctx = Real.succeeds() ? Known.current() : nullptr;
  if (!Ctx)
    return;
  // Other contexts may still be busy.
  if (Known.all().size() == 1)
    Row.noteIdle(/*IsDeviceIdle=*/true);
  // Libraries with a CUDA runtime of their own allocate out of our sight.
  if (Ctx->Stack.lentBytes() != 0 && Ctx->Pending.isEmpty() &&
      front::hasUnseenCallers())
    Ctx->Stack.giveBack();
}

void GpuBackend::afterLaunch(RealCall &Real) {
  if (isFault(Real()) || launchesWait())
    await(Real);
}

void GpuBackend::launchUntouched(KernelHandle Kernel,
                                 const CUlaunchConfig &Config, RealCall &Real) {
  Row.noteUncounted();
  if (!Real.succeeds() || isCapturing(Config.hStream))
    return;
  const Resolved R = Handles.resolve(Kernel, true);
  if (!R.Kernel)
    return Owner.noteUnseen("a kernel was launched by a handle that cannot be "
                            "looked up, and is not counted");
  CountedLaunch Counted(*R.Ctx, *R.Kernel, shapeOf(Config), Config.hStream,
                        CountedLaunch::Origin::Direct);
  Counted.beginUntouched("its launch was not understood");
  Counted.commit();
}

void GpuBackend::launchCounted(KernelHandle Kernel,
                               const CUlaunchConfig &Config,
                               KernelArguments Arguments, RealCall &Real) {
  const LaunchScope Scope;
  const ScopedContext InContext(
      Kernel.FunctionOf ? nullptr : contextToLaunchIn(Config.hStream));
  const auto [Ctx, Found] = Handles.resolve(Kernel, false);
  const LaunchShape Shape = shapeOf(Config);
  if (!Found || !Found->Known.Selected || !Found->originalAccepts(Shape))
    return launchUntouched(Kernel, Config, Real);
  // A captured launch is counted when its graph is.
  if (isCapturing(Config.hStream)) {
    Real();
    return;
  }

  const size_t Count = Found->Known.Info->ParameterCount;
  std::array<void *, 64> Few;
  std::vector<void *> Many(Count < Few.size() ? 0 : Count + 1);
  void **Extended = Many.empty() ? Few.data() : Many.data();
  if (!findArguments(Found->Original.Handle, Arguments, {Extended, Count}))
    return launchUntouched(Kernel, Config, Real);
  const auto Start = [&](CUfunction Twin, abi::LaunchArgs &Args) {
    Extended[Count] = &Args;
    const CUresult Status =
        driver().cuLaunchKernelEx(&Config, Twin, Extended, nullptr);
    if (Status == CUDA_SUCCESS)
      Real.skip();
    return Status;
  };

  armExitWait();
  // An attribute may let the twin start before the last launch has ended.
  if (Config.numAttrs != 0)
    Row.interrupt();
  CountedLaunch Counted(*Ctx, *Found, Shape, Config.hStream,
                        CountedLaunch::Origin::Direct,
                        Config.numAttrs == 0 ? &Row : nullptr);
  if (Counted.begin(Start))
    return Counted.commit();
  Row.noteUncounted();
  if (Real.succeeds())
    Counted.commit();
  else
    Counted.cancel();
}

void GpuBackend::launch(KernelHandle Kernel, const CUlaunchConfig &Config,
                        KernelArguments Arguments, RealCall &Real) {
  if (Owner.hasGivenUp())
    return;
  // Only the driver's handle tells the kernel behind another compiler's stub.
  if (front::isAttached() && Kernel.FunctionOf &&
      !Handles.resolve(Kernel, false).Kernel) {
    IsServing = false;
    Real();
    return;
  }
  Row.noteLaunch(Config.hStream);
  launchCounted(Kernel, Config, Arguments, Real);
  afterLaunch(Real);
}

void GpuBackend::prepare(KernelHandle Kernel) {
  const Resolved R = Handles.resolve(Kernel, false);
  if (R.Kernel && R.Kernel->Instrumented)
    R.Kernel->Instrumented->prepare();
}

void GpuBackend::setAttribute(KernelHandle Kernel, RealCall &Real) {
  // An executable graph keeps the attributes that its kernels had, but a node
  // that is put back later would get the new ones.
  if (!AllGraphs.isEmpty())
    if (const Resolved R = Handles.resolve(Kernel, false); R.Kernel)
      AllGraphs.forEach(
          [&](ExecutableGraph &G) { G.restore(R.Kernel->Known); });
  if (!Real.succeeds())
    return;
  Handles.noteChange();
  prepare(Kernel);
}

void GpuBackend::launchGraph(CUgraphExec Exec, CUstream Stream,
                             RealCall &Real) {
  Row.noteLaunch(Stream);
  Row.noteUncounted();
  const auto Replay = [&](ExecutableGraph &G) {
    if (isCapturing(Stream)) {
      G.restore();
      if (Real.succeeds())
        Owner.noteUnseen("kernels of a graph that is launched into a capture "
                         "may not be counted");
      return;
    }
    armExitWait();
    G.launch(Stream, Real);
  };
  if (const LaunchScope Scope; !AllGraphs.with(Exec, Replay) && Real.succeeds())
    Owner.noteUnseen(AllGraphs.whyNotFollowed(Exec));
  afterLaunch(Real);
}

void GpuBackend::updateGraph(CUgraphExec Exec, CUgraphNode Child, CUgraph New,
                             RealCall &Real) {
  const auto Update = [&](ExecutableGraph &G) {
    // CUDA judges the update against what the executable holds.
    G.restore();
    if (Real.succeeds() && Child)
      G.noteChildUpdate(Child, New);
    else if (Real.succeeds())
      G.noteUpdate(New);
  };
  AllGraphs.with(Exec, Update);
}

void GpuBackend::noteFault(CUresult Fault) {
  CUcontext Current = nullptr;
  driver().cuCtxGetCurrent.ignoringFailure(&Current);
  for (const auto &Ctx : Known.all()) {
    // The error may be that of a stream or an event of another device.
    if (Ctx->Handle == Current && isFault(Ctx->Stream.query()))
      Ctx->Pending.fail(Fault);
  }
}

void GpuBackend::forget(Context &Gone, std::string_view Why) {
  Gone.Pending.abandon(Why);
  AllGraphs.removeAllOf(Gone);
  Known.remove(Gone);
}

void GpuBackend::endContexts(
    const std::vector<std::shared_ptr<Context>> &Doomed, RealCall &Real,
    std::string_view Why) {
  Row.interrupt();
  for (const auto &Ctx : Doomed)
    Ctx->settle();
  if (Real.succeeds())
    for (const auto &Ctx : Doomed)
      forget(*Ctx, Why);
  persist();
}

void GpuBackend::resetDevice(std::optional<CUdevice> Device, RealCall &Real) {
  std::vector<std::shared_ptr<Context>> Doomed = Known.all();
  // The runtime spares a context that the program made, but unloads its code.
  if (const auto Current = Known.current();
      !Device && Current && !Current->IsPrimary) {
    Row.interrupt();
    Current->settle();
    Real();
    Current->forgetKernels();
    return persist();
  }
  // A thread that has not used CUDA yet resets device 0.
  const CUdevice Reset = Device.value_or(0);
  CUcontext Current = nullptr;
  if (!Device)
    driver().cuCtxGetCurrent.ignoringFailure(&Current);
  std::erase_if(Doomed, [&](const auto &Ctx) {
    return !Ctx->IsPrimary ||
           (Current ? Ctx->Handle != Current : Ctx->Device != Reset);
  });
  endContexts(Doomed, Real, "the device was reset while it ran");
}

void GpuBackend::destroyContext(CUcontext Handle, RealCall &Real) {
  std::vector<std::shared_ptr<Context>> Doomed = Known.all();
  std::erase_if(Doomed, [&](const auto &Ctx) { return Ctx->Handle != Handle; });
  endContexts(Doomed, Real, "its context was destroyed while it ran");
}

void GpuBackend::noteRelease(CUdevice Device) {
  for (const auto &Ctx : Known.all()) {
    unsigned Flags = 0;
    int IsActive = 1;
    if (Ctx->IsPrimary && Ctx->Device == Device &&
        driver().cuDevicePrimaryCtxGetState(Device, &Flags, &IsActive) ==
            CUDA_SUCCESS &&
        !IsActive)
      forget(*Ctx, "its context was released while it ran");
  }
  persist();
}

void GpuBackend::settle() {
  if (MayHoldLocks)
    return;
  Row.interrupt();
  for (const auto &Ctx : Known.all())
    Ctx->settle();
}

void GpuBackend::beforeUnload() {
  if (MayHoldLocks)
    return;
  settle();
  for (const auto &Ctx : Known.all())
    Ctx->forgetKernels();
}

/// Handlers run in reverse, so one that is added after a launch runs before
/// CUDA's own. A launch from a later destructor adds it anew.
void GpuBackend::armExitWait() {
  if (ExitWaitArmed.load(std::memory_order_relaxed) ||
      ExitWaitArmed.exchange(true))
    return;
  callAtProcessExit(
      [](void *) {
        if (GpuBackend *B = Local.load())
          Session::guard([B] { B->settleAtExit(); });
      },
      nullptr);
}

void GpuBackend::settleAtExit() {
  ExitWaitArmed = false;
  settle();
}

void GpuBackend::close() {
  if (MayHoldLocks)
    return;
  for (const auto &Ctx : Known.all())
    Ctx->Pending.abandon("the program ended while it ran; raise CF_EXIT_WAIT "
                         "to wait longer");
  if (!Owner.settings().Counts)
    return;
  if (const std::string Names = front::unseenLauncherNames(); !Names.empty())
    Owner.noteUnseen("kernels that " + Names +
                     " may have launched are not counted");
}

} // namespace

Backend *Backend::getPassive() noexcept {
  Backend *B = nullptr;
  Session::guard([&B] { B = static_cast<Backend *>(primaryBackend()); });
  return B;
}

Backend *Backend::get() noexcept {
  Backend *B = getPassive();
  return B && Session::succeeds([B] { return B->isActive(); }) ? B : nullptr;
}

} // namespace gpu

void *localBackend() {
  using gpu::Local;
  gpu::GpuBackend *Existing = Local.load(std::memory_order_acquire);
  if (!Existing) {
    auto Made = std::make_unique<gpu::GpuBackend>();
    if (Local.compare_exchange_strong(Existing, Made.get()))
      Existing = Made.release();
  }
  return static_cast<gpu::Backend *>(Existing);
}

constinit const Platform ThisPlatform{
    .IsCpu = false,
    .IsAttached = gpu::front::isAttached,
    .BeforeClose =
        [] {
          if (gpu::GpuBackend *B = gpu::Local.load())
            B->close();
        },
    // The parent's launches are not the child's to wait for.
    .AfterFork =
        [] {
          gpu::Local = nullptr;
          gpu::front::afterFork();
          cupti::forgetParent();
        },
    .StartMeasuring = cupti::start,
    .NoteLaunch = cupti::noteLaunch,
    .LacksDriver = [] { return !gpu::driver().IsPresent; },
    .AdoptFileAt =
        [](const void *Address) {
          if (gpu::Backend *B = gpu::Backend::getPassive())
            B->adoptFileAt(Address);
        },
};

} // namespace cf::runtime
