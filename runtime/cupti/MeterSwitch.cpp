// With nothing filtered, a context has one range, and is waited for only at its
// end. Each change between selected and other launches costs one more wait.

#include "runtime/cupti/MeterSwitch.h"

#include "runtime/core/SignalShield.h"
#include "runtime/gpu/driver/Driver.h"

#include <algorithm>
#include <utility>

namespace cf::runtime::cupti {

MeterSwitch::MeterSwitch(Session &Owner, MachineSums &Sums,
                         std::unique_ptr<Meter> Device)
    : Owner(Owner), Sums(Sums), Device(std::move(Device)) {}

void MeterSwitch::giveUp(const Error &Why) {
  HasFailed = true;
  Owner.logOnce(LogLevel::Warn,
                (Owner.settings().Sass ? "sass is" : "stalls are") +
                    std::string(" not measured: ") + Why.what());
}

bool MeterSwitch::waitFor(CUcontext Context, Range &R, bool IsBrief) {
  using namespace std::chrono_literals;
  if (!R.IsBusy)
    return true;
  // What outlasted one wait is not waited for at every launch.
  if (IsBrief && R.Waiting.isRunning())
    return false;
  // Patched kernels are far slower than the program expects.
  constexpr int PatchedSlowdown = 30;
  constexpr auto BriefLimit = 1s;
  const std::chrono::seconds Limit =
      std::max(Owner.settings().ExitWait, 1s) *
      (Owner.settings().Sass && R.IsOn ? PatchedSlowdown : 1);
  if (!R.Waiting.endsWithin(Context, IsBrief ? BriefLimit : Limit)) {
    Owner.logOnce(LogLevel::Warn,
                  IsBrief ? "kernels of several streams ran side by side, and "
                            "could not be measured apart"
                          : "a kernel was still running after " +
                                std::to_string(Limit.count()) +
                                " s, so measurements are missing; raise "
                                "CF_EXIT_WAIT to wait longer");
    return false;
  }
  const CUresult Status = R.Waiting.takeStatus();
  R.IsBusy = Status != CUDA_SUCCESS;
  if (R.IsBusy)
    Owner.logOnce(LogLevel::Warn,
                  "measurements are missing, since a kernel faulted: " +
                      gpu::describe(Status));
  return !R.IsBusy;
}

void MeterSwitch::lose(const Names &Kernels) {
  for (const std::string &Kernel : Kernels)
    Sums.markPartial(Kernel);
}

void MeterSwitch::prepare(CUcontext Context) {
  if (!Device || HasFailed)
    return;
  Contexts.try_emplace(Context);
  try {
    Device->prepare(Context);
  } catch (const Error &Why) {
    giveUp(Why);
  }
}

void MeterSwitch::start(CUcontext Context, Range &R) {
  try {
    Device->start(Context);
    R.IsOn = true;
  } catch (const Error &Why) {
    giveUp(Why);
  }
}

void MeterSwitch::stop(CUcontext Context, Range &R) {
  const gpu::ScopedContext Scope(Context);
  const Names Launched = std::exchange(R.Launched, {});
  R.IsOn = false;
  if (!Device->seesCallees(Context))
    for (const std::string &Kernel : Launched)
      if (Sums.hasCallees(Kernel))
        Sums.markPartial(Kernel);
  try {
    Device->stop(Context, [&](const MachinePlace &Place,
                              std::string_view Metric, uint64_t Value) {
      Sums.add(Place, Metric, Value, Launched);
    });
  } catch (const Error &Why) {
    lose(Launched);
    giveUp(Why);
  }
}

bool MeterSwitch::mixesSharedFunctions(
    const Range &R, std::span<const std::string_view> Kernels) {
  return std::ranges::any_of(Kernels, [&](std::string_view Kernel) {
    return !R.Launched.contains(Kernel) &&
           Sums.sharesFunctions(Kernel, R.Launched);
  });
}

void MeterSwitch::beforeLaunch(CUcontext Context,
                               std::optional<CUstream> Stream, bool IsSelected,
                               std::span<const std::string_view> Kernels,
                               bool MayWait) {
  Range &R = Contexts[Context];
  // A launch that would only queue behind the others loses nothing by a wait.
  const bool IsBrief = !Stream || R.Stream != Stream || R.Waiting.isRunning();
  if (MayWait && R.IsOn && (!IsSelected || mixesSharedFunctions(R, Kernels)) &&
      waitFor(Context, R, IsBrief))
    stop(Context, R);
  if (MayWait && !R.IsOn && IsSelected && Device && !HasFailed &&
      waitFor(Context, R, IsBrief))
    start(Context, R);
  if (Stream) {
    R.Stream = !R.IsBusy || R.Stream == Stream ? Stream : std::nullopt;
    R.IsBusy = true;
  }
  for (const std::string_view Kernel : Kernels) {
    if (MayWait && Device && R.IsOn != IsSelected)
      Sums.markPartial(Kernel);
    if (R.IsOn && !R.Launched.contains(Kernel))
      R.Launched.emplace(Kernel);
  }
}

void MeterSwitch::drain() {
  for (auto &[Context, R] : Contexts)
    if (R.IsOn && R.IsBusy && waitFor(Context, R))
      stop(Context, R);
}

void MeterSwitch::release(CUcontext Context) {
  if (Device)
    Device->release(Context);
}

void MeterSwitch::finish(bool IsExit) {
  bool IsWhole = true;
  for (auto &[Context, R] : std::exchange(Contexts, {})) {
    if (!waitFor(Context, R)) {
      lose(R.Launched);
      IsWhole = false;
      continue;
    }
    if (R.IsOn)
      stop(Context, R);
    // The sampler must keep what it knows of a context that may live on.
    if (IsExit || Owner.settings().Sass)
      release(Context);
    else
      Contexts.try_emplace(Context);
  }
  const SignalShield Shield;
  Sums.write(Owner.settings().Sass && IsWhole && !HasFailed);
}

void MeterSwitch::forget(CUcontext Context) {
  auto Gone = Contexts.extract(Context);
  if (!Gone)
    return;
  if (Gone.mapped().IsOn)
    stop(Context, Gone.mapped());
  release(Context);
}

} // namespace cf::runtime::cupti
