// Keeps a kernel's twins launchable wherever the kernel is.

#include "runtime/gpu/launch/LoadedKernel.h"

#include "runtime/gpu/launch/Residency.h"

namespace cf::runtime::gpu {

/// The attributes that a program can set.
static constexpr std::array CopiedAttributes{
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
    CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
};

/// These limits hold for every architecture that CUDA 12 supports.
static constexpr Extent LargestGrid{0x7fffffff, 65535, 65535};
static constexpr Extent LargestBlock{1024, 1024, 64};

static DeviceFunction inspect(CUfunction F) {
  return {F, attributeOf(F, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
          attributeOf(F, CU_FUNC_ATTRIBUTE_NUM_REGS),
          attributeOf(F, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)};
}

DeviceFunction DeviceFunction::load(CUmodule Module, const std::string &Name) {
  CUfunction F = nullptr;
  if (driver().cuModuleGetFunction(&F, Module, Name.c_str()) != CUDA_SUCCESS)
    return {};
  return inspect(F);
}

CUresult launchWith(CUfunction Kernel, abi::LaunchArgs &Args, uint32_t Ctas,
                    uint32_t Threads, CUstream Stream, bool MayStartEarly) {
  CUlaunchAttribute Dependent{};
  Dependent.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  Dependent.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig Config{
      Ctas, 1, 1,      Threads,    1,
      1,    0, Stream, &Dependent, MayStartEarly ? 1U : 0U};
  void *Argument = &Args;
  return driver().cuLaunchKernelEx(&Config, Kernel, &Argument, nullptr);
}

Collector Collector::of(const DeviceFunction &F) {
  return {F.Handle,
          F.Handle &&
              attributeOf(F.Handle, CU_FUNC_ATTRIBUTE_PTX_VERSION) >= 90};
}

CUresult Collector::launch(abi::LaunchArgs &Args, uint32_t Ctas,
                           CUstream Stream, bool IsInGraph) const {
  return launchWith(Handle, Args, Ctas, abi::CollectorThreads, Stream,
                    Waits && !IsInGraph);
}

LoadedKernel::LoadedKernel(KernelIdentity Identity, CUfunction Function,
                           uint32_t Multiprocessors)
    : KernelIdentity(std::move(Identity)), Multiprocessors(Multiprocessors) {
  if (!Function)
    return;
  Original = inspect(Function);
  LocalBytes = attributeOf(Function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  if (Known.Info)
    driver().cuFuncGetModule.ignoringFailure(&Module, Function);
}

void LoadedKernel::addTwin(const DeviceFunction &Twin) {
  if (!Twin.Handle)
    return;
  const std::scoped_lock Lock(Mutex);
  TwinHandles.push_back(Twin.Handle);
  if (CacheConfig != CU_FUNC_CACHE_PREFER_NONE)
    driver().cuFuncSetCacheConfig.ignoringFailure(Twin.Handle, CacheConfig);
}

void LoadedKernel::copyAttributes() {
  if (!Known.Selected)
    return;
  const std::scoped_lock Lock(Mutex);
  bool AnyClusterDiffers = false;
  for (const CUfunction_attribute Which : CopiedAttributes) {
    const uint32_t Value = attributeOf(Original.Handle, Which);
    bool Differs = false;
    for (CUfunction Twin : TwinHandles)
      Differs |=
          attributeOf(Twin, Which) != Value &&
          driver().cuFuncSetAttribute(Twin, Which, Value) != CUDA_SUCCESS;
    if (Which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
      MaxDynamicSharedBytes = Value;
    if (const size_t Axis = Which - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
        Axis < RequiredCluster.size()) {
      RequiredCluster[Axis] = Value;
      AnyClusterDiffers |= Differs;
    }
  }
  ClustersDiffer = AnyClusterDiffers;
}

void LoadedKernel::setCacheConfig(CUfunc_cache Config, SetOn Where) {
  const std::scoped_lock Lock(Mutex);
  if (Where < CacheConfigSetOn)
    return;
  CacheConfig = Config;
  CacheConfigSetOn = Where;
  for (CUfunction Twin : TwinHandles)
    driver().cuFuncSetCacheConfig.ignoringFailure(Twin, Config);
}

Extent LoadedKernel::requiredCluster() const {
  const std::scoped_lock Lock(Mutex);
  return RequiredCluster;
}

Launch LoadedKernel::describe(const LaunchShape &Shape) const {
  return {.Kernel = &Known,
          .Grid = Shape.Grid,
          .Block = Shape.Block,
          .DynamicSharedBytes = Shape.SharedBytes,
          .Registers = Original.Registers,
          .StaticSharedBytes = Original.StaticSharedBytes,
          .LocalBytes = LocalBytes};
}

bool LoadedKernel::originalAccepts(const LaunchShape &Shape) {
  for (size_t Axis = 0; Axis < Shape.Grid.size(); ++Axis)
    if (Shape.Grid[Axis] == 0 || Shape.Grid[Axis] > LargestGrid[Axis] ||
        Shape.Block[Axis] == 0 || Shape.Block[Axis] > LargestBlock[Axis])
      return false;
  // The limit may have been raised through a call that we do not see.
  if (Shape.SharedBytes > MaxDynamicSharedBytes)
    copyAttributes();
  return volume(Shape.Block) <= Original.MaxThreads &&
         Shape.SharedBytes <= MaxDynamicSharedBytes &&
         (!Shape.IsCooperative ||
          volume(Shape.Grid) <=
              Multiprocessors * residentCtas(Original, Shape));
}

bool LoadedKernel::isTooLarge(const DeviceFunction &Twin,
                              const LaunchShape &Shape) const {
  return Twin.Handle &&
         (volume(Shape.Block) > Twin.MaxThreads ||
          !staysResident(Original, Twin, Shape, Multiprocessors));
}

const char *LoadedKernel::obstacle(const DeviceFunction &Twin,
                                   const LaunchShape &Shape) const {
  if (!Twin.Handle || !Publisher.Handle)
    return "its instrumented version could not be loaded";
  if (Known.Probing && !Probed)
    return "there is no memory for its probe";
  if (isTooLarge(Twin, Shape))
    return "its instrumented version needs too many registers for a launch of "
           "this size";
  if (ClustersDiffer)
    return "its instrumented version cannot be given the same cluster size";
  return nullptr;
}

} // namespace cf::runtime::gpu
