// Turns a twin's point markers into trace records.
//
// The cursor is held in a register, and goes through the thread's TraceLane
// around calls. Reserving room has a branch, which must not cut a block in two,
// so a callee does that before it returns, for the caller's sake.

#include "passes/twins/TraceLowering.h"

#include "passes/core/CallGraph.h"
#include "passes/core/Markers.h"
#include "passes/twins/TwinFunctions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cf::passes::twins {
namespace {

/// The points and terminators before which room must be reserved. In reverse
/// post-order, a predecessor that has not been seen closes a cycle.
///
/// The back end sinks instructions to the start of a block, though never that
/// of a loop or a function. Elsewhere the end is therefore the better place,
/// and is used well before room runs out.
SmallPtrSet<const Instruction *, 16>
findReservations(Function &Twin, const TracedLoops &Loops,
                 const HookLibrary &Hooks) {
  SmallPtrSet<const Instruction *, 16> Places;
  DenseMap<const BasicBlock *, unsigned> UsedAtEnd;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Twin)) {
    unsigned Used =
        Block->isEntryBlock() && !isKernel(Twin) ? ReservedPoints : 0;
    for (const BasicBlock *Before : predecessors(Block))
      if (UsedAtEnd.contains(Before) || !Loops.Latches.contains(Before))
        Used = std::max(Used, UsedAtEnd.lookup_or(Before, ReservedPoints));
    for (const Instruction &I : *Block) {
      if (Hooks.callsProgram(I))
        Used = 0;
      // A loop's records must share a chunk.
      if (auto Loop = Loops.Records.find(&I); Loop != Loops.Records.end()) {
        if (Used + 1 + Loop->second.Length > ReservedPoints) {
          Places.insert(&I);
          Used = 0;
        }
        ++Used;
      }
      if (PointMarker::is(I) && ++Used > ReservedPoints) {
        Places.insert(&I);
        Used = 1;
      }
    }
    if (Used > ReservedPoints * 7 / 8 && !succ_empty(Block)) {
      Places.insert(Block->getTerminator());
      Used = 0;
    }
    UsedAtEnd[Block] = Used;
  }
  return Places;
}

} // namespace

void lowerPoints(Function &Twin, Value *Lane, Value *Shifts, bool MayRecurse,
                 const HookLibrary &Hooks) {
  TracedLoops Loops = hoistLoopPoints(Twin, Hooks);
  auto Reservations = findReservations(Twin, Loops, Hooks);
  SmallVector<Instruction *> Sites;
  for (Instruction &I : instructions(Twin))
    if (PointMarker::is(I) || I.isTerminator() || Hooks.callsProgram(I))
      Sites.push_back(&I);

  // In a recursion, each point comes with a record of its lanes. A callee also
  // reserves for its caller.
  const unsigned Records =
      isKernel(Twin) && !MayRecurse ? ReservedPoints : 2 * ReservedPoints;

  auto *Begin = dyn_cast<Instruction>(Lane);
  IRBuilder<> Builder(Begin ? Begin->getNextNode()
                            : &*Twin.front().getFirstNonPHIOrDbgOrAlloca());
  Variables State(Twin);
  AllocaInst *Cursor = State.add(64, "cursor");
  AllocaInst *Rivals = State.add(32, "rivals");
  auto Current = [&] { return Variables::read(Builder, Cursor); };
  auto MoveTo = [&](Value *Next) {
    Builder.CreateStore(Next, Cursor);
    Builder.CreateStore(Hooks.call(Builder, "trace_rivals", {Next}), Rivals);
  };
  auto Record = [&](StringRef Hook, ArrayRef<Value *> Contents) {
    SmallVector<Value *> All{Current(), Variables::read(Builder, Rivals)};
    append_range(All, Contents);
    Builder.CreateStore(Hooks.call(Builder, Hook, All), Cursor);
  };
  // A kernel can work that out again, and so needs no registers for it.
  auto TracedLane = [&] {
    return isKernel(Twin) ? Hooks.callWithArgs(Builder, "traced_lane") : Lane;
  };
  MoveTo(isKernel(Twin) ? Hooks.callWithArgs(Builder, "trace_begin", Lane)
                        : Hooks.call(Builder, "trace_load", {Lane}));

  // After a loop's record: the lanes that wrote it, and its points still to
  // come.
  Value *LoopLanes = nullptr;
  unsigned LoopPoints = 0;
  for (Instruction *I : Sites) {
    Builder.SetInsertPoint(I);
    bool Returns = isa<ReturnInst>(I);
    if (Reservations.contains(I) || (Returns && !isKernel(Twin)))
      MoveTo(Hooks.call(Builder, "trace_reserve",
                        {TracedLane(), Current(), Builder.getInt32(Records)}));
    if (MayRecurse && PointMarker::is(*I) && LoopPoints == 0)
      Record("trace_lanes", {});
    if (auto Loop = Loops.Records.find(I); Loop != Loops.Records.end()) {
      LoopLanes = Hooks.call(Builder, "lanes");
      LoopPoints = Loop->second.Length;
      Value *Trips = Hooks.call(Builder, "most_trips_" + Hooks.summing(),
                                {LoopLanes, Loop->second.Trips});
      Record("trace_loop", {LoopLanes, Trips, Builder.getInt32(LoopPoints)});
    }
    if (std::optional<PointMarker> Marker = PointMarker::match(*I)) {
      Value *Point = Builder.getInt32(Marker->Point);
      if (Shifts)
        Point = Hooks.call(Builder, "shift_point", {Point, Shifts});
      if (LoopPoints == 0) {
        Record("trace_point", {Point});
      } else {
        Record("trace_loop_point", {LoopLanes, Point});
        --LoopPoints;
      }
      I->eraseFromParent();
    } else if (Returns && isKernel(Twin)) {
      Hooks.call(Builder, "trace_end", {Current()});
    } else if (Returns) {
      Hooks.call(Builder, "trace_save", {Lane, Current()});
    } else if (!I->isTerminator()) {
      Hooks.call(Builder, "trace_save", {Lane, Current()});
      Builder.SetInsertPoint(I->getNextNode());
      MoveTo(Hooks.call(Builder, "trace_load", {Lane}));
    }
  }
  assert(LoopPoints == 0 && "a loop's points follow its record");
  State.promote();
}

} // namespace cf::passes::twins
