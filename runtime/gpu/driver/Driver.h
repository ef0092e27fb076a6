// The CUDA driver API, loaded from libcuda.so.1 on first use. The back end does
// its own work through it, since a failed driver call leaves no trace in the
// error state that the program reads from the CUDA runtime.

#pragma once

#include "runtime/core/CheckedCall.h"

#include <cuda.h>

#include <atomic>
#include <cassert>
#include <string>

// cuda.h maps each name to the version that it declares, and so to the symbol.
#define CF_DRIVER_CALLS(X)                                                     \
  X(cuCtxGetCurrent)                                                           \
  X(cuCtxGetDevice)                                                            \
  X(cuCtxGetId)                                                                \
  X(cuCtxGetLimit)                                                             \
  X(cuCtxPopCurrent)                                                           \
  X(cuCtxPushCurrent)                                                          \
  X(cuCtxSetLimit)                                                             \
  X(cuCtxSynchronize)                                                          \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetName)                                                           \
  X(cuDevicePrimaryCtxGetState)                                                \
  X(cuDevicePrimaryCtxRelease)                                                 \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuFuncGetAttribute)                                                        \
  X(cuFuncGetModule)                                                           \
  X(cuFuncSetAttribute)                                                        \
  X(cuFuncSetCacheConfig)                                                      \
  X(cuGetErrorString)                                                          \
  X(cuKernelGetFunction)                                                       \
  X(cuLaunchKernelEx)                                                          \
  X(cuMemAlloc)                                                                \
  X(cuMemcpyDtoHAsync)                                                         \
  X(cuMemcpyHtoDAsync)                                                         \
  X(cuMemGetInfo)                                                              \
  X(cuMemHostGetDevicePointer)                                                 \
  X(cuMemHostRegister)                                                         \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleGetGlobal)                                                         \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                               \
  X(cuStreamCreate)                                                            \
  X(cuStreamGetId)                                                             \
  X(cuStreamIsCapturing)                                                       \
  X(cuStreamQuery)                                                             \
  X(cuStreamSynchronize)                                                       \
  X(cuThreadExchangeStreamCaptureMode)

// A driver older than CUDA 12.4 lacks some of these.
#define CF_DRIVER_GRAPH_CALLS(X)                                               \
  X(cuFuncGetName)                                                             \
  X(cuFuncGetParamInfo)                                                        \
  X(cuGraphChildGraphNodeGetGraph)                                             \
  X(cuGraphDestroy)                                                            \
  X(cuGraphExecKernelNodeSetParams)                                            \
  X(cuGraphGetNodes)                                                           \
  X(cuGraphKernelNodeGetAttribute)                                             \
  X(cuGraphKernelNodeGetParams)                                                \
  X(cuGraphNodeGetDependencies_v2)                                             \
  X(cuGraphNodeGetType)

// Each of these is null if the driver lacks it.
#define CF_DRIVER_OPTIONAL_CALLS(X)                                            \
  X(cuDriverGetVersion)                                                        \
  X(cuFuncLoad)                                                                \
  X(cuCtxGetDevResource)                                                       \
  X(cuGraphExecHostNodeSetParams)                                              \
  X(cuGraphHostNodeGetParams)                                                  \
  X(cuGraphMemAllocNodeGetParams)                                              \
  X(cuGreenCtxGetDevResource)                                                  \
  X(cuKernelGetName)                                                           \
  X(cuLibraryEnumerateKernels)                                                 \
  X(cuLibraryGetKernelCount)                                                   \
  X(cuLinkAddData)                                                             \
  X(cuLinkComplete)                                                            \
  X(cuLinkCreate)                                                              \
  X(cuLinkDestroy)                                                             \
  X(cuModuleEnumerateFunctions)                                                \
  X(cuModuleGetFunctionCount)                                                  \
  X(cuModuleLoadDataEx)                                                        \
  X(cuModuleUnload)                                                            \
  X(cuStreamGetCtx)                                                            \
  X(cuStreamGetGreenCtx)

namespace cf::runtime::gpu {

struct Driver {
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CF_DECLARE(Call) CheckedCall<decltype(&::Call)> Call;
  CF_DRIVER_CALLS(CF_DECLARE)
  CF_DRIVER_GRAPH_CALLS(CF_DECLARE)
  CF_DRIVER_OPTIONAL_CALLS(CF_DECLARE)
#undef CF_DECLARE

  bool IsPresent = false;
  bool IsUsable = false;
  bool HasGraphCalls = false;
};

const Driver &driver();

/// The C library's dlsym, once a front has redirected this file's; else null.
extern std::atomic<void *(*)(void *, const char *)>
    RealDlsym asm("__cf_real_dlsym");
/// dlsym, never wrapped.
void *findSymbol(void *Library, const char *Name);

// Each of these gives 0 if the driver fails.
CUdevice currentDevice();
uint32_t attributeOf(CUdevice Device, CUdevice_attribute Which);
uint32_t attributeOf(CUfunction Function, CUfunction_attribute Which);
/// 90 for sm_90.
uint32_t generationOf(CUdevice Device);

/// "an illegal memory access was encountered"
std::string describe(CUresult Status);

/// Whether a kernel's failure has left the context unusable. The CUDA runtime
/// gives these errors the same numbers.
bool isFault(int Status);

inline constinit std::atomic<bool> HasBegunCapture{false};

/// While a stream is being captured, calls that allocate or wait would end the
/// capture, even from another thread. In this scope they do not.
class RelaxedCapture {
public:
  RelaxedCapture() {
    driver().cuThreadExchangeStreamCaptureMode.ignoringFailure(&Mode);
  }
  ~RelaxedCapture() {
    driver().cuThreadExchangeStreamCaptureMode.ignoringFailure(&Mode);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;

private:
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Makes a context current for a scope. Null keeps the current one.
class ScopedContext {
public:
  explicit ScopedContext(CUcontext Wanted);
  ~ScopedContext();
  ScopedContext(const ScopedContext &) = delete;
  ScopedContext &operator=(const ScopedContext &) = delete;

private:
  bool Pushed = false;
};

} // namespace cf::runtime::gpu
