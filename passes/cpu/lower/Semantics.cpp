// Makes plain IR compute on the host what it would on a GPU. Counts can only
// match if every value that feeds a branch does.

#include "passes/cpu/core/Numbers.h"
#include "passes/cpu/lower/Lowering.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cf::passes::cpu {
namespace {

//===--- Undefined cases --------------------------------------------------===//

Value *replacementFor(IRBuilderBase &B, Instruction &I) {
  Value *First = I.getNumOperands() > 0 ? I.getOperand(0) : nullptr;
  switch (I.getOpcode()) {
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    if (computeKnownBits(I.getOperand(1), I.getDataLayout())
            .getMaxValue()
            .ult(I.getType()->getScalarSizeInBits()))
      return nullptr;
    return shift(B, cast<BinaryOperator>(I).getOpcode(), First,
                 I.getOperand(1));
  case Instruction::UDiv:
  case Instruction::SDiv:
  case Instruction::URem:
  case Instruction::SRem:
    if (auto *Divisor = dyn_cast<ConstantInt>(I.getOperand(1));
        Divisor && !Divisor->isZero() && !Divisor->isMinusOne())
      return nullptr;
    return divide(B, cast<BinaryOperator>(I).getOpcode(), First,
                  I.getOperand(1));
  case Instruction::FPToSI:
  case Instruction::FPToUI: {
    // The narrowest register has 16 bits.
    Type *Register = I.getType()->getWithNewBitWidth(
        std::max(16U, I.getType()->getScalarSizeInBits()));
    return B.CreateTrunc(floatToInteger(B, First, Register, isa<FPToSIInst>(I)),
                         I.getType());
  }
  default:
    return nullptr;
  }
}

/// The back end makes one masked access of neighbours that have a gap between
/// them, so the mask is a constant.
void splitMaskedAccess(LoweredFunction &Code, IntrinsicInst &Call) {
  bool Stores = Call.getIntrinsicID() == Intrinsic::masked_store;
  Value *Data = Call.getArgOperand(Stores ? 0 : 2);
  Value *Start = Call.getArgOperand(Stores);
  auto *Mask = dyn_cast<Constant>(Call.getArgOperand(Stores + 1));
  if (!Mask)
    return Code.Lines.reject(Call, "an access with a variable mask");
  auto *Whole = cast<FixedVectorType>(Data->getType());
  Type *Lane = Whole->getElementType();
  IRBuilder<> B(&Call);
  for (unsigned I = 0; I < Whole->getNumElements(); ++I) {
    if (!Mask->getAggregateElement(I)->isOneValue())
      continue;
    Value *Place = B.CreateConstGEP1_32(Lane, Start, I);
    if (Stores)
      B.CreateStore(B.CreateExtractElement(Data, I), Place);
    else
      Data = B.CreateInsertElement(Data, B.CreateLoad(Lane, Place), I);
  }
  if (!Stores)
    Call.replaceAllUsesWith(Data);
  Call.eraseFromParent();
}

void pinIntrinsic(LoweredFunction &Code, IntrinsicInst &Call) {
  auto Become = [&](Intrinsic::ID Other) {
    Call.setCalledFunction(Intrinsic::getOrInsertDeclaration(
        Call.getModule(), Other, Call.getType()));
  };
  switch (Call.getIntrinsicID()) {
  case Intrinsic::masked_load:
  case Intrinsic::masked_store:
    splitMaskedAccess(Code, Call);
    break;
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
  case Intrinsic::abs:
    Call.setArgOperand(1, ConstantInt::getFalse(Call.getContext()));
    break;
  case Intrinsic::fmuladd:
    Become(Intrinsic::fma);
    break;
  // A GPU puts -0 below 0.
  case Intrinsic::minnum:
    Become(Intrinsic::minimumnum);
    break;
  case Intrinsic::maxnum:
    Become(Intrinsic::maximumnum);
    break;
  case Intrinsic::assume:
  case Intrinsic::experimental_noalias_scope_decl:
    Call.eraseFromParent();
    break;
  default:
    break;
  }
}

void pinAccess(Instruction &I) {
  // A CTA's threads share one host thread, and all wider scopes are the host's.
  if (std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I)) {
    bool IsLocal = isa<FenceInst>(I) &&
                   (*Scope == SyncScope::SingleThread ||
                    I.getContext().getSyncScopeName(*Scope) == "block");
    setAtomicSyncScopeID(&I,
                         IsLocal ? SyncScope::SingleThread : SyncScope::System);
  }
}

void checkStack(LoweredFunction &Code) {
  BasicBlock *Body = Code.prologueEnd()->getSuccessor(0);
  IRBuilder<> B(&*Body->getFirstInsertionPt());
  auto Located = find_if(instructions(Code.F), [](const Instruction &I) {
    return I.getDebugLoc() && I.getDebugLoc().getLine() != 0;
  });
  Value *Limit =
      Code.threadField(B.getPtrTy(), offsetof(abi::cpu::Thread, StackLimit));
  Value *Overflows = B.CreateICmpULT(B.CreateStackSave(), Limit);
  DebugLoc Line =
      Located == inst_end(Code.F) ? DebugLoc() : Located->getDebugLoc();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Overflows, B.GetInsertPoint(),
                                             /*Unreachable=*/true));
  B.SetCurrentDebugLocation(Line);
  Code.stop(B, abi::cpu::Stop::StackOverflow);
}

} // namespace

void pinSemantics(LoweredFunction &Code) {
  DebugLoc LastPlace;
  for (Instruction &I : make_early_inc_range(instructions(Code.F))) {
    // The loop that the back end makes of a memcpy has no place of its own.
    if (I.getDebugLoc())
      LastPlace = I.getDebugLoc();
    else if (isa<LoadInst, StoreInst>(I))
      I.setDebugLoc(LastPlace);
    auto *Or = dyn_cast<PossiblyDisjointInst>(&I);
    bool IsSum = Or && Or->isDisjoint();
    I.dropPoisonGeneratingAnnotations();
    I.dropUnknownNonDebugMetadata({LLVMContext::MD_prof});
    if (isa<FPMathOperator>(I))
      I.copyFastMathFlags(FastMathFlags());
    pinAccess(I);

    IRBuilder<> B(&I);
    if (isa<UnreachableInst>(I)) {
      Code.stop(B, abi::cpu::Stop::Unreachable);
    } else if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
      pinIntrinsic(Code, *Call);
    } else if (IsSum) {
      // Indices are easier to follow as the sums that they were.
      I.replaceAllUsesWith(B.CreateAdd(I.getOperand(0), I.getOperand(1)));
      I.eraseFromParent();
    } else if (Value *Pinned = replacementFor(B, I)) {
      I.replaceAllUsesWith(Pinned);
      I.eraseFromParent();
    }
  }
  if (!Code.IsKernel)
    checkStack(Code);
}

} // namespace cf::passes::cpu
