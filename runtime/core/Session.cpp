// The session of a process, from before main until after the last destructor,
// and across fork. It is never destroyed, so other threads may go on using it
// while the process ends.

#include "runtime/core/Session.h"

#include "profile/format/OutputFolder.h"
#include "runtime/core/Copies.h"
#include "runtime/core/KernelCatalog.h"
#include "runtime/core/Log.h"
#include "runtime/core/NoLaunchMark.h"
#include "runtime/core/Nvtx.h"
#include "runtime/core/OpenRanges.h"
#include "runtime/core/Probe.h"
#include "runtime/core/Recorder.h"
#include "runtime/core/SignalShield.h"

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <pthread.h>
#include <set>

namespace cf::runtime {
namespace {

constexpr int BadSettingStatus = 2;

[[noreturn]] void refuseToStart(const std::string &Problem) {
  Log(LogLevel::Error).write(LogLevel::Error, Problem);
  std::_Exit(BadSettingStatus);
}

Settings readSettings() {
  try {
    Settings Config = parseSettings(std::getenv);
    if (!Config.ProbesAlone)
      Config.ProbesAlone =
          !ThisPlatform.IsCpu && Config.Mode == Sampling::AllThreads;
    return Config;
  } catch (const Error &Why) {
    refuseToStart(Why.what());
  }
}

std::string cuptiItems(const Settings &Config) {
  return (std::string(Config.Time ? ",time" : "") +
          (Config.Sass ? ",sass" : "") + (Config.Stalls ? ",stalls" : "") +
          (Config.Hardware ? ",hardware" : ""))
      .substr(1);
}

std::vector<uint64_t> talliesIn(std::span<const uint64_t> Counters,
                                const KnownKernel &K) {
  std::vector<uint64_t> Tallies;
  for (const uint32_t Index : K.Info->Functions)
    for (const profile::Tally &T : K.Listing->Functions[Index].Tallies)
      Tallies.push_back(Counters[T.Counter]);
  return Tallies;
}

class ProcessSession final : public Session {
public:
  ProcessSession();

  [[nodiscard]] const Settings &settings() const override { return Config; }
  void log(LogLevel Level, std::string_view Message) override;
  void logOnce(LogLevel Level, std::string_view Message) override {
    guard([&] { noteOnce(Level, Message, false); });
  }
  void noteUnseen(std::string_view Message) override {
    // CUPTI sees all launches.
    if (Config.Counts)
      guard([&] { noteOnce(LogLevel::Warn, Message, true); });
  }
  [[nodiscard]] bool hasGivenUp() const override { return HasGivenUp; }

  void registerUnit(const abi::UnitRecord &Unit) override;
  void unregisterUnit(const abi::UnitRecord &Unit) override {
    const std::scoped_lock Lock(CatalogMutex);
    if (Unit.AbiVersion == abi::Version)
      Catalog.unregisterUnit(Unit);
  }
  std::string kernelName(const void *Handle) override {
    const std::scoped_lock Lock(CatalogMutex);
    return Catalog.kernelName(Handle);
  }
  std::vector<std::string> unitsWith(std::string_view Name) override {
    const std::scoped_lock Lock(CatalogMutex);
    return Catalog.unitsWith(Name);
  }
  std::vector<std::string> units() override {
    const std::scoped_lock Lock(CatalogMutex);
    return Catalog.units();
  }
  const KnownKernel *loadKernel(std::string_view Encoded,
                                std::string_view Name) override;
  const KnownKernel &foreignKernel(std::string_view Name) override {
    const std::scoped_lock Lock(CatalogMutex);
    return Catalog.foreignKernel(Name);
  }
  void addDevice(const profile::DeviceInfo &Device) override;
  void setProfiling(bool On) override { Profiling = On; }
  [[nodiscard]] bool isProfiling() const override { return Profiling; }

  const std::string &keepText(std::string_view Text) override {
    const std::scoped_lock Lock(RunMutex);
    return *KeptTexts.emplace(Text).first;
  }
  uint64_t openRange(const std::string *Domain, std::string_view Name,
                     bool IsOfThread) override {
    return Nvtx.open(Domain, Name, IsOfThread);
  }
  void closeRange(const std::string *Domain,
                  std::optional<uint64_t> Id) override {
    Nvtx.close(Domain, Id);
  }
  profile::RangeId currentRange() override {
    if (!Nvtx.isUsed() || !recorderIfAny())
      return 0;
    bool IsCut = false;
    const profile::RangeId Id = Nvtx.innermost(
        [this](const profile::NvtxRange &R) { return recorder().addRange(R); },
        IsCut);
    if (IsCut)
      logOnce(LogLevel::Warn,
              "a launch counts only for the oldest 64 of its NVTX ranges, and "
              "the oldest 8 from nvtxRangeStart");
    return Id;
  }

  bool begin(Launch &L) override {
    return succeeds([&] {
      Recorder *R = HasGivenUp ? nullptr : recorderIfAny();
      if (!R)
        return false;
      L.Range = currentRange();
      if (!R->begin(L, Profiling.load(std::memory_order_relaxed)))
        return false;
      if (L.Kernel->Probing)
        L.Kernel->Probing->noteBegin();
      return true;
    });
  }
  void finish(const Launch &L, uint64_t DurationNs,
              std::span<const uint64_t> Counters) override {
    guard([&] {
      if (L.Kernel->IsProbedAlone) {
        rewrite::WatchResult Result;
        Result.Tallies = talliesIn(Counters, *L.Kernel);
        Result.IsComplete = Counters[abi::EscapeCounter] == 0;
        return finishWatched(L, DurationNs, std::move(Result));
      }
      if (L.Kernel->Probing)
        L.Kernel->Probing->noteEnd(L, talliesIn(Counters, *L.Kernel));
      recorder().finish(L, DurationNs, Counters);
    });
  }
  void finishWatched(const Launch &L, uint64_t DurationNs,
                     rewrite::WatchResult Result) override {
    guard([&] {
      if (L.Kernel->Probing)
        L.Kernel->Probing->noteEnd(L, Result.Tallies);
      recorder().finishWatched(L, DurationNs, std::move(Result));
    });
  }
  void lose(const Launch &L, Loss Why, std::string_view Detail) override {
    guard([&] {
      std::string Cause(Detail);
      if (Probe *Own = L.Kernel->Probing) {
        Own->noteEnd(L, {});
        if (Why == Loss::Faulted)
          Cause += "; unless that happens without it too, the cause is the "
                   "probe " +
                   Own->path();
      }
      recorder().lose(L, Why, Cause);
    });
  }
  void cancel(const Launch &L) override {
    if (L.Kernel->Probing)
      L.Kernel->Probing->noteEnd(L, {});
    guard([&] { recorder().cancel(L); });
  }
  bool appendTrace(Trace &T, uint32_t Lane,
                   std::span<const TraceEvent> Events) override {
    return succeeds([&] {
      return !HasGivenUp && recorder().traces().append(T, Lane, Events);
    });
  }
  void dropTrace(Trace &T, std::string_view Why) override {
    guard([&] { recorder().traces().drop(T, Why); });
  }
  void stopTracing() override { recorder().traces().stop(); }
  bool appendAddresses(AddressLog &Log,
                       const profile::AddressChunks &Chunks) override {
    return succeeds([&] {
      return !HasGivenUp && recorder().addresses().append(Log, Chunks);
    });
  }
  void cutAddresses(AddressLog &Log) override { AddressLogs::cut(Log); }
  [[nodiscard]] uint64_t nextLaunchNumber() const override {
    const Recorder *R = Current.load();
    return R ? R->nextNumber() : 1;
  }
  void addTiming(const KnownKernel &K, profile::Timing T) override {
    guard([&] {
      if (Recorder *R = recorderIfAny())
        R->addTiming(K, T);
    });
  }
  void addHardware(const KnownKernel &K,
                   profile::HardwareFigures Figures) override {
    guard([&] {
      if (Recorder *R = recorderIfAny())
        R->addHardware(K, std::move(Figures));
    });
  }
  void addMachineFigures(const KnownKernel &K, std::string_view Cubin,
                         profile::MachineFigures Figures) override {
    guard([&] {
      if (Recorder *R = recorderIfAny())
        R->addMachineFigures(K, Cubin, std::move(Figures));
    });
  }
  void persist() override {
    if (Recorder *R = Current.load())
      guard([R] { R->persist(); });
  }
  void flush() override {
    if (Recorder *R = Current.load())
      guard([R] { R->flush(); });
  }

  /// As markNoLaunch, unless there has been a launch.
  void markFolder(bool HasKernels);
  void close();
  void lockForFork();
  void unlockAfterFork();
  void becomeChild();

private:
  /// Only for a launch that has begun.
  Recorder &recorder() {
    assert(Current.load());
    return *Current.load(std::memory_order_acquire);
  }
  /// Starts a recorder if need be. Null if nothing is to be written.
  Recorder *recorderIfAny() {
    Recorder *R = Current.load(std::memory_order_acquire);
    return !R && Config.collects() ? startRecording() : R;
  }
  void stopCounting(const char *Cause) noexcept override;
  void noteOnce(LogLevel Level, std::string_view Message, bool IsOfUnseen);
  void addProbe(KnownKernel &K);
  void locateOutput();
  Recorder *startRecording();

  const Settings Config = readSettings();
  std::atomic<bool> Profiling{Config.FromStart};
  std::atomic<bool> HasGivenUp{false};
  /// Made at the first launch, so that a run without one moves no files.
  std::atomic<Recorder *> Current{nullptr};

  /// By their images. Host code may do anything as it is loaded, so no other
  /// lock is held with this one.
  std::mutex ProbeMutex;
  std::map<std::string_view, Probe *> Probes;

  // The mutexes are taken in this order.
  OpenRanges Nvtx;

  std::mutex CatalogMutex;
  KernelCatalog Catalog{Config};

  std::mutex RunMutex;
  profile::RunInfo Run;
  /// Empty if the output folder is yet to be found.
  std::string Folder;
  bool IsForkChild = false;
  bool Closed = false;
  /// The folder has been marked for a program with kernels.
  bool IsMarked = false;
  std::vector<profile::DeviceInfo> Devices;
  std::set<std::string, std::less<>> Logged;
  std::set<std::string, std::less<>> KeptTexts;
  std::vector<profile::Note> EarlyNotes;

  std::mutex LogMutex;
  Log Messages{Config.Log};
};

/// Null unless this is the primary copy of the runtime.
constinit std::atomic<ProcessSession *> Local{nullptr};

ProcessSession::ProcessSession() {
  try {
    // Now, since the program may change its working directory.
    if (Config.collects())
      locateOutput();
  } catch (const FormatError &Error) {
    refuseToStart(Error.what());
  } catch (const FileError &) {
    // The first launch tries again, and reports it.
    Folder.clear();
  }
  Local = this;
  pthread_atfork([] { Local.load()->lockForFork(); },
                 [] { Local.load()->unlockAfterFork(); },
                 [] { Local.load()->becomeChild(); });
}

void ProcessSession::locateOutput() {
  Run = profile::describeThisProcess();
  Run.Where =
      ThisPlatform.IsCpu ? profile::Backend::Cpu : profile::Backend::Gpu;
  Run.Collect = Config.Traces ? "counts,trace" : "counts";
  Run.Collect += std::string(Config.Warps ? ",warps" : "") +
                 (Config.Memory ? ",memory" : "") +
                 (Config.Addresses ? ",addresses" : "") +
                 (Config.Paths ? ",sass-trace" : "");
  if (Config.ProbesAlone == true && !Config.ProbeFolder.empty())
    Run.Collect = "probe";
  if (Config.usesCupti())
    Run.Collect = cuptiItems(Config);
  Folder = profile::resolveOutputFolder(Config.Output, Run);
}

Recorder *ProcessSession::startRecording() {
  const SignalShield Shield;
  const std::scoped_lock Lock(RunMutex);
  if (Current.load() || Closed)
    return Current.load();
  try {
    if (Folder.empty())
      locateOutput();
  } catch (const FileError &Error) {
    log(LogLevel::Error, Error.what());
    Closed = true;
    return nullptr;
  }
  auto *R = new Recorder(*this, Folder, Run);
  unmarkNoLaunch(Folder);
  log(LogLevel::Debug,
      "collecting " + Run.Collect + " into " + R->writer().folder());
  for (const profile::DeviceInfo &Device : Devices)
    R->writer().addDevice(Device);
  for (const profile::Note &Note : EarlyNotes)
    R->writer().addNote(Note);
  Current.store(R);
  return R;
}

void ProcessSession::markFolder(bool HasKernels) {
  const std::scoped_lock Lock(RunMutex);
  // With CF_APPEND, the files stand for all runs together.
  if (Current.load() || Folder.empty() || Config.Append || IsMarked)
    return;
  IsMarked = HasKernels;
  markNoLaunch(Folder, Run, HasKernels);
}

void ProcessSession::log(LogLevel Level, std::string_view Message) try {
  const std::scoped_lock Lock(LogMutex);
  Messages.write(Level, Message);
} catch (const std::exception &Error) {
  stopCounting(Error.what());
}

/// Takes no lock and no memory, since either may be what has failed.
void ProcessSession::stopCounting(const char *Cause) noexcept {
  if (HasGivenUp.exchange(true) || Config.Log < LogLevel::Error)
    return;
  Messages.writeRaw("counterflow: error: counting has failed (");
  Messages.writeRaw(Cause);
  Messages.writeRaw("), so the profile is incomplete; the program goes on "
                    "without being profiled\n");
}

void ProcessSession::noteOnce(LogLevel Level, std::string_view Message,
                              bool IsOfUnseen) {
  const std::scoped_lock Lock(RunMutex);
  if (Logged.contains(Message))
    return;
  Logged.emplace(Message);
  log(Level, Message);
  if (Level > LogLevel::Warn)
    return;
  const SignalShield Shield;
  profile::Note Note{profile::NoteKind::Warning, std::string(Message),
                     IsOfUnseen};
  if (Recorder *R = Current.load())
    R->writer().addNote(Note);
  else
    EarlyNotes.push_back(std::move(Note));
}

void ProcessSession::registerUnit(const abi::UnitRecord &Unit) {
  markFolder(true);
  if (Unit.AbiVersion != abi::Version) {
    logOnce(LogLevel::Error,
            "part of this program was compiled by another version of "
            "clang_cf++, and its kernels are not counted; compile it again");
    return;
  }
  const std::scoped_lock Lock(CatalogMutex);
  Catalog.registerUnit(Unit);
}

void ProcessSession::addProbe(KnownKernel &K) {
  const profile::Probe &Info = K.Listing->Probing;
  const std::scoped_lock Lock(ProbeMutex);
  if (Info.Path.empty() || !K.Selected || K.Probing)
    return;
  Probe *&Known = Probes[Info.Image];
  try {
    if (!Known)
      Known = new Probe(*this, Info);
  } catch (const Error &Why) {
    refuseToStart("cannot load the probe " + Info.Path + ": " + Why.what());
  }
  K.Probing = Known;
  K.IsProbedAlone = Config.ProbesAlone == true;
  K.Probing->addKernel(K);
}

const KnownKernel *ProcessSession::loadKernel(std::string_view Encoded,
                                              std::string_view Name) {
  try {
    std::unique_lock Lock(CatalogMutex);
    KnownKernel &K = Catalog.loadKernel(Encoded, Name);
    Lock.unlock();
    addProbe(K);
    return &K;
  } catch (const FormatError &Error) {
    logOnce(LogLevel::Error, "kernel " + std::string(Name) +
                                 " cannot be counted: " + Error.what());
    return nullptr;
  }
}

void ProcessSession::addDevice(const profile::DeviceInfo &Device) {
  const SignalShield Shield;
  const std::scoped_lock Lock(RunMutex);
  for (const profile::DeviceInfo &Known : Devices)
    if (Known.Ordinal == Device.Ordinal)
      return;
  Devices.push_back(Device);
  if (Recorder *R = Current.load())
    R->writer().addDevice(Device);
}

void ProcessSession::close() {
  if (ThisPlatform.BeforeClose)
    guard(ThisPlatform.BeforeClose);
  for (const auto &[Image, Each] : Probes)
    if (Each)
      guard([&] { Each->close(); });
  bool ExpectedLaunches = false;
  bool MayHaveLaunched = false;
  {
    const std::scoped_lock Lock(CatalogMutex, RunMutex);
    ExpectedLaunches =
        Config.collects() && !IsForkChild && !Closed && Catalog.everHadUnits();
    MayHaveLaunched =
        std::ranges::any_of(EarlyNotes, &profile::Note::IsOfUnseenLaunches);
    Closed = true;
  }
  if (MayHaveLaunched)
    markFolder(true);
  if (Recorder *R = Current.load()) {
    // Another process may have marked the folder while this one claimed it.
    unmarkNoLaunch(R->writer().folder());
    R->close();
  } else if (HasGivenUp || MayHaveLaunched)
    log(LogLevel::Info, "no launch was counted, so no profile was written");
  else if (ExpectedLaunches && ThisPlatform.LacksDriver &&
           ThisPlatform.LacksDriver())
    log(LogLevel::Warn,
        "no profile was written, since there is no NVIDIA driver here; build "
        "with --cf-cpu to run the kernels on the CPU");
  else if (ExpectedLaunches)
    log(LogLevel::Info, "no kernel was launched, so no profile was written");
}

void ProcessSession::lockForFork() {
  Nvtx.Mutex.lock();
  CatalogMutex.lock();
  RunMutex.lock();
  LogMutex.lock();
}

void ProcessSession::unlockAfterFork() {
  LogMutex.unlock();
  RunMutex.unlock();
  CatalogMutex.unlock();
  Nvtx.Mutex.unlock();
}

/// The parent's recorder has no threads here, and its locks may be held, so it
/// is left behind. The child starts its own if it launches.
void ProcessSession::becomeChild() {
  if (Recorder *Parents = Current.exchange(nullptr))
    Parents->abandon();
  Folder.clear();
  Nvtx.forgetRecords();
  IsForkChild = true;
  unlockAfterFork();
  if (ThisPlatform.AfterFork)
    ThisPlatform.AfterFork();
}

void start() {
  if (ThisPlatform.IsAttached())
    return;
  Session &Primary = Session::get();
  nvtx::followThisFile();
  if (ThisPlatform.AdoptFileAt)
    ThisPlatform.AdoptFileAt(&ThisPlatform);
  if (&Primary != Local.load())
    return;
  Local.load()->markFolder(false);
  if (!Primary.settings().usesCupti())
    return;
  if (ThisPlatform.StartMeasuring)
    ThisPlatform.StartMeasuring();
  else
    Primary.logOnce(LogLevel::Warn,
                    "nothing is measured for " +
                        cuptiItems(Primary.settings()) +
                        ": CUPTI needs a GPU, and this program was built "
                        "with --cf-cpu");
}

[[gnu::constructor(101)]] void startBeforeMain() { Session::guard(start); }

/// Libraries' destructors may still follow this one, and may launch. A handler
/// that is added now runs after them all.
[[gnu::destructor(101)]] void closeAfterDestructors() {
  if (Local.load())
    callAtProcessExit(
        [](void *) { Session::guard([] { Local.load()->close(); }); }, nullptr);
}

} // namespace

Session &localSession() {
  static auto *const Instance = new ProcessSession;
  return *Instance;
}

bool launchesWait() {
  static const bool Wait = [] {
    const char *Value = std::getenv("CUDA_LAUNCH_BLOCKING");
    return Value && *Value && std::string_view(Value) != "0";
  }();
  return Wait;
}

Session &Session::get() { return primarySession(); }

void Session::giveUp(const std::exception &Error) noexcept {
  try {
    get().stopCounting(Error.what());
  } catch (const std::exception &) {
    // There is no session, and so no profile to mark.
    return;
  }
}

} // namespace cf::runtime

using cf::runtime::Session;
using cf::runtime::ThisPlatform;

void __cf_register_unit(const cf::abi::UnitRecord *Unit) {
  Session::guard([Unit] {
    if (ThisPlatform.AdoptFileAt)
      ThisPlatform.AdoptFileAt(Unit);
    Session::get().registerUnit(*Unit);
  });
}

void __cf_unregister_unit(const cf::abi::UnitRecord *Unit) {
  Session::guard([Unit] { Session::get().unregisterUnit(*Unit); });
}
