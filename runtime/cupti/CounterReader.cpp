// No GPU can count L2's hits and misses at once. CUPTI could run each kernel
// twice, but one that talks to the host or to other kernels would not survive
// that. So the misses are left to a second run of the program.

#include "runtime/cupti/CounterReader.h"

#if __has_include(<cupti_range_profiler.h>)

#include <array>
#include <cmath>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <span>
#include <utility>

// The fields that a call leaves out are its results, or are to be zero.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define CF_COUNTER_CALLS(X)                                                    \
  X(cuptiProfilerHostConfigAddMetrics)                                         \
  X(cuptiProfilerHostEvaluateToGpuValues)                                      \
  X(cuptiProfilerHostGetConfigImage)                                           \
  X(cuptiProfilerHostGetConfigImageSize)                                       \
  X(cuptiProfilerHostInitialize)                                               \
  X(cuptiRangeProfilerCounterDataImageInitialize)                              \
  X(cuptiRangeProfilerDecodeData)                                              \
  X(cuptiRangeProfilerDisable)                                                 \
  X(cuptiRangeProfilerEnable)                                                  \
  X(cuptiRangeProfilerGetCounterDataInfo)                                      \
  X(cuptiRangeProfilerGetCounterDataSize)                                      \
  X(cuptiRangeProfilerPopRange)                                                \
  X(cuptiRangeProfilerPushRange)                                               \
  X(cuptiRangeProfilerSetConfig)                                               \
  X(cuptiRangeProfilerStart)                                                   \
  X(cuptiRangeProfilerStop)

/// Makes a call whose parameters are, after its size, the designated fields.
#define CF_RANGE_CALL(Call, Params, ...)                                       \
  call(Call, #Call,                                                            \
       Params{.structSize = Params##_STRUCT_SIZE __VA_OPT__(, ) __VA_ARGS__})

namespace cf::runtime::cupti {
namespace {

using profile::HardwareCounter;

struct HardwareMetric {
  HardwareCounter Counter;
  const char *Name;
  /// As on sm_120.
  const char *LaterName = Name;
};

constexpr auto FirstPass = std::to_array<HardwareMetric>({
    {HardwareCounter::DramReadBytes, "dram__bytes_read.sum",
     "dram__bytes_op_read.sum"},
    {HardwareCounter::DramWriteBytes, "dram__bytes_write.sum",
     "dram__bytes_op_write.sum"},
    {HardwareCounter::L1Hits, "l1tex__t_sectors_lookup_hit.sum"},
    {HardwareCounter::L1Misses, "l1tex__t_sectors_lookup_miss.sum"},
    {HardwareCounter::L2Hits, "lts__t_sectors_lookup_hit.sum"},
});
constexpr auto SecondPass = std::to_array<HardwareMetric>(
    {{HardwareCounter::L2Misses, "lts__t_sectors_lookup_miss.sum"}});

class RangeProfiler final : public CounterReader {
public:
  RangeProfiler(const Library &Api, CUcontext Context,
                std::span<const HardwareMetric> Wanted);

  void push() override;
  void pop() override {
    CF_RANGE_CALL(cuptiRangeProfilerPopRange,
                  CUpti_RangeProfiler_PopRange_Params,
                  .pRangeProfilerObject = Profiler);
  }
  std::vector<std::vector<profile::HardwareValue>> take() override;
  void release() override {
    CF_RANGE_CALL(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params,
                  .pRangeProfilerObject = Profiler);
  }

private:
  template <typename Params>
  Params call(const auto &Call, const char *Name, Params Given) {
    Api.check(Call(&Given), Name);
    return Given;
  }
  void configure(CUcontext Context);
  void start();

  const Library &Api;
  CF_COUNTER_CALLS(CF_DECLARE_CUPTI) // NOLINT(readability-identifier-naming)
  CUpti_Profiler_Host_Object *Host = nullptr;
  CUpti_RangeProfiler_Object *Profiler = nullptr;
  std::span<const HardwareMetric> Wanted;
  std::vector<const char *> Metrics;
  std::vector<uint8_t> Config;
  std::vector<uint8_t> Data;
  size_t Pushed = 0;
};

RangeProfiler::RangeProfiler(const Library &Api, CUcontext Context,
                             std::span<const HardwareMetric> Wanted)
    : Api(Api), Wanted(Wanted) {
#define CF_LOAD_COUNTER_CALL(Call) (Call).bind(Api.require(#Call, "12.6"));
  CF_COUNTER_CALLS(CF_LOAD_COUNTER_CALL)
  CF_RANGE_CALL(Api.cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
  configure(Context);
  Profiler = CF_RANGE_CALL(cuptiRangeProfilerEnable,
                           CUpti_RangeProfiler_Enable_Params, .ctx = Context)
                 .pRangeProfilerObject;
  Data.resize(CF_RANGE_CALL(cuptiRangeProfilerGetCounterDataSize,
                            CUpti_RangeProfiler_GetCounterDataSize_Params,
                            .pRangeProfilerObject = Profiler,
                            .pMetricNames = Metrics.data(),
                            .numMetrics = Metrics.size(),
                            .maxNumOfRanges = MostRanges,
                            .maxNumRangeTreeNodes = MostRanges)
                  .counterDataSize);
}

void RangeProfiler::configure(CUcontext Context) {
  uint32_t Device = 0;
  CF_CUPTI(Api, cuptiGetDeviceId, Context, &Device);
  const char *Chip =
      CF_RANGE_CALL(Api.cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                    .deviceIndex = Device)
          .pChipName;
  // Metrics that are added one by one get a pass each, and one that is refused
  // spoils the host object.
  const auto Adds = [&](auto Name) {
    Host =
        CF_RANGE_CALL(cuptiProfilerHostInitialize,
                      CUpti_Profiler_Host_Initialize_Params, .pChipName = Chip)
            .pHostObject;
    Metrics.clear();
    for (const HardwareMetric &Metric : Wanted)
      Metrics.push_back(Metric.*Name);
    CUpti_Profiler_Host_ConfigAddMetrics_Params Add{
        CUpti_Profiler_Host_ConfigAddMetrics_Params_STRUCT_SIZE, nullptr, Host,
        Metrics.data(), Metrics.size()};
    return cuptiProfilerHostConfigAddMetrics(&Add) == CUPTI_SUCCESS;
  };
  if (!Adds(&HardwareMetric::Name) && !Adds(&HardwareMetric::LaterName))
    throw Error("this GPU lacks the counters");
  Config.resize(CF_RANGE_CALL(cuptiProfilerHostGetConfigImageSize,
                              CUpti_Profiler_Host_GetConfigImageSize_Params,
                              .pHostObject = Host)
                    .configImageSize);
  CF_RANGE_CALL(cuptiProfilerHostGetConfigImage,
                CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = Host,
                .configImageSize = Config.size(),
                .pConfigImage = Config.data());
}

void RangeProfiler::start() {
  CF_RANGE_CALL(cuptiRangeProfilerCounterDataImageInitialize,
                CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                .pRangeProfilerObject = Profiler,
                .counterDataSize = Data.size(), .pCounterData = Data.data());
  CF_RANGE_CALL(
      cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
      .pRangeProfilerObject = Profiler, .configSize = Config.size(),
      .pConfig = Config.data(), .counterDataImageSize = Data.size(),
      .pCounterDataImage = Data.data(), .range = CUPTI_UserRange,
      .replayMode = CUPTI_UserReplay, .maxRangesPerPass = MostRanges,
      .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
  CF_RANGE_CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
                .pRangeProfilerObject = Profiler);
}

void RangeProfiler::push() {
  if (Pushed == 0)
    start();
  // Ranges of one name would be taken for one.
  const std::string Name = std::to_string(Pushed++);
  CF_RANGE_CALL(cuptiRangeProfilerPushRange,
                CUpti_RangeProfiler_PushRange_Params,
                .pRangeProfilerObject = Profiler, .pRangeName = Name.c_str());
}

std::vector<std::vector<profile::HardwareValue>> RangeProfiler::take() {
  std::vector<std::vector<profile::HardwareValue>> Figures(
      std::exchange(Pushed, 0));
  if (Figures.empty())
    return Figures;
  if (!CF_RANGE_CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                     .pRangeProfilerObject = Profiler)
           .isAllPassSubmitted)
    throw Error("this GPU cannot read the counters in one pass");
  CF_RANGE_CALL(cuptiRangeProfilerDecodeData,
                CUpti_RangeProfiler_DecodeData_Params,
                .pRangeProfilerObject = Profiler);
  if (CF_RANGE_CALL(cuptiRangeProfilerGetCounterDataInfo,
                    CUpti_RangeProfiler_GetCounterDataInfo_Params,
                    .pCounterDataImage = Data.data(),
                    .counterDataImageSize = Data.size())
          .numTotalRanges != Figures.size())
    throw Error("CUPTI dropped the figures of some launches");

  std::vector<double> Values(Metrics.size());
  for (size_t Range = 0; Range < Figures.size(); ++Range) {
    CF_RANGE_CALL(cuptiProfilerHostEvaluateToGpuValues,
                  CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                  .pHostObject = Host, .pCounterDataImage = Data.data(),
                  .counterDataImageSize = Data.size(), .rangeIndex = Range,
                  .ppMetricNames = Metrics.data(), .numMetrics = Metrics.size(),
                  .pMetricValues = Values.data());
    for (size_t Index = 0; Index < Values.size(); ++Index)
      if (std::isfinite(Values[Index]) && Values[Index] >= 0)
        Figures[Range].push_back({static_cast<uint32_t>(Wanted[Index].Counter),
                                  static_cast<uint64_t>(Values[Index])});
  }
  return Figures;
}

} // namespace

std::unique_ptr<CounterReader>
makeCounterReader(const Library &Api, CUcontext Context, bool IsSecondPass) {
  using Pass = std::span<const HardwareMetric>;
  return std::make_unique<RangeProfiler>(
      Api, Context, IsSecondPass ? Pass(SecondPass) : Pass(FirstPass));
}

} // namespace cf::runtime::cupti

#else

std::unique_ptr<cf::runtime::cupti::CounterReader>
cf::runtime::cupti::makeCounterReader(const Library &, CUcontext, bool) {
  throw Error("Counterflow was built with a CUPTI from before CUDA 12.6");
}

#endif
