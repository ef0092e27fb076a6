#include "isa/sass/analysis/Scheduler.h"

#include "isa/sass/Syntax.h"
#include "isa/sass/analysis/Hazards.h"

#include <bit>
#include <utility>

namespace cf::sass {
namespace {

/// ptxas leaves out an instruction's barrier if a later one of its queue has
/// one. Each of these does nothing, and so can be that later one.
constexpr std::pair<Unit, std::string_view> Drains[] = {
    {Unit::Shared, "@!PT LDS RZ, [RZ]"},
    {Unit::Global, "@!PT LDS RZ, [RZ]"},
    {Unit::Transcendental, "MUFU.RCP RZ, RZ"},
    {Unit::QueuedDouble, "DADD RZ, RZ, RZ"}};

/// A barrier is up only from the second cycle after its instruction.
constexpr uint8_t RaisingCycles = 2;

void setStall(Control &C, unsigned Cycles) {
  C.Stall = Cycles;
  C.Yields = Cycles == 0 || Cycles > Control::LongestStallWithoutYield;
}

/// Barriers are counters, so any number of instructions can share one. That
/// only makes a wait longer than it need be.
class BarrierPool {
public:
  explicit BarrierPool(const Function &F) {
    // DEPBAR counts on the number of instructions that raise its barrier.
    uint8_t Counted = 0;
    unsigned Uses[Control::Barriers + 1] = {};
    for (const Line &L : F.Lines) {
      if (L.Text.is("LDGDEPBAR UTMACMDFLUSH"))
        Counted |= 1 << CopyBarrier;
      if (L.Text.is("DEPBAR") && !L.Text.Operands.empty() &&
          L.Text.Operands[0].is(Atom::Scoreboard))
        Counted |= 1 << L.Text.Operands[0].Atoms[0].Value % 8;
      if (L.Field)
        ++Uses[std::min<unsigned>(
            L.Field->WriteBarrier.value_or(Control::Barriers),
            Control::Barriers)];
    }
    for (uint8_t Barrier = 0; Barrier < Control::Barriers; ++Barrier)
      if (!(Counted >> Barrier & 1))
        Free.push_back(Barrier);
    if (Free.empty())
      Free.push_back(Control::Barriers - 1);
    std::ranges::sort(Free, {},
                      [&](uint8_t B) { return std::pair(Uses[B], B); });
  }

  /// That of asynchronous copies.
  static constexpr uint8_t CopyBarrier = 0;

  /// Reads end soon, so they all share one.
  [[nodiscard]] uint8_t forRead() const { return Free.back(); }
  uint8_t forWrite() {
    return Free[Taken++ % std::max<size_t>(Free.size() - 1, 1)];
  }

private:
  std::vector<uint8_t> Free;
  size_t Taken = 0;
};

Control firstField(const Instruction &I, Unit U,
                   const std::optional<Control> &Inherited, BarrierPool &Pool) {
  const Control Old = Inherited.value_or(Control());
  const bool IsQueued = isQueue(U) && U != Unit::Warpgroup;
  const Effects E(I);
  Control C{.Waits = Old.Waits};
  // A result that goes to RZ is still a sign that the work is done.
  const bool HasResult =
      I.is("BMOV") ? !E.Writes.empty() &&
                         RegisterId::kind(E.Writes[0].First) == Atom::Register
                   : E.HasResult || (I.is("SYNCS") && I.has("CCTL"));
  if (I.is("LDGDEPBAR"))
    C.WriteBarrier = BarrierPool::CopyBarrier;
  else if (I.is("FENCE USETMAXREG") || (IsQueued && HasResult))
    C.WriteBarrier = Old.WriteBarrier ? *Old.WriteBarrier : Pool.forWrite();
  const bool ReadsLate = std::ranges::any_of(E.Reads, [&](const Access &A) {
    return readsLate(I, A) && RegisterId::kind(A.First) != Atom::Convergence;
  });
  if (I.is("UTMACMDFLUSH"))
    C.ReadBarrier = BarrierPool::CopyBarrier;
  else if (I.is("MEMBAR") || (IsQueued && ReadsLate))
    C.ReadBarrier = Old.ReadBarrier.value_or(Pool.forRead());
  const uint8_t Least = leastStall(I, U);
  setStall(C,
           Least == 0
               ? 0
               : std::max({Least, C.raised() != 0 ? RaisingCycles : uint8_t{1},
                           Old.Stall}));
  return C;
}

void avoid(const Hazard &H, Delay &Before, uint8_t ReadBarrier) {
  if (H.Is == Hazard::TooSoon) {
    Before.Cycles += H.Cycles;
  } else if (H.Barriers != 0) {
    const bool CanWaitForRead = !H.IsWritten && H.Barriers >> ReadBarrier & 1;
    Before.Waits |=
        1 << (CanWaitForRead ? ReadBarrier : std::countr_zero(H.Barriers));
  } else if (std::ranges::count(Drains, H.In,
                                &std::pair<Unit, std::string_view>::first) !=
                 0 &&
             !(H.In == Unit::Global && H.IsWritten)) {
    Before.Drained |= 1U << static_cast<unsigned>(H.In);
  }
}

class Rebuilder {
public:
  explicit Rebuilder(BarrierPool &Pool) : Pool(Pool) {}

  void add(Line L, bool IsNew, Delay D) {
    const size_t First = Lines.size();
    for (const auto &[U, Text] : Drains)
      if (D.Drained >> static_cast<unsigned>(U) & 1) {
        const uint8_t Barrier = Pool.forWrite();
        addWaiting(Text, L, {.WriteBarrier = Barrier, .Stall = RaisingCycles});
        D.Waits |= 1 << Barrier;
      }
    if (!Lines.empty()) {
      Control &Before = *Lines.back().Field;
      const bool MayBeJumpedTo =
          !L.Labels.empty() || Lines.back().Text.is("CALL");
      if (Before.Stall == 1 && (Before.raised() & D.Waits) != 0)
        D.Cycles = std::max<uint8_t>(D.Cycles, 1);
      if (Result.back().IsNew && Before.Stall != 0 && !MayBeJumpedTo) {
        const uint8_t Taken =
            std::min<uint8_t>(D.Cycles, Control::LongestStall - Before.Stall);
        setStall(Before, Before.Stall + Taken);
        D.Cycles -= Taken;
      }
    }
    while (D.Cycles != 0) {
      Control C;
      setStall(C, std::min(D.Cycles, Control::LongestStall));
      D.Cycles -= C.Stall;
      addWaiting("NOP", L, C);
    }
    if (IsNew)
      L.Field->Waits |= D.Waits;
    else if (D.Waits != 0)
      addWaiting("NOP", L, {.Waits = D.Waits});

    std::vector<std::string> Labels = std::exchange(L.Labels, {});
    Lines.push_back(std::move(L));
    Lines[First].Labels = std::move(Labels);
    Result.push_back({Index++, /*IsAdded=*/false, IsNew});
  }

  std::vector<Line> Lines;
  std::vector<ScheduledLine> Result;

private:
  void addWaiting(std::string_view Text, const Line &For, const Control &C) {
    Lines.push_back({{}, parseInstruction(Text), C, {}, For.Number});
    Result.push_back({Index, /*IsAdded=*/true, /*IsNew=*/true});
  }

  BarrierPool &Pool;
  uint32_t Index = 0;
};

} // namespace

bool canSchedule(const Instruction &I, uint32_t Architecture) {
  return unitOf(I, Architecture) != Unit::Unknown;
}

std::vector<ScheduledLine>
schedule(Function &F, uint32_t Architecture,
         std::span<const std::optional<Control>> Inherited) {
  BarrierPool Pool(F);
  std::vector<bool> IsNew;
  for (Line &L : F.Lines) {
    const size_t Index = IsNew.size();
    IsNew.push_back(!L.Field);
    if (!L.Field)
      L.Field =
          firstField(L.Text, unitOf(L.Text, Architecture),
                     Inherited.empty() ? std::nullopt : Inherited[Index], Pool);
  }
  std::vector<Delay> Delays(F.Lines.size());
  if (std::ranges::count(IsNew, true) != 0)
    Delays = avoidHazards(F, Architecture, IsNew,
                          [&](const Hazard &H, Delay &Before) {
                            avoid(H, Before, Pool.forRead());
                          });
  Rebuilder Rebuilt(Pool);
  for (size_t Index = 0; Index < F.Lines.size(); ++Index)
    Rebuilt.add(std::move(F.Lines[Index]), IsNew[Index], Delays[Index]);
  F.Lines = std::move(Rebuilt.Lines);
  return std::move(Rebuilt.Result);
}

} // namespace cf::sass
