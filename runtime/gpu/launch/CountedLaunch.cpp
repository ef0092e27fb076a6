// Gives a twin its stack and its slot, and queues the collector behind it.

#include "runtime/gpu/launch/CountedLaunch.h"

#include "runtime/gpu/launch/ProbeMemory.h"

namespace cf::runtime::gpu {

bool isCapturing(CUstream Stream) {
  CUstreamCaptureStatus Capture = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult Status = driver().cuStreamIsCapturing(Stream, &Capture);
  return Status == CUDA_SUCCESS ? Capture != CU_STREAM_CAPTURE_STATUS_NONE
                                : Status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

CountedLaunch::CountedLaunch(Context &Ctx, LoadedKernel &Kernel,
                             const LaunchShape &Shape, CUstream Stream,
                             Origin From, Relay *Row)
    : Shape(Shape), Ctx(Ctx), Kernel(Kernel), Stream(Stream), From(From),
      Row(Row), Record(Kernel.describe(Shape)) {
  Record.Device = Ctx.Device;
  unsigned long long StreamId = 0;
  if (Stream != CU_STREAM_LEGACY)
    driver().cuStreamGetId.ignoringFailure(Stream, &StreamId);
  Record.Stream = StreamId;
}

void CountedLaunch::beginUntouched(std::string_view Why) {
  Selected = Ctx.Owner.begin(Record);
  if (Selected)
    Obstacle = Why;
}

bool CountedLaunch::begin(const Starter &Given) {
  Start = &Given;
  Selected = Ctx.Owner.begin(Record);
  if (Selected && Kernel.Probed)
    Awaited = Kernel.Known.Probing->before(*Kernel.Probed, Record);
  return Selected && Kernel.Instrumented->start(*this);
}

Slot *CountedLaunch::reserve(const InstrumentedKernel &Twin, bool MayWait) {
  using enum InstrumentedKernel::Place;
  Args = Twin.layOut(Record, From == Origin::Graph ? Graph
                             : MayWait             ? Relay
                                                   : Stream);
  assert(Args.Counters == Twin.Counters);
  const Channel *Records = Twin.channelFor(Record);
  SlotSize Size{.WordsInShards = Args.Shards * Args.ShardWords,
                .ResultWords = abi::ResultHeaderWords + Args.Counters,
                .ScratchBytes = Records ? Records->scratchBytes() : 0};
  if (Args.PublishedBy == abi::Publisher::Relay) {
    Size.RelayedShards = Args.Shards;
    Size.RelayedCounters = Args.Counters;
    Size.ResultWords = abi::RelayHeaderWords +
                       (Args.Shards * abi::relayedWords(Args.Counters));
  }
  return Ctx.Pending.reserve(Size);
}

bool CountedLaunch::tryTwin(
    const std::shared_ptr<const InstrumentedKernel> &Twin) {
  assert(Selected && !Held && "a launch runs at most one twin");
  if (const char *Why = Kernel.obstacle(Twin->Code, Shape)) {
    Obstacle = Why;
    return false;
  }
  if (Kernel.Known.Info->HasUnboundedStack)
    Stack = Ctx.Stack.borrow(Twin->StackFactor);
  if (Kernel.Known.Info->HasUnboundedStack && !Stack) {
    Obstacle = "its instrumented version needs a larger stack, for which the "
               "device is too full or too busy";
    return false;
  }
  const bool IsAdmitted =
      Row && Twin->CanRelay && !Awaited && Row->admits(Stream);
  Slot *S = reserve(*Twin, IsAdmitted);
  if (!S) {
    Obstacle = "there is no memory left for its counters";
    return false;
  }
  S->Holder = Record;
  S->Twin = Twin;
  Args.Slot = S->Device;
  Args.Result = S->ResultOnDevice;
  Args.EarlyCtas = 1;
  if (Channel *Records = Twin->channelFor(Record))
    Ctx.Pending.openChannel(*S, *Records, Args);
  std::optional<Relay::Turn> Turn;
  if (Row)
    Turn.emplace(*Row, Ctx, Stream, IsAdmitted, volume(Shape.Block), Args);

  const CUresult Status = (*Start)(Twin->Code.Handle, Args);
  if (Status == CUDA_SUCCESS) {
    Held = S;
    if (Turn)
      Turn->started(*S, Kernel.Publisher);
    return true;
  }
  if (isFault(Status) && launchesWait() && !Ctx.Pending.hasFailed()) {
    // The twin ran, and is recorded. The original will only repeat the error.
    Ctx.Pending.submit(*S);
    Ctx.Pending.fail(Status);
    Selected = false;
    return false;
  }
  Ctx.Pending.withdraw(*S);
  Obstacle = "CUDA refused its instrumented version: " + describe(Status);
  return false;
}

void CountedLaunch::announce() {
  if (Held && Args.PublishedBy == abi::Publisher::LastThread)
    Serial = Ctx.Pending.submit(*Held);
}

void CountedLaunch::commit() {
  submit();
  if (!Awaited)
    return;
  const RelaxedCapture Relaxed;
  if (driver().cuStreamSynchronize(Stream) != CUDA_SUCCESS)
    return;
  Ctx.Pending.reportEnded();
  Kernel.Known.Probing->after(*Kernel.Probed, Record);
}

void CountedLaunch::submit() {
  if (!Held) {
    if (Selected)
      Ctx.Owner.lose(Record, Loss::Untouched, Obstacle);
    return;
  }

  if (!Warning.empty())
    Ctx.Owner.logOnce(LogLevel::Warn, Warning);
  if (Serial != 0)
    return;
  CUfunction End = Held->Records ? Held->Twin->ChannelEnd : nullptr;
  CUresult Status = End ? launchWith(End, Args, 1, 1, Stream) : CUDA_SUCCESS;
  if (Status == CUDA_SUCCESS && Args.PublishedBy == abi::Publisher::Collector) {
    Args.EarlierSlot = 0;
    Args.Result = Held->ResultOnDevice;
    Status =
        Kernel.Publisher.launch(Args,
                                divideUp(abi::ResultHeaderWords + Args.Counters,
                                         abi::CollectorThreads / WarpLanes),
                                Stream, From == Origin::Graph);
  }
  Ctx.Pending.submit(*Held);
  Ctx.Pending.noteCollector(Status);
}

void CountedLaunch::cancel() {
  if (Serial != 0 && !Ctx.Pending.recall(Serial))
    return;
  if (Held)
    Ctx.Pending.withdraw(*Held);
  if (Selected)
    Ctx.Owner.cancel(Record);
}

} // namespace cf::runtime::gpu
