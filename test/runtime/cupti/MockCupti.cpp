// A stand-in for libcupti.so, preloaded in front of the mock driver. A launch
// of N CTAs takes N microseconds and gives N samples, and each of its warps
// runs one instruction. A library launches `gemm` in each cudaStreamCreate.
// The hardware counts N, 2N, 3N and so on for the metrics of one run, in order.
//
// MOCK_CUPTI=held or forbidden makes it fail as CUPTI does then. With
// `misses`, it overlooks launches of 64 CTAs.

#include "test/runtime/mock/MockCuda.h"

#pragma GCC visibility push(default)
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>
#pragma GCC visibility pop

#include <chrono>
#include <cstring>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

namespace {

struct Totals {
  uint64_t Warps = 0;
  uint32_t Ctas = 0;
};

struct State {
  std::mutex Mutex;
  CUpti_CallbackFunc Callback = nullptr;
  CUpti_BuffersCallbackCompleteFunc TakeBuffer = nullptr;
  std::atomic<uint32_t> Calls{0};
  std::vector<CUpti_ActivityKernel9> Records;
  bool IsMeterOn = false;
  bool KnowsFunctions = false;
  std::map<const char *, Totals> Metered;
  /// The CTAs in each of the range profiler's ranges.
  std::vector<uint32_t> Ranges;
  bool IsInRange = false;
};

State &S = *new State;

bool isMode(const char *Mode) {
  const char *Value = std::getenv("MOCK_CUPTI");
  return Value && std::strcmp(Value, Mode) == 0;
}

CUptiResult allowed() {
  return isMode("forbidden") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES
                             : CUPTI_SUCCESS;
}

CUptiResult setMeter(bool IsOn) {
  S.IsMeterOn = IsOn;
  return CUPTI_SUCCESS;
}

void observe(const char *Name, dim3 Grid, dim3 Block) {
  CUpti_CallbackData Call{};
  Call.callbackSite = CUPTI_API_ENTER;
  const cuLaunchKernel_params Parameters{};
  Call.functionName = "cuLaunchKernel";
  Call.functionParams = &Parameters;
  Call.symbolName = Name;
  Call.correlationId = ++S.Calls;
  CUresult Status = CUDA_SUCCESS;
  Call.functionReturnValue = &Status;
  cuCtxGetCurrent(&Call.context);
  S.Callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API,
             CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &Call);
  if (S.IsInRange)
    S.Ranges.back() += Grid.x;
  Call.callbackSite = CUPTI_API_EXIT;
  S.Callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API,
             CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &Call);

  const std::scoped_lock Lock(S.Mutex);
  CUpti_ActivityKernel9 &R = S.Records.emplace_back();
  R.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  R.name = Name;
  R.correlationId = Call.correlationId;
  R.gridX = static_cast<int32_t>(Grid.x);
  R.blockX = static_cast<int32_t>(Block.x);
  R.gridY = R.gridZ = R.blockY = R.blockZ = 1;
  R.start = std::chrono::system_clock::now().time_since_epoch().count();
  R.end = R.start + (uint64_t{1000} * Grid.x);
  if (S.IsMeterOn && (Grid.x != 64 || !isMode("misses"))) {
    S.Metered[Name].Warps += uint64_t{Grid.x} * ((Block.x + 31) / 32);
    S.Metered[Name].Ctas += Grid.x;
  }
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
[[gnu::visibility("default")]] cudaError_t
cudaLaunchKernel(const void *Kernel, dim3 Grid, dim3 Block, void **Arguments,
                 size_t Shared, cudaStream_t Stream) {
  const char *Name = static_cast<const cf::mock::KernelSpec *>(Kernel)->Name;
  if (S.Callback)
    observe(Name, Grid, Block);
  return reinterpret_cast<decltype(&cudaLaunchKernel)>(
      dlsym(RTLD_NEXT, "cudaLaunchKernel"))(Kernel, Grid, Block, Arguments,
                                            Shared, Stream);
}

[[gnu::visibility("default")]] cudaError_t
cudaStreamCreate(cudaStream_t *Stream) {
  if (S.Callback)
    observe("gemm", 7, 64);
  return reinterpret_cast<decltype(&cudaStreamCreate)>(
      dlsym(RTLD_NEXT, "cudaStreamCreate"))(Stream);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *,
                           CUpti_CallbackFunc Callback, void *) {
  if (isMode("held"))
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  S.Callback = Callback;
  return CUPTI_SUCCESS;
}

CUptiResult
cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc,
                               CUpti_BuffersCallbackCompleteFunc Complete) {
  S.TakeBuffer = Complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind Kind) {
  S.KnowsFunctions |= Kind == CUPTI_ACTIVITY_KIND_FUNCTION;
  return CUPTI_SUCCESS;
}

/// The last record first, since CUPTI promises no order.
CUptiResult cuptiActivityFlushAll(uint32_t) {
  for (; !S.Records.empty(); S.Records.pop_back()) {
    constexpr size_t Size = sizeof(CUpti_ActivityKernel9);
    void *Buffer = std::memcpy(std::malloc(Size), &S.Records.back(), Size);
    S.TakeBuffer(nullptr, 0, static_cast<uint8_t *>(Buffer), Size, Size);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *Buffer, size_t,
                                       CUpti_Activity **Record) {
  if (*Record)
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *Record = reinterpret_cast<CUpti_Activity *>(Buffer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *) {
  return allowed();
}
CUptiResult
cuptiSassMetricsGetProperties(CUpti_SassMetrics_GetProperties_Params *P) {
  P->metric.metricId = std::strcmp(P->pMetricName, "smsp__sass_inst_executed");
  return CUPTI_SUCCESS;
}
CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params *) {
  return setMeter(true);
}
CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params *) {
  return setMeter(false);
}
CUptiResult cuptiSassMetricsGetDataProperties(
    CUpti_SassMetricsGetDataProperties_Params *P) {
  P->numOfPatchedInstructionRecords = S.Metered.size();
  P->numOfInstances = 1;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiSassMetricsFlushData(CUpti_SassMetricsFlushData_Params *P) {
  CUpti_SassMetrics_Data *Next = P->pMetricsData;
  for (const auto &[Name, Sum] : S.Metered) {
    Next->functionName = Name;
    *Next++->pInstanceValues = {0, Sum.Warps};
  }
  S.Metered.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *) {
  return allowed();
}
CUptiResult cuptiPCSamplingStart(CUpti_PCSamplingStartParams *) {
  return setMeter(true);
}
CUptiResult cuptiPCSamplingStop(CUpti_PCSamplingStopParams *) {
  return setMeter(false);
}
CUptiResult
cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *P) {
  *P->numStallReasons = 2;
  return CUPTI_SUCCESS;
}
CUptiResult
cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *P) {
  for (const uint32_t Index : {0, 1}) {
    P->stallReasonIndex[Index] = Index;
    std::snprintf(P->stallReasons[Index], CUPTI_STALL_REASON_STRING_SIZE,
                  "smsp__pcsamp_warps_issue_stalled_barrier%s",
                  Index == 0 ? "" : "_not_issued");
  }
  return CUPTI_SUCCESS;
}
/// One kernel at a time. Samples are taken to be in functions of relocatable
/// device code, which CUPTI places only while it keeps records of functions.
CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *P) {
  auto &Data = *static_cast<CUpti_PCSamplingData *>(P->pcSamplingData);
  if (!S.KnowsFunctions)
    S.Metered.clear();
  Data.totalNumPcs = S.Metered.empty() ? 0 : 1;
  if (S.Metered.empty())
    return CUPTI_SUCCESS;
  const auto Next = S.Metered.extract(S.Metered.begin());
  Data.pPcData->functionName = const_cast<char *>(Next.key());
  Data.pPcData->stallReasonCount = 2;
  for (const uint32_t Index : {0, 1})
    Data.pPcData->stallReason[Index] = {Index, Next.mapped().Ctas};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *) {
  S.Ranges.clear();
  return CUPTI_SUCCESS;
}
CUptiResult
cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params *) {
  S.Ranges.push_back(0);
  return std::exchange(S.IsInRange, true) ? CUPTI_ERROR_INVALID_OPERATION
                                          : CUPTI_SUCCESS;
}
CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params *) {
  S.IsInRange = false;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *P) {
  P->isAllPassSubmitted = 1;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiRangeProfilerGetCounterDataInfo(
    CUpti_RangeProfiler_GetCounterDataInfo_Params *P) {
  P->numTotalRanges = S.Ranges.size();
  return CUPTI_SUCCESS;
}
CUptiResult cuptiProfilerHostEvaluateToGpuValues(
    CUpti_Profiler_Host_EvaluateToGpuValues_Params *P) {
  for (size_t Index = 0; Index < P->numMetrics; ++Index)
    P->pMetricValues[Index] =
        static_cast<double>((Index + 1) * S.Ranges.at(P->rangeIndex));
  return CUPTI_SUCCESS;
}

#define CF_SUCCEEDS(Call, ...)                                                 \
  CUptiResult Call(__VA_ARGS__) { return CUPTI_SUCCESS; }
CF_SUCCEEDS(cuptiActivityDisable, CUpti_ActivityKind)
CF_SUCCEEDS(cuptiActivityGetNumDroppedRecords, CUcontext, uint32_t, size_t *)
CF_SUCCEEDS(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params *)
CF_SUCCEEDS(cuptiEnableCallback, uint32_t, CUpti_SubscriberHandle,
            CUpti_CallbackDomain, CUpti_CallbackId)
CF_SUCCEEDS(cuptiEnableDomain, uint32_t, CUpti_SubscriberHandle,
            CUpti_CallbackDomain)
CF_SUCCEEDS(cuptiGetCubinCrc, CUpti_GetCubinCrcParams *)
CF_SUCCEEDS(cuptiGetDeviceId, CUcontext, uint32_t *)
CF_SUCCEEDS(cuptiGetResultString, CUptiResult, const char **)
CF_SUCCEEDS(cuptiPCSamplingDisable, CUpti_PCSamplingDisableParams *)
CF_SUCCEEDS(cuptiPCSamplingSetConfigurationAttribute,
            CUpti_PCSamplingConfigurationInfoParams *)
CF_SUCCEEDS(cuptiProfilerDeInitialize, CUpti_Profiler_DeInitialize_Params *)
CF_SUCCEEDS(cuptiProfilerHostConfigAddMetrics,
            CUpti_Profiler_Host_ConfigAddMetrics_Params *)
CF_SUCCEEDS(cuptiProfilerHostGetConfigImage,
            CUpti_Profiler_Host_GetConfigImage_Params *)
CF_SUCCEEDS(cuptiProfilerHostGetConfigImageSize,
            CUpti_Profiler_Host_GetConfigImageSize_Params *)
CF_SUCCEEDS(cuptiProfilerHostInitialize,
            CUpti_Profiler_Host_Initialize_Params *)
CF_SUCCEEDS(cuptiRangeProfilerCounterDataImageInitialize,
            CUpti_RangeProfiler_CounterDataImage_Initialize_Params *)
CF_SUCCEEDS(cuptiRangeProfilerDecodeData,
            CUpti_RangeProfiler_DecodeData_Params *)
CF_SUCCEEDS(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params *)
CF_SUCCEEDS(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params *)
CF_SUCCEEDS(cuptiRangeProfilerGetCounterDataSize,
            CUpti_RangeProfiler_GetCounterDataSize_Params *)
CF_SUCCEEDS(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params *)
CF_SUCCEEDS(cuptiSassMetricsSetConfig, CUpti_SassMetricsSetConfig_Params *)
CF_SUCCEEDS(cuptiSassMetricsUnsetConfig, CUpti_SassMetricsUnsetConfig_Params *)
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
