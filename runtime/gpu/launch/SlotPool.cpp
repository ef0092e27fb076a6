// Size classes are powers of two, so kernels of similar size share slots.

#include "runtime/gpu/launch/SlotPool.h"

#include <algorithm>
#include <bit>

namespace cf::runtime::gpu {

static constexpr size_t DeviceSlabBytes = size_t{2} << 20;
static constexpr size_t ResultSlabBytes = size_t{512} << 10;
/// A result has cache lines of its own.
static constexpr uint32_t LeastResultWords = 8;

static SlotSize classOf(SlotSize Size) {
  if (Size.RelayedShards != 0) {
    Size.ResultWords =
        LeastResultWords * divideUp(Size.ResultWords, LeastResultWords);
    return Size;
  }
  Size.WordsInShards = std::bit_ceil(Size.WordsInShards);
  Size.ResultWords =
      std::bit_ceil(std::max(Size.ResultWords, LeastResultWords));
  return Size;
}

static size_t counterBytes(SlotSize Class) {
  return (abi::SlotHeaderWords + Class.WordsInShards) * sizeof(uint64_t);
}

static size_t deviceBytes(SlotSize Class) {
  return counterBytes(Class) + Class.ScratchBytes;
}

static size_t resultBytes(SlotSize Class) {
  return Class.ResultWords * sizeof(uint64_t);
}

Slot *SlotPool::tryTake(SlotSize Size) {
  const SlotSize Class = classOf(Size);
  const std::scoped_lock Lock(Mutex);
  FreeList &List = Free[Class];
  Slot *S = List.First;
  if (!S)
    return cut(Class);
  List.First = S->NextFree;
  return S;
}

Slot *SlotPool::cut(SlotSize Class) {
  if (DeviceRoom.Bytes < deviceBytes(Class) ||
      ResultRoom.Bytes < resultBytes(Class))
    return nullptr;
  std::vector<uint64_t> Zeros(Class.RelayedCounters);
  Slot &S = Slots.emplace_back();
  S.Leftovers = std::move(Zeros);
  S.Size = Class;
  S.Device = DeviceRoom.Device + Class.ScratchBytes;
  DeviceRoom.Device += deviceBytes(Class);
  DeviceRoom.Bytes -= deviceBytes(Class);

  S.Result = reinterpret_cast<uint64_t *>(ResultRoom.Host);
  S.ResultOnDevice = ResultRoom.Device;
  ResultRoom.Host += resultBytes(Class);
  ResultRoom.Device += resultBytes(Class);
  ResultRoom.Bytes -= resultBytes(Class);
  std::fill_n(S.Result, Class.ResultWords, abi::Unpublished);
  return &S;
}

Slot *SlotPool::take(SlotSize Size) {
  const SlotSize Class = classOf(Size);
  for (;;) {
    if (Slot *S = tryTake(Class))
      return S;
    if (!addDeviceSlab(deviceBytes(Class)) ||
        !addResultSlab(resultBytes(Class)))
      return nullptr;
  }
}

bool SlotPool::addDeviceSlab(size_t Least) {
  if (const std::scoped_lock Lock(Mutex); DeviceRoom.Bytes >= Least)
    return true;
  const size_t Size = std::max(DeviceSlabBytes, Least);
  const CUdeviceptr Slab = Stream.allocateZeroed(Size);
  if (!Slab)
    return false;
  Bytes += Size;
  const std::scoped_lock Lock(Mutex);
  DeviceRoom = {nullptr, Slab, Size};
  return true;
}

bool SlotPool::addResultSlab(size_t Least) {
  if (const std::scoped_lock Lock(Mutex); ResultRoom.Bytes >= Least)
    return true;
  const size_t Size = std::max(ResultSlabBytes, Least);
  auto Slab = PinnedMemory::make(Size);
  if (!Slab)
    return false;
  Bytes += Size;
  const std::scoped_lock Lock(Mutex);
  ResultRoom = {static_cast<char *>(Slab->host()), Slab->device(), Size};
  ResultSlabs.push_back(std::move(Slab));
  return true;
}

void SlotPool::giveBack(std::span<Slot *const> Finished) {
  const std::scoped_lock Lock(Mutex);
  for (Slot *S : Finished) {
    assert(!S->Records && "a free slot has no open channel");
    FreeList &List = Free[S->Size];
    S->NextFree = nullptr;
    (List.First ? List.Last->NextFree : List.First) = S;
    List.Last = S;
  }
}

} // namespace cf::runtime::gpu
