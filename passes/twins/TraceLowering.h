// Lowers point markers to trace records. Loops that have one path are first
// made a single record (TracedLoops).

#pragma once

#include "passes/twins/HookLibrary.h"

namespace cf::passes::twins {

/// A trace point does not check for room. Instead, no path has more than this
/// many of them before the next __cf_trace_reserve.
inline constexpr unsigned ReservedPoints = 32;

struct TracedLoops {
  struct LoopRecord {
    llvm::Value *Trips;
    unsigned Length;
  };

  /// Each loop's record, by the first point marker that was moved out of it.
  llvm::DenseMap<const llvm::Instruction *, LoopRecord> Records;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 4> Latches;
};

TracedLoops hoistLoopPoints(llvm::Function &Twin, const HookLibrary &Hooks);

/// Lane is the address of the TraceLane, an argument or an instruction at the
/// start of the entry block. Shifts is null unless the unit is relocatable. A
/// twin that may recurse also records its lanes, which tell its frames apart.
void lowerPoints(llvm::Function &Twin, llvm::Value *Lane, llvm::Value *Shifts,
                 bool MayRecurse, const HookLibrary &Hooks);

} // namespace cf::passes::twins
