// Follows each slot from its launch to its row, or to the reason it has none.

#include "runtime/gpu/launch/PendingLaunches.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <thread>
#include <utility>

namespace cf::runtime::gpu {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// Past this size a launch waits for a slot before it makes the pool grow. It
/// cannot wait for ever, since the pending launches may be waiting for it.
static constexpr size_t PoolBudgetBytes = size_t{32} << 20;
static constexpr auto LongestSlotWait = 200ms;

static constexpr auto LongestDrain = 5s;
static constexpr auto WaitStep = 100us;

static std::span<uint64_t> resultOf(const Slot &S) {
  const SlotSize &Size = S.Size;
  return {S.Result,
          Size.RelayedShards == 0
              ? abi::ResultHeaderWords + S.Twin->Counters
              : abi::RelayHeaderWords +
                    (Size.RelayedShards * abi::relayedWords(S.Twin->Counters))};
}

static bool isPublished(const Slot &S) {
  return std::ranges::none_of(resultOf(S), [](uint64_t &Word) {
    return loadShared(Word) == abi::Unpublished;
  });
}

Slot *PendingLaunches::reserve(SlotSize Size) {
  if (Slot *S = Pool.tryTake(Size))
    return S;
  if (Pool.bytes() < PoolBudgetBytes)
    if (Slot *S = Pool.take(Size))
      return S;

  const auto Deadline = steady_clock::now() + LongestSlotWait;
  for (;;) {
    const bool Idle = poll() == Worker::Next::Rest;
    if (Slot *S = Pool.tryTake(Size))
      return S;
    if (Idle || steady_clock::now() > Deadline)
      return Pool.take(Size);
    std::this_thread::sleep_for(WaitStep);
  }
}

void PendingLaunches::openChannel(Slot &S, Channel &Through,
                                  abi::LaunchArgs &Args) {
  if (Through.wantsPoll())
    poll();
  // A kernel that sends records waits for the poller to take them.
  if (!Poller.wake()) {
    if (S.Holder.Tracing)
      Owner.dropTrace(*S.Holder.Tracing, "no thread can be started to take it");
    if (S.Holder.Addresses)
      Owner.cutAddresses(*S.Holder.Addresses);
  } else if (S.Twin->openChannel(S, Args)) {
    S.Records = &Through;
    S.Tag = Args.TraceTag;
    Poller.wake();
  }
}

uint64_t PendingLaunches::submit(Slot &S) {
  uint64_t Serial = 0;
  {
    const std::scoped_lock Lock(SubmitMutex);
    S.Serial = Serial = ++LastSerial;
    Submitted.push_back(&S);
    ++Unreported;
  }
  Poller.wake();
  return Serial;
}

bool PendingLaunches::recall(uint64_t Serial) {
  const std::scoped_lock Lock(PollMutex);
  pollLocked();
  const size_t Found = std::erase_if(
      Open, [Serial](const Slot *S) { return S->Serial == Serial; });
  Unreported -= Found;
  return Found != 0;
}

void PendingLaunches::withdraw(Slot &S) {
  if (S.Records)
    std::exchange(S.Records, nullptr)->forget(S.Tag);
  Pool.giveBack(std::array{&S});
}

void PendingLaunches::noteCollector(CUresult Status) {
  if (isFault(Status))
    fail(Status);
  else if (Status != CUDA_SUCCESS)
    Owner.logOnce(LogLevel::Error,
                  "cannot collect the counts of a launch: " + describe(Status));
}

/// Takes the sums from a copy of the shards. Returns the duration.
static uint64_t sumRelayed(Slot &S, std::vector<uint64_t> &Sums) {
  const uint32_t Counters = S.Twin->Counters;
  const std::span<uint64_t> Copy = resultOf(S);
  const uint64_t Start = loadShared(Copy[abi::SlotStartTime]);
  uint64_t End = Start;
  Sums.assign(Counters, 0);
  for (size_t Shard = abi::RelayHeaderWords; Shard < Copy.size();
       Shard += abi::relayedWords(Counters)) {
    for (uint32_t Counter = 0; Counter < Counters; ++Counter)
      Sums[Counter] += loadShared(Copy[Shard + Counter]);
    End = std::max(End, loadShared(Copy[Shard + Counters]));
  }
  for (uint32_t Counter = 0; Counter < Counters; ++Counter)
    Sums[Counter] -= std::exchange(S.Leftovers[Counter], Sums[Counter]);
  return End - Start;
}

void PendingLaunches::report(Slot &S) {
  if (S.Size.RelayedShards != 0) {
    const uint64_t Duration = sumRelayed(S, Sums);
    S.Twin->report(Owner, S.Holder, Duration, Sums);
  } else {
    const std::span<uint64_t> Result = resultOf(S);
    S.Twin->report(Owner, S.Holder, Result.front(),
                   Result.subspan(abi::ResultHeaderWords));
  }
  if (Slot *Earlier = std::exchange(S.Earlier, nullptr))
    release(*Earlier);
  release(S);
}

/// A slot that the next launch copies is released twice, in either order.
void PendingLaunches::release(Slot &S) {
  if (S.IsBeingCopied.exchange(false))
    return;
  std::ranges::fill(resultOf(S), abi::Unpublished);
  Freed.push_back(&S);
}

size_t PendingLaunches::pollLocked() {
  {
    const std::scoped_lock Lock(SubmitMutex);
    Open.insert(Open.end(), Submitted.begin(), Submitted.end());
    Submitted.clear();
  }
  size_t Chunks = 0;
  for (Channel *C : Channels)
    Chunks += C->pollBeforeResults();
  Published.clear();
  // An exception would leave Open half erased.
  Published.reserve(Open.capacity());
  ChannelLags = false;
  std::erase_if(Open, [this](Slot *S) {
    if (!isPublished(*S))
      return false;
    if (S->Records && !S->Records->close(S->Tag)) {
      ChannelLags = true;
      return false;
    }
    S->Records = nullptr;
    Published.push_back(S);
    return true;
  });

  // After the results were seen, so that those launches' last records are
  // found.
  for (Channel *C : Channels)
    Chunks += C->pollAfterResults();

  Freed.clear();
  for (Slot *S : Published)
    report(*S);
  assert(Unreported >= Published.size());
  Unreported -= Published.size();
  Pool.giveBack(Freed);
  return Chunks;
}

Worker::Next PendingLaunches::poll() {
  /// With fewer chunks than this in a round, the buffer is in no danger.
  constexpr size_t BusyChunks = abi::ClaimedTraceChunks / 16;

  const std::scoped_lock Lock(PollMutex);
  if (pollLocked() >= BusyChunks)
    return Worker::Next::Hurry;
  return Open.empty() && std::ranges::all_of(Channels, &Channel::isIdle)
             ? Worker::Next::Rest
             : Worker::Next::Poll;
}

void PendingLaunches::reportEnded() {
  const std::scoped_lock Lock(PollMutex);
  reportEndedLocked();
}

void PendingLaunches::reportEndedLocked() {
  pollLocked();
  if (!ChannelLags)
    return;
  // A launch's last records may come after its result, or lie behind another
  // kernel's that is half written.
  const auto Deadline = steady_clock::now() + LongestSlotWait;
  while (ChannelLags && steady_clock::now() < Deadline)
    pollLocked();
}

bool PendingLaunches::drain(bool IsLoading) {
  if (const char *Loading = std::getenv("CUDA_MODULE_LOADING");
      IsLoading && (!Loading || std::string_view(Loading) != "EAGER"))
    return true;
  const auto Deadline = steady_clock::now() + LongestDrain;
  for (poll(); !isEmpty(); poll()) {
    if (IsStuck || steady_clock::now() >= Deadline) {
      IsStuck = true;
      return false;
    }
    std::this_thread::sleep_for(WaitStep);
  }
  IsStuck = false;
  return true;
}

void PendingLaunches::settle(CUcontext Context,
                             FunctionRef<uint64_t> OtherProgress) {
  // Other threads may go on launching.
  uint64_t Horizon = 0;
  {
    const std::scoped_lock Lock(SubmitMutex);
    Horizon = LastSerial;
  }
  size_t Seen = 0;
  uint64_t Streamed = 0;
  steady_clock::time_point Deadline;
  for (;;) {
    {
      const std::scoped_lock Lock(PollMutex);
      pollLocked();
      const size_t Awaited = std::ranges::count_if(Open, [&](const Slot *S) {
        return S->Serial > SettledSerial && S->Serial <= Horizon;
      });
      uint64_t Progress = OtherProgress();
      for (const Channel *C : Channels)
        Progress += C->progress();
      if (const bool Streams = std::exchange(Streamed, Progress) != Progress;
          std::exchange(Seen, Awaited) != Awaited || Streams)
        Deadline = steady_clock::now() + Owner.settings().ExitWait;
      if (Awaited == 0 || steady_clock::now() >= Deadline) {
        SettledSerial = std::max(SettledSerial, Horizon);
        return;
      }
    }
    const ScopedContext Scope(Context);
    if (const CUresult Status = Stream.query(); isFault(Status)) {
      fail(Status);
      return;
    }
    std::this_thread::sleep_for(WaitStep);
  }
}

/// The slots stay out of the pool: a kernel may still be writing to them.
void PendingLaunches::loseAll(FunctionRef<void, const Launch &> Lose) {
  reportEndedLocked();
  for (const Slot *S : std::exchange(Open, {})) {
    if (S->Records)
      S->Records->forget(S->Tag);
    Lose(S->Holder);
    --Unreported;
  }
  for (Channel *C : Channels)
    C->abandon();
}

void PendingLaunches::fail(CUresult Fault) {
  Failed = true;
  const std::string Cause = describe(Fault);
  {
    // CUDA does not say which kernel it was. Only the first of each stream can
    // have been running.
    std::set<uint64_t> Streams;
    const std::scoped_lock Lock(PollMutex);
    loseAll([&](const Launch &L) {
      if (Streams.insert(L.Stream).second)
        Owner.lose(L, Loss::Faulted, Cause);
      else
        Owner.lose(L, Loss::Unfinished, "an earlier launch faulted");
    });
  }
  // Many programs abort when they see the error.
  Owner.flush();
}

void PendingLaunches::abandon(std::string_view Why) {
  const std::scoped_lock Lock(PollMutex);
  loseAll([&](const Launch &L) { Owner.lose(L, Loss::Unfinished, Why); });
}

} // namespace cf::runtime::gpu
