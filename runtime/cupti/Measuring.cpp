// Follows the process through CUPTI's callbacks: launches, captures, loaded
// code, and the ends of contexts.

#include "runtime/cupti/Measuring.h"

#include "runtime/core/Copies.h"
#include "runtime/core/SignalShield.h"
#include "runtime/cupti/HardwareLaunches.h"
#include "runtime/cupti/MeterSwitch.h"
#include "runtime/cupti/Timings.h"
#include "runtime/gpu/driver/Driver.h"
#include "support/Strings.h"

#include <algorithm>
#include <atomic>
#include <cupti.h>
#include <cupti_driver_cbid.h>
#include <utility>

namespace cf::runtime::cupti {
namespace {

enum class Role : uint8_t {
  Launch,
  /// Its stream is in a configuration.
  LaunchEx,
  GraphLaunch,
  /// A graph's kernels are patched only if the meter is on by then.
  Instantiate,
  BeginCapture,
  EndCapture,
  Unload,
  EndContext,
  Wait,
};

#define CF_CALL(Name, Does) {CUPTI_DRIVER_TRACE_CBID_##Name, Role::Does}
#define CF_STREAM_CALL(Name, Does)                                             \
  CF_CALL(Name, Does), CF_CALL(Name##_ptsz, Does)
constexpr std::pair<CUpti_CallbackId, Role> FollowedCalls[] = {
    CF_STREAM_CALL(cuLaunchKernel, Launch),
    CF_STREAM_CALL(cuLaunchKernelEx, LaunchEx),
    CF_STREAM_CALL(cuLaunchCooperativeKernel, Launch),
    CF_STREAM_CALL(cuGraphLaunch, GraphLaunch),
    CF_CALL(cuGraphInstantiateWithFlags, Instantiate),
    CF_STREAM_CALL(cuGraphInstantiateWithParams, Instantiate),
    CF_STREAM_CALL(cuStreamBeginCapture_v2, BeginCapture),
    CF_STREAM_CALL(cuStreamBeginCaptureToGraph, BeginCapture),
    CF_STREAM_CALL(cuStreamEndCapture, EndCapture),
    CF_CALL(cuCtxSynchronize, Wait),
#if CUDA_VERSION >= 13000
    CF_CALL(cuCtxSynchronize_v2, Wait),
#endif
    CF_STREAM_CALL(cuStreamSynchronize, Wait),
    CF_CALL(cuEventSynchronize, Wait),
    CF_CALL(cuMemcpyDtoH_v2, Wait),
    CF_CALL(cuModuleUnload, Unload),
    CF_CALL(cuLibraryUnload, Unload),
    CF_CALL(cuCtxDestroy_v2, EndContext),
    CF_CALL(cuDevicePrimaryCtxReset, EndContext),
    CF_CALL(cuDevicePrimaryCtxReset_v2, EndContext),
};

constinit thread_local NumberedCall *CurrentCall = nullptr;
/// CUPTI's own calls of the driver, and ours, come back as callbacks.
constinit thread_local bool IsInControl = false;

/// One in a process, never destroyed.
class Follower {
public:
  /// Throws Error.
  explicit Follower(Session &Owner);

  void endCall(const NumberedCall &Call);
  [[nodiscard]] bool hasLaunched() const { return IsExitArmed; }

private:
  void subscribe();
  void onDriverCall(CUpti_CallbackId Id, const CUpti_CallbackData &Call);
  void takeTurns(std::optional<Role> Does, const CUpti_CallbackData &Call);
  void onCall(Role Does, const CUpti_CallbackData &Call);
  void onResource(CUpti_CallbackId Event, const CUpti_ResourceData &Data);
  void onLaunch(Role Does, const CUpti_CallbackData &Call);
  [[nodiscard]] bool selectsUnnumbered() const {
    return Owner.isProfiling() && !Owner.settings().Launches;
  }
  /// Of a call that launches one kernel.
  bool selects(std::string_view Kernel);
  void armExit();
  void finish(bool IsExit);
  /// Without the lock, for which the thread that has the turn may be waiting.
  void finishAlone() {
    if (Alone && Captures == 0 && gpu::driver().IsUsable)
      Alone->finish();
  }

  static void controlUnlocked(const auto &Act) {
    if (std::exchange(IsInControl, true))
      return;
    Session::guard(Act);
    IsInControl = false;
  }
  void control(const auto &Act) {
    controlUnlocked([&] {
      const std::scoped_lock Lock(Mutex);
      Act();
    });
  }

  Session &Owner;
  const Library Api;
  /// Null unless launches are timed.
  Timings *Times = nullptr;
  /// Null unless the GPU's counters are read.
  HardwareLaunches *Alone = nullptr;
  MachineSums Sums;
  std::atomic<uint32_t> Captures{0};

  /// Also says that something has been launched.
  std::atomic<bool> IsExitArmed{false};

  /// Guards the rest.
  std::mutex Mutex;
  MeterSwitch Meters;
};

constinit std::atomic<Follower *> Active{nullptr};

std::unique_ptr<Meter> chooseMeter(const Library &Api, Session &Owner) {
  const Settings &Config = Owner.settings();
  if (Config.Sass)
    return makeSassCounter(Api);
  return Config.Stalls && !Config.Hardware ? makeStallSampler(Api, Owner)
                                           : nullptr;
}

CUstream namedStream(Role Does, const void *Parameters) {
  static_assert(offsetof(cuLaunchKernel_params, hStream) ==
                offsetof(cuLaunchCooperativeKernel_params, hStream));
  if (Does == Role::Launch)
    return static_cast<const cuLaunchKernel_params *>(Parameters)->hStream;
  if (Does == Role::GraphLaunch)
    return static_cast<const cuGraphLaunch_params *>(Parameters)->hStream;
  const CUlaunchConfig *Config =
      static_cast<const cuLaunchKernelEx_params *>(Parameters)->config;
  return Config ? Config->hStream : nullptr;
}

/// Each thread's own stream has the same handle, and gets another here.
CUstream streamOf(Role Does, const CUpti_CallbackData &Call) {
  static constinit thread_local char OwnStream = 0;
  CUstream Named = namedStream(Does, Call.functionParams);
  const bool IsOwn =
      Named ? Named == CU_STREAM_PER_THREAD
            : std::string_view(Call.functionName).ends_with("_ptsz");
  return IsOwn ? reinterpret_cast<CUstream>(&OwnStream) : Named;
}

Follower::Follower(Session &Owner)
    : Owner(Owner), Api(Owner.settings()), Sums(Owner),
      Meters(Owner, Sums, chooseMeter(Api, Owner)) {
  subscribe();
  const Settings &Config = Owner.settings();
  // With activity records on, CUPTI also counts every instruction as 0.
  if ((Config.Time || Config.Stalls) + Config.Sass + Config.Hardware > 1)
    Owner.logOnce(LogLevel::Warn,
                  std::string("only ") + (Config.Sass ? "sass" : "hardware") +
                      " is measured, since it slows the kernels down; "
                      "`counterflow run` gives the others runs of their own");
  if (Config.Hardware && !Config.Sass)
    Alone = new HardwareLaunches(Api, Owner);
  if (Config.Sass || Config.Hardware)
    return;
  try {
    if (Config.Time)
      Times = new Timings(Api, Owner);
  } catch (const Error &Why) {
    Owner.logOnce(LogLevel::Warn,
                  std::string("time is not measured: ") + Why.what());
  }
  if (Config.Stalls && !Times)
    discardRecords(Api);
}

void Follower::subscribe() {
  CUpti_SubscriberHandle Subscriber = nullptr;
  CF_CUPTI(
      Api, cuptiSubscribe, &Subscriber,
      [](void *, CUpti_CallbackDomain Domain, CUpti_CallbackId Id,
         const void *Data) {
        Follower *F = Active.load();
        if (F && Domain == CUPTI_CB_DOMAIN_RESOURCE)
          Session::guard([&] {
            F->onResource(Id, *static_cast<const CUpti_ResourceData *>(Data));
          });
        else if (F)
          Session::guard([&] {
            F->onDriverCall(Id, *static_cast<const CUpti_CallbackData *>(Data));
          });
      },
      nullptr);
  for (const auto &[Id, Does] : FollowedCalls)
    CF_CUPTI(Api, cuptiEnableCallback, 1, Subscriber,
             CUPTI_CB_DOMAIN_DRIVER_API, Id);
  CF_CUPTI(Api, cuptiEnableCallback, 1, Subscriber, CUPTI_CB_DOMAIN_RESOURCE,
           CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  // Unless all callbacks are on, CUPTI patches the first kernel and no other.
  if (Owner.settings().Sass || Owner.settings().Hardware)
    for (const auto Domain :
         {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RESOURCE})
      CF_CUPTI(Api, cuptiEnableDomain, 1, Subscriber, Domain);
  else if (Owner.settings().Stalls)
    for (const auto Event : {CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                             CUPTI_CBID_RESOURCE_MODULE_LOADED})
      CF_CUPTI(Api, cuptiEnableCallback, 1, Subscriber,
               CUPTI_CB_DOMAIN_RESOURCE, Event);
}

void Follower::onResource(CUpti_CallbackId Event,
                          const CUpti_ResourceData &Data) {
  if (Event == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
    control([&] { Meters.prepare(Data.context); });
  if (Event == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
    control([&] { Meters.forget(Data.context); });
  if (Event != CUPTI_CBID_RESOURCE_MODULE_LOADED || Alone)
    return;
  const auto &Module =
      *static_cast<const CUpti_ModuleResourceData *>(Data.resourceDescriptor);
  CUpti_GetCubinCrcParams Crc{CUpti_GetCubinCrcParamsSize, Module.cubinSize,
                              Module.pCubin, 0};
  if (Api.cuptiGetCubinCrc(&Crc) == CUPTI_SUCCESS)
    Sums.addCubin(Crc.cubinCrc, {Module.pCubin, Module.cubinSize});
}

void Follower::onDriverCall(CUpti_CallbackId Id,
                            const CUpti_CallbackData &Call) {
  std::optional<Role> Does;
  for (const auto &[Followed, Own] : FollowedCalls)
    Does = Followed == Id ? Own : Does;
  if (Alone)
    controlUnlocked([&] { takeTurns(Does, Call); });
  if (Does)
    onCall(*Does, Call);
}

bool Follower::selects(std::string_view Kernel) {
  return Owner.foreignKernel(Kernel).MatchesFilter &&
         (CurrentCall ? Owner.isProfiling() && Owner.settings().selectsLaunch(
                                                   Owner.nextLaunchNumber())
                      : selectsUnnumbered());
}

void Follower::takeTurns(std::optional<Role> Does,
                         const CUpti_CallbackData &Call) {
  if (Does == Role::EndContext && Call.callbackSite == CUPTI_API_ENTER)
    return finishAlone();
  const bool IsLone = Does == Role::Launch || Does == Role::LaunchEx;
  if (!IsLone && Does != Role::GraphLaunch && Does != Role::BeginCapture &&
      !isAmong(Call.functionName, "cuMemcpy* cuMemset* cuMemPrefetch*"))
    return;
  if (Call.callbackSite == CUPTI_API_ENTER) {
    Alone->takeTurn(Call.correlationId);
    if (IsLone && Call.context && Call.symbolName && Captures == 0 &&
        selects(Call.symbolName)) {
      CUstream Stream = streamOf(*Does, Call);
      Alone->measure(Call.context, Owner.foreignKernel(Call.symbolName),
                     !Stream || Stream == CU_STREAM_LEGACY);
    }
  } else if (!IsLone) {
    Alone->endTurn(Call.correlationId, nullptr);
  } else if (!CurrentCall) {
    const Launch Unnumbered{.Range = Owner.currentRange()};
    const auto Status = *static_cast<CUresult *>(Call.functionReturnValue);
    Alone->endTurn(Call.correlationId,
                   Status == CUDA_SUCCESS ? &Unnumbered : nullptr);
    // A record with no figures stands for the launch, measured or not.
    if (Status == CUDA_SUCCESS && Call.symbolName && Captures == 0 &&
        selects(Call.symbolName)) {
      const SignalShield Shield;
      Owner.addHardware(Owner.foreignKernel(Call.symbolName),
                        {.Range = Unnumbered.Range});
    }
  }
}

void Follower::onCall(Role Does, const CUpti_CallbackData &Call) {
  // Without the lock, which a thread that waits for this call may hold.
  if (Does == Role::Wait) {
    if (Times && IsExitArmed && !IsInControl &&
        Call.callbackSite == CUPTI_API_EXIT)
      Times->afterWait();
    return;
  }
  if (Call.callbackSite == CUPTI_API_EXIT) {
    if (Does == Role::EndCapture ||
        (Does == Role::BeginCapture &&
         *static_cast<CUresult *>(Call.functionReturnValue) != CUDA_SUCCESS))
      control([&] { Captures -= Captures != 0 ? 1 : 0; });
    return;
  }
  control([&] {
    switch (Does) {
    case Role::Launch:
    case Role::LaunchEx:
    case Role::GraphLaunch:
      return onLaunch(Does, Call);
    case Role::Instantiate:
    case Role::BeginCapture:
      if (Call.context && selectsUnnumbered()) {
        armExit();
        Meters.beforeLaunch(Call.context, std::nullopt, true, {},
                            Captures == 0);
      }
      Captures += Does == Role::BeginCapture ? 1 : 0;
      return;
    case Role::Unload:
      return Captures == 0 ? Meters.drain() : void();
    case Role::EndContext:
      return Captures == 0 ? finish(/*IsExit=*/false) : void();
    case Role::EndCapture:
    case Role::Wait:
      return;
    }
  });
}

void Follower::onLaunch(Role Does, const CUpti_CallbackData &Call) {
  if (!Call.context)
    return;
  const std::string_view Kernel =
      Does != Role::GraphLaunch && Call.symbolName ? Call.symbolName : "";
  armExit();
  if (CurrentCall)
    CurrentCall->Correlation = Call.correlationId;
  if (Times)
    Times->beginCall(Call.correlationId, CurrentCall != nullptr);

  std::vector<std::string_view> Kernels;
  bool IsSelected = selectsUnnumbered();
  if (CurrentCall && !CurrentCall->Launches.empty()) {
    IsSelected = std::ranges::any_of(CurrentCall->Launches,
                                     &NumberedCall::Numbered::IsSelected);
    for (const NumberedCall::Numbered &N : CurrentCall->Launches) {
      Kernels.push_back(N.What.Kernel->Name);
      // A graph is measured whole or not at all.
      if (IsSelected && !N.IsSelected)
        Sums.markPartial(Kernels.back());
    }
  } else if (!Kernel.empty()) {
    IsSelected = selects(Kernel);
    Kernels.push_back(Kernel);
  }
  Meters.beforeLaunch(Call.context, streamOf(Does, Call), IsSelected, Kernels,
                      Captures == 0);
}

void Follower::endCall(const NumberedCall &Call) {
  if (Times && Call.Correlation != 0)
    Times->endCall(Call);
  for (const NumberedCall::Numbered &N : Call.Launches)
    Sums.noteLaunch(N);
  if (Alone)
    controlUnlocked([&] {
      const bool IsLone =
          Call.Launches.size() == 1 && Call.Launches.front().IsSelected;
      Alone->endTurn(std::nullopt,
                     IsLone ? &Call.Launches.front().What : nullptr);
    });
}

/// Handlers run in reverse, so one that is added at a launch runs before those
/// of CUDA and CUPTI. A launch from a later destructor adds it anew.
void Follower::armExit() {
  if (IsExitArmed.exchange(true))
    return;
  callAtProcessExit(
      [](void *) {
        if (Follower *F = Active.load()) {
          controlUnlocked([F] { F->finishAlone(); });
          F->control([F] {
            F->finish(/*IsExit=*/true);
            F->IsExitArmed = false;
          });
        }
      },
      nullptr);
}

void Follower::finish(bool IsExit) {
  if (!IsExitArmed || !gpu::driver().IsUsable)
    return;
  Meters.finish(IsExit);
  if (Times)
    Times->flush();
}

} // namespace

void start() {
  Session &Owner = localSession();
  try {
    Active = new Follower(Owner);
  } catch (const Error &Why) {
    Owner.logOnce(LogLevel::Warn, std::string(Owner.settings().Hardware
                                                  ? "hardware"
                                                  : "time, sass and stalls") +
                                      " cannot be measured: " + Why.what());
  }
}

void forgetParent() {
  // CUDA itself does not work in the child of a process that has used it.
  if (Follower *F = Active.load(); F && F->hasLaunched())
    Active = nullptr;
}

NumberedCall::NumberedCall() { CurrentCall = this; }

NumberedCall::~NumberedCall() {
  CurrentCall = nullptr;
  if (Follower *F = Active.load(std::memory_order_acquire))
    Session::guard([&] { F->endCall(*this); });
}

void noteLaunch(const Launch &L, bool IsSelected) {
  if (CurrentCall)
    CurrentCall->Launches.push_back({L, IsSelected});
}

} // namespace cf::runtime::cupti
