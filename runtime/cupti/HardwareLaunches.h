// `hardware`: the counters see the whole GPU, so each launch runs by itself.
// Threads take turns with the calls that start work, and a measured launch
// keeps its turn until the kernel has ended.

#pragma once

#include "runtime/cupti/CounterReader.h"
#include "runtime/cupti/Measuring.h"
#include "runtime/gpu/driver/BackgroundWait.h"

#include <map>
#include <mutex>
#include <set>

namespace cf::runtime::cupti {

/// One in a process. Any thread may call any member.
class HardwareLaunches {
public:
  HardwareLaunches(const Library &Api, Session &Owner)
      : Api(Api), Owner(Owner) {}

  /// Before a call that may start work, or a capture. A thread that has the
  /// turn keeps it.
  void takeTurn(uint32_t Correlation);
  /// The call is about to launch one kernel, and no stream is being captured.
  void measure(CUcontext Context, const KnownKernel &Named,
               bool IsInDefaultStream);
  /// After that call, or after all of a wrapper's. `Launched` is null unless
  /// one kernel was launched, and may lack that.
  void endTurn(std::optional<uint32_t> Correlation, const Launch *Launched);
  /// Writes what was measured, and gives the counters back until the next
  /// launch.
  void finish();

private:
  struct Measured {
    /// Null if the range may hold more or less than its launch.
    const KnownKernel *Kernel = nullptr;
    profile::HardwareFigures Figures = {};
  };

  struct Counted {
    std::unique_ptr<CounterReader> Reader;
    std::vector<Measured> Ranges;
    /// The last range has not been popped.
    bool IsOpen = false;
    /// A kernel that has outlasted a wait may be running.
    bool MayBeStuck = false;
    gpu::BackgroundWait Wait;
  };

  /// Waits, and calls close(). False if the context stays busy.
  bool settle(CUcontext Context, Counted &C, std::chrono::milliseconds Limit);
  /// After a wait that has ended, pops the open range, if any.
  void close(Counted &C);
  void write(Counted &C);
  void attempt(const auto &Work);

  const Library &Api;
  Session &Owner;

  /// The calls under way that did not get their turn in time.
  std::atomic<uint32_t> Intruders{0};
  std::atomic<bool> IsDisturbed{false};
  /// The last wait for the turn was in vain, so the next would be too.
  std::atomic<bool> IsTurnStuck{false};

  /// Guards the rest.
  std::timed_mutex Turn;
  bool HasFailed = false;
  std::map<CUcontext, Counted> Contexts;
  std::vector<std::unique_ptr<CounterReader>> Abandoned;
  /// Of the launch that has the turn, if it is measured.
  CUcontext Measuring = nullptr;
  const KnownKernel *Running = nullptr;
  std::chrono::milliseconds RunningLimit{};
  /// Each has outlasted a wait, and may be waiting for the host.
  std::set<const KnownKernel *> Outlasting;
};

} // namespace cf::runtime::cupti
