#include "passes/counters/LoopFacts.h"

#include "passes/core/AddedBlocks.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace cf::passes {
namespace {

/// Beyond this, computing a trip count costs more than counting a short loop.
constexpr unsigned MaxExpressionSize = 20;

constexpr unsigned MaxWaysOut = 3;

bool isCostly(const SCEV *Count) {
  return Count->getExpressionSize() > MaxExpressionSize ||
         SCEVExprContains(Count, [](const SCEV *Part) {
           if (const auto *Division = dyn_cast<SCEVUDivExpr>(Part))
             return !isa<SCEVConstant>(Division->getRHS());
           const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Part);
           return Recurrence && !Recurrence->isAffine();
         });
}

bool mayBeUndefined(const Value &Start) {
  const auto *Choice = dyn_cast<PHINode>(&Start);
  return isa<UndefValue>(Start) ||
         (Choice && any_of(Choice->incoming_values(), IsaPred<UndefValue>));
}

/// Zero, unless Index moves by a power of two and never comes round again.
int64_t stepOf(PHINode &Index, const Loop &L, ScalarEvolution &Evolution) {
  Type *Number = Index.getType();
  if (!Number->isIntegerTy(32) && !Number->isIntegerTy(64))
    return 0;
  const auto *Series = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(&Index));
  if (!Series || Series->getLoop() != &L)
    return 0;
  const auto *Step =
      dyn_cast<SCEVConstant>(Series->getStepRecurrence(Evolution));
  if (!Step || !Step->getAPInt().abs().isPowerOf2() ||
      Step->getAPInt().isMinSignedValue())
    return 0;
  const auto *Most =
      dyn_cast<SCEVConstant>(Evolution.getConstantMaxBackedgeTakenCount(&L));
  bool Fits = Most && Most->getAPInt().getActiveBits() +
                              Step->getAPInt().abs().logBase2() <=
                          Number->getIntegerBitWidth();
  return Fits || Series->hasNoSelfWrap() ? Step->getAPInt().getSExtValue() : 0;
}

} // namespace

Value *SteppedIndex::backEdgeCount(IRBuilderBase &Builder) const {
  Value *Distance =
      Step > 0 ? Builder.CreateSub(End, Start) : Builder.CreateSub(Start, End);
  uint64_t Size = std::abs(Step);
  assert(isPowerOf2_64(Size) && "a shift must do for the division");
  if (IsAhead)
    Distance =
        Builder.CreateSub(Distance, ConstantInt::get(End->getType(), Size));
  if (Size > 1)
    Distance = Builder.CreateLShr(Distance, Log2_64(Size));
  return Builder.CreateZExt(Distance, Builder.getInt64Ty(), "", IsShort);
}

LoopFacts::LoopFacts(Function &F)
    : Dominators(F), Loops(Dominators),
      LibraryFacts(F.getParent()->getTargetTriple()), Library(LibraryFacts),
      Assumptions(F), Evolution(F, Library, Assumptions, Dominators, Loops) {
  for (Loop *L : Loops.getLoopsInPreorder())
    if (!L->getLoopPreheader())
      if (BasicBlock *Added =
              InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, false))
        noteAdded(*Added);
  Cycles.compute(F);
}

const Cycle *LoopFacts::commonCycle(const BasicBlock &A,
                                    const BasicBlock &B) const {
  return Cycles.getSmallestCommonCycle(Cycles.getCycle(&A),
                                       Cycles.getCycle(&B));
}

bool LoopFacts::areInOneCycle(const BasicBlock &A, const BasicBlock &B) const {
  return commonCycle(A, B) != nullptr;
}

uint64_t LoopFacts::bound(const BasicBlock &From, const BasicBlock &To) {
  uint64_t Product = 1;
  for (const Cycle *C = commonCycle(From, To); C; C = C->getParentCycle()) {
    const Loop *L = Loops.getLoopFor(C->getHeader());
    if (!C->isReducible() || !L || L->getHeader() != C->getHeader())
      return 0;
    const auto *Most =
        dyn_cast<SCEVConstant>(Evolution.getConstantMaxBackedgeTakenCount(L));
    if (!Most || Most->getAPInt().getActiveBits() > 32)
      return 0;
    bool Overflows = false;
    Product = SaturatingMultiply(Product, Most->getAPInt().getZExtValue() + 1,
                                 &Overflows);
    if (Overflows)
      return 0;
  }
  return Product;
}

/// Whether L's back edge count is known to be below 2^31.
bool LoopFacts::isShort(const Loop &L) {
  const auto *Most =
      dyn_cast<SCEVConstant>(Evolution.getConstantMaxBackedgeTakenCount(&L));
  return Most && Most->getAPInt().getActiveBits() < 32;
}

bool LoopFacts::isCountable(const Loop &L) {
  if (!L.getLoopLatch() || !L.getLoopPreheader())
    return false;
  const SCEV *Count = Evolution.getBackedgeTakenCount(&L);
  return !isa<SCEVCouldNotCompute>(Count) && !isCostly(Count) &&
         Evolution.getTypeSizeInBits(Count->getType()) <= 64 &&
         SCEVExpander(Evolution, "trips", false)
             .isSafeToExpandAt(Count, L.getLoopPreheader()->getTerminator());
}

/// The loop whose only back edge this is; or null.
const Loop *LoopFacts::loopWithLatch(const BasicBlock &From,
                                     const BasicBlock &To) const {
  const Loop *L = Loops.getLoopFor(&To);
  return L && L->getHeader() == &To && L->getLoopLatch() == &From ? L : nullptr;
}

const Loop *LoopFacts::loopClosedBy(const BasicBlock &From,
                                    const BasicBlock &To) {
  const Loop *L = loopWithLatch(From, To);
  return L && isCountable(*L) ? L : nullptr;
}

const Loop *LoopFacts::loopThatRepeats(const BasicBlock &Block) {
  const Loop *L = Loops.getLoopFor(&Block);
  const auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (!L || !Branch || !Branch->isConditional())
    return nullptr;
  // The back end has sunk compares to their branches.
  const auto *Compare = dyn_cast<ICmpInst>(Branch->getCondition());
  if (!L->isLoopInvariant(Branch->getCondition()) &&
      !(Compare && L->hasLoopInvariantOperands(Compare)))
    return nullptr;
  return L->getExitingBlock() != &Block ? loopThatAlwaysRuns(Block) : nullptr;
}

const Loop *LoopFacts::loopThatAlwaysRuns(const BasicBlock &Block) {
  const Loop *L = Loops.getLoopFor(&Block);
  // An irreducible cycle within the loop is no loop of its own.
  const BasicBlock *Exiting = L ? L->getExitingBlock() : nullptr;
  bool OnceEachTrip = Exiting && Dominators.dominates(&Block, Exiting) &&
                      Cycles.getCycle(&Block)->getHeader() == L->getHeader();
  return OnceEachTrip && isCountable(*L) ? L : nullptr;
}

Value *LoopFacts::expandBackEdgeCount(const Loop &L) {
  const SCEV *Count = Evolution.getBackedgeTakenCount(&L);
  Instruction *At = L.getLoopPreheader()->getTerminator();
  Value *Trips = SCEVExpander(Evolution, "trips", false)
                     .expandCodeFor(Count, Count->getType(), At);
  IRBuilder<> Builder(At);
  return Builder.CreateZExt(Trips, Builder.getInt64Ty(), "",
                            isShort(L) && Count->getType()->isIntegerTy(32));
}

SmallVector<Loop::Edge> LoopFacts::waysOut(const Loop &L) const {
  SmallVector<Loop::Edge> Ways;
  L.getExitEdges(Ways);
  if (Ways.size() > MaxWaysOut || any_of(Ways, [&](Loop::Edge Way) {
        auto [From, To] = Way;
        return !isa<BranchInst>(From->getTerminator()) ||
               (!To->getUniquePredecessor() && areInOneCycle(*From, *To));
      }))
    Ways.clear();
  return Ways;
}

SmallVector<SteppedIndex> LoopFacts::indexOfLoop(const BasicBlock &From,
                                                 const BasicBlock &To) {
  const Loop *L = loopWithLatch(From, To);
  if (!L || !L->getLoopPreheader())
    return {};
  SmallVector<SteppedIndex> Best;
  for (PHINode &Index : L->getHeader()->phis()) {
    int64_t Step = stepOf(Index, *L, Evolution);
    Value *Start = Index.getIncomingValueForBlock(L->getLoopPreheader());
    // A start that is no constant takes a register throughout the loop.
    if (Step == 0 || mayBeUndefined(*Start) ||
        (!Best.empty() && !isa<Constant>(Start)))
      continue;
    Value *Next = Index.getIncomingValueForBlock(&From);
    Best.clear();
    for (auto [Last, After] : waysOut(*L)) {
      bool IsAhead = Dominators.dominates(Next, Last->getTerminator());
      Best.push_back({Last, After, Start, IsAhead ? Next : &Index, Step,
                      IsAhead, isShort(*L)});
    }
  }
  return Best;
}

} // namespace cf::passes
