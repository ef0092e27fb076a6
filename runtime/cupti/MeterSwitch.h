// A meter takes all that runs in a context while it is on. This turns it on and
// off around the launches that are selected.

#pragma once

#include "runtime/cupti/Meter.h"
#include "runtime/gpu/driver/BackgroundWait.h"

#include <optional>

namespace cf::runtime::cupti {

/// For one thread at a time.
class MeterSwitch {
public:
  /// Without a meter, this only knows which contexts to wait for.
  MeterSwitch(Session &Owner, MachineSums &Sums, std::unique_ptr<Meter> Device);

  /// The context has just been made.
  void prepare(CUcontext Context);
  /// A call is about to launch `Kernels`, as far as those and its stream are
  /// known. While any stream is being captured nothing `MayWait`, since that
  /// would end it.
  void beforeLaunch(CUcontext Context, std::optional<CUstream> Stream,
                    bool IsSelected, std::span<const std::string_view> Kernels,
                    bool MayWait);
  /// Code is about to be unloaded, and CUPTI would forget its figures.
  void drain();
  /// Waits for every context, and writes all that was measured. The next launch
  /// begins anew. IsExit is false where only some context is about to end.
  void finish(bool IsExit);
  /// Reads the meter of a context that is going, and cannot be waited for.
  void forget(CUcontext Context);

private:
  struct Range {
    bool IsOn = false;
    /// Something may have been launched since the last wait.
    bool IsBusy = false;
    /// The stream of all those launches, if they have the same.
    std::optional<CUstream> Stream;
    gpu::BackgroundWait Waiting;
    /// The kernels that were launched since the meter was started.
    Names Launched;
  };

  /// False, after a warning, if the meter must not be read. A brief wait is for
  /// kernels that may themselves be waiting for the next launch.
  bool waitFor(CUcontext Context, Range &R, bool IsBrief = false);
  void release(CUcontext Context);
  void lose(const Names &Kernels);
  void start(CUcontext Context, Range &R);
  void stop(CUcontext Context, Range &R);
  bool mixesSharedFunctions(const Range &R,
                            std::span<const std::string_view> Kernels);
  void giveUp(const Error &Why);

  Session &Owner;
  MachineSums &Sums;
  std::unique_ptr<Meter> Device;
  bool HasFailed = false;
  std::map<CUcontext, Range> Contexts;
};

} // namespace cf::runtime::cupti
