// Carries launches from the back end to the profile's writer.

#include "runtime/core/Recorder.h"

#include "profile/format/OutputFolder.h"
#include "runtime/core/SignalShield.h"
#include "support/Folders.h"

#include <utility>

namespace cf::runtime {

using profile::LaunchStatus;
using std::chrono::steady_clock;
using std::chrono::system_clock;

/// Whoever finds this much in the queue writes it, which holds the program back
/// to the pace of the disk.
static constexpr size_t MaxQueuedBytes = size_t{2} << 20;

static constexpr std::chrono::milliseconds WritePeriod{5};

static profile::Dim3 toDim3(const Extent &E) { return {E[0], E[1], E[2]}; }

static std::string counted(uint64_t Count, const char *One, const char *Many) {
  return std::to_string(Count) + " " + (Count == 1 ? One : Many);
}

/// A child of the kernel runs untouched, since no launch of it passes the host.
static bool launchesFromDevice(const profile::Instruction &I) {
  return I.Opcode.starts_with("call") &&
         (I.Operands.find("LaunchDevice") != std::string::npos ||
          I.Operands.find("cudaGraphLaunch") != std::string::npos);
}

size_t Recorder::Batch::bytes() const {
  return Outcomes.size() * sizeof(Outcome) +
         Counters.size() * sizeof(uint64_t) + WatchedBytes;
}

Recorder::Recorder(Session &Owner, std::string Folder,
                   const profile::RunInfo &Run)
    : Owner(Owner),
      Writer({.Folder = std::move(Folder),
              .Append = Owner.settings().Append,
              .TraceLimitBytes = Owner.settings().TraceLimitBytes,
              .OnError =
                  [this](const std::string &Message) {
                    Accepting = false;
                    this->Owner.log(LogLevel::Error,
                                    Message + "; the program goes on without "
                                              "being profiled");
                  }},
             Run),
      Traces(Owner, Writer), Addresses(Owner, Writer, Run),
      StartUnixNs(Run.StartUnixNs),
      ClockOffset(system_clock::now().time_since_epoch() -
                  std::chrono::nanoseconds(Run.StartUnixNs) -
                  steady_clock::now().time_since_epoch()),
      Thread("cf-writer", WritePeriod, [this] {
        writeQueue();
        return Worker::Next::Rest;
      }) {}

bool Recorder::begin(Launch &L, bool Profiling) {
  L.Tracing = nullptr;
  L.Addresses = nullptr;
  if (!Accepting.load(std::memory_order_relaxed))
    return false;
  L.Number = ++LastNumber;
  L.IssuedNs = (steady_clock::now().time_since_epoch() + ClockOffset).count();

  const KnownKernel &K = *L.Kernel;
  const bool IsSelected =
      Profiling && K.MatchesFilter && Owner.settings().selectsLaunch(L.Number);
  if (const bool IsObserved = Owner.settings().usesCupti();
      IsObserved || !IsSelected) {
    enqueue(L, IsSelected ? LaunchStatus::Observed : LaunchStatus::Filtered,
            {});
    if (IsObserved && ThisPlatform.NoteLaunch)
      ThisPlatform.NoteLaunch(L, IsSelected);
    return false;
  }
  if (!K.Selected) {
    enqueue(L, LaunchStatus::Untouched,
            K.Info ? std::string_view(K.Info->Refusal)
                   : "it was not built by this clang_cf++; `counterflow run` "
                     "counts any kernel");
    return false;
  }
  if (K.IsProbedAlone)
    return true;
  if (!K.isMachineCode())
    L.Tracing = Traces.open(L).release();
  L.Addresses = Addresses.open(L).release();
  return true;
}

void Recorder::finish(const Launch &L, uint64_t DurationNs,
                      std::span<const uint64_t> Counters) {
  enqueue(L, LaunchStatus::Counted, {}, DurationNs, Counters);
}

void Recorder::finishWatched(const Launch &L, uint64_t DurationNs,
                             rewrite::WatchResult Result) {
  if (!Result.IsComplete)
    enqueue(L, LaunchStatus::Incomplete,
            "it called code that is not in its listing, or a thread looped "
            "more often than its warp's counters can hold",
            DurationNs);
  else
    enqueue(L,
            L.Kernel->IsProbedAlone ? LaunchStatus::Probed
                                    : LaunchStatus::Counted,
            {}, DurationNs, {},
            std::make_unique<rewrite::WatchResult>(std::move(Result)));
}

void Recorder::lose(const Launch &L, Loss Why, std::string_view Detail) {
  if (L.Tracing)
    Traces.drop(*L.Tracing, {});
  enqueue(L,
          Why == Loss::Faulted      ? LaunchStatus::Faulted
          : Why == Loss::Unfinished ? LaunchStatus::Unfinished
                                    : LaunchStatus::Untouched,
          Detail);
}

void Recorder::cancel(const Launch &L) {
  Traces.cancel(std::unique_ptr<Trace>(L.Tracing));
  Addresses.cancel(std::unique_ptr<AddressLog>(L.Addresses));
  uint64_t Latest = L.Number;
  if (LastNumber.compare_exchange_strong(Latest, L.Number - 1))
    return;
  const SignalShield Shield;
  Writer.skipLaunch(L.Number);
  Thread.wake();
}

profile::RangeId Recorder::addRange(const profile::NvtxRange &R) {
  if (!Accepting.load(std::memory_order_relaxed))
    return 0;
  const std::scoped_lock Lock(QueueMutex);
  Queued.Ranges.push_back(R);
  return ++LastRange;
}

void Recorder::enqueue(const Launch &L, LaunchStatus Status,
                       std::string_view Reason, uint64_t DurationNs,
                       std::span<const uint64_t> Counters,
                       std::unique_ptr<rewrite::WatchResult> Watched) {
  bool Full = false;
  {
    const std::scoped_lock Lock(QueueMutex);
    if (Watched)
      Queued.WatchedBytes +=
          (3 * std::span(Watched->BlockCounts).size_bytes()) +
          std::span(Watched->Figures.Sites).size_bytes();
    Queued.Counters.insert(Queued.Counters.end(), Counters.begin(),
                           Counters.end());
    Queued.Outcomes.push_back(
        {L, Status, DurationNs, Queued.Counters.size() - Counters.size(),
         Counters.size(), std::string(Reason), std::move(Watched)});
    ++Enqueued;
    Full = Queued.bytes() > MaxQueuedBytes;
  }
  if (Full) {
    const SignalShield Shield;
    writeQueue();
  } else {
    Thread.wake();
  }
}

void Recorder::writeQueue() {
  const std::scoped_lock Lock(WriteMutex);
  if (std::exchange(IsInBatch, true))
    return;
  {
    const std::scoped_lock Swapping(QueueMutex);
    std::swap(Queued, Writing);
  }
  for (const profile::NvtxRange &R : Writing.Ranges)
    Writer.addRange(R);
  LastWrittenRange += Writing.Ranges.size();
  Writing.Ranges.clear();
  const std::span<const uint64_t> Counters = Writing.Counters;
  for (const Outcome &O : Writing.Outcomes) {
    try {
      write(O, Counters.subspan(O.FirstCounter, O.CounterCount));
    } catch (const FormatError &Error) {
      Writer.skipLaunch(O.What.Number);
      Owner.logOnce(LogLevel::Error, "kernel " + O.What.Kernel->Demangled +
                                         " has no counts: " + Error.what());
    }
  }
  const size_t Count = Writing.Outcomes.size();
  Writing.Outcomes.clear();
  Writing.Counters.clear();
  Writing.WatchedBytes = 0;
  Writer.flush();
  Written += Count;
  IsInBatch = false;
}

profile::KernelId Recorder::idOf(const Launch &L) {
  const KnownKernel &K = *L.Kernel;
  if (const auto Known = KernelIds.find(&K); Known != KernelIds.end())
    return Known->second;
  if (!K.Info)
    return KernelIds[&K] = Writer.addForeignKernel(K.Name);

  Owner.log(LogLevel::Debug,
            "first launch of " + K.Demangled + " from " + K.Listing->Unit +
                ", for " + K.Listing->Target + ", with " +
                counted(K.Info->CounterCount, "counter", "counters"));
  if (K.MatchesFilter && K.hasInstruction(launchesFromDevice))
    Owner.noteUnseen("kernel " + K.Demangled +
                     " can launch kernels from the device; those launches "
                     "are not counted");
  return KernelIds[&K] =
             Writer.addKernel(Writer.addListing(K.EncodedListing),
                              K.Info - K.Listing->Kernels.data(),
                              {L.Registers, L.StaticSharedBytes, L.LocalBytes,
                               K.SiteFile, K.SiteLine});
}

void Recorder::write(const Outcome &O, std::span<const uint64_t> Counters) {
  const Launch &L = O.What;
  std::unique_ptr<Trace> Tracing(L.Tracing);
  const profile::KernelId Kernel = idOf(L);
  // A failure may have left a hole in the trace.
  if (Tracing && !Owner.hasGivenUp())
    Traces.submit(std::move(Tracing), Kernel);

  const bool IsMachineCode = L.Kernel->isMachineCode();
  profile::Launch Fields{.Number = L.Number,
                         .Kernel = Kernel,
                         .Status = O.Status,
                         .Mode = IsMachineCode ? Sampling::AllThreads
                                               : Owner.settings().Mode,
                         .Grid = toDim3(L.Grid),
                         .Block = toDim3(L.Block),
                         .DynamicSharedBytes = L.DynamicSharedBytes,
                         .Device = L.Device,
                         .Stream = L.Stream,
                         .SubmitNs = L.IssuedNs,
                         .DurationNs = O.DurationNs,
                         .Range = L.Range};
  LaunchStatus Status = O.Status;
  if (!O.Watched) {
    Status = Writer.addLaunch(Fields, Counters, O.Reason);
  } else if (O.Watched->BlockCounts.empty()) {
    Writer.addSolvedLaunch(Fields, {}, {}, O.Watched->Tallies);
  } else if (O.Watched->BlockCounts.front() == Fields.countedThreads()) {
    Writer.addSolvedLaunch(Fields, O.Watched->BlockCounts, {},
                           O.Watched->Tallies);
    if (Owner.settings().Warps || IsMachineCode)
      Writer.addWarps(L.Number, O.Watched->Figures);
  } else {
    Fields.Status = Status = LaunchStatus::Inconsistent;
    Writer.addSolvedLaunch(Fields, {}, "its counters contradict each other");
  }
  Addresses.close(std::unique_ptr<AddressLog>(L.Addresses),
                  Status == LaunchStatus::Counted && !Owner.hasGivenUp());
  if (Status == LaunchStatus::Filtered)
    ++Filtered;
  else if (Status == LaunchStatus::Probed)
    ++Probed;
  else if (Status != LaunchStatus::Counted && Status != LaunchStatus::Observed)
    warnOfMissingCounts(O, Status);
}

/// A kernel's first launch names its resources, so that must be written first.
/// So must the range.
profile::KernelId Recorder::idOfMeasured(const KnownKernel &K,
                                         profile::RangeId Range) {
  std::unique_lock Lock(WriteMutex);
  if (!KernelIds.contains(&K) || Range > LastWrittenRange) {
    Lock.unlock();
    writeQueue();
    Lock.lock();
  }
  return idOf({.Kernel = &K});
}

void Recorder::addTiming(const KnownKernel &K, profile::Timing T) try {
  T.Kernel = idOfMeasured(K, T.Range);
  T.StartNs -= std::min(T.StartNs, StartUnixNs);
  Writer.addTiming(T);
  const std::scoped_lock Lock(WriteMutex);
  ++Timings;
} catch (const FormatError &Error) {
  Owner.logOnce(LogLevel::Error,
                "kernel " + K.Demangled + " has no time: " + Error.what());
}

void Recorder::addHardware(const KnownKernel &K,
                           profile::HardwareFigures Figures) {
  Figures.Kernel = idOfMeasured(K, Figures.Range);
  Writer.addHardware(Figures);
  const std::scoped_lock Lock(WriteMutex);
  HardwareLaunches += !Figures.Values.empty();
}

void Recorder::addMachineFigures(const KnownKernel &K, std::string_view Cubin,
                                 profile::MachineFigures Figures) try {
  Figures.Kernel = idOfMeasured(K);
  Figures.Cubin = Cubin.empty() ? profile::NoCubin : Writer.addCubin(Cubin);
  Writer.addMachineFigures(Figures);
  const std::scoped_lock Lock(WriteMutex);
  MeasuredKernels.insert(&K);
} catch (const FormatError &Error) {
  Owner.logOnce(LogLevel::Error, "the machine code of " + K.Demangled +
                                     " is left out: " + Error.what());
}

/// A library can have hundreds of kernels for one reason, with names of a page.
void Recorder::warnOfUntouchedCode(const KnownKernel &K,
                                   const std::string &Reason) {
  constexpr size_t MostNamed = 3;
  constexpr size_t MostCharacters = 60;
  const size_t Before = UntouchedByReason[Reason]++;
  std::string Name =
      K.Demangled.substr(K.Demangled.starts_with("void ") ? sizeof "void" : 0);
  if (Name.size() > MostCharacters)
    Name.replace(MostCharacters, Name.size(), "...");
  if (Before <= MostNamed)
    Owner.log(LogLevel::Warn,
              "not counted, since " + Reason + ": " +
                  (Before == MostNamed ? "more kernels, which the report lists"
                                       : Name));
}

/// Each launch is marked in the files; the terminal gets a kernel's first.
void Recorder::warnOfMissingCounts(const Outcome &O, LaunchStatus Status) {
  const KnownKernel &K = *O.What.Kernel;
  if (!Warned.emplace(&K, Status).second)
    return;
  if (Status == LaunchStatus::Untouched && K.isMachineCode())
    return warnOfUntouchedCode(K, O.Reason);
  if (Status == LaunchStatus::Untouched) {
    Owner.logOnce(LogLevel::Warn,
                  "kernel " + K.Demangled +
                      " runs untouched and is not counted: " + O.Reason);
    return;
  }
  std::string Problem = " did not finish: " + O.Reason;
  if (Status == LaunchStatus::Faulted)
    Problem = " faulted: " + O.Reason;
  else if (Status == LaunchStatus::Incomplete)
    Problem = " has no counts: " +
              (O.Reason.empty() ? "it called code that is not in its listing"
                                : O.Reason);
  else if (Status == LaunchStatus::Inconsistent)
    Problem = " has no counts: its counters contradict each other, as after a "
              "wild write";
  Owner.logOnce(LogLevel::Warn, "launch " + std::to_string(O.What.Number) +
                                    " of " + K.Demangled + Problem);
}

void Recorder::persist() {
  if (Written.load() >= Enqueued.load())
    return;
  const SignalShield Shield;
  writeQueue();
}

void Recorder::flush() {
  const SignalShield Shield;
  writeQueue();
  Traces.drain();
  Writer.flush();
}

std::string Recorder::measuredSummary() const {
  if (HardwareLaunches != 0)
    return "read the GPU's counters for " +
           counted(HardwareLaunches, "launch", "launches");
  std::string Line =
      Timings == 0 ? "" : "timed " + counted(Timings, "launch", "launches");
  if (!MeasuredKernels.empty())
    Line += (Line.empty() ? "" : ", and ") +
            ("measured the machine code of " +
             counted(MeasuredKernels.size(), "kernel", "kernels"));
  return Line.empty() ? "measured nothing" : Line;
}

std::string Recorder::summary() const {
  if (Owner.settings().usesCupti())
    return measuredSummary() + "; the profile is in " + Writer.folder();
  const profile::WriterTotals Totals = Writer.totals();
  const uint64_t Counted = Totals.Rows + Totals.MachineLaunches;
  std::string Line =
      Probed == 0 ? "" : "probed " + counted(Probed, "launch", "launches");
  if (Probed == 0 || Counted != 0)
    Line += (Probed == 0 ? "counted " : " and counted ") +
            counted(Counted, "launch", "launches");
  if (Totals.Launches != Counted + Probed)
    Line += " of " + std::to_string(Totals.Launches);
  if (Filtered != 0)
    Line += " (" + std::to_string(Filtered) + " not selected)";
  const bool HasPtx = Totals.Rows != 0;
  if (HasPtx)
    Line += ", " +
            counted(Totals.Instructions, "PTX instruction", "PTX instructions");
  if (Totals.MachineLaunches != 0)
    Line += ", " + counted(Totals.MachineInstructions, "SASS instruction",
                           "SASS instructions");
  if (HasPtx && Owner.settings().Traces)
    Line += ", " + counted(Totals.Traces, "trace", "traces");
  if (HasPtx && Owner.settings().Addresses)
    Line += ", the addresses of " +
            counted(Addresses.requests(), "request", "requests");
  if (ThisPlatform.IsCpu)
    Line += ", on the CPU";
  return Line + "; the profile is in " + Writer.folder();
}

void Recorder::close() {
  Accepting = false;
  flush();
  const SignalShield Shield;
  const std::scoped_lock Lock(WriteMutex);
  Writer.endRun(!Owner.hasGivenUp());
  Writer.close();
  if (!Writer.failed() && !Owner.hasGivenUp())
    Owner.log(LogLevel::Info, summary());
  mentionOldRuns();
}

void Recorder::mentionOldRuns() const {
  constexpr uint64_t Gigabyte = 1'000'000'000;
  if (Owner.settings().Log < LogLevel::Info)
    return;
  const std::string Old = Writer.folder() + "/" + profile::OldRunsFolderName;
  const uint64_t Bytes = bytesUnder(Old);
  if (Bytes <= Gigabyte)
    return;
  const uint64_t Tenths = (Bytes + (Gigabyte / 20)) / (Gigabyte / 10);
  Owner.log(LogLevel::Info,
            Old + " holds " + std::to_string(Tenths / 10) + "." +
                std::to_string(Tenths % 10) +
                " GB of earlier runs; `counterflow clean` removes them");
}

void Recorder::abandon() {
  Writer.abandon();
  Traces.abandon();
}

} // namespace cf::runtime
