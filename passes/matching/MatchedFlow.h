// Reshapes a function's late IR until it has the control flow of its plain PTX:
// a thread runs an anchor's block exactly when it would run its segment.
//
// No instruction moves to another block, because selection fuses floating-point
// operations block by block. Blocks are only added, copied whole, or cut for as
// long as it takes to place the counters. Only inline PTX that branches cuts
// its block for good (lifting/), once the fusions that span it have been made.

#pragma once

#include "passes/core/CallGraph.h"
#include "passes/listing/Segments.h"
#include "passes/matching/SelectedBranches.h"

#include "llvm/Support/Error.h"

namespace cf::passes {

struct MatchedFlow {
  /// A segment, and an IR block that runs whenever the segment does.
  struct Anchor {
    SegmentId Segment;
    llvm::BasicBlock *Block;
  };

  /// The anchors of one block are in the order in which they are entered.
  std::vector<Anchor> Anchors;
  /// Blocks that were cut behind a call or an exit.
  llvm::SmallVector<llvm::BasicBlock *> Cut;
  /// The cut blocks in which a thread can end, and their segments.
  std::vector<llvm::BasicBlock *> ExitingBlocks;
  std::vector<SegmentId> ExitingSegments;

  /// Undoes the cuts, after which the blocks above mean nothing.
  void rejoin();
};

/// On failure, F still computes what it did.
llvm::Expected<MatchedFlow>
matchFlow(llvm::Function &F, const MachineRecord &Record,
          const SegmentedFunction &Code, const CallGraph &Calls,
          const SwitchMap &Switches, bool FusesEverywhere);

} // namespace cf::passes
