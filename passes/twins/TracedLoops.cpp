// Takes the trace points out of loops that have one path. If the trip count is
// known in advance, the preheader records all that the loop will do:
//
//   __cf_trace_loop(trips, 2); point a; point b;   the whole trips
//   point a;                                       the last, up to its exit
//
// If the trip count is not known, the loop counts its trips, and its lanes meet
// behind it to record the same. Either way the loop runs as fast as the plain
// kernel's, and ptxas unrolls and fuses it alike.

#include "passes/twins/TraceLowering.h"

#include "abi/Abi.h"
#include "passes/core/Debug.h"
#include "passes/core/InlinePtx.h"
#include "passes/core/Markers.h"
#include "passes/counters/LoopFacts.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cf::passes::twins {
namespace {

Statistic NumHoistedLoops("twins", "loops traced by one record");

constexpr unsigned MostLoopPoints = (1U << abi::TraceLoopLengthBits) - 1;
static_assert(1 + (2 * MostLoopPoints) <= ReservedPoints);

struct LoopPath {
  SmallVector<Instruction *> Points;
  /// How many of the points come before the exit.
  size_t LastTrip = 0;
};

std::optional<LoopPath> onlyPathOf(const Loop &L, const HookLibrary &Hooks) {
  LoopPath Path;
  BasicBlock *Exiting = L.getExitingBlock();
  BasicBlock *Block = L.getHeader();
  for (unsigned Left = L.getNumBlocks(); Left > 0; --Left) {
    for (Instruction &I : *Block) {
      if (Hooks.callsProgram(I) || holdsExit(I))
        return std::nullopt;
      if (PointMarker::match(I))
        Path.Points.push_back(&I);
    }
    if (Block == Exiting)
      Path.LastTrip = Path.Points.size();
    auto IsInside = [&](const BasicBlock *Next) { return L.contains(Next); };
    if (count_if(successors(Block), IsInside) != 1)
      return std::nullopt;
    Block = *find_if(successors(Block), IsInside);
  }
  if (!Exiting || Path.Points.empty() || Path.Points.size() > MostLoopPoints)
    return std::nullopt;
  return Path;
}

/// Lanes in such a loop may wait for one that has left it, so that lane must
/// not wait for them behind the loop.
bool canWaitForOthers(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *Block) {
    return any_of(*Block, [](const Instruction &I) {
      return I.isAtomic() || I.isVolatile() ||
             (isa<CallBase>(I) && !isMarker(I) && I.mayHaveSideEffects());
    });
  });
}

Value *countBackEdges(const Loop &L) {
  IRBuilder<> Builder(&L.getHeader()->front());
  PHINode *Trips = Builder.CreatePHI(Builder.getInt64Ty(), 2, "trips");
  Builder.SetInsertPoint(L.getExitingBlock()->getTerminator());
  Value *Next = Builder.CreateAdd(Trips, Builder.getInt64(1));
  Trips->addIncoming(Builder.getInt64(-1), L.getLoopPreheader());
  Trips->addIncoming(Next, L.getLoopLatch());
  return Next;
}

/// Returns the place behind the loop where the lanes that entered it have met.
Instruction *gatherBehind(const Loop &L, const HookLibrary &Hooks) {
  IRBuilder<> Builder(L.getLoopPreheader()->getTerminator());
  Value *Lanes = Hooks.call(Builder, "lanes");
  BasicBlock *Behind =
      SplitBlockPredecessors(L.getExitBlock(), L.getExitingBlock(), ".traced");
  Builder.SetInsertPoint(Behind->getTerminator());
  Hooks.call(Builder, "rejoin", Lanes);
  return Behind->getTerminator();
}

} // namespace

TracedLoops hoistLoopPoints(Function &Twin, const HookLibrary &Hooks) {
  LoopFacts Facts(Twin);
  // Known trip counts first: the other loops change the control flow.
  SmallVector<std::tuple<const Loop *, LoopPath, Value *>> Chosen;
  for (const Loop *L : Facts.loops().getLoopsInPreorder())
    if (std::optional<LoopPath> Path = onlyPathOf(*L, Hooks)) {
      if (Facts.isCountable(*L))
        Chosen.emplace_back(L, *Path, Facts.expandBackEdgeCount(*L));
      else if (L->getLoopPreheader() && L->getExitBlock() &&
               !canWaitForOthers(*L))
        Chosen.emplace_back(L, *Path, nullptr);
    }

  TracedLoops Hoisted;
  NumHoistedLoops += Chosen.size();
  for (const auto &[L, Path, Known] : Chosen) {
    Hoisted.Records[Path.Points.front()] = {
        Known ? Known : countBackEdges(*L),
        static_cast<unsigned>(Path.Points.size())};
    Hoisted.Latches.insert(L->getLoopLatch());
    auto Place = (Known ? L->getLoopPreheader()->getTerminator()
                        : gatherBehind(*L, Hooks))
                     ->getIterator();
    for (Instruction *Point : Path.Points)
      Point->moveBefore(Place);
    for (Instruction *Point : ArrayRef(Path.Points).take_front(Path.LastTrip))
      Point->clone()->insertBefore(Place);
  }
  return Hoisted;
}

} // namespace cf::passes::twins
