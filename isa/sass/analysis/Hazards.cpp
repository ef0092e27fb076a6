#include "isa/sass/analysis/Hazards.h"

#include "isa/sass/analysis/FlowGraph.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace cf::sass {
namespace {

/// A register that an issued instruction may still read or write.
struct Pending {
  uint32_t Line = 0;
  Access Of;
  Unit In = Unit::Unknown;
  bool IsWrite = false;
  /// A barrier ends it, not time.
  bool IsQueued = false;
  bool IsNew = false;
  /// A wait for any of these ends it.
  uint8_t Barriers = 0;
  /// The cycles since its issue or, if it is queued, how often its barriers
  /// have been raised since.
  uint8_t Age = 0;

  /// Reads with no barrier can last for ever, so one stands for all its like.
  [[nodiscard]] auto key() const {
    return std::tuple(Of.First, Of.Count, In, IsWrite, IsQueued, IsNew,
                      Barriers, IsQueued ? 0 : Line);
  }
};
using State = std::vector<Pending>;

/// Leaves the youngest of each key.
void normalize(State &S) {
  std::ranges::sort(S, {}, [](const Pending &P) {
    return std::tuple(P.key(), P.Age, ~P.Line);
  });
  S.erase(std::ranges::unique(S, {}, &Pending::key).begin(), S.end());
}

/// Returns whether Into has gained anything.
bool merge(State &Into, const State &From) {
  const State Before = Into;
  Into.insert(Into.end(), From.begin(), From.end());
  normalize(Into);
  return !std::ranges::equal(
      Before, Into, {},
      [](const Pending &P) { return std::pair(P.key(), P.Age); },
      [](const Pending &P) { return std::pair(P.key(), P.Age); });
}

bool neverRuns(const Instruction &I) {
  return I.isGuarded() && I.Guard->Atoms[0].isConstantRegister();
}

bool excludeEachOther(const Instruction &A, const Instruction &B) {
  return A.Guard && B.Guard && A.Guard->Flags != B.Guard->Flags &&
         A.Guard->Atoms[0].Is == B.Guard->Atoms[0].Is &&
         A.Guard->Atoms[0].Value == B.Guard->Atoms[0].Value;
}

class Walk {
public:
  using Handler = std::function<void(const Hazard &, Delay &)>;

  /// Without IsNew, it looks for mistakes.
  Walk(const Function &F, uint32_t Architecture, const std::vector<bool> *IsNew,
       const Handler &Handle)
      : Delays(F.Lines.size()), F(F), Architecture(Architecture), IsNew(IsNew),
        Handle(Handle) {
    for (const Line &L : F.Lines) {
      Effects &E = AllEffects.emplace_back(L.Text);
      if (neverRuns(L.Text))
        E.Reads = E.Writes = {};
      const Unit U = unitOf(L.Text, Architecture);
      Units.push_back(!isQueue(U) && U != Unit::Fence && L.Field->WriteBarrier
                          ? Unit::Unordered
                          : U);
    }
    const FlowGraph Graph(F);
    std::vector<State> Entries(Graph.Blocks.size());
    std::set<uint32_t> Open;
    for (uint32_t Index = 0; Index < Graph.Blocks.size(); ++Index)
      Open.insert(Index);
    // In sweeps, so that a loop is not begun again for each of its back edges.
    for (uint32_t From = 0; !Open.empty();) {
      const auto Next = Open.lower_bound(From);
      const uint32_t Current =
          Open.extract(Next == Open.end() ? Open.begin() : Next).value();
      From = Current + 1;
      const FlowGraph::Block &B = Graph.Blocks[Current];
      State S = Entries[Current];
      for (uint32_t Index = B.First; Index < B.End; ++Index)
        issue(Index, S);
      for (const uint32_t Successor : B.Successors)
        if (merge(Entries[Successor], S))
          Open.insert(Successor);
    }
  }

  std::vector<Delay> Delays;

private:
  [[nodiscard]] bool isNew(uint32_t Index) const {
    return IsNew && (*IsNew)[Index];
  }

  void issue(uint32_t Index, State &S) {
    const Line &L = F.Lines[Index];
    wait(L.Field->Waits, S);
    std::erase_if(S, [&](const Pending &P) {
      if (IsNew && !P.IsNew && !isNew(Index))
        return false;
      const auto Found = hazardOf(P, Index);
      if (Found)
        Handle(*Found, Delays[Index]);
      // One report is enough for one cause.
      return Found && !IsNew;
    });
    const Delay &D = Delays[Index];
    wait(D.Waits, S);
    std::erase_if(S, [&](const Pending &P) { return isDrained(P, D); });
    pass(D.Cycles, S);

    if (L.Text.is("DEPBAR"))
      countDown(L.Text, S);
    if (L.Text.is("WARPGROUP") && L.Text.has("DEPBAR"))
      std::erase_if(S, [](const Pending &P) {
        return P.IsQueued && P.In == Unit::Warpgroup;
      });
    // It goes through the queue of memory accesses, and returns.
    if (L.Text.is("BAR") && L.Text.has("SYNC RED") && !L.Text.isGuarded())
      std::erase_if(S, [](const Pending &P) {
        return P.IsQueued && !P.IsWrite && P.Barriers == 0 &&
               readsInOrder(P.In, Unit::Shared);
      });
    if (leavesFunction(L.Text) && !L.Text.isGuarded())
      S.clear();
    raise(Index, S);
    add(Index, S);
    pass(L.Field->Stall == 0 ? UINT8_MAX : L.Field->Stall, S);
  }

  static void wait(uint8_t Barriers, State &S) {
    if (Barriers != 0)
      std::erase_if(S, [&](const Pending &P) { return P.Barriers & Barriers; });
  }

  static bool isDrained(const Pending &P, const Delay &D) {
    return P.IsQueued && D.Drained >> static_cast<unsigned>(P.In) & 1;
  }

  static void pass(unsigned Cycles, State &S) {
    std::erase_if(S, [&](Pending &P) {
      if (P.IsQueued)
        return false;
      const bool IsOver = P.Age + Cycles >= longestDistance(P.In);
      P.Age += Cycles;
      return IsOver;
    });
  }

  /// `DEPBAR.LE SB0, 0x2` waits for all but the last two, and then for a list.
  static void countDown(const Instruction &I, State &S) {
    const std::vector<Operand> &All = I.Operands;
    if (All.size() >= 2 && All[0].is(Atom::Scoreboard) && All[1].isNumber())
      std::erase_if(S, [&](const Pending &P) {
        return All[0].Atoms[0].Value < Control::Barriers &&
               P.Barriers >> All[0].Atoms[0].Value & 1 &&
               P.Age >= All[1].Atoms[0].Value;
      });
    if (!All.empty() && All.back().Pattern.starts_with('{'))
      for (const char Digit : All.back().Pattern)
        if (Digit >= '0' && Digit <= '5')
          wait(1 << (Digit - '0'), S);
  }

  /// Its barriers also cover what is ahead of it in its queue.
  void raise(uint32_t Index, State &S) const {
    const Control &C = *F.Lines[Index].Field;
    if (C.raised() == 0)
      return;
    constexpr uint8_t HighestCount = 63;
    const uint8_t Written = C.WriteBarrier ? 1 << *C.WriteBarrier : 0;
    for (Pending &P : S) {
      if (!P.IsQueued)
        continue;
      P.Age += (P.Barriers & C.raised()) != 0 && P.Age < HighestCount;
      if (P.IsWrite ? writesInOrder(P.In, Units[Index])
                    : readsInOrder(P.In, Units[Index]) ||
                          // A fence waits for the accesses before it.
                          (readsInOrder(P.In, Unit::Global) &&
                           Units[Index] == Unit::Fence))
        P.Barriers |= P.IsWrite ? Written : C.raised();
    }
  }

  void add(uint32_t Index, State &S) const {
    const Line &L = F.Lines[Index];
    const Unit U = Units[Index];
    const uint8_t Written =
        L.Field->WriteBarrier ? 1 << *L.Field->WriteBarrier : 0;
    const uint8_t Raised = L.Field->raised();
    const auto Add = [&](const Access &A, bool IsWrite, bool IsQueued,
                         uint8_t Barriers) {
      if (A.IsExact || IsNew)
        S.push_back({Index, A, U, IsWrite, IsQueued, isNew(Index),
                     IsQueued ? Barriers : uint8_t{0}});
    };
    for (const Access &A : AllEffects[Index].Writes) {
      // These are there once the operands have been read.
      const Atom::Kind Is = RegisterId::kind(A.First);
      const bool IsEarly =
          Is == Atom::Convergence ||
          (Is == Atom::Predicate && L.Text.is("ATOM") && !IsNew);
      Add(A, /*IsWrite=*/true,
          IsEarly ? Raised != 0 : isQueue(U) || Written != 0,
          IsEarly ? Raised : Written);
    }
    for (const Access &A : AllEffects[Index].Reads) {
      // Where ptxas sees no need for a barrier, other registers are read at
      // once.
      const bool IsLate = isQueue(U) && readsLate(L.Text, A) &&
                          (RegisterId::kind(A.First) == Atom::Register ||
                           (IsNew && Raised != 0));
      if (IsLate || IsNew)
        Add(A, /*IsWrite=*/false, IsLate, Raised);
    }
    // All that follows depends on a fence.
    if (U == Unit::Fence && Written != 0 && IsNew)
      Add({0, RegisterId::Count}, /*IsWrite=*/true, /*IsQueued=*/true, Written);
    constexpr size_t Untidy = 256;
    if (S.size() > Untidy && Index % 64 == 0)
      normalize(S);
  }

  [[nodiscard]] std::optional<Hazard> hazardOf(const Pending &P,
                                               uint32_t Index) const {
    const Instruction &Earlier = F.Lines[P.Line].Text;
    const Instruction &I = F.Lines[Index].Text;
    const Delay &D = Delays[Index];
    if (P.Barriers & D.Waits || isDrained(P, D))
      return std::nullopt;
    Hazard Found{P.IsQueued ? Hazard::NoWait : Hazard::TooSoon,
                 P.Line,
                 Index,
                 P.Of.First,
                 P.IsWrite,
                 0,
                 P.Barriers,
                 P.In};
    bool Depends = false;
    const auto Consider = [&](const Access &A, bool IsWrite) {
      if (!P.Of.overlaps(A) || (!P.IsWrite && !IsWrite) ||
          (!A.IsExact && !IsNew))
        return;
      const Unit U = Units[Index];
      if (P.IsQueued) {
        if ((P.In == Unit::Warpgroup && U == Unit::Warpgroup) ||
            (IsWrite &&
             (P.IsWrite ? writesInOrder(P.In, U) : readsInOrder(P.In, U))))
          return;
      } else {
        const Cycles Needed = distance({Earlier, P.In, P.Of, P.IsWrite},
                                       {I, U, A, IsWrite}, Architecture);
        const int Lacks =
            (IsNew ? Needed.Safe : Needed.Least) - P.Age - D.Cycles;
        if (Lacks <= Found.Cycles)
          return;
        Found.Cycles = Lacks;
      }
      Depends = true;
      Found.Register = std::max(A.First, P.Of.First);
    };
    for (const Access &A : AllEffects[Index].Reads)
      Consider(A, /*IsWrite=*/false);
    for (const Access &A : AllEffects[Index].Writes)
      Consider(A, /*IsWrite=*/true);
    // Code that is out of sight may use any register, and a fence stands for
    // all that came before. Reads with no barrier are ptxas's to answer for.
    if (IsNew && (leavesFunction(I) || Units[Index] == Unit::Fence) &&
        (P.IsQueued ? P.Barriers != 0 : P.IsWrite)) {
      Consider({P.Of.First, P.Of.Count, Access::OfGuard}, /*IsWrite=*/false);
      Depends |= P.IsQueued;
    }
    if (!Depends || (!IsNew && excludeEachOther(Earlier, I)))
      return std::nullopt;
    return Found;
  }

  const Function &F;
  uint32_t Architecture;
  const std::vector<bool> *IsNew;
  const Handler &Handle;
  std::vector<Effects> AllEffects;
  std::vector<Unit> Units;
};

} // namespace

std::vector<Hazard> findHazards(const Function &F, uint32_t Architecture) {
  std::map<std::pair<uint32_t, uint32_t>, Hazard> ByLines;
  const Walk::Handler Note = [&](const Hazard &H, Delay &) {
    ByLines.try_emplace({H.Later, H.Earlier}, H);
  };
  const Walk Done(F, Architecture, nullptr, Note);
  for (uint32_t Index = 1; Index < F.Lines.size(); ++Index)
    if (const Control &Before = *F.Lines[Index - 1].Field; Before.Stall == 1)
      if (const uint8_t Missed = Before.raised() & F.Lines[Index].Field->Waits)
        ByLines.try_emplace({Index, Index - 1}, Hazard{.Is = Hazard::EarlyWait,
                                                       .Earlier = Index - 1,
                                                       .Later = Index,
                                                       .Barriers = Missed});
  std::vector<Hazard> All;
  All.reserve(ByLines.size());
  for (const auto &[Lines, H] : ByLines)
    All.push_back(H);
  return All;
}

std::vector<Delay> avoidHazards(const Function &F, uint32_t Architecture,
                                const std::vector<bool> &IsNew,
                                const Walk::Handler &Avoid) {
  return Walk(F, Architecture, &IsNew, Avoid).Delays;
}

} // namespace cf::sass
