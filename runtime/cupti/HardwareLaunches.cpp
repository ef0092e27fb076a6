#include "runtime/cupti/HardwareLaunches.h"

#include "runtime/core/SignalShield.h"
#include "runtime/gpu/driver/Driver.h"

#include <utility>

namespace cf::runtime::cupti {
namespace {

using namespace std::chrono_literals;

/// How long a thread waits for its turn. The kernel that has it may be waiting
/// for this very call.
constexpr auto TurnLimit = 1s;
/// Enough to see that a context is idle.
constexpr std::chrono::milliseconds GlanceLimit = 10ms;

/// The call that took this thread's turn, or failed to.
constinit thread_local std::optional<uint32_t> TurnTaker;
constinit thread_local bool HasTurn = false;

} // namespace

void HardwareLaunches::attempt(const auto &Work) {
  try {
    if (!HasFailed)
      Work();
  } catch (const Error &Why) {
    HasFailed = true;
    Owner.logOnce(LogLevel::Warn,
                  std::string("hardware is not measured: ") + Why.what());
  }
}

void HardwareLaunches::takeTurn(uint32_t Correlation) {
  if (!TurnTaker) {
    TurnTaker = Correlation;
    HasTurn = Turn.try_lock_for(IsTurnStuck ? 0s : TurnLimit);
    IsTurnStuck = !HasTurn;
    if (HasTurn)
      return;
    ++Intruders;
  }
  IsDisturbed = true;
}

bool HardwareLaunches::settle(CUcontext Context, Counted &C,
                              std::chrono::milliseconds Limit) {
  C.MayBeStuck = C.Wait.isRunning() || !C.Wait.endsWithin(Context, Limit);
  if (!C.MayBeStuck)
    close(C);
  return !C.MayBeStuck;
}

void HardwareLaunches::close(Counted &C) {
  if (const CUresult Status = C.Wait.takeStatus(); Status != CUDA_SUCCESS)
    throw Error("a kernel faulted: " + gpu::describe(Status));
  if (std::exchange(C.IsOpen, false))
    C.Reader->pop();
  if (C.Ranges.size() == CounterReader::MostRanges)
    write(C);
}

void HardwareLaunches::write(Counted &C) {
  auto Values = C.Reader->take();
  const SignalShield Shield;
  for (size_t Index = 0;
       auto &[Kernel, Figures] : std::exchange(C.Ranges, {})) {
    Figures.Values = std::move(Values.at(Index++));
    if (Kernel)
      Owner.addHardware(*Kernel, std::move(Figures));
  }
}

void HardwareLaunches::measure(CUcontext Context, const KnownKernel &Named,
                               bool IsInDefaultStream) {
  if (!HasTurn || Measuring)
    return;
  if (Outlasting.contains(&Named)) {
    Contexts[Context].MayBeStuck = true;
    return;
  }
  // In any other stream, it is likelier to be waiting for the next launch.
  RunningLimit = std::max<std::chrono::milliseconds>(
      Owner.settings().ExitWait / (IsInDefaultStream ? 1 : 10), 1s);
  attempt([&] {
    Counted &C = Contexts[Context];
    IsDisturbed = false;
    if (Intruders != 0 ||
        !settle(Context, C, C.MayBeStuck ? GlanceLimit : RunningLimit) ||
        IsDisturbed)
      return;
    if (!C.Reader)
      C.Reader = makeCounterReader(Api, Context, Owner.settings().IsSecondPass);
    C.Reader->push();
    C.Ranges.emplace_back();
    C.IsOpen = true;
    Measuring = Context;
    Running = &Named;
  });
}

void HardwareLaunches::endTurn(std::optional<uint32_t> Correlation,
                               const Launch *Launched) {
  if (!TurnTaker || (Correlation && Correlation != TurnTaker))
    return;
  TurnTaker.reset();
  if (!std::exchange(HasTurn, false)) {
    --Intruders;
    return;
  }
  const std::scoped_lock Lock(std::adopt_lock, Turn);
  CUcontext Context = std::exchange(Measuring, nullptr);
  // The call that disturbed it may have begun a capture, which a wait would
  // end.
  if (!Context || !Launched || IsDisturbed)
    return;
  attempt([&] {
    Counted &C = Contexts.at(Context);
    if (!C.Wait.endsWithin(Context, RunningLimit)) {
      Outlasting.insert(Running);
      Owner.logOnce(LogLevel::Warn,
                    "hardware leaves out " + Running->Demangled +
                        ", which ran too long to be waited for; raise "
                        "CF_EXIT_WAIT to wait longer");
      return;
    }
    if (!IsDisturbed)
      C.Ranges.back() = {
          Launched->Kernel ? Launched->Kernel : Running,
          {.Number = Launched->Number, .Range = Launched->Range}};
    close(C);
  });
}

void HardwareLaunches::finish() {
  const std::unique_lock Lock(Turn, TurnLimit);
  if (!Lock)
    return;
  for (auto &[Context, C] : Contexts)
    attempt([&] {
      const gpu::ScopedContext Scope(Context);
      if (!C.Reader ||
          !settle(Context, C, std::max(Owner.settings().ExitWait, TurnLimit)))
        return;
      write(C);
      C.Reader->release();
      C.Reader.reset();
    });
  // CUPTI still points into a reader that was not released.
  for (auto &[Context, C] : std::exchange(Contexts, {}))
    Abandoned.push_back(std::move(C.Reader));
}

} // namespace cf::runtime::cupti
