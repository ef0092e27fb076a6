// One launch on its way to a twin, whether the program makes it directly or as
// a node of a graph:
//
//   CountedLaunch Counted(Ctx, Kernel, Shape, Stream, Origin);
//   if (Counted.begin(Start) || runTheOriginal() == cudaSuccess)
//     Counted.commit();
//   else
//     Counted.cancel();

#pragma once

#include "runtime/core/Probe.h"
#include "runtime/gpu/launch/Relay.h"

namespace cf::runtime::gpu {

/// Whether work in the stream is captured, or is refused because of a capture.
bool isCapturing(CUstream Stream);

/// The context must be current for begin().
class CountedLaunch {
public:
  enum class Origin : uint8_t { Direct, Graph };

  /// Launches a twin, or puts it in a graph's node. The second argument follows
  /// the kernel's own.
  using Starter = FunctionRef<CUresult, CUfunction, abi::LaunchArgs &>;

  /// `Row` is null for a launch that has no part in a relay.
  CountedLaunch(Context &Ctx, LoadedKernel &Kernel, const LaunchShape &Shape,
                CUstream Stream, Origin From, Relay *Row = nullptr);

  /// Numbers the launch and, if it is selected, lets the kernel's Twins start
  /// one of theirs. Returns whether they did.
  bool begin(const Starter &Given);
  /// Numbers a launch that is known to run untouched.
  void beginUntouched(std::string_view Why);

  /// Lets the launch be reported from now on, if it needs no collector. For a
  /// replay, which may call the program back before its own launch returns.
  void announce();
  /// The twin, or else the original, is in the stream.
  void commit();
  /// CUDA refused the launch.
  void cancel();

  // The rest is for Twins::start.

  /// Starts the twin, or else sets Obstacle and returns false.
  bool tryTwin(const std::shared_ptr<const InstrumentedKernel> &Twin);
  /// False once a twin has run and faulted, after which no other may be tried.
  [[nodiscard]] bool isSelected() const { return Selected; }
  /// Whether no kernel can be running beside the launch.
  [[nodiscard]] bool isAlone() const { return Row && Row->isAlone(Stream); }
  /// Null for a node of a graph.
  [[nodiscard]] CUstream stream() const {
    return From == Origin::Graph ? nullptr : Stream;
  }
  [[nodiscard]] const Launch &record() const { return Record; }

  const LaunchShape Shape;
  /// Why the last twin that was tried did not take the launch.
  std::string Obstacle;
  /// If not empty, a warning for when some twin has taken the launch.
  std::string Warning;

private:
  /// Lays out the counters, and gives them a slot. Null if there is none.
  Slot *reserve(const InstrumentedKernel &Twin, bool MayWait);
  void submit();

  Context &Ctx;
  LoadedKernel &Kernel;
  CUstream Stream;
  Origin From;
  Relay *Row;
  Launch Record;
  bool Selected = false;
  /// Held if its probe has host code to run at its end.
  Probe::Turn Awaited;
  /// Only during begin().
  const Starter *Start = nullptr;
  StackLimit::Hold Stack;
  Slot *Held = nullptr;
  /// Not 0 once the launch is announced, after which the slot may be another
  /// launch's.
  uint64_t Serial = 0;
  abi::LaunchArgs Args{};
};

} // namespace cf::runtime::gpu
