// A launch gets the fullest twin that it needs and that can take it.

#include "runtime/gpu/twins/TwinChoice.h"

#include "rewrite/sass/YieldPrediction.h"
#include "runtime/gpu/launch/CountedLaunch.h"
#include "runtime/gpu/launch/Residency.h"
#include "runtime/gpu/twins/CompiledTwin.h"
#include "runtime/gpu/twins/WatchingTwins.h"

namespace cf::runtime::gpu {
namespace {

/// A compiled twin, and its copy with more registers if it has one.
struct Builds {
  std::shared_ptr<const InstrumentedKernel> Usual;
  std::shared_ptr<const InstrumentedKernel> Roomy;
};

/// Whether the twin keeps more than a few of its registers in memory.
bool spills(const DeviceFunction &Twin, const DeviceFunction &Original) {
  constexpr uint32_t BearableBytes = 16;
  return attributeOf(Twin.Handle, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) >
         attributeOf(Original.Handle, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) +
             BearableBytes;
}

class KernelTwins final : public Twins {
public:
  KernelTwins(Context &Ctx, LoadedKernel &Kernel, TraceChannel &Traces,
              RequestRing &Ring);

  void prepare() override { raiseStack(/*IsLoading=*/false); }
  bool start(CountedLaunch &Counted) override;

private:
  DeviceFunction load(bool IsWanted, const char *Prefix);
  void raiseStack(bool IsLoading);
  bool tryCompiled(CountedLaunch &Counted, const Builds &Twin) const;
  bool tryWatching(CountedLaunch &Counted);

  Context &Ctx;
  LoadedKernel &Kernel;
  const Settings &Config = Ctx.Owner.settings();
  Builds Counting;
  Builds Tracing;
  /// The kernel could be waiting for what another writes.
  bool MayWait = false;
  /// The driver compiled the tracing twin, and left yields in its hooks.
  bool TracingYields = false;
  std::optional<WatchingTwins> Watching;
};

DeviceFunction KernelTwins::load(bool IsWanted, const char *Prefix) {
  const DeviceFunction Twin =
      IsWanted ? Ctx.Source->loadTwin(Kernel, Prefix) : DeviceFunction{};
  Kernel.addTwin(Twin);
  return Twin;
}

KernelTwins::KernelTwins(Context &Ctx, LoadedKernel &Kernel,
                         TraceChannel &Traces, RequestRing &Ring)
    : Ctx(Ctx), Kernel(Kernel) {
  const KnownKernel &Known = Kernel.Known;
  const bool CountsAll = Config.Mode == Sampling::AllThreads;
  const DeviceFunction Counts =
      load(CountsAll,
           Known.IsProbedAlone ? abi::ProbingTwinPrefix : abi::CountTwinPrefix);
  const DeviceFunction Records =
      load(Config.usesTraceTwins() && !(Known.IsProbedAlone && CountsAll),
           abi::TraceTwinPrefix);
  MayWait = rewrite::hasStrongRead(*Known.Listing, *Known.Info);
  const bool CannotYield =
      attributeOf(Kernel.Original.Handle, CU_FUNC_ATTRIBUTE_BINARY_VERSION) >=
          rewrite::LeafGeneration &&
      rewrite::isFlat(*Known.Listing, *Known.Info) && !MayWait;
  TracingYields =
      Config.Traces && !CannotYield && !Ctx.Source->areYieldsRemoved(Kernel);
  const auto Make = [&](const DeviceFunction &Usual, bool IsTraceTwin) {
    const auto Wrap = [&](const DeviceFunction &Function) {
      return std::make_shared<CompiledTwin>(
          Function, *Known.Info, Config.Mode, IsTraceTwin,
          IsTraceTwin && !TracingYields ? &Traces : nullptr);
    };
    const char *Prefix =
        IsTraceTwin ? abi::RoomyTraceTwinPrefix : abi::RoomyCountTwinPrefix;
    const DeviceFunction Roomy =
        load(Usual.Handle && (IsTraceTwin || spills(Usual, Kernel.Original)) &&
                 Ctx.Source->hasRoomyTwin(Kernel, Prefix),
             Prefix);
    return Builds{Wrap(Usual), Roomy.Handle ? Wrap(Roomy) : nullptr};
  };
  Counting = Make(Counts, /*IsTraceTwin=*/false);
  Tracing = Make(Records, /*IsTraceTwin=*/true);
  Kernel.copyAttributes();

  Watching.emplace(Ctx, Kernel, Ring,
                   !Known.Probing && (Config.Warps || TracingYields));
  raiseStack(/*IsLoading=*/true);
  Ctx.Owner.log(LogLevel::Debug,
                "registers of " + Known.Demangled + ": " +
                    std::to_string(Kernel.Original.Registers) + " untouched, " +
                    std::to_string(Counts.Registers) + " counting, " +
                    std::to_string(Records.Registers) + " tracing");
}

void KernelTwins::raiseStack(bool IsLoading) {
  const uint32_t Likely = Config.Warps ? WatchingTwin::Stack
                          : Config.usesTraceTwins()
                              ? CompiledTwin::TracingStack
                              : CompiledTwin::CountingStack;
  if (Kernel.Known.Info->HasUnboundedStack)
    Ctx.Stack.prepare(Likely, CompiledTwin::CountingStack, IsLoading);
}

bool KernelTwins::start(CountedLaunch &Counted) {
  Trace *const Wanted = Counted.record().Tracing;
  const bool Sampled = Config.Mode != Sampling::AllThreads;
  const bool WouldYield = Wanted && TracingYields;
  const bool PrefersWatching = Config.Warps || WouldYield;
  if (PrefersWatching && tryWatching(Counted))
    return true;
  if (Counted.isSelected() && WouldYield)
    Ctx.Owner.dropTrace(*Wanted, Counted.Obstacle);
  const bool Traces = Wanted && !WouldYield;
  if (Counted.isSelected() && (Sampled || Traces) &&
      tryCompiled(Counted, Tracing))
    return true;
  const std::string WhyNotTraced = Counted.Obstacle;
  if (Counted.isSelected() && !Sampled && tryCompiled(Counted, Counting)) {
    if (Traces)
      Ctx.Owner.dropTrace(*Wanted, WhyNotTraced);
    return true;
  }
  if (!Counted.isSelected() || PrefersWatching ||
      !Kernel.isTooLarge((Sampled ? Tracing : Counting).Usual->Code,
                         Counted.Shape))
    return false;
  const std::string WhyNotCounted = Counted.Obstacle;
  if (tryWatching(Counted))
    return true;
  Counted.Obstacle = WhyNotCounted;
  return false;
}

/// A roomy twin must not take the room of a kernel that it waits for, or need
/// more than a kernel that waits for it leaves.
bool KernelTwins::tryCompiled(CountedLaunch &Counted,
                              const Builds &Twin) const {
  constexpr uint64_t MostThreadsOfSm = 2048;
  const LaunchShape &Shape = Counted.Shape;
  // Room that only the traced CTA needs must cost the others nothing.
  const bool Gains =
      Twin.Roomy &&
      (Counting.Roomy ||
       volume(Shape.Grid) <=
           Ctx.multiprocessors() * residentCtas(Twin.Roomy->Code, Shape));
  const bool CanSpareRoom =
      Gains && Counted.isAlone() &&
      (!MayWait || volume(Shape.Grid) > MostThreadsOfSm *
                                            Ctx.multiprocessors() /
                                            volume(Shape.Block));
  return (CanSpareRoom && Counted.tryTwin(Twin.Roomy)) ||
         (Counted.isSelected() && Counted.tryTwin(Twin.Usual));
}

bool KernelTwins::tryWatching(CountedLaunch &Counted) {
  const LaunchShape &Shape = Counted.Shape;
  if (Kernel.Known.Probing) {
    Counted.Obstacle = "the twin for that would lack its probe";
    if (Config.Warps)
      Counted.Warning = "kernels that were built with a probe get only counts";
    return false;
  }
  const std::shared_ptr<const WatchingTwin> Twin = Watching->choose(Shape);
  Counted.Obstacle = Twin->Obstacle;
  if (!Twin->Shard.Packed.empty() &&
      volume(Shape.Grid) > UINT32_MAX / volume(Shape.Block))
    Counted.Obstacle = "it has too many blocks for a launch of 2^32 threads";
  if (Counted.Obstacle.empty() && Counted.tryTwin(Twin))
    return true;
  if (Config.Warps)
    Counted.Warning =
        "the warps of kernel " + Kernel.Known.Demangled +
        " cannot be watched, so it gets only counts: " + Counted.Obstacle;
  return false;
}

class ContextInstrumenter final : public Instrumenter {
public:
  explicit ContextInstrumenter(Context &Ctx) : Ctx(Ctx) {
    Ctx.Pending.addChannel(Traces);
    Ctx.Pending.addChannel(Ring);
  }

  std::shared_ptr<Twins> instrument(LoadedKernel &Kernel) override {
    return std::make_shared<KernelTwins>(Ctx, Kernel, Traces, Ring);
  }

private:
  Context &Ctx;
  TraceChannel Traces{Ctx.Owner, Ctx.Stream};
  RequestRing Ring{Ctx.Owner, Ctx.Stream};
};

} // namespace

std::unique_ptr<Instrumenter> makeInstrumenter(Context &Ctx) {
  return std::make_unique<ContextInstrumenter>(Ctx);
}

} // namespace cf::runtime::gpu
