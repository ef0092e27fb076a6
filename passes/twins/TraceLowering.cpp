// Turns a twin's point markers into trace records.
//
// The cursor is held in a register, and goes through the thread's TraceLane
// around calls. Reserving room has a branch, which must not cut a block in two,
// so a callee does that before it returns, for the caller's sake.

#include "passes/twins/TraceLowering.h"

#include "passes/core/CallGraph.h"
#include "passes/core/Markers.h"
#include "passes/twins/TwinFunctions.h"
#include "passes/twins/device/TraceReserve.h"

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

  auto *Begin = dyn_cast<Instruction>(Lane);
  IRBuilder<> Builder(Begin ? Begin->getNextNode()
                            : &*Twin.front().getFirstNonPHIOrDbgOrAlloca());
  Variables State(Twin);
  AllocaInst *Cursor = State.add(64, "cursor");
  auto Current = [&] { return Variables::read(Builder, Cursor); };
  auto Update = [&](StringRef Hook, ArrayRef<Value *> Arguments) {
    Builder.CreateStore(Hooks.call(Builder, Hook, Arguments), Cursor);
  };
  if (isKernel(Twin))
    Builder.CreateStore(Hooks.callWithArgs(Builder, "trace_begin", Lane),
                        Cursor);
  else
    Update("trace_load", {Lane});

  // After a loop's record: the lanes that wrote it, and its points still to
  // come.
  Value *LoopLanes = nullptr;
  unsigned LoopPoints = 0;
  for (Instruction *I : Sites) {
    Builder.SetInsertPoint(I);
    bool Returns = isa<ReturnInst>(I);
    if (Reservations.contains(I) || (Returns && !isKernel(Twin)))
      Update("trace_reserve", {Lane, Current()});
    if (MayRecurse && PointMarker::is(*I) && LoopPoints == 0)
      Update("trace_lanes", {Current()});
    if (auto Loop = Loops.Records.find(I); Loop != Loops.Records.end()) {
      LoopLanes = Hooks.call(Builder, "lanes");
      LoopPoints = Loop->second.Length;
      Value *Trips = Hooks.call(Builder, "most_trips_" + Hooks.summing(),
                                {Current(), LoopLanes, Loop->second.Trips});
      Update("trace_loop",
             {Current(), LoopLanes, Trips, Builder.getInt32(LoopPoints)});
    }
    if (std::optional<PointMarker> Marker = PointMarker::match(*I)) {
      Value *Point = Builder.getInt32(Marker->Point);
      if (Shifts)
        Point = Hooks.call(Builder, "shift_point", {Point, Shifts});
      if (LoopPoints == 0) {
        Update("trace_point", {Current(), Point});
      } else {
        Update("trace_loop_point", {Current(), LoopLanes, Point});
        --LoopPoints;
      }
      I->eraseFromParent();
    } else if (Returns && isKernel(Twin)) {
      Hooks.call(Builder, "trace_end",
                 {Lane, Builder.getInt1(Hooks.hasRelease())});
    } else if (Returns) {
      Hooks.call(Builder, "trace_save", {Lane, Current()});
    } else if (!I->isTerminator()) {
      Hooks.call(Builder, "trace_save", {Lane, Current()});
      Builder.SetInsertPoint(I->getNextNode());
      Update("trace_load", {Lane});
    }
  }
  assert(LoopPoints == 0 && "a loop's points follow its record");
  State.promote();
}

} // namespace cf::passes::twins
