// Cuts a function's plain PTX into segments: the listing's blocks, cut again
// after each call to listed code. A segment is what a trace point stands for.

#pragma once

#include "isa/ptx/Statements.h"
#include "passes/codegen/MachineObserver.h"
#include "passes/lifting/LiftedFlow.h"
#include "passes/listing/SourcePositions.h"

#include "llvm/IR/Module.h"

namespace cf::passes {

/// An index into SegmentedFunction::Segments.
using SegmentId = uint32_t;
inline constexpr SegmentId NoSegment = ~SegmentId{0};

struct Segment {
  enum class Ending : uint8_t {
    /// Falls or branches into its one successor; a trap has none.
    Flow,
    /// A conditional branch or a jump table. Successors are in the order of
    /// SelectedBlock's. A guarded `ret` is one too, with one successor.
    Decision,
    /// A call to listed code, or an `exit`. The successor is what follows.
    Cut,
    Return
  };

  struct Line {
    ptx::Statement Text;
    InstructionNote Note;
  };

  std::vector<Line> Lines;
  Ending Ends = Ending::Flow;
  llvm::SmallVector<SegmentId, 2> Successors;

  /// The machine block that it starts in: an index into MachineRecord::Printed.
  uint32_t Printed = 0;
  /// The selected block that starts here, if one does.
  SelectedId Origin = NoSelected;
  /// For a Decision, the selected block whose branch it is, if that is known.
  SelectedId Decision = NoSelected;
  /// For a Cut by a direct call.
  const llvm::Function *Callee = nullptr;
  /// The segment follows a Cut with no label in between.
  bool Resumes = false;
};

struct SegmentedFunction {
  std::vector<Segment> Segments;
  /// The Origins and Decisions that stand for the labels and jumps of inline
  /// PTX. Their numbers follow those of the selected blocks.
  llvm::DenseMap<InlinePlace, SelectedId> InlineIds;
  /// Set if threads can go where no Successors lead, and says why.
  std::optional<std::string> Obstacle;
};

/// A label that plain code has only with debug information.
bool isDebugLabel(llvm::StringRef Name);

SegmentedFunction cutIntoSegments(llvm::StringRef Body,
                                  const MachineRecord &Record,
                                  const llvm::Module &M);

/// Fills in the blocks of Listed, except for their FlowNodes. Returns a point
/// for each segment, with no function set. Threads can end at the Exiting
/// segments.
std::vector<profile::TracePoint> listBlocks(profile::Function &Listed,
                                            llvm::ArrayRef<Segment> Segments,
                                            llvm::ArrayRef<SegmentId> Exiting,
                                            const MachineRecord &Record,
                                            SourcePositions &Positions);

} // namespace cf::passes
