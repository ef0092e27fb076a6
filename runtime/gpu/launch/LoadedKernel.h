// A kernel as one context holds it: the untouched function, its collector, and
// what a twin must have in common with it to stand in for it in a launch.

#pragma once

#include "runtime/core/Session.h"
#include "runtime/gpu/driver/Driver.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace cf::runtime::gpu {

class Twins;

template <typename T> T divideUp(T Value, T By) {
  return (Value + By - 1) / By;
}

/// What decides whether a function can take a launch.
struct LaunchShape {
  Extent Grid;
  Extent Block;
  uint32_t SharedBytes = 0;
  bool IsCooperative = false;
  /// In CTAs. All 0 unless the launch or the graph node names a size.
  Extent Cluster{0, 0, 0};
  /// Null for a graph node.
  CUstream Stream = nullptr;
};

struct DeviceFunction {
  CUfunction Handle = nullptr;
  uint32_t MaxThreads = 0;
  uint32_t Registers = 0;
  uint32_t StaticSharedBytes = 0;

  /// Gives a null handle if the module lacks the function.
  static DeviceFunction load(CUmodule Module, const std::string &Name);
};

/// The kernel that publishes a slot.
struct Collector {
  static Collector of(const DeviceFunction &F);

  CUresult launch(abi::LaunchArgs &Args, uint32_t Ctas, CUstream Stream,
                  bool IsInGraph) const;

  CUfunction Handle = nullptr;
  /// It waits for the twin by itself, which is quicker than the stream's wait.
  bool Waits = false;
};

/// Launches a kernel of ours.
CUresult launchWith(CUfunction Kernel, abi::LaunchArgs &Args, uint32_t Ctas,
                    uint32_t Threads, CUstream Stream,
                    bool MayStartEarly = false);

class ProbeMemory;

struct KernelIdentity {
  const KnownKernel &Known;
  /// Empty for a kernel with no listing.
  std::string Unit;
};

/// Any thread may call any member, with the context current.
class LoadedKernel : public KernelIdentity {
public:
  LoadedKernel(KernelIdentity Identity, CUfunction Function,
               uint32_t Multiprocessors);

  /// From now on the twin gets what is set on the kernel. copyAttributes() must
  /// follow.
  void addTwin(const DeviceFunction &Twin);
  /// Gives the twins the attributes that the original has now.
  void copyAttributes();
  /// What was set on the function outranks what is set on its kernel object.
  enum class SetOn : bool { Object, Function };
  void setCacheConfig(CUfunc_cache Config, SetOn Where);
  /// What copyAttributes() last read. All 0 if any size will do.
  [[nodiscard]] Extent requiredCluster() const;
  [[nodiscard]] uint32_t maxDynamicSharedBytes() const {
    return MaxDynamicSharedBytes;
  }

  /// Fills in the kernel and its resources.
  [[nodiscard]] Launch describe(const LaunchShape &Shape) const;

  /// False if CUDA will refuse the launch. A twin might be more lenient.
  bool originalAccepts(const LaunchShape &Shape);
  /// Whether the twin takes more of an SM than the launch can spare.
  [[nodiscard]] bool isTooLarge(const DeviceFunction &Twin,
                                const LaunchShape &Shape) const;
  /// Why a twin cannot take the launch; null if it can.
  [[nodiscard]] const char *obstacle(const DeviceFunction &Twin,
                                     const LaunchShape &Shape) const;

  /// Null for a kernel that we did not build.
  CUmodule Module = nullptr;
  DeviceFunction Original;
  Collector Publisher;
  /// Null unless the kernel is selected.
  std::shared_ptr<Twins> Instrumented;
  /// Of its probe. Null if it has none, or there was no room.
  ProbeMemory *Probed = nullptr;
  /// For KernelHandles::catchUp.
  std::atomic<uint64_t> ChangesSeen{0};

private:
  uint32_t Multiprocessors;
  uint32_t LocalBytes = 0;
  std::atomic<uint32_t> MaxDynamicSharedBytes{0};
  /// A twin would not take the original's cluster size.
  std::atomic<bool> ClustersDiffer{false};

  /// Guards the rest, and the twins' attributes.
  mutable std::mutex Mutex;
  std::vector<CUfunction> TwinHandles;
  Extent RequiredCluster{0, 0, 0};
  CUfunc_cache CacheConfig = CU_FUNC_CACHE_PREFER_NONE;
  SetOn CacheConfigSetOn = SetOn::Object;
};

} // namespace cf::runtime::gpu
