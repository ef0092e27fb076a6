// Puts variables and accesses into the address spaces that nvcc gives them.

#include "passes/nvcc/NvccPasses.h"

#include "passes/core/Annotations.h"
#include "passes/core/CallGraph.h"
#include "passes/core/DynamicShared.h"
#include "passes/core/InlinePtx.h"
#include "passes/core/Options.h"

#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace cf::passes::nvcc {
namespace {

/// clang only ever uses a variable through a cast to the generic space.
bool isOnlyUsedGenerically(GlobalVariable &Variable) {
  Variable.removeDeadConstantUsers();
  return all_of(Variable.users(), [](const User *By) {
    return isa<ConstantExpr>(By) && isa<AddrSpaceCastOperator>(By);
  });
}

void moveToGlobalMemory(GlobalVariable &Old) {
  auto *New = new GlobalVariable(
      *Old.getParent(), Old.getValueType(), Old.isConstant(), Old.getLinkage(),
      Old.hasInitializer() ? Old.getInitializer() : nullptr, "", &Old,
      Old.getThreadLocalMode(), ADDRESS_SPACE_GLOBAL);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  New->setComdat(Old.getComdat());
  New->takeName(&Old);
  for (User *Cast : Old.users())
    Cast->replaceAllUsesWith(
        ConstantExpr::getAddrSpaceCast(New, Cast->getType()));
  Old.removeDeadConstantUsers();
  Old.eraseFromParent();
}

/// Whether V is, or holds, the generic address of something in Spaces.
bool isGenericAddress(const Value &V, ArrayRef<unsigned> Spaces) {
  if (const auto *Cast = dyn_cast<AddrSpaceCastOperator>(&V))
    return is_contained(Spaces, Cast->getSrcAddressSpace());
  return isa<ConstantExpr, ConstantAggregate>(V) &&
         any_of(cast<User>(V).operand_values(), [&](const Value *Part) {
           return isGenericAddress(*Part, Spaces);
         });
}

/// Whether F may put an address into memory that is not of global memory.
bool leaksOtherAddress(const Function &F) {
  constexpr unsigned Others[] = {ADDRESS_SPACE_SHARED, ADDRESS_SPACE_LOCAL,
                                 ADDRESS_SPACE_SHARED_CLUSTER,
                                 ADDRESS_SPACE_PARAM};
  auto Leaks = [](const Value &Address) {
    return capturesAnyProvenance(PointerMayBeCaptured(
        &Address, true, CaptureComponents::Provenance, capturesAnything, 4096));
  };
  if (any_of(F.args(),
             [&](const Argument &A) { return A.hasByValAttr() && Leaks(A); }))
    return true;
  return any_of(instructions(F), [&](const Instruction &I) {
    if (isa<AllocaInst>(I) || isGenericAddress(I, Others))
      return Leaks(I);
    return inlinePtxOf(I).contains("cvta") ||
           any_of(I.operand_values(), [&](const Value *Operand) {
             return isa<Constant>(Operand) &&
                    isGenericAddress(*Operand, Others);
           });
  });
}

/// The address of a constant outlives the kernel that stores it.
bool takesConstantAddress(const Module &M) {
  auto Is = [](const Value *V) {
    return isGenericAddress(*V, ADDRESS_SPACE_CONST);
  };
  return any_of(M.globals(),
                [&](const GlobalVariable &Variable) {
                  return !Variable.getName().starts_with("llvm.") &&
                         Variable.hasInitializer() &&
                         Is(Variable.getInitializer());
                }) ||
         any_of(M, [&](const Function &F) {
           return any_of(instructions(F), [&](const Instruction &I) {
             return Is(&I) || any_of(I.operand_values(), Is);
           });
         });
}

void markAsGlobal(LoadInst &Pointer) {
  IRBuilder<> Builder(Pointer.getNextNode());
  Builder.SetCurrentDebugLocation(Pointer.getDebugLoc());
  Value *Global = Builder.CreateAddrSpaceCast(
      &Pointer, Builder.getPtrTy(ADDRESS_SPACE_GLOBAL));
  Pointer.replaceUsesWithIf(
      Builder.CreateAddrSpaceCast(Global, Pointer.getType()),
      [&](const Use &U) { return U.getUser() != Global; });
}

} // namespace

/// clang makes every const variable `__constant__`. There a table is limited to
/// 64 KiB, and lanes that read different entries take turns. The prelude
/// annotates those that the program itself declares so.
void placeVariables(Module &M) {
  SmallPtrSet<const Value *, 8> Declared;
  for (const Annotation &Found : takeAnnotations(M, "__cf_constant"))
    Declared.insert(Found.Subject);
  for (GlobalVariable &Variable : make_early_inc_range(M.globals())) {
    const unsigned Space = Variable.getAddressSpace();
    // Programs declare dynamic shared memory as bytes, and put vectors there.
    if (isDynamicShared(Variable))
      Variable.setAlignment(
          std::max(Variable.getAlign().valueOrOne(), Align(16)));
    // Other files of relocatable code expect a variable where clang puts it.
    if (Space == ADDRESS_SPACE_CONST && Variable.isConstant() &&
        !Variable.isDeclaration() && !Declared.contains(&Variable) &&
        (Variable.hasLocalLinkage() || !options::Relocatable) &&
        isOnlyUsedGenerically(Variable))
      moveToGlobalMemory(Variable);
  }
}

/// A pointer that a kernel loads leads to global memory, unless this very
/// kernel has stored an address of another kind. Needs the whole program.
void markGlobalPointers(Module &M) {
  if (takesConstantAddress(M))
    return;
  auto MeetsOthers = [](const Function &F) {
    return !isKernel(F) || any_of(instructions(F), callsListedCode);
  };
  SmallPtrSet<const Function *, 8> Leaking;
  bool CallsLeak = false;
  for (const Function &F : M)
    if (leaksOtherAddress(F)) {
      Leaking.insert(&F);
      CallsLeak |= MeetsOthers(F);
    }
  for (Function &F : M) {
    if (Leaking.contains(&F) || (CallsLeak && MeetsOthers(F)))
      continue;
    for (Instruction &I : instructions(F))
      if (isa<LoadInst>(I) && I.getType()->isPointerTy() &&
          I.getType()->getPointerAddressSpace() == ADDRESS_SPACE_GENERIC &&
          any_of(I.users(), [&](const User *By) {
            return isa<GetElementPtrInst, PHINode, SelectInst>(By) ||
                   getLoadStorePointerOperand(By) == &I;
          }))
        markAsGlobal(cast<LoadInst>(I));
  }
}

} // namespace cf::passes::nvcc
