// Watches code generation without changing its result, to learn which branch of
// the PTX is which branch of the late IR.
//
// Selection turns an IR block into one machine block, or several for a switch.
// Later passes split, merge, remove and duplicate those blocks. The observer
// records the graph that selection made, follows its blocks and branches
// through each later pass, and puts a note (`//cf:12`) before each printed
// instruction.

#pragma once

#include "llvm/IR/DebugInfoMetadata.h"

#include <map>

namespace llvm {
class AsmPrinter;
class CallBase;
class MachineBasicBlock;
class MachineFunction;
class MachineInstr;
} // namespace llvm

namespace cf::passes {

/// An index into MachineRecord::Selected.
using SelectedId = uint32_t;
inline constexpr SelectedId NoSelected = ~SelectedId{0};

struct SelectedBlock {
  const llvm::BasicBlock *Source = nullptr;
  /// The block ends in a conditional branch or a jump table.
  bool Decides = false;
  bool IsTable = false;
  /// The target, then the other way; or the table's entries.
  llvm::SmallVector<SelectedId, 2> Successors;
};

struct PrintedBlock {
  /// As in the PTX, if it is printed there at all: `$L__BB0_3`.
  std::string Label;
  /// The name of its IR block, if it has one.
  std::string Name;
  SelectedId Origin = NoSelected;
  /// The selected block whose decision it ends in.
  SelectedId Decision = NoSelected;
  /// False after a trap, where the PTX only seems to run on.
  bool HasSuccessors = false;
};

struct InstructionNote {
  /// An index into MachineRecord::Printed.
  uint32_t Block = 0;
  const llvm::DILocation *Location = nullptr;
  bool IsInlinePtx = false;
  /// The instruction accesses memory at this IR value + PointerOffset, or in a
  /// stack slot that the IR lacks.
  const llvm::Value *Pointer = nullptr;
  int64_t PointerOffset = 0;
  bool IsInFrame = false;
  /// An index into MachineRecord::Accesses, + 1; 0 if it has none.
  uint32_t AccessId = 0;
};

/// Where selection made inline PTX, or an access that does not name its
/// pointer. Later passes can move it, copy it and drop its location.
struct SelectedAccess {
  const llvm::BasicBlock *Block = nullptr;
  const llvm::DILocation *Location = nullptr;
  /// For inline PTX, its statement in the IR.
  const llvm::CallBase *Asm = nullptr;
};

struct MachineRecord {
  std::vector<SelectedBlock> Selected;
  std::vector<PrintedBlock> Printed;
  /// Indexed by the number in a note.
  std::vector<InstructionNote> Notes;
  std::vector<SelectedAccess> Accesses;
};

class MachineObserver {
public:
  explicit MachineObserver(bool RecordsAccesses = false)
      : RecordsAccesses(RecordsAccesses) {}

  // Called after selection, after each later pass, and before printing.
  void recordSelected(llvm::MachineFunction &MF);
  void follow(llvm::MachineFunction &MF);
  void recordPrinted(llvm::MachineFunction &MF);
  void attachTo(llvm::AsmPrinter &Printer);

  /// Null for a function that was not generated.
  const MachineRecord *recordOf(const llvm::Function &F) const;

private:
  class NoteWriter;

  struct Branch {
    SelectedId Decision;
    unsigned Condition;
  };

  SelectedId identify(const llvm::MachineInstr &Decider) const;
  void tag(llvm::MachineBasicBlock &Block, SelectedId Decision) const;

  bool RecordsAccesses;
  std::map<const llvm::Function *, MachineRecord> Records;

  // The state of the function that is being generated.
  llvm::DenseMap<const llvm::MachineBasicBlock *, SelectedId> Origins;
  llvm::DenseMap<const llvm::MachineBasicBlock *, Branch> Branches;
  /// Each decision carries a debug location of its own, equal in content to the
  /// one that it had. Passes hand it on when they move or copy the branch.
  llvm::DenseMap<SelectedId, llvm::DILocation *> Tags;
  llvm::DenseMap<const llvm::DILocation *,
                 std::pair<SelectedId, const llvm::DILocation *>>
      Tagged;
};

} // namespace cf::passes
