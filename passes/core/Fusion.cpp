#include "passes/core/Fusion.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace cf::passes {
namespace {

struct Product {
  Instruction *Multiply = nullptr;
  bool IsNegated = false;
};

/// Selection sees one block at a time.
Product productIn(Value *Term, const Instruction &Sum, bool Everywhere) {
  Product Found;
  auto *I = dyn_cast<Instruction>(Term);
  if (I && I->getOpcode() == Instruction::FNeg &&
      I->getParent() == Sum.getParent()) {
    Found.IsNegated = true;
    I = dyn_cast<Instruction>(I->getOperand(0));
  }
  if (I && I->getOpcode() == Instruction::FMul &&
      I->getParent() == Sum.getParent() &&
      (Everywhere || (I->hasAllowContract() && Sum.hasAllowContract())))
    Found.Multiply = I;
  return Found;
}

/// All uses in other blocks go through one copy.
unsigned usesInSelection(const Instruction &I) {
  auto IsLocal = [&](const User *U) {
    return cast<Instruction>(U)->getParent() == I.getParent() &&
           !isa<PHINode>(U);
  };
  return count_if(I.users(), IsLocal) + !all_of(I.users(), IsLocal);
}

void fuse(Instruction &Sum, bool Everywhere) {
  Product Terms[] = {productIn(Sum.getOperand(0), Sum, Everywhere),
                     productIn(Sum.getOperand(1), Sum, Everywhere)};
  // Of two products, the one with fewer uses is fused, and else the first.
  unsigned Side =
      !Terms[0].Multiply ||
      (Terms[1].Multiply && usesInSelection(*Terms[0].Multiply) >
                                usesInSelection(*Terms[1].Multiply));
  auto [Multiply, IsNegated] = Terms[Side];
  if (!Multiply)
    return;

  IRBuilder<> B(&Sum);
  bool Subtracts = Sum.getOpcode() == Instruction::FSub;
  Value *Factor = Multiply->getOperand(0);
  if (IsNegated != (Subtracts && Side == 1))
    Factor = B.CreateFNeg(Factor);
  Value *Addend = Sum.getOperand(1 - Side);
  if (Subtracts && Side == 0)
    Addend = B.CreateFNeg(Addend);
  Value *Fused = B.CreateFMA(Factor, Multiply->getOperand(1), Addend);
  Fused->takeName(&Sum);
  Sum.replaceAllUsesWith(Fused);
  Sum.eraseFromParent();
  if (Multiply->use_empty())
    Multiply->eraseFromParent();
}

bool addsOrSubtracts(const Instruction &I) {
  return I.getOpcode() == Instruction::FAdd ||
         I.getOpcode() == Instruction::FSub;
}

} // namespace

void fuseMultiplyAdds(BasicBlock &Block, bool Everywhere) {
  // The back end combines the last instruction of a block first.
  SmallVector<Instruction *> Sums(
      make_pointer_range(make_filter_range(Block, addsOrSubtracts)));
  for (Instruction *Sum : reverse(Sums))
    fuse(*Sum, Everywhere);
}

bool standsBetweenFused(const Instruction &I) {
  return any_of(
      make_range(I.getIterator(), I.getParent()->end()),
      [&](const Instruction &Sum) {
        return addsOrSubtracts(Sum) && any_of(Sum.operands(), [&](Value *Term) {
                 const Instruction *Multiply =
                     productIn(Term, Sum, /*Everywhere=*/true).Multiply;
                 return Multiply && Multiply->comesBefore(&I);
               });
      });
}

} // namespace cf::passes
