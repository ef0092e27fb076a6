// Spares launches that follow each other in a stream their collectors. Such a
// launch waits, unpublished, and the next twin publishes it as it starts
// (abi/Abi.h). It gets a collector after all if the program makes any other
// call first, or none for a millisecond.
//
// A launch that has finished must not be lost to a fault while it waits. So it
// waits only if no kernel can run beside it, or be launched out of our sight.

#pragma once

#include "runtime/gpu/launch/Context.h"

namespace cf::runtime::gpu {

/// One for the process. Any thread may call any member, but only one thread's
/// launches are relayed. It is never destroyed.
class Relay {
public:
  /// A launch that nothing is queued to publish.
  struct Waiting {
    std::shared_ptr<Context> Ctx;
    CUstream Stream = nullptr;
    Slot *Held = nullptr;
    Collector Publisher;
  };

  /// Keeps others from collecting while a twin is being launched.
  class Turn {
  public:
    /// Has the twin publish the launch that waits, by way of `Args`, or else
    /// gives that launch its collector.
    Turn(Relay &Of, Context &Ctx, CUstream Stream, bool IsAdmitted,
         uint64_t CtaThreads, abi::LaunchArgs &Args);
    ~Turn();
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;

    /// The twin is in the stream. If its slot is for a relay, it waits now.
    void started(Slot &Own, const Collector &Publisher);

  private:
    Relay &Of;
    Context &Ctx;
    CUstream Stream;
    std::unique_lock<std::timed_mutex> Lock;
    /// The slot that the twin is to publish, until it has started.
    Slot *Earlier = nullptr;
  };

  /// `SeesAllCalls` says whether each call of CUDA comes through the back end.
  explicit Relay(bool (*SeesAllCalls)());

  /// Whether the next launch in the stream may publish, and be left waiting.
  bool admits(CUstream Stream);
  /// Comes before each call that the program makes, other than a counted
  /// launch.
  void interrupt();
  /// Comes before each launch.
  void noteLaunch(CUstream Stream);
  /// No result will tell that the launch has ended.
  void noteUncounted() { HasUncounted = true; }
  /// All counted launches have ended; with `IsDeviceIdle`, the others too.
  void noteIdle(bool IsDeviceIdle);
  /// Whether no kernel can be running beside the next launch in the stream.
  [[nodiscard]] bool isAlone(CUstream Stream) const;
  /// From now on, no launch waits.
  void stop() { IsStopped = true; }

private:
  /// Returns an empty lock if the relaying thread is stuck in a launch.
  std::unique_lock<std::timed_mutex> lock();
  static void collect(const Waiting &Due);
  Worker::Next watch();

  bool (*SeesAllCalls)();
  Worker Timer;
  std::atomic<bool> IsStopped{false};
  /// A launch waits, or is being launched and may come to.
  std::atomic<bool> IsBusy{false};
  std::atomic<pthread_t> Thread{};

  std::atomic<CUstream> LastStream{nullptr};
  /// Kernels may be running in other streams than that.
  std::atomic<bool> HasNeighbours{false};
  std::atomic<bool> HasUncounted{false};
  /// The launches since the last interruption, and in the row before that.
  std::atomic<uint32_t> Row{0};
  std::atomic<uint32_t> LastRow{0};

  std::timed_mutex Mutex;
  Waiting Last;
  /// Counts the launches that were left waiting.
  std::atomic<uint64_t> Serial{0};
  /// What the timer last saw of it.
  uint64_t WatchedSerial = 0;
};

} // namespace cf::runtime::gpu
