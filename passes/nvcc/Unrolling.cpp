// Unrolls loops as far as nvcc does. The limits are read off nvcc 13's PTX for
// loops of rising size, and are in instructions after unrolling.

#include "passes/nvcc/NvccPasses.h"

#include "passes/core/CallGraph.h"
#include "passes/core/Debug.h"
#include "passes/core/InlinePtx.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace cf::passes::nvcc {
namespace {

constexpr uint64_t MostFully = 450, MostPartly = 200;
/// For a loop that indexes a local array, which then fits into registers.
constexpr uint64_t MostForArray = 4'000, MostArrayBytes = 2'048;
/// For `#pragma unroll`, without such an array and with one.
constexpr uint64_t MostOnRequest = 30'000, MostOnRequestForArray = 200'000;
/// Copies of the body, if the trips are known, and if they are not.
constexpr unsigned MostKnownCopies = 16, MostCopies = 4;

constexpr const char *Enabled = "llvm.loop.unroll.enable";
constexpr const char *Counted = "llvm.loop.unroll.count";
constexpr const char *SignedStride = "counterflow.signed_stride";

/// Leaves out the step, the test and the branch, which unrolling removes.
uint64_t bodySizeOf(const Loop &L) {
  uint64_t Size = 0;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      Size += sizeOf(I);
  return std::max<uint64_t>(Size, 4) - 3;
}

bool indexesLocalArray(const Loop &L) {
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (!isa<GetElementPtrInst>(I) || L.hasLoopInvariantOperands(&I))
        continue;
      SmallVector<const Value *> Objects;
      getUnderlyingObjects(&I, Objects);
      for (const Value *Object : Objects)
        if (const auto *Array = dyn_cast<AllocaInst>(Object))
          if (std::optional<TypeSize> Bytes =
                  Array->getAllocationSize(I.getDataLayout());
              Bytes && *Bytes <= MostArrayBytes)
            return true;
    }
  return false;
}

/// The least number of trips at which one of the loop's exits is taken, or 0.
unsigned knownTripsOf(const Loop &L, ScalarEvolution &Evolution) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  unsigned Least = 0;
  for (const BasicBlock *Block : Exiting)
    if (unsigned Trips = Evolution.getSmallConstantTripCount(&L, Block))
      Least = Least == 0 ? Trips : std::min(Least, Trips);
  return Least;
}

/// Replaces the loop's wishes about unrolling with this one, or with none.
void setRequest(Loop &L, const char *Request) {
  LLVMContext &Context = L.getHeader()->getContext();
  SmallVector<MDNode *> Added;
  if (Request)
    Added.push_back(MDNode::get(Context, MDString::get(Context, Request)));
  L.setLoopID(makePostTransformationMetadata(Context, L.getLoopID(),
                                             {"llvm.loop.unroll."}, Added));
}

bool isCopyable(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return true;
  // A lane's trips must not be parted by what is left over.
  return !Call->cannotDuplicate() && !declaresOpenly(I) &&
         calleeName(I) != "llvm.nvvm.activemask" &&
         !inlinePtxOf(I).contains("activemask");
}

bool isRealCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call);
}

template <class Test> bool anyInstructionOf(const Loop &L, const Test &Holds) {
  return any_of(L.blocks(),
                [&](const BasicBlock *Block) { return any_of(*Block, Holds); });
}

bool hasVariableStride(const Loop &L, ScalarEvolution &Evolution) {
  const SCEV *Trips = Evolution.getBackedgeTakenCount(&L);
  return !isa<SCEVCouldNotCompute>(Trips) &&
         SCEVExprContains(Trips, [](const SCEV *Part) {
           const auto *Division = dyn_cast<SCEVUDivExpr>(Part);
           return Division && !isa<SCEVConstant>(Division->getRHS());
         });
}

/// How many copies of its body a loop without `#pragma unroll N` gets.
unsigned copiesFor(const Loop &L, ScalarEvolution &Evolution) {
  if (!L.isInnermost() || anyInstructionOf(L, isRealCall) ||
      (hasVariableStride(L, Evolution) &&
       !getBooleanLoopAttribute(&L, SignedStride)))
    return 1;
  const unsigned Trips = knownTripsOf(L, Evolution);
  const unsigned AtMost = Evolution.getSmallConstantMaxTripCount(&L);
  if (Trips == 0 && AtMost != 0 && AtMost < MostCopies)
    return 1;
  const uint64_t Fitting = bit_floor(MostPartly / bodySizeOf(L));
  const unsigned Dividing = Trips == 0 ? 1 : MinAlign(Trips, MostKnownCopies);
  return std::min<uint64_t>(Fitting, Dividing > 1 ? Dividing : MostCopies);
}

} // namespace

/// nvcc unrolls `i += stride` for an int, but not `i += blockDim.x`, which may
/// wrap. Later on, LLVM has often proved that it does not.
bool noteSignedStrides(Function &F, FunctionAnalysisManager &Analyses) {
  for (Loop *L : Analyses.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    for (PHINode &Index : L->getHeader()->phis())
      for (const Value *Next : Index.incoming_values())
        if (const auto *Step = dyn_cast<OverflowingBinaryOperator>(Next);
            Step && Step->hasNoSignedWrap() && Step->getOperand(0) == &Index &&
            !isa<Constant>(Step->getOperand(1)) &&
            L->isLoopInvariant(Step->getOperand(1)))
          addStringMetadataToLoop(L, SignedStride, 1);
  return false;
}

bool requestFullUnrolling(Loop &L, ScalarEvolution &Evolution) {
  if ((hasUnrollTransformation(&L) & TM_Disable) != 0 ||
      getOptionalIntLoopAttribute(&L, Counted))
    return false;
  const unsigned Trips = knownTripsOf(L, Evolution);
  const unsigned AtMost = Evolution.getSmallConstantMaxTripCount(&L);
  if (Trips == 0 && AtMost == 0)
    return false;
  const bool HasArray = indexesLocalArray(L);
  uint64_t Limit = HasArray ? MostForArray : MostFully;
  if (getBooleanLoopAttribute(&L, Enabled))
    Limit = HasArray ? MostOnRequestForArray : MostOnRequest;
  else if (Trips == 0 && !HasArray)
    return false;
  const uint64_t Size = bodySizeOf(L) * (Trips != 0 ? Trips : AtMost);
  CF_DEBUG("nvcc", "{}: {} would have {} instructions, and may have {}",
           L.getHeader()->getParent()->getName(), L.getName(), Size, Limit);
  if (Size > Limit || !L.isLoopSimplifyForm())
    return false;
  // Only the second makes LLVM unroll to a bound: -unroll-max-upperbound.
  setRequest(L, Trips != 0 ? "llvm.loop.unroll.full" : Enabled);
  return true;
}

/// Unlike LLVM, nvcc also unrolls loops with barriers, shuffles or inline PTX.
/// ptxas may unroll the result further, unless the program chose the factor.
bool unrollPartly(Function &F, FunctionAnalysisManager &Analyses) {
  LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  if (Loops.empty())
    return false;
  auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
  auto &Assumptions = Analyses.getResult<AssumptionAnalysis>(F);
  for (Loop *Outermost : to_vector(Loops)) {
    simplifyLoop(Outermost, &Dominators, &Loops, &Evolution, &Assumptions,
                 nullptr, false);
    formLCSSARecursively(*Outermost, Dominators, &Loops, &Evolution);
  }

  const SmallVector<Loop *, 4> OuterFirst = Loops.getLoopsInPreorder();
  for (Loop *L : reverse(OuterFirst)) {
    if ((hasUnrollTransformation(L) & TM_Disable) != 0)
      continue;
    const unsigned Trips = knownTripsOf(*L, Evolution);
    if (requestFullUnrolling(*L, Evolution) && Trips != 0)
      continue;
    const std::optional<int> Chosen = getOptionalIntLoopAttribute(L, Counted);
    const unsigned Copies = Chosen ? *Chosen : copiesFor(*L, Evolution);
    if (Copies < 2 || (Trips != 0 && Copies >= Trips) ||
        anyInstructionOf(*L, std::not_fn(isCopyable)))
      continue;

    UnrollLoopOptions Options{};
    Options.Count = Copies;
    Options.Force = Chosen.has_value();
    Options.Runtime =
        Trips == 0 && Evolution.getSmallConstantTripMultiple(L) % Copies != 0;
    Options.AllowExpensiveTripCount = true;
    Options.UnrollRemainder = !L->isOutermost();
    if (UnrollLoop(L, Options, &Loops, &Evolution, &Dominators, &Assumptions,
                   &Analyses.getResult<TargetIRAnalysis>(F),
                   &Analyses.getResult<OptimizationRemarkEmitterAnalysis>(F),
                   true, nullptr, &Analyses.getResult<AAManager>(F)) ==
        LoopUnrollResult::PartiallyUnrolled)
      setRequest(*L, Chosen ? "llvm.loop.unroll.disable" : nullptr);
  }
  return true;
}

/// ptxas unrolls a loop only if its back edge is the taken side of a branch.
bool branchBackOnTrue(Function &F, FunctionAnalysisManager &Analyses) {
  for (const Loop *L : Analyses.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (BasicBlock *Latch = L->getLoopLatch())
      if (auto *Branch = dyn_cast<BranchInst>(Latch->getTerminator());
          Branch && Branch->isConditional() &&
          Branch->getSuccessor(1) == L->getHeader()) {
        IRBuilder<> Builder(Branch);
        InvertBranch(Branch, Builder);
      }
  return true;
}

} // namespace cf::passes::nvcc
