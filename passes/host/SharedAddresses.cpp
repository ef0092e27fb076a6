// Local arrays and structures that start with the addresses of shared
// variables:
//
//   float *Buffers[] = {Front, Back};
//
// clang copies them from a constant, and PTX has no such constants. So each
// function that uses one builds its own.

#include "passes/host/HostPasses.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cf::passes {
namespace {

bool holdsSharedAddress(const Value *Part) {
  if (auto *Global = dyn_cast<GlobalValue>(Part))
    return Global->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  return isa<ConstantAggregate, ConstantExpr>(Part) &&
         any_of(cast<User>(Part)->operand_values(), holdsSharedAddress);
}

void storeParts(IRBuilder<> &Builder, Constant *Part, Value *To) {
  Type *Whole = Part->getType();
  if (!Whole->isAggregateType()) {
    Builder.CreateAlignedStore(Part, To, Align(1));
    return;
  }
  for (unsigned At = 0; Constant *Element = Part->getAggregateElement(At); ++At)
    storeParts(Builder, Element,
               Builder.CreateConstInBoundsGEP2_32(Whole, To, 0, At));
}

} // namespace

void localizeSharedAddresses(Module &M) {
  if (!M.getTargetTriple().isNVPTX())
    return;
  for (GlobalVariable &Table : make_early_inc_range(M.globals())) {
    if (!Table.hasPrivateLinkage() || !Table.isConstant() ||
        Table.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_GENERIC ||
        !holdsSharedAddress(Table.getInitializer()))
      continue;
    convertUsersOfConstantsToInstructions({&Table});
    DenseMap<Function *, AllocaInst *> Copies;
    for (Use &U : make_early_inc_range(Table.uses())) {
      auto *At = dyn_cast<Instruction>(U.getUser());
      if (!At)
        continue;
      AllocaInst *&Copy = Copies[At->getFunction()];
      if (!Copy) {
        BasicBlock &Entry = At->getFunction()->getEntryBlock();
        IRBuilder<> Builder(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
        Copy = Builder.CreateAlloca(Table.getValueType());
        Copy->setAlignment(
            std::max(Copy->getAlign(), Table.getAlign().valueOrOne()));
        storeParts(Builder, Table.getInitializer(), Copy);
      }
      U.set(Copy);
    }
    if (Table.use_empty())
      Table.eraseFromParent();
  }
}

} // namespace cf::passes
