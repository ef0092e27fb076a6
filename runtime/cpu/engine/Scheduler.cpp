// Decides which thread of a CTA runs next, and when those that wait go on.

#include "runtime/cpu/engine/Scheduler.h"

#include "runtime/cpu/engine/Launch.h"
#include "runtime/cpu/engine/Watcher.h"
#include "runtime/cpu/engine/Worker.h"

#include <algorithm>
#include <cassert>

using namespace cf::abi::cpu;

namespace cf::runtime::cpu {

//===--- Fibers -----------------------------------------------------------===//

void Scheduler::begin(std::span<ThreadState> All, uint32_t First,
                      uint32_t End) {
  assert(First % WarpSize == 0 && First < End && End <= All.size());
  Threads = All;
  WarpCount = (End + WarpSize - 1) / WarpSize;
  CurrentWarp = First / WarpSize;
  AliveThreads = End - First;
  std::fill_n(Warps, WarpCount, Warp());
  for (uint32_t I = First; I < End; I += WarpSize) {
    Warp &W = Warps[I / WarpSize];
    W.Alive = W.Ready = ~0U >> (WarpSize - std::min(WarpSize, End - I));
    W.Lanes = &All[I];
  }
  for (ThreadState &T : All.subspan(First, End - First)) {
    T.Suspended = nullptr;
    T.State = T.FailedTries = 0;
  }
  for (; BarriersInUse; BarriersInUse &= BarriersInUse - 1)
    Barriers[lowest(BarriersInUse)] = {};
  StuckRounds = 0;
}

void Scheduler::runResumable(std::span<ThreadState> All) {
  begin(All, 0, All.size());
  HasFibers = false;
  const LaunchRequest &Request = Owner.job().Request;
  const auto Resume = Request.Kernel->ResumeThread;
  const void *Arguments = Request.Arguments;
  // An odd number of lines spreads the frames over the sets of the cache.
  const size_t Stride =
      ((Request.Kernel->FrameBytes + FrameAlignment - 1) / FrameAlignment | 1) *
      FrameAlignment;
  char *Frames = Owner.giveFrames(All);
  for (ThreadState *T = pickNext(); T; T = T->State ? pickNext() : retire()) {
    Current = T;
    T->State =
        Resume(T, Arguments, Frames + T->Linear * Stride, T->State, T->Answer);
  }
  Current = nullptr;
}

void Scheduler::run(std::span<ThreadState> All, uint32_t First, uint32_t End) {
  begin(All, First, End);
  HasFibers = true;
  FreeStacks.clear();
  UsedStacks = 0;
  switchTo(*pickNext(), Caller);
  Current = nullptr;
}

/// Every path from a kernel to here ends in tail calls, so switchFiber returns
/// straight into the next thread's kernel. The processor thus predicts that
/// return.
inline uint32_t Scheduler::switchTo(ThreadState &Next, Fiber &Save) {
  Current = &Next;
  return Next.Suspended ? switchFiber(Next.Suspended, Save, Next.Answer)
                        : start(Next, Save);
}

[[gnu::noinline]] uint32_t Scheduler::start(ThreadState &Next, Fiber &Save) {
  if (FreeStacks.empty()) {
    Next.Stack = UsedStacks++;
  } else {
    Next.Stack = FreeStacks.back();
    FreeStacks.pop_back();
  }
  Owner.giveStack(Next);
  return startFiber(Next.StackTop, Save, fiberMain, this);
}

void Scheduler::fiberMain(void *Argument) {
  auto &Self = *static_cast<Scheduler *>(Argument);
  const LaunchRequest &Request = Self.Owner.job().Request;
  for (;;) {
    ThreadState &Done = *Self.Current;
    Request.Kernel->RunThread(&Done, Request.Arguments);
    ThreadState *Following = Self.retire();
    if (!Following)
      abandonFiber(Self.Caller);
    ThreadState &Next = *Following;
    if (Next.Suspended) {
      Self.FreeStacks.push_back(Done.Stack);
      Self.switchTo(Next, Self.Abandoned);
    }
    Self.Current = &Next;
    Next.Stack = Done.Stack;
    Next.StackTop = Done.StackTop;
    Next.StackLimit = Done.StackLimit;
  }
}

void Scheduler::exitThread() {
  // The stack stays taken: we are on it while the next thread gets its own.
  if (ThreadState *Next = retire())
    switchTo(*Next, Abandoned);
  abandonFiber(Caller);
}

/// Returns the thread's Answer once it may go on.
[[gnu::always_inline]] inline uint32_t Scheduler::suspend(ThreadState &Self) {
  if (!HasFibers)
    return 0;
  ThreadState &Next = *pickNext();
  if (&Next == &Self)
    return Self.Answer;
  return switchTo(Next, Self.Suspended);
}

inline ThreadState *Scheduler::pickNext() {
  Warp &W = Warps[CurrentWarp];
  if (!W.Ready) [[unlikely]]
    return pickFromAnyWarp();
  uint32_t Lane = lowest(W.Ready);
  W.Ready &= W.Ready - 1;
  return W.Lanes + Lane;
}

[[gnu::noinline]] ThreadState *Scheduler::pickFromAnyWarp() {
  for (;;) {
    for (uint32_t Tried = 0; Tried < WarpCount; ++Tried) {
      Warp &W = Warps[CurrentWarp];
      if (!W.Ready && W.AtStep)
        releaseStep();
      if (W.Ready)
        return pickNext();
      CurrentWarp = CurrentWarp + 1 == WarpCount ? 0 : CurrentWarp + 1;
    }
    endRound();
  }
}

/// Returns the next thread, if any. Nothing waits for one that has exited.
inline ThreadState *Scheduler::retire() {
  if (Current->WatchedBy) [[unlikely]]
    Current->WatchedBy->arrive(*Current, NoPoint);
  if (--AliveThreads == 0)
    return nullptr;
  Warp &W = Warps[CurrentWarp];
  W.Alive &= ~Current->Bit;
  MayEndByItself = true;
  for (uint32_t Left = W.AtCollective; Left;
       Left &= (Left - 1) & W.AtCollective)
    completeCollective(lowest(Left));
  for (uint32_t Left = BarriersInUse; Left; Left &= Left - 1)
    releaseIfComplete(Barriers[lowest(Left)]);
  return pickNext();
}

//===--- Barriers ---------------------------------------------------------===//

inline void Scheduler::noteArrival(ThreadState &Self, Barrier &B,
                                   uint32_t Count) {
  BarriersInUse |= 1U << (&B - Barriers);
  B.Expected = Count;
  ++B.Arrived;
  B.ArrivedLanes[CurrentWarp] |= Self.Bit;
  if (B.ArrivedLanes[CurrentWarp] == Warps[CurrentWarp].Alive)
    releaseIfComplete(B);
}

void Scheduler::releaseIfComplete(Barrier &B) {
  if (B.Arrived < AliveThreads) {
    if (B.Expected == 0)
      return;
    // A barrier counts whole warps, however few of their lanes are alive.
    uint32_t Whole = 0;
    for (uint32_t I = 0; I < WarpCount; ++I)
      if (B.ArrivedLanes[I] && !(Warps[I].Alive & ~B.ArrivedLanes[I]))
        Whole += WarpSize;
    if (Whole < B.Expected)
      return;
  } else if (B.Expected > WarpCount * WarpSize) {
    return;
  } else if (B.Expected != 0) {
    // Threads that only arrived may have exited since.
    for (uint32_t I = 0; I < WarpCount; ++I)
      if (Warps[I].Alive & ~B.ArrivedLanes[I])
        return;
  }
  for (uint32_t I = 0; I < WarpCount; ++I) {
    Warps[I].Ready |= B.Waiting[I];
    for (uint32_t Left = B.Votes ? B.Waiting[I] : 0; Left; Left &= Left - 1)
      Warps[I].Lanes[lowest(Left)].Answer = B.Votes;
    B.Waiting[I] = B.ArrivedLanes[I] = 0;
  }
  B.Arrived = B.Votes = 0;
  BarriersInUse &= ~(1U << (&B - Barriers));
  MayEndByItself = true;
  // Starting over keeps the order of threads the same in every phase.
  CurrentWarp = 0;
  Owner.leaveIfFailed();
}

inline uint32_t Scheduler::barrier(ThreadState &Self, uint32_t Id,
                                   uint32_t Count, uint32_t Vote) {
  Barrier &B = Barriers[Id % BarrierCount];
  B.Votes += Vote;
  B.Waiting[CurrentWarp] |= Self.Bit;
  Self.Answer = 0;
  noteArrival(Self, B, Count);
  return suspend(Self);
}

void Scheduler::arrive(uint32_t Id, uint32_t Count) {
  // A lane must not arrive twice before the rest of its warp has once.
  ThreadState &Self = *Current;
  Self.Request = uint64_t{static_cast<uint32_t>(Collective::Sync)} << 32 | ~0U;
  collective(Self);
  uint32_t Own = CurrentWarp;
  noteArrival(Self, Barriers[Id % BarrierCount], Count);
  CurrentWarp = Own;
}

//===--- Warps ------------------------------------------------------------===//

[[gnu::noinline]] void Scheduler::completeCollective(uint32_t Lane) {
  Warp &W = Warps[CurrentWarp];
  ThreadState *Lanes = W.Lanes;
  uint64_t Request = Lanes[Lane].Request;
  uint32_t Members = (static_cast<uint32_t>(Request) | 1U << Lane) & W.Alive;
  if (Members & ~W.AtCollective)
    return;
  for (uint32_t Left = Members; Left; Left &= Left - 1)
    if (Lanes[lowest(Left)].Request != Request)
      return;
  answerCollective(Lanes, Members, static_cast<Collective>(Request >> 32));
  W.AtCollective &= ~Members;
  W.Ready |= Members;
}

inline uint32_t Scheduler::collective(ThreadState &Self) {
  Warp &W = Warps[CurrentWarp];
  W.AtCollective |= Self.Bit;
  if (!(static_cast<uint32_t>(Self.Request) & W.Alive & ~W.AtCollective))
    completeCollective(Self.Linear % WarpSize);
  return suspend(Self);
}

void Scheduler::spin(ThreadState &Self) {
  Warps[CurrentWarp].Spinning |= Self.Bit;
  suspend(Self);
}

inline uint32_t Scheduler::step(ThreadState &Self) {
  Warps[CurrentWarp].AtStep |= Self.Bit;
  return suspend(Self);
}

void Scheduler::releaseStep() {
  Warp &W = Warps[CurrentWarp];
  assert(W.AtStep && !W.Ready && "a step is released once no lane can run");
  ThreadState *Lanes = W.Lanes;
  uint64_t Least = ~uint64_t{0};
  uint32_t Group = 0;
  for (uint32_t Left = W.AtStep; Left; Left &= Left - 1) {
    uint64_t Rank = Lanes[lowest(Left)].Value;
    if (Rank < Least) {
      Least = Rank;
      Group = 0;
    }
    // Functions of different units may have steps of one number.
    if (Rank == Least &&
        (!Group || Lanes[lowest(Left)].Operand == Lanes[lowest(Group)].Operand))
      Group |= Left & -Left;
  }
  for (uint32_t Left = Group; Left; Left &= Left - 1)
    Lanes[lowest(Left)].Answer = Group;
  W.AtStep &= ~Group;
  W.Ready = Group;
  if (uint32_t Point = Lanes[lowest(Group)].Operand; Point != NoPoint)
    Owner.tracePoint(Lanes, Group, Point);
}

} // namespace cf::runtime::cpu

using namespace cf::runtime::cpu;

uint32_t __cf_cpu_barrier(Thread *Self, const Site *Where, uint32_t Id,
                          uint32_t Count, uint32_t Vote) {
  ThreadState &T = stateOf(Self);
  T.WaitsAt = Where;
  if (Count == WholeCluster) [[unlikely]] {
    if (T.Owner->job().Request.Cluster != Extent{1, 1, 1})
      T.Owner->fail(
          FaultKind::Trap, Where,
          "--cf-cpu cannot run a barrier among the blocks of a cluster");
    Count = 0;
  }
  return T.Owner->scheduler().barrier(T, Id, Count, Vote);
}

void __cf_cpu_arrive(Thread *Self, uint32_t Id, uint32_t Count) {
  stateOf(Self).Owner->scheduler().arrive(Id, Count);
}

uint32_t __cf_cpu_collective(Thread *Self, const Site *Where, Collective Kind,
                             uint32_t Mask, uint64_t Value, uint32_t Operand) {
  ThreadState &T = stateOf(Self);
  T.WaitsAt = Where;
  T.Request = uint64_t{static_cast<uint32_t>(Kind)} << 32 | Mask;
  T.Value = Value;
  T.Operand = Operand;
  return T.Owner->scheduler().collective(T);
}

uint32_t __cf_cpu_step(Thread *Self, uint32_t Order, uint32_t Point) {
  ThreadState &T = stateOf(Self);
  // Lanes in a deeper call come first, and they have used more of their stacks.
  auto Depth = static_cast<uint32_t>(
      T.StackTop - static_cast<char *>(__builtin_frame_address(0)));
  T.Value = uint64_t{~Depth} << 32 | Order;
  T.Operand = Point;
  if (T.WatchedBy && Point != NoPoint)
    T.WatchedBy->arrive(T, Point);
  return T.Owner->scheduler().step(T);
}
