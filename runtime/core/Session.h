// What the GPU and the CPU back end share: one profile of one process. A back
// end runs kernels; the session chooses and numbers launches, and writes the
// files behind the program.
//
//   Session &S = Session::get();
//   const KnownKernel *K = S.loadKernel(ListingBytes, Name);   // once
//   Launch L{.Kernel = K, .Grid = Grid, .Block = Block};
//   if (K && S.begin(L)) {
//     ... run a twin, and pass what it traces to S.appendTrace ...
//     S.finish(L, Nanoseconds, Counters);
//   } else {
//     ... run the untouched kernel ...
//   }
//
// Every member may be called from any thread. Only those that return something
// about kernels can throw, when memory runs out. Session is an interface
// because several libraries of a process may each hold a copy of the runtime,
// and all must run the code of the one copy that is never unloaded.

#pragma once

#include "abi/Abi.h"
#include "profile/format/AddressFile.h"
#include "profile/model/Listing.h"
#include "profile/model/Measurements.h"
#include "profile/model/Run.h"
#include "rewrite/plan/WatchPlan.h"
#include "runtime/core/Settings.h"

#include <array>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cf::runtime {

using Extent = std::array<uint32_t, 3>;

inline constexpr uint32_t WarpLanes = 32;

inline uint64_t volume(const Extent &E) { return uint64_t{E[0]} * E[1] * E[2]; }

class Probe;

/// A kernel that the program has used. It lives as long as the process.
struct KnownKernel {
  /// Both are null for a kernel of which only the name is known.
  const profile::Listing *Listing = nullptr;
  const profile::Kernel *Info = nullptr;
  std::string_view EncodedListing;
  std::string Name;
  std::string Demangled;
  /// As in abi::KernelRecord, if all units that hold the kernel agree.
  std::string SiteFile;
  uint32_t SiteLine = 0;
  bool MatchesFilter = false;
  /// Whether the kernel has twins and CF_KERNELS selects it.
  bool Selected = false;
  /// Null unless its twins have a probe.
  Probe *Probing = nullptr;
  /// Its launches run the probe, and get no counts of instructions.
  bool IsProbedAlone = false;

  [[nodiscard]] bool isMachineCode() const {
    return Listing && Listing->IsMachineCode;
  }
  /// Searches the kernel and all that it can call.
  bool hasInstruction(bool (*Test)(const profile::Instruction &)) const;
};

/// The trace of one launch, while it is being gathered.
class Trace;
/// The addresses of one launch, while they are being gathered.
class AddressLog;

struct TraceEvent {
  /// Orders the events of different lanes. It never falls within one lane.
  uint64_t Clock = 0;
  /// An index into profile::Listing::TracePoints.
  uint32_t Point = 0;
};

struct Launch {
  // The back end fills these in; all but Kernel may change after begin().
  const KnownKernel *Kernel = nullptr;
  Extent Grid{1, 1, 1};
  Extent Block{1, 1, 1};
  uint32_t DynamicSharedBytes = 0;
  uint32_t Device = 0;
  /// Any number that tells streams apart; 0 is the default stream.
  uint64_t Stream = 0;
  /// The resources of the untouched kernel; 0 where unknown.
  uint32_t Registers = 0;
  uint32_t StaticSharedBytes = 0;
  uint32_t LocalBytes = 0;

  // Session::begin fills these in.
  /// From 1, among all launches that come here, counted or not.
  uint64_t Number = 0;
  /// The time since the session began.
  uint64_t IssuedNs = 0;
  profile::RangeId Range = 0;
  /// Null unless the launch is to be traced. The session owns it.
  Trace *Tracing = nullptr;
  AddressLog *Addresses = nullptr;
};

/// Why a launch that began has no counts.
enum class Loss : uint8_t {
  /// The device faulted before the launch finished.
  Faulted,
  /// The program ended, or reset the device, before the launch finished.
  Unfinished,
  /// The untouched kernel ran.
  Untouched,
};

/// Where the kernels run. Defined by the back end that is linked in.
struct Platform {
  bool IsCpu = false;
  /// True for the library that `counterflow run` preloads. Its copy is the
  /// primary one, and does nothing before the process uses CUDA.
  bool (*IsAttached)() = [] { return false; };
  /// Called once, at the very end of the process, before the files are closed.
  /// It should finish or lose the launches that are still open.
  void (*BeforeClose)() = nullptr;
  /// Called in the child of a fork, which has a new, empty session.
  void (*AfterFork)() = nullptr;
  /// Called before main, if the settings ask for CUPTI. Null if it has none.
  void (*StartMeasuring)() = nullptr;
  /// With CUPTI, called inside begin(), which then returns false for every
  /// launch.
  void (*NoteLaunch)(const Launch &L, bool IsSelected) = nullptr;
  /// Asked at the end of a run with no launch: whether no kernel could have
  /// run.
  bool (*LacksDriver)() = nullptr;
  /// Called with an address in each file whose calls reach the back end.
  void (*AdoptFileAt)(const void *Address) = nullptr;
};
extern const Platform ThisPlatform;

/// CUDA_LAUNCH_BLOCKING, as it was at the first launch.
bool launchesWait();

class Session {
public:
  /// The first call, made before main, ends the process if a setting is bad.
  static Session &get();

  [[nodiscard]] virtual const Settings &settings() const = 0;

  /// Writes "counterflow: warning: Message" to standard error.
  virtual void log(LogLevel Level, std::string_view Message) = 0;
  /// Logs a message the first time only. A warning also goes into the profile.
  virtual void logOnce(LogLevel Level, std::string_view Message) = 0;

  /// Warns once of launches that may have run and have no record. The profile
  /// then does not pass for complete.
  virtual void noteUnseen(std::string_view Message) = 0;

  /// Runs work of ours on a thread that must see no exception. If it throws, no
  /// later launch is counted, and the profile is marked as cut off.
  static void guard(const auto &Work) {
    try {
      Work();
    } catch (const std::exception &Error) {
      giveUp(Error);
    }
  }
  /// As guard(), for work that returns a bool. False if the work throws.
  static bool succeeds(const auto &Work) {
    bool Result = false;
    guard([&] { Result = Work(); });
    return Result;
  }
  [[nodiscard]] virtual bool hasGivenUp() const = 0;

  //===--- Kernels --------------------------------------------------------===//

  /// Behind __cf_register_unit and __cf_unregister_unit.
  virtual void registerUnit(const abi::UnitRecord &Unit) = 0;
  virtual void unregisterUnit(const abi::UnitRecord &Unit) = 0;

  /// The PTX name of a registered kernel, or "".
  virtual std::string kernelName(const void *Handle) = 0;
  /// The ids of the registered units that hold a kernel of this name.
  virtual std::vector<std::string> unitsWith(std::string_view Name) = 0;

  /// The ids of all registered units. Both lists are sorted.
  virtual std::vector<std::string> units() = 0;

  /// `Encoded` is what profile::encodeListing made; equal bytes are decoded
  /// once. Returns null, after logging why, if it is damaged or lacks `Name`.
  /// A kernel that profile::crossesUnits is refused; load it again from the
  /// joined listing.
  virtual const KnownKernel *loadKernel(std::string_view Encoded,
                                        std::string_view Name) = 0;

  /// A kernel with no listing. begin() names it in a warning.
  virtual const KnownKernel &foreignKernel(std::string_view Name) = 0;

  /// Describes a value of Launch::Device.
  virtual void addDevice(const profile::DeviceInfo &Device) = 0;

  /// Behind cudaProfilerStart and cudaProfilerStop.
  virtual void setProfiling(bool On) = 0;
  [[nodiscard]] virtual bool isProfiling() const = 0;

  //===--- NVTX ranges ----------------------------------------------------===//

  /// A copy that lives as long as the process. Equal texts share one.
  virtual const std::string &keepText(std::string_view Text) = 0;
  /// These two do what the members of OpenRanges do.
  virtual uint64_t openRange(const std::string *Domain, std::string_view Name,
                             bool IsOfThread) = 0;
  virtual void closeRange(const std::string *Domain,
                          std::optional<uint64_t> Id) = 0;
  /// For a launch of this thread that does not come to begin().
  virtual profile::RangeId currentRange() = 0;

  //===--- Launches -------------------------------------------------------===//

  /// Numbers a launch, and returns whether to count it. If so, exactly one of
  /// finish, lose and cancel must follow, from any thread and in any order.
  virtual bool begin(Launch &L) = 0;

  /// `Counters` are the Info->CounterCount sums over the threads that
  /// settings().Mode selects. Waits if the writer is far behind.
  virtual void finish(const Launch &L, uint64_t DurationNs,
                      std::span<const uint64_t> Counters) = 0;
  /// In place of finish(), for a launch whose warps were watched.
  virtual void finishWatched(const Launch &L, uint64_t DurationNs,
                             rewrite::WatchResult Result) = 0;
  virtual void lose(const Launch &L, Loss Why, std::string_view Detail) = 0;
  /// For a launch that was refused after all. It leaves no mark, and gives its
  /// number back if it still has the latest.
  virtual void cancel(const Launch &L) = 0;

  /// Adds to one lane's part of a trace; a back end that knows the warp's order
  /// puts it all in lane 0, with clock 0. One thread at a time for each trace.
  /// Returns false once this trace cannot be kept, as when it does not fit: the
  /// session has said so, and the back end should stop gathering it.
  virtual bool appendTrace(Trace &T, uint32_t Lane,
                           std::span<const TraceEvent> Events) = 0;
  /// Before finish(): the trace is not whole, and is to be left out.
  virtual void dropTrace(Trace &T, std::string_view Why) = 0;
  /// No later launch is traced.
  virtual void stopTracing() = 0;

  /// Writes the chunks at once, so it may take a while. Returns false if they
  /// cannot be kept: the session has said so, and takes no more from any
  /// launch.
  virtual bool appendAddresses(AddressLog &Log,
                               const profile::AddressChunks &Chunks) = 0;
  /// Some of the launch's addresses will never come.
  virtual void cutAddresses(AddressLog &Log) = 0;

  //===--- What CUPTI measures --------------------------------------------===//

  /// The number that begin() would give now.
  [[nodiscard]] virtual uint64_t nextLaunchNumber() const = 0;
  /// All three set the record's Kernel. `T.StartNs` is Unix time.
  virtual void addTiming(const KnownKernel &K, profile::Timing T) = 0;
  virtual void addHardware(const KnownKernel &K,
                           profile::HardwareFigures Figures) = 0;
  /// `Cubin` is compressed, or empty if it is unknown.
  virtual void addMachineFigures(const KnownKernel &K, std::string_view Cubin,
                                 profile::MachineFigures Figures) = 0;

  /// Returns once all that was finished or lost would outlive the process,
  /// traces apart. It makes no system call if that is so already.
  virtual void persist() = 0;
  /// As persist(), with the traces. For a back end that expects the process to
  /// die without running its exit handlers.
  virtual void flush() = 0;

protected:
  ~Session() = default;

private:
  static void giveUp(const std::exception &Error) noexcept;
  virtual void stopCounting(const char *Cause) noexcept = 0;
};

} // namespace cf::runtime
