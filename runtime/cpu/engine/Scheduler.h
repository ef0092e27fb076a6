// Runs the threads of one CTA on one host thread, as fibers or, if the kernel
// can be resumed, as calls that return at each wait.
//
// A warp runs, lane after lane, until none of its lanes can go on; then the
// next warp does. A thread needs a stack of its own only once it has to wait.
//
// Where it matters which lanes are together, they stop at steps. Steps are
// numbered so that code comes after all that can lead to it, loops aside, and
// the lanes at the lowest step go first. Lanes that took different sides of a
// branch thus meet again where the sides do, as they would on a GPU.

#pragma once

#include "abi/CpuThread.h"
#include "runtime/cpu/engine/Fiber.h"

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace cf::runtime::cpu {

class Watcher;
class Worker;

/// The first of the lanes or warps in a set that is not empty.
inline uint32_t lowest(uint32_t Set) { return std::countr_zero(Set); }

struct alignas(64) ThreadState : abi::cpu::Thread {
  /// Null until the thread has started, and has had to wait.
  Fiber Suspended = nullptr;
  Worker *Owner = nullptr;
  const abi::cpu::Site *WaitsAt = nullptr;
  /// The thread's number in the CTA.
  uint32_t Linear = 0;
  /// The thread's bit in a set of lanes.
  uint32_t Bit = 0;
  uint32_t Stack = 0;
  /// For Kernel::ResumeThread.
  uint32_t State = 0;
  /// What the operation in which the thread waits will return.
  uint32_t Answer = 0;
  /// The thread's value in a collective, or its rank at a step.
  uint64_t Value = 0;
  /// A shuffle's source, or a step's trace point.
  uint32_t Operand = 0;
  /// The kind and mask of the thread's collective.
  uint64_t Request = 0;
  /// The call of printf or mbarrier that the thread is in, to blame a fault on.
  const abi::cpu::Site *InService = nullptr;
  Watcher *WatchedBy = nullptr;

  /// Digests of the last values polled, and how many polls brought nothing new.
  uint64_t Polled[4] = {};
  uint32_t Polls = 0;
  uint32_t IdlePolls = 0;
  /// How often in a row an `mbarrier.try_wait` has given up.
  uint32_t FailedTries = 0;
};

inline ThreadState &stateOf(abi::cpu::Thread *Self) {
  return *static_cast<ThreadState *>(Self);
}

/// Sets the Answer of the given lanes of a warp from their Values.
void answerCollective(ThreadState *Warp, uint32_t Lanes,
                      abi::cpu::Collective Kind);

class Scheduler {
public:
  explicit Scheduler(Worker &Owner) : Owner(Owner) {}

  /// Runs the warps that hold All[First, End), until they have exited.
  void run(std::span<ThreadState> All, uint32_t First, uint32_t End);
  void runResumable(std::span<ThreadState> All);

  /// Forgets a CTA that a failed launch left behind.
  void reset() { Current = nullptr; }

  ThreadState *current() const { return Current; }

  uint32_t barrier(ThreadState &Self, uint32_t Id, uint32_t Count,
                   uint32_t Vote);
  void arrive(uint32_t Id, uint32_t Count);
  uint32_t collective(ThreadState &Self);
  uint32_t step(ThreadState &Self);
  void poll(const void *Address, uint64_t Value, bool IsPure);
  [[noreturn]] void exitThread();

private:
  /// Sets of lanes. A lane that is only in Alive runs, or waits at a barrier.
  struct alignas(32) Warp {
    uint32_t Alive = 0;
    uint32_t Ready = 0;
    uint32_t AtStep = 0;
    uint32_t AtCollective = 0;
    uint32_t Spinning = 0;
    ThreadState *Lanes = nullptr;
  };

  struct Barrier {
    uint32_t Expected = 0;
    uint32_t Arrived = 0;
    uint32_t Votes = 0;
    uint32_t Waiting[abi::cpu::WarpSize] = {};
    uint32_t ArrivedLanes[abi::cpu::WarpSize] = {};
  };

  void begin(std::span<ThreadState> All, uint32_t First, uint32_t End);
  static void fiberMain(void *Argument);
  uint32_t suspend(ThreadState &Self);
  uint32_t switchTo(ThreadState &Next, Fiber &Save);
  uint32_t start(ThreadState &Next, Fiber &Save);
  ThreadState *pickNext();
  ThreadState *pickFromAnyWarp();
  ThreadState *retire();

  void noteArrival(ThreadState &Self, Barrier &B, uint32_t Count);
  void releaseIfComplete(Barrier &B);
  void completeCollective(uint32_t Lane);
  void releaseStep();
  void spin(ThreadState &Self);
  void endRound();
  [[noreturn]] void failWithDeadlock();

  Worker &Owner;
  std::span<ThreadState> Threads;
  ThreadState *Current = nullptr;
  bool HasFibers = false;
  Fiber Caller = nullptr;
  /// Takes a fiber that is never resumed.
  Fiber Abandoned = nullptr;
  std::vector<uint32_t> FreeStacks;
  uint32_t UsedStacks = 0;

  uint32_t WarpCount = 0;
  uint32_t CurrentWarp = 0;
  uint32_t AliveThreads = 0;
  Warp Warps[abi::cpu::WarpSize];

  static constexpr uint32_t BarrierCount = 16;
  Barrier Barriers[BarrierCount];
  /// A bit for each barrier at which some thread has arrived.
  uint32_t BarriersInUse = 0;

  /// A round ends when every thread that can run is spinning. These say what
  /// may yet end the spins of this round.
  bool MayEndByItself = false;
  bool MayEndFromOutside = false;
  uint32_t StuckRounds = 0;
};

} // namespace cf::runtime::cpu
