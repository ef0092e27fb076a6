// All that the back end keeps for one CUDA context, and the set of them.

#pragma once

#include "runtime/gpu/launch/KernelSource.h"
#include "runtime/gpu/launch/PendingLaunches.h"
#include "runtime/gpu/launch/StackLimit.h"

namespace cf::runtime::gpu {

class Context;

/// Makes the parts of a context that the folders above this one implement.
struct ContextParts {
  std::unique_ptr<KernelSource> (*MakeSource)(const Context &);
  std::unique_ptr<Instrumenter> (*MakeInstrumenter)(Context &);
};

/// Any thread may call any member, with the context current. No lock is held
/// while code loads, since that can wait for the device.
class Context : public std::enable_shared_from_this<Context> {
public:
  Context(Session &Owner, Worker &Poller, ContextParts Parts, CUcontext Handle,
          uint64_t Id);

  /// `Key` is whatever names the kernel to the caller. Null if the key is new.
  std::shared_ptr<LoadedKernel> findKernel(const void *Key);
  /// All keys of one function get the same twins. `Function` may be null for a
  /// kernel that we did not build.
  std::shared_ptr<LoadedKernel> loadKernel(const void *Key, CUfunction Function,
                                           const std::string &Name);
  /// Some code was unloaded, so its addresses may come to name other kernels.
  void forgetKernels();
  /// As forgetKernels(), but the code of the registered units stays.
  void forgetProgramModules();
  /// Waits for the pending launches, and keeps what would go with the context.
  void settle();
  [[nodiscard]] uint32_t multiprocessors() const { return Multiprocessors; }

  Session &Owner;
  CUcontext Handle;
  /// Tells a context from the next one that a reset gives the same handle.
  const uint64_t Id;
  CUdevice Device = 0;
  /// cudaDeviceReset destroys no other kind.
  bool IsPrimary = false;
  const PrivateStream Stream;
  PendingLaunches Pending;
  StackLimit Stack{Pending};
  const std::unique_ptr<KernelSource> Source;

private:
  void addProbe(LoadedKernel &Kernel);

  const std::unique_ptr<Instrumenter> Instrumenting;
  uint32_t Multiprocessors = 0;
  std::mutex Mutex;
  std::unordered_map<const void *, std::shared_ptr<LoadedKernel>> Kernels;
  std::mutex ProbeMutex;
  std::map<Probe *, ProbeMemory *> Probes;
};

/// Any thread may call any member. It is never destroyed.
class Contexts {
public:
  Contexts(Session &Owner, ContextParts Parts);

  /// The calling thread's context, if it has been added.
  std::shared_ptr<Context> current();
  /// The calling thread's context, added if need be. Null if the thread has
  /// none.
  std::shared_ptr<Context> addCurrent();
  std::vector<std::shared_ptr<Context>> all();
  void remove(const Context &Gone);

private:
  Worker::Next poll();

  Session &Owner;
  ContextParts Parts;
  Worker Poller;
  std::mutex Mutex;
  std::vector<std::shared_ptr<Context>> Known;
};

} // namespace cf::runtime::gpu
