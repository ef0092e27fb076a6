// What the wrappers of CUDA's calls tell the GPU back end. Each library has its
// own wrappers, and perhaps its own CUDA runtime, but the process has one back
// end; so this is an interface, like Session.

#pragma once

#include "runtime/gpu/driver/RealCall.h"

namespace cf::runtime::gpu {

enum class Api : bool { Runtime, Driver };

class Backend;

/// What the back end does around a call.
using Route = FunctionRef<void, Backend &, RealCall &>;

class Backend {
public:
  /// Null if nothing is collected, or there is no driver.
  static Backend *get() noexcept;
  /// Does not load the driver. Only for serve(), adoptFileAt() and
  /// beforeUnload(). Null only if memory has run out.
  static Backend *getPassive() noexcept;

  /// Calls `Through`, and then `Make` unless `Through` has. If `Through`
  /// throws, the profile ends and the program goes on. `Through` is skipped for
  /// a call of the driver that is part of a call which is being served. Before
  /// `Make`, each launch so far has its publisher queued.
  virtual int serve(Api From, FunctionRef<int> Make, Route Through) = 0;
  /// Writes the rows of all launches that have ended. It does not call CUDA.
  virtual void persist() noexcept = 0;

  // The rest is for a Route, and may throw.

  /// The file's calls of the CUDA runtime are wrapped. Wraps those of the
  /// driver too.
  virtual void adoptFileAt(const void *Address) = 0;
  /// `*Function` is what the driver gave for `Name`, and may become a wrapper.
  virtual void wrapEntryPoint(const char *Name, void **Function) = 0;
  /// A call has launched kernels that cannot be described.
  virtual void noteUnseen(const char *Why) = 0;

  /// `Config.hStream` must not be null.
  virtual void launch(KernelHandle Kernel, const CUlaunchConfig &Config,
                      KernelArguments Arguments, RealCall &Real) = 0;
  /// `Real` can tell the program that launches have ended, or faulted.
  virtual void await(RealCall &Real) = 0;
  /// As await(), for a call that leaves the device idle.
  virtual void awaitDevice(RealCall &Real) = 0;
  virtual void beforeCapture() = 0;
  /// `Real` queues the function, and reads both references when it is called.
  virtual void enqueueHostCall(CUstream Stream, CUhostFn &Function, void *&Data,
                               RealCall &Real) = 0;
  virtual void enqueueCallback(CUstreamCallback &Function, void *&Data,
                               RealCall &Real) = 0;

  /// The program has made CUDA load a kernel.
  virtual void prepare(KernelHandle Kernel) = 0;
  /// `Real` sets one of the kernel's attributes, for any device.
  virtual void setAttribute(KernelHandle Kernel, RealCall &Real) = 0;
  virtual void noteCacheConfig(KernelHandle Kernel, CUfunc_cache Config) = 0;
  virtual void noteCacheConfig(CUkernel Kernel, CUdevice Device,
                               CUfunc_cache Config) = 0;
  virtual void noteKernelObject(const void *Object, const void *Stub) = 0;

  /// The program is about to allocate at most so much device memory.
  virtual void makeRoomFor(size_t Bytes) = 0;
  /// Device memory that the program can have, though CUDA says it is taken.
  virtual size_t lentBytes() = 0;
  virtual void noteStackLimitSet() = 0;
  virtual size_t stackLimitAsProgramSees(size_t Actual) = 0;
  /// With no `Device`, `Real` resets the current context's, or else device 0.
  virtual void resetDevice(std::optional<CUdevice> Device, RealCall &Real) = 0;
  virtual void destroyContext(CUcontext Handle, RealCall &Real) = 0;
  /// The program has released the primary context, which may have ended it.
  virtual void noteRelease(CUdevice Device) = 0;
  /// A device image of the CUDA runtime's is about to be unloaded.
  virtual void beforeUnload() = 0;
  /// The program has unloaded a module that it loaded itself.
  virtual void noteModuleUnload() = 0;

  virtual void addGraph(CUgraphExec Exec, CUgraph Source,
                        unsigned long long Flags) = 0;
  virtual void launchGraph(CUgraphExec Exec, CUstream Stream,
                           RealCall &Real) = 0;
  /// `Real` updates the whole executable if `Child` is null.
  virtual void updateGraph(CUgraphExec Exec, CUgraphNode Child, CUgraph New,
                           RealCall &Real) = 0;
  /// `New.func` is ignored.
  virtual void noteKernelUpdate(CUgraphExec Exec, CUgraphNode Node,
                                KernelHandle Kernel,
                                CUDA_KERNEL_NODE_PARAMS New) = 0;
  virtual void noteHostUpdate(CUgraphExec Exec, CUgraphNode Node,
                              const CUDA_HOST_NODE_PARAMS &New) = 0;
  virtual void noteEnabled(CUgraphExec Exec, CUgraphNode Node, bool On) = 0;
  /// As ExecutableGraph::releaseHandles.
  virtual void releaseNode(CUgraphNode Node, bool KeepsOwn) = 0;
  /// Skips `Real` if the back end will destroy the graph later.
  virtual void destroyGraph(CUgraph Graph, RealCall &Real) = 0;
  /// Comes before the executable is destroyed, since another thread may get the
  /// same handle right after.
  virtual void removeGraph(CUgraphExec Exec) = 0;

protected:
  virtual bool isActive() = 0;
  ~Backend() = default;
};

/// Lets `B` act around `Make`, or just calls `Make` if `B` is null.
inline int serveBy(Backend *B, Api From, FunctionRef<int> Make, Route Through) {
  return B ? B->serve(From, Make, Through) : Make();
}

/// What the null stream means in the file that made a call.
enum class DefaultStream : bool { Legacy, PerThread };

inline CUstream explicitStream(CUstream Stream, DefaultStream Default) {
  if (Stream)
    return Stream;
  return Default == DefaultStream::PerThread ? CU_STREAM_PER_THREAD
                                             : CU_STREAM_LEGACY;
}

} // namespace cf::runtime::gpu
