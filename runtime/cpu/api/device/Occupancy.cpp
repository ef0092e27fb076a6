// Kernels' attributes, and occupancy as the toolkit's own calculator has it.

#include "runtime/cpu/api/device/Occupancy.h"

#include "abi/OccupancyCard.h"
#include "runtime/cpu/api/device/DeviceModel.h"

#include <algorithm>

namespace cf::runtime::cpu::cudart {
namespace {

/// Only ptxas knows the true number. This is the most that limits nothing.
constexpr int AssumedRegisters = 32;

KernelLimits limitsOf(const void *Handle) {
  return {*currentDevice(), *findFunction(Handle)};
}

KernelSettings &settingsOf(const void *Handle, int Ordinal) {
  return deviceAt(Ordinal)->Kernels[findFunction(Handle)->Id];
}

int blocksOnDevice(const KernelLimits &Limits,
                   const cudaLaunchConfig_t &Config) {
  const dim3 &Block = Config.blockDim;
  return deviceModel().Multiprocessors *
         Limits.blocksPerMultiprocessor(Block.x * Block.y * Block.z,
                                        Config.dynamicSmemBytes);
}

} // namespace

KernelLimits::KernelLimits(const Device &On, const Function &F)
    : MaxThreads(F.Code->MaxThreads
                     ? std::min(F.Code->MaxThreads, MaxBlockThreads)
                     : MaxBlockThreads),
      StaticSharedBytes(F.Code->StaticSharedBytes) {
  if (auto Found = On.Kernels.find(F.Id); Found != On.Kernels.end())
    Settings = Found->second;
  if (Settings.MaxDynamicSharedBytes < 0)
    Settings.MaxDynamicSharedBytes =
        std::max(0, DefaultSharedBytes - static_cast<int>(StaticSharedBytes));
  if (Settings.Cache == cudaFuncCachePreferNone)
    Settings.Cache = On.Cache;
  if (F.Code->RequiredCluster[0])
    std::copy_n(F.Code->RequiredCluster, 3, Settings.Cluster.begin());
}

int KernelLimits::blocksPerMultiprocessor(int Threads,
                                          size_t SharedBytes) const {
  require(Threads > 0);
  if (SharedBytes > static_cast<size_t>(Settings.MaxDynamicSharedBytes))
    return 0;
  const DeviceModel &Model = deviceModel();
  cudaOccDeviceProp Card = abi::occupancyCard(
      Model.Architecture, Model.Multiprocessors,
      {static_cast<uint32_t>(Model.Threads), size_t{1024} * Model.SharedKb});
  Card.sharedMemPerBlockOptin = size_t{1024} * Model.BlockSharedKb;

  cudaOccFuncAttributes Kernel;
  Kernel.maxThreadsPerBlock = MaxThreads;
  Kernel.numRegs = AssumedRegisters;
  Kernel.sharedSizeBytes = StaticSharedBytes;
  Kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  Kernel.maxDynamicSharedSizeBytes = Settings.MaxDynamicSharedBytes;
  Kernel.numBlockBarriers = 1;

  cudaOccDeviceState State;
  State.cacheConfig = static_cast<cudaOccCacheConfig>(Settings.Cache);
  State.carveoutConfig = Settings.Carveout;
  cudaOccResult Result{};
  require(cudaOccMaxActiveBlocksPerMultiprocessor(
              &Result, &Card, &Kernel, &State, Threads, SharedBytes) ==
          CUDA_OCC_SUCCESS);
  return std::min(Result.activeBlocksPerMultiprocessor, Model.Blocks);
}

void api::cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *Out,
                                                        const void *Handle,
                                                        int Threads,
                                                        size_t SharedBytes) {
  required(Out) =
      limitsOf(Handle).blocksPerMultiprocessor(Threads, SharedBytes);
}

void api::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Out, const void *Handle, int Threads, size_t SharedBytes,
    unsigned Flags) {
  require((Flags & ~cudaOccupancyDisableCachingOverride) == 0);
  api::cudaOccupancyMaxActiveBlocksPerMultiprocessor(Out, Handle, Threads,
                                                     SharedBytes);
}

void api::cudaOccupancyAvailableDynamicSMemPerBlock(size_t *Out,
                                                    const void *Handle,
                                                    int Blocks, int Threads) {
  KernelLimits Limits = limitsOf(Handle);
  require(Blocks > 0 && Limits.blocksPerMultiprocessor(Threads, 0) >= Blocks);
  size_t Fits = 0;
  for (size_t Step = size_t{1} << 20; Step > 0; Step /= 2)
    if (Limits.blocksPerMultiprocessor(Threads, Fits + Step) >= Blocks)
      Fits += Step;
  required(Out) = Fits;
}

void api::cudaOccupancyMaxPotentialClusterSize(
    int *Out, const void *Handle, const cudaLaunchConfig_t *Config) {
  require(deviceModel().hasClusters(), cudaErrorNotSupported);
  KernelLimits Limits = limitsOf(Handle);
  required(Out) =
      blocksOnDevice(Limits, required(Config)) ? Limits.maxClusterBlocks() : 0;
}

void api::cudaOccupancyMaxActiveClusters(int *Out, const void *Handle,
                                         const cudaLaunchConfig_t *Config) {
  require(deviceModel().hasClusters(), cudaErrorNotSupported);
  KernelLimits Limits = limitsOf(Handle);
  auto [X, Y, Z] = Limits.Settings.Cluster;
  uint32_t Blocks = X * Y * Z;
  for (const auto &A : std::span(required(Config).attrs, Config->numAttrs))
    if (A.id == cudaLaunchAttributeClusterDimension)
      Blocks = A.val.clusterDim.x * A.val.clusterDim.y * A.val.clusterDim.z;
  require(Blocks > 0 && Blocks <= Limits.maxClusterBlocks(),
          cudaErrorInvalidClusterSize);
  required(Out) = blocksOnDevice(Limits, *Config) / Blocks;
}

void api::cudaFuncGetAttributes(cudaFuncAttributes *Out, const void *Handle) {
  FunctionRef F = findFunction(Handle);
  KernelLimits Limits(*currentDevice(), *F);
  const KernelSettings &S = Limits.Settings;
  cudaFuncAttributes &A = required(Out) = {};
  A.sharedSizeBytes = Limits.StaticSharedBytes;
  for (const auto &V : std::span(F->Unit->Variables, F->Unit->VariableCount))
    A.constSizeBytes += V.IsConstant ? V.Bytes : 0;
  A.localSizeBytes = F->Code->LocalBytes;
  A.maxThreadsPerBlock = Limits.MaxThreads;
  A.numRegs = AssumedRegisters;
  A.ptxVersion = F->Unit->Architecture;
  A.binaryVersion = deviceModel().Architecture;
  A.maxDynamicSharedSizeBytes = S.MaxDynamicSharedBytes;
  A.preferredShmemCarveout = S.Carveout;
  A.clusterDimMustBeSet = F->Code->RequiredCluster[0] != 0;
  A.requiredClusterWidth = S.Cluster[0];
  A.requiredClusterHeight = S.Cluster[1];
  A.requiredClusterDepth = S.Cluster[2];
  A.clusterSchedulingPolicyPreference = S.ClusterPolicy;
  A.nonPortableClusterSizeAllowed = S.AllowsLargeClusters;
}

void api::cudaKernelSetAttributeForDevice(const void *Handle,
                                          cudaFuncAttribute Which, int Value,
                                          int Ordinal) {
  KernelSettings &S = settingsOf(Handle, Ordinal);
  const abi::cpu::Kernel &Code = *findFunction(Handle)->Code;
  switch (Which) {
  case cudaFuncAttributeMaxDynamicSharedMemorySize:
    require(Value >= 0 && int64_t{Value} + Code.StaticSharedBytes <=
                              deviceModel().BlockSharedKb << 10);
    S.MaxDynamicSharedBytes = Value;
    return;
  case cudaFuncAttributePreferredSharedMemoryCarveout:
    require(Value >= -1 && Value <= 100);
    S.Carveout = Value;
    return;
  case cudaFuncAttributeRequiredClusterWidth:
  case cudaFuncAttributeRequiredClusterHeight:
  case cudaFuncAttributeRequiredClusterDepth:
    require(Value >= 0);
    require(Code.RequiredCluster[0] == 0, cudaErrorNotPermitted);
    S.Cluster[Which - cudaFuncAttributeRequiredClusterWidth] = Value;
    return;
  case cudaFuncAttributeNonPortableClusterSizeAllowed:
    S.AllowsLargeClusters = Value != 0;
    return;
  case cudaFuncAttributeClusterSchedulingPolicyPreference:
    S.ClusterPolicy = Value;
    return;
  default:
    fail(cudaErrorInvalidValue);
  }
}

void api::cudaFuncSetAttribute(const void *Handle, cudaFuncAttribute Which,
                               int Value) {
  api::cudaKernelSetAttributeForDevice(Handle, Which, Value, caller().Ordinal);
}

void api::cudaFuncSetCacheConfig(const void *Handle, cudaFuncCache Cache) {
  require(Cache <= cudaFuncCachePreferEqual);
  settingsOf(Handle, caller().Ordinal).Cache = Cache;
}

void api::cudaFuncSetSharedMemConfig(const void *Handle,
                                     cudaSharedMemConfig Banks) {
  findFunction(Handle);
  api::cudaDeviceSetSharedMemConfig(Banks);
}

void api::cudaFuncGetName(const char **Out, const void *Handle) {
  required(Out) = findFunction(Handle)->Code->Name;
}

void api::cudaFuncGetParamInfo(const void *Handle, size_t Index, size_t *Offset,
                               size_t *Size) {
  const abi::cpu::Kernel &Code = *findFunction(Handle)->Code;
  require(Index < Code.ParameterCount);
  required(Offset) = Code.Parameters[Index].Offset;
  setIfWanted(Size, Code.Parameters[Index].Size);
}

// A kernel has one handle, whichever call the program asks.
void api::cudaGetKernel(const void **Out, const void *Handle) {
  required(Out) = findFunction(Handle)->Handle;
}
void api::cudaGetFuncBySymbol(cudaFunction_t *Out, const void *Handle) {
  required(Out) = static_cast<cudaFunction_t>(
      const_cast<void *>(findFunction(Handle)->Handle));
}

} // namespace cf::runtime::cpu::cudart
