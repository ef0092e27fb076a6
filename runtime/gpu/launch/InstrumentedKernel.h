// What a way of instrumenting implements. An Instrumenter gives each kernel its
// Twins, which choose an InstrumentedKernel for each launch. If that sends
// records to the host while it runs, they come through a Channel.

#pragma once

#include "runtime/gpu/launch/LoadedKernel.h"

namespace cf::runtime::gpu {

class CountedLaunch;
struct Slot;

/// The host's end of a buffer that the kernels of one context write to. Each
/// launch's records bear a tag. Any thread may call any member.
class Channel {
public:
  /// Device memory that each launch needs, right before its slot.
  [[nodiscard]] virtual uint32_t scratchBytes() const { return 0; }

  /// The next launch would start faster if finished ones were taken first.
  virtual bool wantsPoll() { return false; }

  // One poll calls these three in this order. The first and the last return how
  // much they took, in chunks of abi::TraceChunkRecords words.
  virtual size_t pollBeforeResults() { return 0; }
  /// The launch's result has arrived. Returns whether all of its records will
  /// have been passed on by the end of this poll. It must not throw.
  virtual bool close(uint32_t Tag) = 0;
  virtual size_t pollAfterResults() { return 0; }

  /// For a launch that did not run with its tag, or will never finish.
  virtual void forget(uint32_t Tag) = 0;
  /// The host takes no more records, so no warp may wait for it.
  virtual void abandon() {}
  [[nodiscard]] bool isIdle() const { return OpenCount == 0; }
  /// While this grows, the end of the program goes on waiting.
  [[nodiscard]] virtual uint64_t progress() const { return 0; }

protected:
  ~Channel() = default;

  std::atomic<size_t> OpenCount{0};
};

/// One twin. It takes the kernel's parameters and then an abi::LaunchArgs. It
/// outlives its kernel for as long as a launch needs it.
class InstrumentedKernel {
public:
  enum class Place : uint8_t {
    Stream,
    /// The launch may wait for the next one to publish it (Relay.h).
    Relay,
    Graph,
  };

  /// The layout of the counters, and how they are published. The addresses are
  /// left 0.
  [[nodiscard]] virtual abi::LaunchArgs layOut(const Launch &L,
                                               Place Where) const = 0;
  /// Null if the launch sends no records.
  [[nodiscard]] virtual Channel *channelFor(const Launch &L) const = 0;
  /// Comes before the launch, which may not return until its records are taken.
  /// Sets the channel's fields of `Args`, or drops the trace and returns false.
  virtual bool openChannel(const Slot &S, abi::LaunchArgs &Args) const = 0;
  /// Decodes the sums of the counters, and finishes the launch with them.
  virtual void report(Session &Owner, const Launch &L, uint64_t DurationNs,
                      std::span<const uint64_t> Sums) const = 0;

  DeviceFunction Code;
  /// If not null, one thread runs it behind a launch that has a channel.
  CUfunction ChannelEnd = nullptr;
  uint32_t Counters = 0;
  /// It can publish an abi::LaunchArgs::EarlierSlot.
  bool CanRelay = false;
  /// How many times the program's stack limit it needs, if its stack is
  /// unbounded.
  uint32_t StackFactor = 1;

protected:
  ~InstrumentedKernel() = default;

  static constexpr uint32_t MostRelayedShards = 32;
  /// Whether the next twin could copy so many shards quickly.
  [[nodiscard]] bool fitsRelay(uint32_t Shards) const {
    constexpr uint32_t MostRelayedWords = 512;
    const uint32_t Relayed = abi::relayedWords(Counters);
    return Relayed <= abi::SpreadShardWords &&
           Relayed * Shards <= MostRelayedWords;
  }

  /// A launch's shards are spread out, and slots share no line of the cache.
  [[nodiscard]] uint32_t shardWords(bool IsSpread) const {
    return std::max(16 * divideUp(std::max(Counters, 1U), 16U),
                    IsSpread ? abi::SpreadShardWords : 0);
  }
};

/// All twins of one kernel. Any thread may call any member, with the context
/// current.
class Twins {
public:
  virtual ~Twins() = default;

  /// The program has made CUDA load the kernel, and so can bear a wait now.
  virtual void prepare() = 0;
  /// Offers twins to CountedLaunch::tryTwin. Returns whether one was started.
  virtual bool start(CountedLaunch &Counted) = 0;
};

/// One for each context. It owns the channels, and adds them to its
/// PendingLaunches.
class Instrumenter {
public:
  virtual ~Instrumenter() = default;

  /// Loads all that a launch may need, since loading later could wait for a
  /// kernel that is waiting for that launch.
  virtual std::shared_ptr<Twins> instrument(LoadedKernel &Kernel) = 0;
};

} // namespace cf::runtime::gpu
