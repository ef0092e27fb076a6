// Loads each kernel once in each context, and tells contexts apart across
// resets.

#include "runtime/gpu/launch/Context.h"

#include "runtime/gpu/launch/ProbeMemory.h"

#include <algorithm>

namespace cf::runtime::gpu {

/// A traced warp needs some tens of milliseconds to fill the trace buffer.
static constexpr std::chrono::microseconds PollPeriod{1000};

static CUcontext primaryContextOf(CUdevice Device) {
  // Retaining one that is not active would create it.
  unsigned Flags = 0;
  int IsActive = 0;
  CUcontext Primary = nullptr;
  driver().cuDevicePrimaryCtxGetState.ignoringFailure(Device, &Flags,
                                                      &IsActive);
  if (IsActive &&
      driver().cuDevicePrimaryCtxRetain(&Primary, Device) == CUDA_SUCCESS)
    driver().cuDevicePrimaryCtxRelease.ignoringFailure(Device);
  return Primary;
}

Context::Context(Session &Owner, Worker &Poller, ContextParts Parts,
                 CUcontext Handle, uint64_t Id)
    : Owner(Owner), Handle(Handle), Id(Id), Pending(Owner, Stream, Poller),
      Source(Parts.MakeSource(*this)),
      Instrumenting(Parts.MakeInstrumenter(*this)) {
  Device = currentDevice();
  IsPrimary = Handle == primaryContextOf(Device);
  Multiprocessors = std::max(
      attributeOf(Device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), 1U);
  std::array<char, 256> Name{};
  driver().cuDeviceGetName.ignoringFailure(Name.data(), Name.size() - 1,
                                           Device);
  Owner.addDevice(
      {.Ordinal = static_cast<uint32_t>(Device),
       .Name = Name.data(),
       .ComputeCapability = generationOf(Device),
       .Multiprocessors = Multiprocessors,
       .ClockKhz = attributeOf(Device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
       .MemoryClockKhz =
           attributeOf(Device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
       .MemoryBusBits =
           attributeOf(Device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
       .L2Bytes = attributeOf(Device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
       .MostThreads = attributeOf(
           Device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
       .MostCtas = attributeOf(
           Device, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
       .SharedBytes = attributeOf(
           Device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)});
}

std::shared_ptr<LoadedKernel> Context::findKernel(const void *Key) {
  const std::scoped_lock Lock(Mutex);
  const auto Found = Kernels.find(Key);
  return Found == Kernels.end() ? nullptr : Found->second;
}

std::shared_ptr<LoadedKernel> Context::loadKernel(const void *Key,
                                                  CUfunction Function,
                                                  const std::string &Name) {
  // Code that we did not build may be unloaded unseen, and its handle reused.
  if (std::shared_ptr<LoadedKernel> Same =
          Function ? findKernel(Function) : nullptr;
      Same && (Same->Known.Name == Name || !driver().HasGraphCalls)) {
    const std::scoped_lock Lock(Mutex);
    return Kernels[Key] = std::move(Same);
  }

  const RelaxedCapture Relaxed;
  // A function from a module's list has no attributes until it is loaded.
  if (Function && driver().cuFuncLoad)
    driver().cuFuncLoad.ignoringFailure(Function);
  auto Made = std::make_shared<LoadedKernel>(Source->identify(Function, Name),
                                             Function, Multiprocessors);
  if (Made->Known.Selected) {
    Made->Publisher = Collector::of(Source->loadCollector(*Made));
    if (Made->Known.Probing)
      addProbe(*Made);
    Made->Instrumented = Instrumenting->instrument(*Made);
  }
  const std::scoped_lock Lock(Mutex);
  if (Function)
    Kernels[Function] = Made;
  return Kernels[Key] = std::move(Made);
}

void Context::addProbe(LoadedKernel &Kernel) {
  const std::scoped_lock Lock(ProbeMutex);
  ProbeMemory *&Own = Probes[Kernel.Known.Probing];
  if (!Own)
    Own = ProbeMemory::make(*Kernel.Known.Probing, *this);
  // A twin in machine code gets the address with each launch. A module lacks
  // the variable if no hook needs it.
  CUdeviceptr Variable = 0;
  if (Own && !Kernel.Known.isMachineCode())
    driver().cuModuleGetGlobal.ignoringFailure(
        &Variable, nullptr, Kernel.Module,
        rewrite::stateSymbolOf(Kernel.Known.Listing->Probing.Image).c_str());
  if (Variable == 0 || Stream.write(Variable, &Own->Address,
                                    sizeof Own->Address) == CUDA_SUCCESS)
    Kernel.Probed = Own;
}

void Context::settle() {
  std::unique_lock Lock(ProbeMutex);
  const auto Kept = Probes;
  Lock.unlock();
  Pending.settle(Handle, [&Kept] {
    uint64_t Taken = 0;
    for (const auto &[Of, Memory] : Kept)
      Taken += Memory ? Memory->Taken.load() : 0;
    return Taken;
  });
  for (const auto &[Of, Memory] : Kept)
    if (Memory)
      Of->fetch(*Memory);
}

void Context::forgetKernels() {
  const std::scoped_lock Lock(Mutex);
  Kernels.clear();
  Source->forgetAllModules();
}

void Context::forgetProgramModules() {
  const std::scoped_lock Lock(Mutex);
  std::erase_if(Kernels, [this](const auto &Entry) {
    return !Entry.second->Known.Info ||
           Source->isProgramModule(Entry.second->Module);
  });
  Source->forgetProgramModules();
}

Contexts::Contexts(Session &Owner, ContextParts Parts)
    : Owner(Owner), Parts(Parts),
      Poller("cf-poller", PollPeriod, [this] { return poll(); }) {}

std::shared_ptr<Context> Contexts::current() {
  CUcontext Handle = nullptr;
  if (driver().cuCtxGetCurrent(&Handle) != CUDA_SUCCESS)
    return nullptr;
  std::shared_ptr<Context> Found;
  {
    const std::scoped_lock Lock(Mutex);
    const auto Entry = std::ranges::find(Known, Handle, &Context::Handle);
    if (Entry == Known.end())
      return nullptr;
    Found = *Entry;
  }
  unsigned long long Id = 0;
  if (driver().cuCtxGetId(Handle, &Id) == CUDA_SUCCESS && Id == Found->Id)
    return Found;
  return nullptr;
}

std::shared_ptr<Context> Contexts::addCurrent() {
  if (std::shared_ptr<Context> Found = current())
    return Found;
  CUcontext Handle = nullptr;
  unsigned long long Id = 0;
  if (driver().cuCtxGetCurrent(&Handle) != CUDA_SUCCESS || !Handle ||
      driver().cuCtxGetId(Handle, &Id) != CUDA_SUCCESS)
    return nullptr;
  for (const std::shared_ptr<Context> &Old : all()) {
    if (Old->Handle == Handle && Old->Id != Id) {
      Old->Pending.abandon("its context was destroyed");
      remove(*Old);
    }
  }

  auto Made = std::make_shared<Context>(Owner, Poller, Parts, Handle, Id);
  const std::scoped_lock Lock(Mutex);
  const auto Raced = std::ranges::find(Known, Id, &Context::Id);
  if (Raced != Known.end())
    return *Raced;
  Known.push_back(Made);
  return Made;
}

std::vector<std::shared_ptr<Context>> Contexts::all() {
  const std::scoped_lock Lock(Mutex);
  return Known;
}

void Contexts::remove(const Context &Gone) {
  const std::scoped_lock Lock(Mutex);
  std::erase_if(Known, [&Gone](const auto &C) { return C.get() == &Gone; });
}

Worker::Next Contexts::poll() {
  Worker::Next Wish = Worker::Next::Rest;
  for (const std::shared_ptr<Context> &C : all())
    Wish = std::max(Wish, C->Pending.poll());
  return Wish;
}

} // namespace cf::runtime::gpu
