// One process's run, from its first launch: numbers launches, queues what
// becomes of them, and feeds the files from a thread of its own.

#pragma once

#include "profile/format/ProfileWriter.h"
#include "runtime/core/AddressLogs.h"
#include "runtime/core/Session.h"
#include "runtime/core/TraceQueue.h"
#include "runtime/core/Worker.h"

#include <map>
#include <set>
#include <unordered_map>

namespace cf::runtime {

/// Any thread may call any member. It is never destroyed.
class Recorder {
public:
  /// Claims `Folder`.
  Recorder(Session &Owner, std::string Folder, const profile::RunInfo &Run);

  /// These do what Session's members do. `Profiling` is false after
  /// cudaProfilerStop.
  bool begin(Launch &L, bool Profiling);
  void finish(const Launch &L, uint64_t DurationNs,
              std::span<const uint64_t> Counters);
  void finishWatched(const Launch &L, uint64_t DurationNs,
                     rewrite::WatchResult Result);
  void lose(const Launch &L, Loss Why, std::string_view Detail);
  void cancel(const Launch &L);
  [[nodiscard]] uint64_t nextNumber() const { return LastNumber + 1; }
  void addTiming(const KnownKernel &K, profile::Timing T);
  void addHardware(const KnownKernel &K, profile::HardwareFigures Figures);
  profile::RangeId addRange(const profile::NvtxRange &R);
  void addMachineFigures(const KnownKernel &K, std::string_view Cubin,
                         profile::MachineFigures Figures);
  void persist();
  void flush();

  /// Completes the files, and logs the summary.
  void close();
  /// For the child of a fork.
  void abandon();

  TraceQueue &traces() { return Traces; }
  AddressLogs &addresses() { return Addresses; }
  profile::ProfileWriter &writer() { return Writer; }

private:
  struct Outcome {
    Launch What;
    profile::LaunchStatus Status;
    uint64_t DurationNs;
    size_t FirstCounter;
    size_t CounterCount;
    std::string Reason;
    std::unique_ptr<rewrite::WatchResult> Watched;
  };

  /// The counters of all outcomes lie end to end, so that a launch allocates
  /// nothing.
  struct Batch {
    std::vector<profile::NvtxRange> Ranges;
    std::vector<Outcome> Outcomes;
    std::vector<uint64_t> Counters;
    size_t WatchedBytes = 0;

    [[nodiscard]] size_t bytes() const;
  };

  void enqueue(const Launch &L, profile::LaunchStatus Status,
               std::string_view Reason, uint64_t DurationNs = 0,
               std::span<const uint64_t> Counters = {},
               std::unique_ptr<rewrite::WatchResult> Watched = nullptr);
  void writeQueue();
  void write(const Outcome &O, std::span<const uint64_t> Counters);
  profile::KernelId idOf(const Launch &L);
  profile::KernelId idOfMeasured(const KnownKernel &K,
                                 profile::RangeId Range = 0);
  void warnOfMissingCounts(const Outcome &O, profile::LaunchStatus Status);
  void warnOfUntouchedCode(const KnownKernel &K, const std::string &Reason);
  [[nodiscard]] std::string measuredSummary() const;
  [[nodiscard]] std::string summary() const;
  void mentionOldRuns() const;

  Session &Owner;
  /// False once the files are closed or cannot be written.
  std::atomic<bool> Accepting{true};
  profile::ProfileWriter Writer;
  TraceQueue Traces;
  AddressLogs Addresses;
  uint64_t StartUnixNs;
  /// Turns the steady clock into the time since the run began.
  std::chrono::nanoseconds ClockOffset;
  std::atomic<uint64_t> LastNumber{0};

  /// How many outcomes were queued, and how many of them are in the files.
  std::atomic<uint64_t> Enqueued{0};
  std::atomic<uint64_t> Written{0};

  std::mutex QueueMutex;
  Batch Queued;
  profile::RangeId LastRange = 0;

  /// Guards the rest.
  std::mutex WriteMutex;
  Batch Writing;
  /// Stays set if an exception interrupts a batch, after which the writer may
  /// hold half a launch.
  bool IsInBatch = false;
  std::unordered_map<const KnownKernel *, profile::KernelId> KernelIds;
  std::set<std::pair<const KnownKernel *, profile::LaunchStatus>> Warned;
  /// How many kernels in machine code have each.
  std::map<std::string, size_t> UntouchedByReason;
  uint64_t Filtered = 0;
  uint64_t Probed = 0;
  profile::RangeId LastWrittenRange = 0;
  uint64_t Timings = 0;
  uint64_t HardwareLaunches = 0;
  std::set<const KnownKernel *> MeasuredKernels;
  Worker Thread;
};

} // namespace cf::runtime
