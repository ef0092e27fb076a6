// The launches of one context whose results have not arrived. The poller thread
// reports each as its result appears in pinned memory, in any order, and never
// calls CUDA.

#pragma once

#include "runtime/core/FunctionRef.h"
#include "runtime/core/Worker.h"
#include "runtime/gpu/launch/SlotPool.h"

namespace cf::runtime::gpu {

/// Any thread may call any member.
class PendingLaunches {
public:
  /// `Poller` calls poll() for as long as that asks for it.
  PendingLaunches(Session &Owner, const PrivateStream &Stream, Worker &Poller)
      : Owner(Owner), Stream(Stream), Poller(Poller), Pool(Stream) {}

  /// Only while the context is being made.
  void addChannel(Channel &Added) { Channels.push_back(&Added); }

  /// Null if memory has run out. The context must be current. Exactly one of
  /// submit and withdraw must follow.
  Slot *reserve(SlotSize Size);
  /// As InstrumentedKernel::openChannel, for the slot's twin and holder.
  void openChannel(Slot &S, Channel &Through, abi::LaunchArgs &Args);
  /// The slot's holder has been launched. Returns the slot's serial.
  uint64_t submit(Slot &S);
  /// The launch with this serial was refused after all. If it has not been
  /// reported, this returns true, and withdraw must follow.
  bool recall(uint64_t Serial);
  /// Takes what CUDA said to the launch of a collector.
  void noteCollector(CUresult Status);
  /// Nothing was launched with the slot.
  void withdraw(Slot &S);

  Worker::Next poll();
  /// Unlike poll(), leaves no launch whose result has arrived.
  void reportEnded();
  /// The session has been given every launch that was submitted.
  [[nodiscard]] bool isEmpty() const { return Unreported == 0; }
  /// Polls until isEmpty(), before a call that waits for the device. It
  /// gives up after some seconds, since a kernel may be waiting for the caller,
  /// and then at once for as long as launches remain. While CUDA loads a kernel
  /// lazily it may wait by itself, so then there is no need.
  bool drain(bool IsLoading);

  /// Waits for the launches made so far, until they end, the context faults, or
  /// none has ended for CF_EXIT_WAIT. It waits for each only once. It also goes
  /// on while OtherProgress grows.
  void settle(CUcontext Context, FunctionRef<uint64_t> OtherProgress);
  /// The context has faulted, so what has not arrived never will.
  void fail(CUresult Fault);
  [[nodiscard]] bool hasFailed() const { return Failed; }
  /// The context or the process is gone.
  void abandon(std::string_view Why);

private:
  /// These need PollMutex. The first returns how many chunks the channels took.
  size_t pollLocked();
  void reportEndedLocked();
  void report(Slot &S);
  void release(Slot &S);
  void loseAll(FunctionRef<void, const Launch &> Lose);

  Session &Owner;
  const PrivateStream &Stream;
  Worker &Poller;
  SlotPool Pool;
  std::vector<Channel *> Channels;
  std::atomic<bool> Failed{false};
  std::atomic<size_t> Unreported{0};
  /// The last drain() gave up.
  std::atomic<bool> IsStuck{false};

  std::mutex SubmitMutex;
  std::vector<Slot *> Submitted;
  uint64_t LastSerial = 0;

  std::mutex PollMutex;
  /// By serial.
  std::vector<Slot *> Open;
  std::vector<Slot *> Published;
  std::vector<Slot *> Freed;
  std::vector<uint64_t> Sums;
  /// Some result has arrived before the last of its launch's records.
  bool ChannelLags = false;
  uint64_t SettledSerial = 0;
};

} // namespace cf::runtime::gpu
