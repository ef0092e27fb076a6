#include "runtime/gpu/launch/Relay.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace cf::runtime::gpu {

using namespace std::chrono_literals;

/// A launch waits for one or two of these at most.
static constexpr auto TimerPeriod = 500us;

/// A launch can stall until another thread's call has let a kernel end.
static constexpr auto LongestLockWait = 200ms;

/// A thread that copies more than this delays its CTA for longer than the
/// collector would.
static constexpr uint32_t MostPairsForThread = 8;

/// No SM holds more than this.
static constexpr uint32_t ResidentCtas = 32;
static constexpr uint32_t ResidentWarps = 64;

static uint32_t pairsOf(const Slot &S) {
  return S.Size.RelayedShards * abi::relayedWords(S.Size.RelayedCounters) / 2;
}

static void pointAt(const Slot &Earlier, abi::LaunchArgs &Args) {
  Args.EarlierSlot = Earlier.Device;
  Args.Result = Earlier.ResultOnDevice;
  Args.EarlierPairs = pairsOf(Earlier);
  Args.EarlierPairBits =
      std::countr_zero(abi::relayedWords(Earlier.Size.RelayedCounters) / 2);
}

Relay::Relay(bool (*SeesAllCalls)())
    : SeesAllCalls(SeesAllCalls),
      Timer("cf-relay", TimerPeriod, [this] { return watch(); }) {}

std::unique_lock<std::timed_mutex> Relay::lock() {
  if (IsBusy && !pthread_equal(Thread, pthread_self()))
    stop();
  std::unique_lock Lock(Mutex, std::try_to_lock);
  // Its holder will collect, so there is no need to wait for it again.
  if (!Lock && !Lock.try_lock_for(LongestLockWait))
    IsBusy = false;
  return Lock;
}

void Relay::collect(const Waiting &Due) {
  if (!Due.Held)
    return;
  abi::LaunchArgs Args{};
  Args.EarlyCtas = 1;
  pointAt(*Due.Held, Args);
  const ScopedContext Scope(Due.Ctx->Handle);
  Due.Ctx->Pending.noteCollector(
      Due.Publisher.launch(Args, 1, Due.Stream, /*IsInGraph=*/false));
}

Worker::Next Relay::watch() {
  if (const uint64_t Now = Serial; std::exchange(WatchedSerial, Now) != Now)
    return Worker::Next::Poll;
  const std::unique_lock Lock(Mutex, std::try_to_lock);
  if (!Lock)
    return Worker::Next::Poll;
  collect(std::exchange(Last, {}));
  IsBusy = false;
  return Worker::Next::Rest;
}

void Relay::interrupt() {
  if (Row != 0)
    LastRow = Row.exchange(0);
  if (!IsBusy)
    return;
  if (const auto Lock = lock()) {
    collect(std::exchange(Last, {}));
    IsBusy = false;
  }
}

void Relay::noteLaunch(CUstream Stream) {
  if (LastStream.load(std::memory_order_relaxed) != Stream &&
      LastStream.exchange(Stream))
    HasNeighbours = true;
}

void Relay::noteIdle(bool IsDeviceIdle) {
  if (IsDeviceIdle)
    HasUncounted = false;
  if (HasUncounted)
    return;
  LastStream = nullptr;
  HasNeighbours = false;
}

/// The streams of all threads go by one handle.
bool Relay::isAlone(CUstream Stream) const {
  return !HasNeighbours && Stream != CU_STREAM_PER_THREAD && SeesAllCalls();
}

bool Relay::admits(CUstream Stream) {
  // A launch that the program waits for gains nothing.
  const bool IsInRow = Row++ != 0 || LastRow > 1;
  return IsInRow && !IsStopped && !launchesWait() && isAlone(Stream) &&
         Timer.wake();
}

Relay::Turn::Turn(Relay &Of, Context &Ctx, CUstream Stream, bool IsAdmitted,
                  uint64_t CtaThreads, abi::LaunchArgs &Args)
    : Of(Of), Ctx(Ctx), Stream(Stream),
      Lock(IsAdmitted || Of.IsBusy ? Of.lock() : decltype(Lock)()) {
  if (!Lock)
    return;
  if (Slot *Held = Of.Last.Held) {
    if (IsAdmitted && Args.PublishedBy != abi::Publisher::LastThread &&
        Of.Last.Stream == Stream && Of.Last.Ctx.get() == &Ctx &&
        pairsOf(*Held) < MostPairsForThread * CtaThreads)
      Earlier = Held;
    else
      collect(std::exchange(Of.Last, {}));
  }
  Of.Thread = pthread_self();
  Of.IsBusy = Earlier || Args.PublishedBy == abi::Publisher::Relay;
  if (!Of.IsBusy)
    Lock.unlock();
  if (!Earlier)
    return;
  Earlier->IsBeingCopied = true;
  pointAt(*Earlier, Args);
  const uint64_t Warps = divideUp<uint64_t>(CtaThreads, WarpLanes);
  Args.EarlyCtas = Ctx.multiprocessors() *
                   std::min<uint64_t>(ResidentCtas, ResidentWarps / Warps);
}

Relay::Turn::~Turn() {
  if (Earlier)
    Earlier->IsBeingCopied = false;
  if (Lock)
    Of.IsBusy = Of.Last.Held != nullptr;
}

void Relay::Turn::started(Slot &Own, const Collector &Publisher) {
  Own.Earlier = std::exchange(Earlier, nullptr);
  if (Lock)
    Of.Last = {};
  if (Own.Size.RelayedShards == 0)
    return;
  Waiting Next{Ctx.shared_from_this(), Stream, &Own, Publisher};
  if (!Lock || Of.IsStopped || !Of.Timer.wake())
    return collect(Next);
  Of.Last = std::move(Next);
  ++Of.Serial;
}

} // namespace cf::runtime::gpu
