#include "passes/numerics/CarriedProducts.h"

#include "passes/core/Debug.h"
#include "passes/core/InlinePtx.h"
#include "passes/numerics/InlineLoops.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cf::passes {
namespace {

Statistic NumSettled("numerics", "carried products settled");

/// Matches inline PTX, as the operators on halves are. The groups are the text
/// before and after the place for a rounding.
const Regex &unroundedProduct() {
  static const Regex Pattern(
      R"(((^|[{;[:space:]])mul)((\.ftz|\.sat)*\.b?f(16|32|64)))");
  return Pattern;
}

bool isProduct(const Instruction &I) {
  return (I.getOpcode() == Instruction::FMul &&
          I.getType()->getScalarSizeInBits() <= 64) ||
         unroundedProduct().match(inlinePtxOf(I));
}

bool isSum(const Instruction &I) {
  static const Regex Unrounded(R"((add|sub)(\.ftz|\.sat)*\.b?f(16|32|64))");
  return I.getOpcode() == Instruction::FAdd ||
         I.getOpcode() == Instruction::FSub || Unrounded.match(inlinePtxOf(I));
}

/// These instructions become moves, or a sign that ptxas folds into the fused
/// instruction.
bool passesValueOn(const Instruction &I) {
  return isa<PHINode, BitCastInst, FreezeInst, UnaryOperator, InsertElementInst,
             ExtractElementInst, ShuffleVectorInst, InsertValueInst,
             ExtractValueInst>(I) ||
         inlinePtxOf(I).ltrim("{ ").starts_with("neg.");
}

bool startsTrip(const Instruction &I, const CycleInfo &Cycles) {
  const Cycle *Inside = Cycles.getCycle(I.getParent());
  return isa<PHINode>(I) && Inside && Inside->isEntry(I.getParent());
}

/// Whether Product reaches a sum across a loop's edge.
bool isCarriedToSum(Instruction &Product, FunctionAnalysisManager &Analyses) {
  Function &F = *Product.getFunction();
  const CycleInfo &Cycles = Analyses.getResult<CycleAnalysis>(F);
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  ScalarEvolution &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
  // ptxas may unroll the whole of a loop whose trips it knows.
  auto MayVanish = [&](const Instruction &In, const Instruction &Out) {
    const Loop *L = Loops.getLoopFor(In.getParent());
    return L && !L->contains(&Out) &&
           Evolution.getSmallConstantTripCount(L) != 0;
  };

  // The instructions that hold the product, and whether an edge has carried it.
  SetVector<PointerIntPair<const Instruction *, 1, bool>> Holders;
  Holders.insert({&Product, false});
  for (size_t Next = 0; Next < Holders.size(); ++Next)
    for (const User *By : Holders[Next].getPointer()->users()) {
      const auto &I = *cast<Instruction>(By);
      const bool IsCarried = Holders[Next].getInt() || startsTrip(I, Cycles);
      if (isSum(I) &&
          (IsCarried || MayVanish(Product, I) || MayVanish(I, Product)))
        return true;
      if (passesValueOn(I))
        Holders.insert({&I, IsCarried});
    }
  return false;
}

void setText(CallBase &Call, StringRef Text) {
  const auto *Old = cast<InlineAsm>(Call.getCalledOperand());
  Call.setCalledOperand(InlineAsm::get(Old->getFunctionType(), Text,
                                       Old->getConstraintString(),
                                       Old->hasSideEffects()));
}

void roundInlineProducts(CallInst &Call) {
  std::string Text = inlinePtxOf(Call).str();
  while (unroundedProduct().match(Text))
    Text = unroundedProduct().sub(R"(\1.rn\3)", Text);
  setText(Call, Text);
}

Value *roundedProduct(IRBuilderBase &Builder, Value *Left, Value *Right) {
  Type *Own = Left->getType();
  if (const auto *Vector = dyn_cast<FixedVectorType>(Own)) {
    Value *All = PoisonValue::get(Own);
    for (uint64_t At = 0; At < Vector->getNumElements(); ++At)
      All = Builder.CreateInsertElement(
          All,
          roundedProduct(Builder, Builder.CreateExtractElement(Left, At),
                         Builder.CreateExtractElement(Right, At)),
          At);
    return All;
  }
  if (Own->isDoubleTy())
    return Builder.CreateIntrinsic(Intrinsic::nvvm_mul_rn_d, {Left, Right});
  const bool Flushes = Builder.GetInsertBlock()
                           ->getParent()
                           ->getDenormalMode(APFloat::IEEEsingle())
                           .Output == DenormalMode::PreserveSign;
  // The product of two narrower numbers is exact as a float.
  Type *Float = Builder.getFloatTy();
  return Builder.CreateFPTrunc(
      Builder.CreateIntrinsic(Flushes ? Intrinsic::nvvm_mul_rn_ftz_f
                                      : Intrinsic::nvvm_mul_rn_f,
                              {Builder.CreateFPExt(Left, Float),
                               Builder.CreateFPExt(Right, Float)}),
      Own);
}

} // namespace

PreservedAnalyses
SettleCarriedProducts::run(Function &F, FunctionAnalysisManager &Analyses) {
  if (!F.getParent()->getTargetTriple().isNVPTX())
    return PreservedAnalyses::all();
  SmallVector<Instruction *> Products;
  for (Instruction &I : instructions(F))
    if (isProduct(I) && isCarriedToSum(I, Analyses))
      Products.push_back(&I);
    else if (StringRef Text = inlinePtxOf(I); Text.contains("mul"))
      setText(cast<CallBase>(I), roundCarriedInside(Text));
  if (Products.empty())
    return PreservedAnalyses::all();

  for (Instruction *Product : Products) {
    ++NumSettled;
    CF_DEBUG("numerics", "{}: a loop carries a product of {} to a sum",
             F.getName(), Product->getParent()->getName());
    if (auto *Call = dyn_cast<CallInst>(Product)) {
      roundInlineProducts(*Call);
      continue;
    }
    IRBuilder<> Builder(Product);
    // Sums in the product's own block keep it: the back end fuses those itself.
    Product->replaceUsesWithIf(
        roundedProduct(Builder, Product->getOperand(0), Product->getOperand(1)),
        [&](const Use &U) {
          const auto *By = cast<Instruction>(U.getUser());
          return !Product->hasAllowContract() ||
                 By->getParent() != Product->getParent() ||
                 !(isSum(*By) && isa<BinaryOperator>(By));
        });
    if (Product->use_empty())
      Product->eraseFromParent();
  }
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}

} // namespace cf::passes
