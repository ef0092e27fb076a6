// CUPTI, loaded on request, so that a program needs it only to measure.

#pragma once

#include "runtime/core/CheckedCall.h"
#include "runtime/core/Settings.h"
#include "support/Errors.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_pcsampling.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#define CF_CUPTI_CALLS(X)                                                      \
  X(cuptiActivityDisable)                                                      \
  X(cuptiActivityEnable)                                                       \
  X(cuptiActivityFlushAll)                                                     \
  X(cuptiActivityGetNextRecord)                                                \
  X(cuptiActivityGetNumDroppedRecords)                                         \
  X(cuptiActivityRegisterCallbacks)                                            \
  X(cuptiDeviceGetChipName)                                                    \
  X(cuptiEnableCallback)                                                       \
  X(cuptiEnableDomain)                                                         \
  X(cuptiGetCubinCrc)                                                          \
  X(cuptiGetDeviceId)                                                          \
  X(cuptiGetResultString)                                                      \
  X(cuptiPCSamplingDisable)                                                    \
  X(cuptiPCSamplingEnable)                                                     \
  X(cuptiPCSamplingGetData)                                                    \
  X(cuptiPCSamplingGetNumStallReasons)                                         \
  X(cuptiPCSamplingGetStallReasons)                                            \
  X(cuptiPCSamplingSetConfigurationAttribute)                                  \
  X(cuptiPCSamplingStart)                                                      \
  X(cuptiPCSamplingStop)                                                       \
  X(cuptiProfilerDeInitialize)                                                 \
  X(cuptiProfilerInitialize)                                                   \
  X(cuptiSassMetricsDisable)                                                   \
  X(cuptiSassMetricsEnable)                                                    \
  X(cuptiSassMetricsFlushData)                                                 \
  X(cuptiSassMetricsGetDataProperties)                                         \
  X(cuptiSassMetricsGetProperties)                                             \
  X(cuptiSassMetricsSetConfig)                                                 \
  X(cuptiSassMetricsUnsetConfig)                                               \
  X(cuptiSubscribe)

/// Makes a call of Library, and throws Error unless it succeeds.
#define CF_CUPTI(Api, Call, ...) (Api).check((Api).Call(__VA_ARGS__), #Call)

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CF_DECLARE_CUPTI(Call) CheckedCall<decltype(&::Call)> Call;

namespace cf::runtime::cupti {

/// The message of each Error names the cause, and what can be done about it.
struct Library {
  /// Throws Error.
  explicit Library(const Settings &Config);

  void check(CUptiResult Result, const char *Call) const;
  /// The address of a call that came with that version of CUDA. Throws Error.
  void *require(const char *Call, const char *Version) const;

  void *Handle;
  CF_CUPTI_CALLS(CF_DECLARE_CUPTI) // NOLINT(readability-identifier-naming)
};

} // namespace cf::runtime::cupti
