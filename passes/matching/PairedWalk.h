// Walks the late IR and the plain PTX in step, to learn which segments a thread
// enters as it takes each IR edge.
//
// The two agree at their decisions, calls and returns. Between those, both run
// straight on, so it changes no count where exactly a segment is entered; it is
// entered at the IR block that it came from, which keeps joins as joins. A
// decision that the PTX has dropped leaves the PTX standing while the IR goes
// both ways. Any other disagreement is an error.

#pragma once

#include "passes/listing/Segments.h"

#include "llvm/Support/Error.h"

namespace cf::passes {

/// How an IR block relates to what selection made.
struct BlockRole {
  /// The selected block that it starts.
  SelectedId Origin = NoSelected;
  /// The selected block whose decision it ends in.
  SelectedId Decision = NoSelected;
  /// For a decision, where each of SelectedBlock::Successors leads.
  llvm::SmallVector<const llvm::BasicBlock *, 2> Ways;
  /// The call or exit that it ends at.
  const llvm::CallBase *Cut = nullptr;
  /// It is where a guarded `ret` leads, and has no PTX.
  bool IsGuardedReturn = false;
};

using BlockRoles = llvm::DenseMap<const llvm::BasicBlock *, BlockRole>;
using SegmentList = llvm::SmallVector<SegmentId, 2>;

/// An IR block, with the PTX at one place. A block that the back end has
/// duplicated is visited once for each copy.
struct Visit {
  struct Step {
    llvm::BasicBlock *Successor;
    /// An index into the visits.
    size_t Next;
    /// The segments entered on this edge, before those of Next.
    SegmentList Entered;
  };

  llvm::BasicBlock *Block = nullptr;
  /// The segments entered by every thread that arrives here.
  SegmentList Entered;
  /// The segment that ends as this block does, if one does.
  SegmentId EndsWith = NoSegment;
  /// One for each distinct successor.
  llvm::SmallVector<Step, 2> Steps;
};

/// The first visit is that of the entry.
llvm::Expected<std::vector<Visit>> walkInStep(llvm::Function &F,
                                              const BlockRoles &Roles,
                                              llvm::ArrayRef<Segment> Segments);

} // namespace cf::passes
