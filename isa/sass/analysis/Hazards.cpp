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
  /// The predicate of its guard has been written since.
  bool IsGuardStale = false;

  /// Reads with no barrier can last for ever, so one stands for all its like.
  [[nodiscard]] auto key() const {
    return std::tuple(Of.First, Of.Count, In, IsWrite, IsQueued, IsNew,
                      Barriers, IsQueued ? 0 : Line, IsGuardStale);
  }
};
using State = std::vector<Pending>;

constexpr uint8_t HighestCount = 63;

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

/// Whether opposite guards let no lane run both.
bool excludeEachOther(const Instruction &First, const Instruction &Second) {
  const auto &A = First.Guard;
  const auto &B = Second.Guard;
  return A && B && A->Flags != B->Flags && A->Atoms[0].Is == B->Atoms[0].Is &&
         A->Atoms[0].Value == B->Atoms[0].Value;
}

/// What follows it must wait for its barrier, though no register says so.
bool isAwaited(const Line &L, Unit U, const Effects &E) {
  if (L.Text.is("LDGDEPBAR UTMACMDFLUSH") || neverRuns(L.Text))
    return false;
  return U == Unit::Fence ? L.Field->raised() != 0
                          : L.Field->WriteBarrier && E.Writes.empty() &&
                                L.Text.is("ATOM* SYNCS");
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
      // Only the first register of such a row is certain.
      for (auto *Accesses : {&E.Reads, &E.Writes})
        for (Access &A : *Accesses)
          A.Count = A.IsExact || IsNew ? A.Count : 1;
      // A BAR with no barrier holds the warp until it has read its registers.
      const Unit U = L.Text.is("BAR") && L.Field->raised() == 0
                         ? Unit::Branch
                         : unitOf(L.Text, Architecture);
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
      awaitGroups(L.Text, S);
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
    if (!IsNew)
      markStaleGuards(Index, S);
    // It ends a group of products.
    if (Units[Index] == Unit::Warpgroup && !L.Text.Operands.empty() &&
        L.Text.Operands.back().Pattern == "gsb0")
      for (Pending &P : S)
        P.Age += P.IsQueued && P.In == Unit::Warpgroup && P.Age < HighestCount;
    pass(L.Field->Stall == 0 ? UINT8_MAX : L.Field->Stall, S);
  }

  void markStaleGuards(uint32_t Index, State &S) const {
    for (const Access &Written : AllEffects[Index].Writes)
      if (RegisterId::kind(Written.First) >= Atom::Predicate)
        for (Pending &P : S)
          if (const std::vector<Access> &Reads = AllEffects[P.Line].Reads;
              !Reads.empty() && Reads[0].Operand == Access::OfGuard)
            P.IsGuardStale |= Reads[0].overlaps(Written);
  }

  static void wait(uint8_t Barriers, State &S) {
    if (Barriers != 0)
      std::erase_if(S, [&](const Pending &P) { return P.Barriers & Barriers; });
  }

  /// A load from global memory can return long after a later access.
  static bool isDrained(const Pending &P, const Delay &D) {
    return P.IsQueued && D.Drained >> static_cast<unsigned>(P.In) & 1 &&
           !(P.IsWrite && P.In == Unit::Global);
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

  /// `WARPGROUP.DEPBAR.LE gsb0, 0x1` waits for all groups but the last.
  static void awaitGroups(const Instruction &I, State &S) {
    const int64_t Left = !I.Operands.empty() && I.Operands.back().isNumber()
                             ? I.Operands.back().Atoms[0].Value
                             : 0;
    std::erase_if(S, [&](const Pending &P) {
      return P.IsQueued && P.In == Unit::Warpgroup &&
             (Left == 0 || P.Age > Left);
    });
  }

  /// Its barriers also cover what is ahead of it in its queue.
  void raise(uint32_t Index, State &S) const {
    const Control &C = *F.Lines[Index].Field;
    if (C.raised() == 0)
      return;
    for (Pending &P : S) {
      if (!P.IsQueued)
        continue;
      // What another queue raises may come down first.
      const Unit U = Units[Index];
      const bool Follows = U == P.In || U == Unit::Fence ||
                           (!P.IsWrite && readsInOrder(P.In, U));
      P.Age +=
          Follows && (P.Barriers & C.raised()) != 0 && P.Age < HighestCount;
      // A new line has barriers of its own, which need no such order.
      if (P.IsNew || (isNew(Index) && mayOvertake(F.Lines[Index].Text)))
        continue;
      if (P.IsWrite ? writesInOrder(P.In, Units[Index])
                    : readsInOrder(P.In, Units[Index]) ||
                          // A fence waits for the accesses before it.
                          (readsInOrder(P.In, Unit::Global) &&
                           Units[Index] == Unit::Fence))
        P.Barriers |= P.IsWrite ? C.written() : C.raised();
    }
  }

  void add(uint32_t Index, State &S) const {
    const Line &L = F.Lines[Index];
    const Unit U = Units[Index];
    const uint8_t Written = L.Field->written();
    const uint8_t Raised = L.Field->raised();
    const auto Add = [&](const Access &A, bool IsWrite, bool IsQueued,
                         uint8_t Barriers) {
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
                           (Raised != 0 && (IsNew || L.Text.is("U*"))));
      if (IsLate || IsNew)
        Add(A, /*IsWrite=*/false, IsLate, Raised);
    }
    if (IsNew && isAwaited(L, U, AllEffects[Index]))
      Add({0, 0}, /*IsWrite=*/true, /*IsQueued=*/true,
          Written != 0 ? Written : Raised);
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
    // An entry with no register holds up all but arithmetic.
    bool Depends = P.Of.Count == 0 &&
                   (Units[Index] >= Unit::Branch || Earlier.is("USETMAXREG"));
    const auto Consider = [&](const Access &A, bool IsWrite) {
      if (!P.Of.overlaps(A) || (!P.IsWrite && !IsWrite))
        return;
      const Unit U = Units[Index];
      if (P.IsQueued) {
        if ((P.In == Unit::Warpgroup && U == Unit::Warpgroup) ||
            (IsWrite && !(IsNew && (mayOvertake(I) || mayOvertake(Earlier))) &&
             (P.IsWrite ? writesInOrder(P.In, U) : readsInOrder(P.In, U))))
          return;
      } else {
        const Cycles Needed = distance({Earlier, P.In, P.Of, P.IsWrite},
                                       {I, U, A, IsWrite}, Architecture);
        const int Lacks = static_cast<int>(IsNew ? Needed.Safe : Needed.Least) -
                          P.Age - D.Cycles;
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
    if (!Depends || (!IsNew && !P.IsGuardStale && excludeEachOther(Earlier, I)))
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

std::optional<Hazard> earlyWaitAt(const Function &F, uint32_t Index) {
  const Control &Before = *F.Lines[Index - 1].Field;
  const uint8_t Missed = Before.raised() & F.Lines[Index].Field->Waits;
  if (Before.Stall != 1 || Missed == 0)
    return std::nullopt;
  return Hazard{.Is = Hazard::EarlyWait,
                .Earlier = Index - 1,
                .Later = Index,
                .Barriers = Missed};
}

/// Follows the lines in their order, not the branches.
void findMissingArrivals(const Function &F, uint32_t Architecture,
                         const std::function<void(const Hazard &)> &Note) {
  // Since the last arrival, by register.
  std::optional<std::map<unsigned, uint32_t>> Writers;
  for (uint32_t Index = 0; Index < F.Lines.size(); ++Index) {
    const Instruction &I = F.Lines[Index].Text;
    if (I.is("WARPGROUP") && I.has("ARRIVE"))
      Writers.emplace();
    if (!Writers)
      continue;
    const bool IsProduct = unitOf(I, Architecture) == Unit::Warpgroup;
    const Effects E(I);
    for (const auto *Accesses : {&E.Writes, &E.Reads})
      for (const Access &A : *Accesses)
        for (uint16_t Id = A.First;
             Id < A.First + A.Count && RegisterId::kind(Id) == Atom::Register;
             ++Id)
          if (IsProduct && Writers->contains(Id))
            Note({Hazard::NoArrive, Writers->extract(Id).mapped(), Index, Id,
                  /*IsWritten=*/true});
          else if (!IsProduct && Accesses == &E.Writes)
            (*Writers)[Id] = Index;
  }
}

} // namespace

std::vector<Hazard> findHazards(const Function &F, uint32_t Architecture) {
  std::map<std::pair<uint32_t, uint32_t>, Hazard> ByLines;
  const auto Note = [&](const Hazard &H) {
    ByLines.try_emplace({H.Later, H.Earlier}, H);
  };
  const Walk::Handler Handle = [&](const Hazard &H, Delay &) { Note(H); };
  const Walk Done(F, Architecture, nullptr, Handle);
  for (uint32_t Index = 1; Index < F.Lines.size(); ++Index)
    if (const auto Found = earlyWaitAt(F, Index))
      Note(*Found);
  findMissingArrivals(F, Architecture, Note);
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
