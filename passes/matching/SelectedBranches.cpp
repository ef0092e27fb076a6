// Gives late IR the blocks and branches that selection made of it, one to one.
// In practice that expands each switch into the tree that its PTX has:
//
//   switch i32 %x [1: %a, 9: %a, ...]  ->  br (icmp sle %x, 8), %left, %right

#include "passes/matching/SelectedBranches.h"

#include "passes/core/AddedBlocks.h"
#include "passes/core/Debug.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace cf::passes {
namespace {

Statistic NumSwitches("matching", "switches expanded");

/// Values from Low to High that leave a node of the tree for Next.
struct Run {
  int64_t Low;
  int64_t High;
  SelectedId Next;
};

ConstantInt *constantLike(const Value &Like, int64_t Number) {
  return ConstantInt::getSigned(cast<IntegerType>(Like.getType()), Number);
}

/// Whether Condition is in a run that leads to Target. Values between runs
/// never get this far, so they may go either way.
Value *leadsTo(IRBuilderBase &Builder, Value *Condition, ArrayRef<Run> Runs,
               SelectedId Target) {
  Value *Any = nullptr;
  for (size_t First = 0, End = 0; First < Runs.size(); First = End) {
    while (End < Runs.size() && Runs[End].Next == Runs[First].Next)
      ++End;
    if (Runs[First].Next != Target)
      continue;
    ConstantInt *Low = constantLike(*Condition, Runs[First].Low);
    ConstantInt *High = constantLike(*Condition, Runs[End - 1].High);
    Value *Inside = nullptr;
    if (Low == High)
      Inside = Builder.CreateICmpEQ(Condition, Low);
    else if (First == 0)
      Inside = Builder.CreateICmpSLE(Condition, High);
    else if (End == Runs.size())
      Inside = Builder.CreateICmpSGE(Condition, Low);
    else
      Inside = Builder.CreateICmpULE(Builder.CreateSub(Condition, Low),
                                     Builder.CreateSub(High, Low));
    Any = Any ? Builder.CreateOr(Any, Inside) : Inside;
  }
  assert(Any && "some value takes each way of a branch");
  return Any;
}

class BranchRewriter {
public:
  BranchRewriter(Function &F, const MachineRecord &Record)
      : F(F), Record(Record), Blocks(Record.Selected.size()) {
    DenseMap<const BasicBlock *, BasicBlock *> Unclaimed;
    for (BasicBlock &Block : F)
      Unclaimed[&Block] = &Block;
    for (auto [Id, Selected] : enumerate(Record.Selected))
      if (BasicBlock *Block = std::exchange(Unclaimed[Selected.Source], {})) {
        Blocks[Id] = Block;
        Starts.push_back(Id);
      }
  }

  Expected<std::vector<BasicBlock *>> run(const SwitchMap &Switches) {
    for (SelectedId Id : Starts) {
      auto *Switch = dyn_cast<SwitchInst>(Blocks[Id]->getTerminator());
      if (!Switch) {
        if (!applyBranch(Id))
          return createStringError("a branch became code of an unknown shape");
        continue;
      }
      auto Paths = Switches.find(Switch);
      if (Paths == Switches.end() || !agree(*Switch, Paths->second))
        return createStringError("a switch became code of an unknown shape");
      expand(*Switch, Paths->second);
      ++NumSwitches;
    }
    return std::move(Blocks);
  }

private:
  bool applyBranch(SelectedId Id) {
    const SelectedBlock &Selected = Record.Selected[Id];
    BasicBlock *Block = Blocks[Id];
    SmallVector<BasicBlock *, 2> Ways;
    for (SelectedId Next : Selected.Successors)
      Ways.push_back(Blocks[Next]);
    SmallVector<BasicBlock *, 2> Own(successors(Block));
    // The branches of an `asm goto` are in its text.
    if (std::ranges::is_permutation(Ways, Own) ||
        isa<CallBrInst>(Block->getTerminator()))
      return true;

    // Selection dropped a way that is never taken.
    if (Ways.size() != 1 || Own.size() != 2 || !is_contained(Own, Ways[0]))
      return false;
    Own[Own[0] == Ways[0] ? 1 : 0]->removePredecessor(Block, true);
    Block->getTerminator()->eraseFromParent();
    BranchInst::Create(Ways[0], Block);
    return true;
  }

  /// Whether the paths lead each value to where the IR sends it.
  bool agree(SwitchInst &Switch, const SwitchPaths &Paths) const {
    DenseMap<const ConstantInt *, const BasicBlock *> Cases;
    for (const auto &Case : Switch.cases())
      Cases[Case.getCaseValue()] = Case.getCaseSuccessor();
    return !Paths.empty() && all_of(Paths, [&](const SwitchPath &Path) {
      return Blocks[Path.Blocks.back()] ==
             Cases.lookup_or(constantLike(*Switch.getCondition(), Path.Low),
                             Switch.getDefaultDest());
    });
  }

  void expand(SwitchInst &Switch, const SwitchPaths &Paths) {
    BasicBlock *Head = Switch.getParent();
    MapVector<SelectedId, std::vector<Run>> Nodes;
    for (const SwitchPath &Path : Paths)
      for (auto [Node, Next] : zip(Path.Blocks, drop_begin(Path.Blocks)))
        Nodes[Node].push_back({Path.Low, Path.High, Next});
    for (const auto &[Node, Runs] : Nodes)
      if (!Blocks[Node])
        Blocks[Node] = BasicBlock::Create(
            F.getContext(), Head->getName() + ".test", &F, Head->getNextNode());

    DenseMap<PHINode *, Value *> Incoming;
    for (BasicBlock *Next : successors(Head))
      for (PHINode &Phi : Next->phis())
        Incoming[&Phi] = Phi.removeIncomingValue(Head, false);

    Value *Condition = Switch.getCondition();
    IRBuilder<> Builder(&Switch);
    Switch.eraseFromParent();
    for (const auto &[Node, Runs] : Nodes) {
      Builder.SetInsertPoint(Blocks[Node]);
      branch(Builder, Condition, Record.Selected[Node], Runs);
      for (BasicBlock *Next : successors(Blocks[Node]))
        for (PHINode &Phi : Next->phis())
          Phi.addIncoming(Incoming.lookup(&Phi), Blocks[Node]);
    }
  }

  void branch(IRBuilderBase &Builder, Value *Condition,
              const SelectedBlock &Node, ArrayRef<Run> Runs) const {
    if (all_of(Runs, [&](const Run &R) { return R.Next == Runs[0].Next; })) {
      Builder.CreateBr(Blocks[Runs[0].Next]);
      return;
    }
    if (!Node.IsTable) {
      // What lies in the middle takes one compare, and both ends take two.
      SelectedId Tested = Node.Successors[0];
      SelectedId Other = Node.Successors[1];
      if (Runs.front().Next == Tested && Runs.back().Next == Tested)
        std::swap(Tested, Other);
      Builder.CreateCondBr(leadsTo(Builder, Condition, Runs, Tested),
                           Blocks[Tested], Blocks[Other]);
      return;
    }
    // A longer run is a gap between cases, and all gaps go one way.
    const Run *Gap = find_if(Runs, [](const Run &R) { return R.Low < R.High; });
    SelectedId Default = (Gap != Runs.end() ? *Gap : Runs[0]).Next;
    SwitchInst *Table = Builder.CreateSwitch(Condition, Blocks[Default]);
    for (const Run &R : Runs)
      if (R.Next != Default)
        Table->addCase(constantLike(*Condition, R.Low), Blocks[R.Next]);
    noteTable(*Table, Runs.front().Low, Runs.back().High);
  }

  Function &F;
  const MachineRecord &Record;
  std::vector<BasicBlock *> Blocks;
  /// The selected blocks that IR blocks start with.
  std::vector<SelectedId> Starts;
};

} // namespace

Expected<std::vector<BasicBlock *>>
applySelectedBranches(Function &F, const MachineRecord &Record,
                      const SwitchMap &Switches) {
  return BranchRewriter(F, Record).run(Switches);
}

} // namespace cf::passes
