#include "passes/matching/MatchedFlow.h"

#include "passes/core/AddedBlocks.h"
#include "passes/core/Debug.h"
#include "passes/core/InlinePtx.h"
#include "passes/matching/PairedWalk.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace cf::passes {
namespace {

Statistic NumMatched("matching", "functions matched");
Statistic NumCopiedBlocks("matching", "blocks copied");

BlockRoles assignRoles(Function &F, const MachineRecord &Record,
                       ArrayRef<BasicBlock *> Blocks) {
  BlockRoles Roles;
  for (BasicBlock &Block : F)
    Roles[&Block];
  for (auto [Id, Selected] : enumerate(Record.Selected)) {
    if (!Blocks[Id])
      continue;
    BlockRole &Role = Roles[Blocks[Id]];
    Role.Origin = Id;
    if (!Selected.Decides)
      continue;
    Role.Decision = Id;
    for (SelectedId Next : Selected.Successors)
      Role.Ways.push_back(Blocks[Next]);
  }
  return Roles;
}

void addInlineRoles(Function &F, const LiftedFlow &Lifted,
                    const SegmentedFunction &Code, BlockRoles &Roles) {
  for (BasicBlock &Block : F)
    Roles[&Block];
  for (auto [Head, Tail] : Lifted.Tails) {
    std::swap(Roles[Head].Decision, Roles[Tail].Decision);
    std::swap(Roles[Head].Ways, Roles[Tail].Ways);
  }
  // The back end drops a statement whose results it does not need.
  for (auto [Place, Block] : Lifted.Labels)
    Roles[Block].Origin = Code.InlineIds.lookup_or(Place, NoSelected);
  for (const LiftedFlow::Decision &Each : Lifted.Decisions) {
    BlockRole &Role = Roles[Each.Branch->getParent()];
    Role.Decision = Code.InlineIds.lookup_or(Each.Place, NoSelected);
    Role.Ways = Each.Ways;
    if (Each.Return)
      Roles[Each.Return].IsGuardedReturn = true;
  }
}

/// Returns the blocks that now end at a cut.
SmallVector<BasicBlock *> cutBehindCalls(Function &F, BlockRoles &Roles) {
  auto Calls =
      findCalls(F, [](auto &I) { return callsListedCode(I) || holdsExit(I); });

  // Last first, so that each instruction changes its block only once.
  for (CallBase *Call : reverse(Calls)) {
    BasicBlock *Head = Call->getParent();
    BasicBlock *Rest =
        Head->splitBasicBlock(Call->getNextNode(), Head->getName() + ".rest");
    BlockRole Whole = Roles[Head];
    Roles[Head] = {Whole.Origin, NoSelected, {}, Call};
    Whole.Origin = NoSelected;
    Roles[Rest] = std::move(Whole);
  }
  return map_to_vector(Calls, [](CallBase *Call) { return Call->getParent(); });
}

/// Makes a block for each visit, and for each step that enters a segment.
class Rebuilder {
public:
  Rebuilder(Function &F, ArrayRef<Visit> Visits) : F(F), Visits(Visits) {}

  /// Returns the block of each visit.
  std::vector<BasicBlock *> run(std::vector<MatchedFlow::Anchor> &Anchors) {
    for (const Visit &V : Visits)
      createBlock(*V.Block);
    for (BasicBlock *Block : Blocks)
      for (PHINode &Phi : Block->phis())
        Phi.removeIncomingValueIf([](unsigned) { return true; }, false);
    for (auto [V, Block] : zip(Visits, Blocks)) {
      for (SegmentId Segment : V.Entered)
        Anchors.push_back({Segment, Block});
      connect(V, *Block, Anchors);
    }
    eraseUnvisited();
    for (const auto &[Original, Same] : Copies)
      mergeValues(*Original, Same);
    return std::move(Blocks);
  }

private:
  void createBlock(BasicBlock &Original) {
    BasicBlock *Block = &Original;
    if (!Live.contains(&Original)) {
      for (PHINode &Phi : Original.phis())
        for (auto [From, V] : zip(Phi.blocks(), Phi.incoming_values()))
          Incoming[{&Phi, From}] = V;
    } else {
      ++NumCopiedBlocks;
      CF_DEBUG("matching", "{}: the back end copied {}", F.getName(),
               Original.getName());
      ValueToValueMapTy Map;
      Block = CloneBasicBlock(&Original, Map, ".copy", &F);
      remapInstructionsInBlocks({Block}, Map);
      for (auto [I, Copy] : zip(Original, *Block))
        Copies[&I].push_back(&Copy);
    }
    Blocks.push_back(Block);
    Live.insert(Block);
  }

  void connect(const Visit &V, BasicBlock &Block,
               std::vector<MatchedFlow::Anchor> &Anchors) {
    DenseMap<const BasicBlock *, std::pair<const Visit::Step *, BasicBlock *>>
        Targets;
    for (const Visit::Step &Step : V.Steps) {
      BasicBlock *Target = Blocks[Step.Next];
      if (!Step.Entered.empty()) {
        BasicBlock *Edge = BasicBlock::Create(
            F.getContext(), Block.getName() + ".edge", &F, Target);
        // If this is a back edge, it must say whether ptxas may unroll.
        BranchInst::Create(Target, Edge)
            ->copyMetadata(*Block.getTerminator(), LLVMContext::MD_loop);
        noteAdded(*Edge);
        addIncoming(V, Step, *Edge);
        for (SegmentId Segment : Step.Entered)
          Anchors.push_back({Segment, Edge});
        Live.insert(Target = Edge);
      }
      Targets[Step.Successor] = {&Step, Target};
    }
    Instruction *Terminator = Block.getTerminator();
    for (unsigned Way = 0; Way < Terminator->getNumSuccessors(); ++Way) {
      auto [Step, Target] = Targets.at(Terminator->getSuccessor(Way));
      Terminator->setSuccessor(Way, Target);
      if (Step->Entered.empty())
        addIncoming(V, *Step, Block);
    }
  }

  void addIncoming(const Visit &V, const Visit::Step &Step, BasicBlock &From) {
    for (auto [Original, Phi] :
         zip(Step.Successor->phis(), Blocks[Step.Next]->phis()))
      Phi.addIncoming(Incoming.at({&Original, V.Block}), &From);
  }

  void eraseUnvisited() {
    SmallVector<BasicBlock *> Dead;
    for (BasicBlock &Block : F)
      if (!Live.contains(&Block)) {
        Block.dropAllReferences();
        Dead.push_back(&Block);
      }
    for (BasicBlock *Block : Dead)
      Block->eraseFromParent();
  }

  /// Makes each use outside Original's block take whichever copy reaches it.
  static void mergeValues(Instruction &Original, ArrayRef<Instruction *> Same) {
    if (Original.use_empty())
      return;
    SSAUpdater Updater;
    Updater.Initialize(Original.getType(), Original.getName());
    Updater.AddAvailableValue(Original.getParent(), &Original);
    for (Instruction *Copy : Same)
      Updater.AddAvailableValue(Copy->getParent(), Copy);
    for (Use *U : to_vector(make_pointer_range(Original.uses())))
      if (auto *By = cast<Instruction>(U->getUser());
          isa<PHINode>(By) || By->getParent() != Original.getParent())
        Updater.RewriteUse(*U);
  }

  Function &F;
  ArrayRef<Visit> Visits;
  std::vector<BasicBlock *> Blocks;
  MapVector<Instruction *, SmallVector<Instruction *, 1>> Copies;
  DenseMap<std::pair<const PHINode *, const BasicBlock *>, Value *> Incoming;
  SmallPtrSet<const BasicBlock *, 32> Live;
};

} // namespace

void MatchedFlow::rejoin() {
  for (BasicBlock *Rest : map_to_vector(
           Cut, [](BasicBlock *B) { return B->getSingleSuccessor(); }))
    if (Rest->getSinglePredecessor())
      MergeBlockIntoPredecessor(Rest);
  *this = {};
}

Expected<MatchedFlow> matchFlow(Function &F, const MachineRecord &Record,
                                const SegmentedFunction &Code,
                                const CallGraph &Calls,
                                const SwitchMap &Switches,
                                bool FusesEverywhere) {
  if (Code.Obstacle)
    return createStringError(*Code.Obstacle);
  auto Selected = applySelectedBranches(F, Record, Switches);
  if (!Selected)
    return Selected.takeError();

  BlockRoles Roles = assignRoles(F, Record, *Selected);
  auto Lifted = liftInlineFlow(F, FusesEverywhere);
  if (!Lifted)
    return Lifted.takeError();
  addInlineRoles(F, *Lifted, Code, Roles);
  MatchedFlow Result;
  Result.Cut = cutBehindCalls(F, Roles);
  auto Visits = walkInStep(F, Roles, Code.Segments);
  if (!Visits) {
    Result.rejoin();
    return Visits.takeError();
  }

  Result.Cut.clear();
  std::vector<BasicBlock *> Blocks = Rebuilder(F, *Visits).run(Result.Anchors);
  for (auto [V, Block] : zip(*Visits, Blocks)) {
    const CallBase *Cut = Roles.at(V.Block).Cut;
    if (!Cut)
      continue;
    assert(V.EndsWith != NoSegment && "IR and PTX agree at every call");
    Result.Cut.push_back(Block);
    if (Calls.canExit(*Cut)) {
      Result.ExitingBlocks.push_back(Block);
      Result.ExitingSegments.push_back(V.EndsWith);
    }
  }
  ++NumMatched;
  return Result;
}

} // namespace cf::passes
