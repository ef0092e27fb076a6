// Joins the engine to the profile: runs one launch, and hands on its counters,
// its trace, its output and its fault.

#include "runtime/core/Session.h"
#include "runtime/cpu/api/device/DeviceModel.h"
#include "runtime/cpu/api/device/Occupancy.h"
#include "runtime/cpu/api/device/Variables.h"
#include "runtime/cpu/api/streams/ProbedRun.h"
#include "runtime/cpu/api/streams/Stream.h"
#include "runtime/cpu/engine/Watcher.h"

#include <cstdio>
#include <shared_mutex>
#include <utility>

namespace cf::runtime::cpu::cudart {
namespace {

cudaError_t errorOf(FaultKind Kind) {
  switch (Kind) {
  case FaultKind::IllegalAddress:
  case FaultKind::StackOverflow:
    return cudaErrorIllegalAddress;
  case FaultKind::MisalignedAddress:
    return cudaErrorMisalignedAddress;
  case FaultKind::Assertion:
    return cudaErrorAssert;
  case FaultKind::HostLimit:
    return cudaErrorLaunchOutOfResources;
  case FaultKind::Trap:
  case FaultKind::Deadlock:
    break;
  }
  return cudaErrorLaunchFailure;
}

/// The launches that the profile awaits. A kernel that never ends is still
/// running when the profile closes, and must not touch it afterwards.
class OpenLaunches {
public:
  void add(const Launch &L) {
    std::lock_guard Guard(ListLock);
    ByNumber.emplace(L.Number, L);
  }

  template <typename Action> void ifOpen(Action Act) {
    std::shared_lock Guard(CloseLock);
    if (!IsClosed)
      Session::guard([&] { Act(Session::get()); });
  }

  template <typename Action> void end(const Launch &L, Action Report) {
    ifOpen([&](Session &S) {
      Report(S);
      std::lock_guard Guard(ListLock);
      ByNumber.erase(L.Number);
    });
  }

  void close() {
    std::scoped_lock Guard(CloseLock, ListLock);
    IsClosed = true;
    for (const auto &[Number, L] : ByNumber)
      Session::get().lose(
          L, Loss::Unfinished,
          "the program ended while it ran; raise CF_EXIT_WAIT to wait longer");
  }

private:
  std::shared_mutex CloseLock;
  bool IsClosed = false;
  std::mutex ListLock;
  std::map<uint64_t, Launch> ByNumber;
};

OpenLaunches &openLaunches() { return immortal<OpenLaunches>(); }

bool hostCanWrite(const void *Address) {
  if (ProbedRun::isInRing(Address))
    return true;
  std::lock_guard Lock(processLock());
  AllocationRef A = findAllocation(Address);
  return A && (A->isOnHost() || A->isManaged());
}

void describeDevice(Device &D) {
  if (std::exchange(D.IsInProfile, true))
    return;
  const DeviceModel &Model = deviceModel();
  Session::get().addDevice({static_cast<uint32_t>(D.Ordinal), Model.name(),
                            Model.Architecture,
                            static_cast<uint32_t>(Model.Multiprocessors),
                            static_cast<uint32_t>(Model.ClockMhz * 1000),
                            static_cast<uint32_t>(Model.MemoryClockMhz * 1000),
                            static_cast<uint32_t>(Model.BusBits),
                            static_cast<uint32_t>(Model.L2Kb << 10),
                            static_cast<uint32_t>(Model.Threads),
                            static_cast<uint32_t>(Model.Blocks),
                            static_cast<uint32_t>(Model.SharedKb << 10)});
}

TraceSink sinkFor(Trace &Into) {
  return [&Into](std::span<const uint32_t> Points) {
    bool WantsMore = false;
    openLaunches().ifOpen([&](Session &S) {
      std::vector<TraceEvent> Events;
      Events.reserve(Points.size());
      for (uint32_t Point : Points)
        Events.push_back({0, Point});
      WantsMore = S.appendTrace(Into, 0, Events);
    });
    return WantsMore;
  };
}

void watchWarps(const Launch &L, LaunchRequest &Request) {
  struct Plans {
    std::mutex Lock;
    std::map<const KnownKernel *, WatchedKernel> ByKernel;
  };
  auto &Known = immortal<Plans>();
  std::lock_guard Guard(Known.Lock);
  Request.Watched =
      &Known.ByKernel
           .try_emplace(L.Kernel, *L.Kernel->Listing, *L.Kernel->Info,
                        Session::get().settings().Memory)
           .first->second;
  if (AddressLog *Log = L.Addresses)
    Request.Addresses = [Log](const profile::AddressChunks &Chunks) {
      bool WantsMore = false;
      openLaunches().ifOpen(
          [&](Session &S) { WantsMore = S.appendAddresses(*Log, Chunks); });
      return WantsMore;
    };
}

struct KernelRun {
  void operator()() const try {
    if (On->Fault != cudaSuccess)
      return lose("an earlier launch faulted");
    const LaunchResult Result = run();
    keepOutput(Result.Output);
    if (Result.Failure)
      reportFault(Result);
  } catch (const std::exception &) {
    // The host is the device, and may have run only part of the kernel.
    lose("the host ran out of memory");
    failDevice(errorOf(FaultKind::HostLimit));
  }

  void finish(Session &S, LaunchResult &Result) const {
    const WatchedKernel *Watched = Request.Watched;
    if (!Watched)
      return S.finish(Record, Result.Nanoseconds, Result.Counters);
    Result.WatchCounters[rewrite::WatchPlan::IncompleteCounter] +=
        Result.Counters[abi::EscapeCounter];
    S.finishWatched(Record, Result.Nanoseconds,
                    Watched->read(Result.WatchCounters));
  }

  void lose(std::string_view Detail) const {
    if (IsCounted)
      openLaunches().end(
          Record, [&](Session &S) { S.lose(Record, Loss::Faulted, Detail); });
  }

  [[nodiscard]] LaunchResult run() const {
    VariablesInUse Variables(On->Ordinal);
    ProbedRun Probed(*Request.Unit, Record, IsCounted);
    LaunchResult Result = runLaunch(Request);
    if (!Result.Failure && IsCounted) {
      openLaunches().end(Record, [&](Session &S) { finish(S, Result); });
      Probed.finish();
    }
    return Result;
  }

  void keepOutput(const std::string &Text) const {
    if (Text.empty())
      return;
    std::lock_guard Lock(processLock());
    On->Output += Text;
    if (On->Output.size() > On->Limits[cudaLimitPrintfFifoSize])
      On->printOutput();
  }

  void reportFault(const LaunchResult &Result) const {
    std::fputs(Result.Assertions.c_str(), stderr);
    Session::get().log(LogLevel::Error, Result.Failure->Message);
    lose(Result.Failure->Reason);
    // Many programs abort when they hear of a fault.
    openLaunches().ifOpen([](Session &S) { S.flush(); });
    failDevice(errorOf(Result.Failure->Kind));
  }

  void failDevice(cudaError_t Error) const {
    std::lock_guard Lock(processLock());
    if (On->Fault == cudaSuccess)
      On->Fault = Error;
    wakeWaiters();
  }

  DeviceRef On;
  std::shared_ptr<char> Arguments;
  LaunchRequest Request;
  Launch Record;
  bool IsCounted = false;
};

void beginCounting(KernelRun &Run, Function &F, const Stream &In) {
  Session &S = Session::get();
  LaunchRequest &R = Run.Request;
  R.Sample = S.settings().Mode;
  Run.Record = {.Kernel = F.known(),
                .Grid = R.Grid,
                .Block = R.Block,
                .DynamicSharedBytes = R.DynamicSharedBytes,
                .Device = static_cast<uint32_t>(Run.On->Ordinal),
                .Stream = In.isLegacy() ? 0 : In.Id,
                .StaticSharedBytes = F.Code->StaticSharedBytes,
                .LocalBytes = F.Code->LocalBytes};
  if (F.IsJoined)
    R.JoinedCounters = Run.Record.Kernel->Info->CounterCount;
  describeDevice(*Run.On);
  if (!Run.Record.Kernel || !S.begin(Run.Record))
    return;
  openLaunches().add(Run.Record);
  if (Run.Record.Tracing)
    R.Trace = sinkFor(*Run.Record.Tracing);
  if (S.settings().Warps)
    watchWarps(Run.Record, R);
  Run.IsCounted = true;
}

} // namespace

std::function<void()> beginLaunch(const KernelCall &Call, const Stream &In) {
  const LaunchShape &Shape = Call.Shape;
  Function &F = *Call.Kernel;
  KernelRun Run;
  // A graph's kernel stays on its own device, unless that was reset since.
  Run.On = deviceAt(Call.On->Ordinal);
  Run.Arguments = Call.Packed;

  LaunchRequest &R = Run.Request;
  R.Unit = F.Unit;
  R.Kernel = F.Code;
  R.Arguments = Call.Packed.get();
  R.Grid = axes(Shape.Grid);
  R.Block = axes(Shape.Block);
  if (volume(axes(Shape.Cluster)) != 0)
    R.Cluster = axes(Shape.Cluster);
  R.DynamicSharedBytes = Shape.SharedBytes;
  R.IsCooperative = Shape.IsCooperative;
  R.Multiprocessors = deviceModel().Multiprocessors;
  R.ResidentCtas = R.Multiprocessors *
                   std::max(1, KernelLimits(*Run.On, F)
                                   .blocksPerMultiprocessor(volume(R.Block),
                                                            Shape.SharedBytes));
  R.StackLimit = Run.On->Limits[cudaLimitStackSize];
  R.HeapLimit = Run.On->Limits[cudaLimitMallocHeapSize];
  R.HostCanWrite = hostCanWrite;

  Session::guard([&] { beginCounting(Run, F, In); });
  return Run;
}

void persistEndedLaunches() {
  openLaunches().ifOpen([](Session &S) { S.persist(); });
}

void loseOpenLaunches() {
  openLaunches().close();
  fetchProbes();
}

} // namespace cf::runtime::cpu::cudart
