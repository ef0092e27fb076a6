// The `mbarrier` objects behind cuda::barrier and asynchronous copies. Only one
// host thread runs a CTA, so they need no atomics.

#include "runtime/cpu/engine/Scheduler.h"

#include <bit>

using namespace cf::abi::cpu;

namespace {

struct State {
  uint64_t Expected : BarrierCountBits;
  uint64_t Pending : BarrierCountBits;
  int64_t PendingBytes : 21;
  uint64_t Phase : 1;
};

/// Enough for the thread to give way several times.
constexpr uint32_t PollsOfOneTry = 128;
constexpr uint32_t TriesBeforeWaiting = 1024;

/// As on a GPU, a try ends after a while, for the thread may be the one that is
/// to complete the phase. One that keeps trying waits for good, so that a
/// deadlock is found and the trace stays short.
bool tryToWait(Thread *Self, const Site *Where, const uint64_t *Object,
               auto IsOver) {
  uint32_t &Failed = cf::runtime::cpu::stateOf(Self).FailedTries;
  const bool GivesUp = Failed < TriesBeforeWaiting;
  for (uint32_t Polls = 0; !IsOver(); ++Polls) {
    if (GivesUp && Polls == PollsOfOneTry) {
      ++Failed;
      return false;
    }
    __cf_cpu_poll(Self, Where, Object, *Object, /*IsPure=*/!GivesUp);
  }
  Failed = 0;
  return true;
}

} // namespace

uint64_t __cf_cpu_mbarrier(Thread *Self, const Site *Where, MemoryBarrierOp Op,
                           uint64_t *Object, int32_t Value) {
  cf::runtime::cpu::stateOf(Self).InService = Where;
  uint64_t Before = *Object;
  cf::runtime::cpu::stateOf(Self).InService = nullptr;
  auto IsOver = [&] {
    return std::bit_cast<State>(*Object).Phase != (Value & 1);
  };

  auto Now = std::bit_cast<State>(Before);
  switch (Op) {
  case MemoryBarrierOp::Init:
    Now = {};
    Now.Expected = Now.Pending = Value;
    break;
  case MemoryBarrierOp::ArriveAndDrop:
    Now.Expected -= Value;
    [[fallthrough]];
  case MemoryBarrierOp::Arrive:
    Now.Pending -= Value;
    break;
  case MemoryBarrierOp::ExpectBytes:
    Now.PendingBytes += Value;
    break;
  case MemoryBarrierOp::Test:
    if (!IsOver())
      __cf_cpu_poll(Self, Where, Object, *Object, /*IsPure=*/false);
    return IsOver();
  case MemoryBarrierOp::Wait:
    return tryToWait(Self, Where, Object, IsOver);
  }
  if (Now.Pending == 0 && Now.PendingBytes == 0) {
    Now.Phase ^= 1;
    Now.Pending = Now.Expected;
  }
  *Object = std::bit_cast<uint64_t>(Now);
  return Before;
}
