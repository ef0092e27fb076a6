// A slot holds one launch's counters on the device, and their sums on the host.
// Slots are cut from slabs and kept in size classes, so a program in a steady
// state allocates nothing.

#pragma once

#include "runtime/gpu/driver/Memory.h"
#include "runtime/gpu/launch/InstrumentedKernel.h"

#include <deque>
#include <map>
#include <mutex>

namespace cf::runtime::gpu {

struct SlotSize {
  uint32_t WordsInShards = 0;
  uint32_t ResultWords = 0;
  /// A channel's scratch memory, right before the slot, is left dirty, so it
  /// never serves as counters.
  uint32_t ScratchBytes = 0;
  /// Not 0 for a relay, whose slots are never cleared, and so keep their
  /// layout.
  uint32_t RelayedShards = 0;
  uint32_t RelayedCounters = 0;

  auto operator<=>(const SlotSize &) const = default;
};

struct Slot {
  /// Zero while the slot is free, unless it is for a relay.
  CUdeviceptr Device = 0;
  /// The sum of each counter that a relay's slot holds while it is free.
  std::vector<uint64_t> Leftovers;
  /// All abi::Unpublished, while the slot is free.
  uint64_t *Result = nullptr;
  CUdeviceptr ResultOnDevice = 0;
  SlotSize Size;
  Slot *NextFree = nullptr;

  // The launch that holds it.
  Launch Holder;
  std::shared_ptr<const InstrumentedKernel> Twin;
  /// Null unless the launch has an open channel, in which it has this tag.
  Channel *Records = nullptr;
  uint32_t Tag = 0;
  /// Rises with each launch of the context.
  uint64_t Serial = 0;
  /// The slot that this launch publishes. Its CTAs may be doing so until it
  /// ends, so that slot is not free before.
  Slot *Earlier = nullptr;
  std::atomic<bool> IsBeingCopied{false};
};

/// Any thread may call any member. No lock is held during a call to CUDA.
class SlotPool {
public:
  explicit SlotPool(const PrivateStream &Stream) : Stream(Stream) {}

  /// Null if that needs a new slab.
  Slot *tryTake(SlotSize Size);
  /// Adds slabs as needed; null if there is no room for them.
  Slot *take(SlotSize Size);
  /// They must be as Slot says of a free one.
  void giveBack(std::span<Slot *const> Finished);

  [[nodiscard]] size_t bytes() const { return Bytes; }

private:
  /// First in, first out, which keeps the longest time between two uses.
  struct FreeList {
    Slot *First = nullptr;
    Slot *Last = nullptr;
  };

  /// What is left of the latest slab.
  struct Room {
    char *Host = nullptr;
    CUdeviceptr Device = 0;
    size_t Bytes = 0;
  };

  Slot *cut(SlotSize Class);
  bool addDeviceSlab(size_t Least);
  bool addResultSlab(size_t Least);

  const PrivateStream &Stream;
  std::atomic<size_t> Bytes{0};

  std::mutex Mutex;
  std::map<SlotSize, FreeList> Free;
  std::deque<Slot> Slots;
  Room DeviceRoom;
  Room ResultRoom;
  std::vector<std::unique_ptr<PinnedMemory>> ResultSlabs;
};

} // namespace cf::runtime::gpu
