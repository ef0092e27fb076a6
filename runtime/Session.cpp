// The session of a process, from before main until after the last destructor,
// and across fork. It is never destroyed, so other threads may go on using it
// while the process ends.

#include "runtime/Session.h"

#include "profile/OutputFolder.h"
#include "runtime/Copies.h"
#include "runtime/KernelCatalog.h"
#include "runtime/Log.h"
#include "runtime/Recorder.h"
#include "runtime/SignalShield.h"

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
    return parseSettings(std::getenv);
  } catch (const BadSetting &Error) {
    refuseToStart(Error.what());
  }
}

std::string cuptiItems(const Settings &Config) {
  return (std::string(Config.Time ? ",time" : "") +
          (Config.Sass ? ",sass" : "") + (Config.Stalls ? ",stalls" : ""))
      .substr(1);
}

class ProcessSession final : public Session {
public:
  ProcessSession();

  [[nodiscard]] const Settings &settings() const override { return Config; }
  void log(LogLevel Level, std::string_view Message) override;
  void logOnce(LogLevel Level, std::string_view Message) override;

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

  bool begin(Launch &L) override {
    Recorder *R = recorderIfAny();
    return R && R->begin(L, Profiling.load(std::memory_order_relaxed));
  }
  void finish(const Launch &L, uint64_t DurationNs,
              std::span<const uint64_t> Counters) override {
    recorder().finish(L, DurationNs, Counters);
  }
  void finishWatched(const Launch &L, uint64_t DurationNs,
                     profile::WatchResult Result) override {
    recorder().finishWatched(L, DurationNs, std::move(Result));
  }
  void lose(const Launch &L, Loss Why, std::string_view Detail) override {
    recorder().lose(L, Why, Detail);
  }
  void cancel(const Launch &L) override { recorder().cancel(L); }
  bool appendTrace(Trace &T, uint32_t Lane,
                   std::span<const TraceEvent> Events) override {
    return recorder().traces().append(T, Lane, Events);
  }
  void dropTrace(Trace &T, std::string_view Why) override {
    recorder().traces().drop(T, Why);
  }
  void stopTracing() override { recorder().traces().stop(); }
  bool appendAddresses(AddressLog &Log,
                       const profile::AddressChunks &Chunks) override {
    return recorder().addresses().append(Log, Chunks);
  }
  void cutAddresses(AddressLog &Log) override { AddressLogs::cut(Log); }
  [[nodiscard]] uint64_t nextLaunchNumber() const override {
    const Recorder *R = Current.load();
    return R ? R->nextNumber() : 1;
  }
  void addTiming(const KnownKernel &K, profile::Timing T) override {
    if (Recorder *R = recorderIfAny())
      R->addTiming(K, T);
  }
  void addMachineFigures(const KnownKernel &K, std::string_view Cubin,
                         profile::MachineFigures Figures) override {
    if (Recorder *R = recorderIfAny())
      R->addMachineFigures(K, Cubin, std::move(Figures));
  }
  void flush() override {
    if (Recorder *R = Current.load())
      R->flush();
  }

  void close();
  void lockForFork();
  void unlockAfterFork();
  void becomeChild();

private:
  /// Only for a launch that has begun.
  Recorder &recorder() { return *Current.load(std::memory_order_acquire); }
  /// Starts one if need be.
  Recorder *recorderIfAny() {
    Recorder *R = Current.load(std::memory_order_acquire);
    return !R && Config.collects() ? startRecording() : R;
  }
  void locateOutput();
  Recorder *startRecording();

  const Settings Config = readSettings();
  std::atomic<bool> Profiling{Config.FromStart};
  /// Made at the first launch, so that a run without one moves no files.
  std::atomic<Recorder *> Current{nullptr};

  // The mutexes are taken in this order.
  std::mutex CatalogMutex;
  KernelCatalog Catalog{Config};

  std::mutex RunMutex;
  profile::RunInfo Run;
  /// Empty if it is yet to be found.
  std::string Folder;
  bool IsForkChild = false;
  bool Closed = false;
  std::vector<profile::DeviceInfo> Devices;
  std::set<std::string, std::less<>> Logged;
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
  } catch (const profile::FormatError &Error) {
    refuseToStart(Error.what());
  } catch (const profile::FileError &) {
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
                 (Config.Addresses ? ",addresses" : "");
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
  } catch (const profile::FileError &Error) {
    log(LogLevel::Error, Error.what());
    Closed = true;
    return nullptr;
  }
  auto *R = new Recorder(*this, Folder, Run);
  log(LogLevel::Debug,
      "collecting " + Run.Collect + " into " + R->writer().folder());
  for (const profile::DeviceInfo &Device : Devices)
    R->writer().addDevice(Device);
  for (const profile::Note &Note : EarlyNotes)
    R->writer().addNote(Note);
  Current.store(R);
  return R;
}

void ProcessSession::log(LogLevel Level, std::string_view Message) {
  const std::scoped_lock Lock(LogMutex);
  Messages.write(Level, Message);
}

void ProcessSession::logOnce(LogLevel Level, std::string_view Message) {
  const std::scoped_lock Lock(RunMutex);
  if (Logged.contains(Message))
    return;
  Logged.emplace(Message);
  log(Level, Message);
  if (Level > LogLevel::Warn)
    return;
  const SignalShield Shield;
  profile::Note Note{profile::NoteKind::Warning, std::string(Message)};
  if (Recorder *R = Current.load())
    R->writer().addNote(Note);
  else
    EarlyNotes.push_back(std::move(Note));
}

void ProcessSession::registerUnit(const abi::UnitRecord &Unit) {
  if (Unit.AbiVersion != abi::Version) {
    logOnce(LogLevel::Error,
            "part of this program was compiled by another version of "
            "clang_cf++, and its kernels are not counted; compile it again");
    return;
  }
  const std::scoped_lock Lock(CatalogMutex);
  Catalog.registerUnit(Unit);
}

const KnownKernel *ProcessSession::loadKernel(std::string_view Encoded,
                                              std::string_view Name) {
  try {
    const std::scoped_lock Lock(CatalogMutex);
    return &Catalog.loadKernel(Encoded, Name);
  } catch (const profile::FormatError &Error) {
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
    ThisPlatform.BeforeClose();
  bool ExpectedLaunches = false;
  {
    const std::scoped_lock Lock(CatalogMutex, RunMutex);
    ExpectedLaunches =
        Config.collects() && !IsForkChild && !Closed && Catalog.everHadUnits();
    Closed = true;
  }
  if (Recorder *R = Current.load())
    R->close();
  else if (ExpectedLaunches && ThisPlatform.LacksDriver &&
           ThisPlatform.LacksDriver())
    log(LogLevel::Warn,
        "no profile was written, since there is no NVIDIA driver here; build "
        "with --cf-cpu to run the kernels on the CPU");
  else if (ExpectedLaunches)
    log(LogLevel::Info, "no kernel was launched, so no profile was written");
}

void ProcessSession::lockForFork() {
  CatalogMutex.lock();
  RunMutex.lock();
  LogMutex.lock();
}

void ProcessSession::unlockAfterFork() {
  LogMutex.unlock();
  RunMutex.unlock();
  CatalogMutex.unlock();
}

/// The parent's recorder has no threads here, and its locks may be held, so it
/// is left behind. The child starts its own if it launches.
void ProcessSession::becomeChild() {
  if (Recorder *Parents = Current.exchange(nullptr))
    Parents->abandon();
  Folder.clear();
  IsForkChild = true;
  unlockAfterFork();
  if (ThisPlatform.AfterFork)
    ThisPlatform.AfterFork();
}

[[gnu::constructor(101)]] void startBeforeMain() {
  Session &Primary = Session::get();
  if (&Primary != Local.load() || !Primary.settings().usesCupti())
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

/// Libraries' destructors may still follow this one, and may launch. A handler
/// that is added now runs after them all.
[[gnu::destructor(101)]] void closeAfterDestructors() {
  if (Local.load())
    callAtProcessExit([](void *) { Local.load()->close(); }, nullptr);
}

} // namespace

Session &localSession() {
  static auto *const Instance = new ProcessSession;
  return *Instance;
}

Session &Session::get() { return primarySession(); }

} // namespace cf::runtime

void __cf_register_unit(const cf::abi::UnitRecord *Unit) {
  cf::runtime::Session::get().registerUnit(*Unit);
}

void __cf_unregister_unit(const cf::abi::UnitRecord *Unit) {
  cf::runtime::Session::get().unregisterUnit(*Unit);
}
