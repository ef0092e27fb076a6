// Leaves a kernel's parameter where the launch put it, if nothing writes to it.
//
// Without __grid_constant__, each thread copies a parameter to its stack once
// the address is needed. That is slow, and the hardware cannot read a tensor
// map from there. Libraries such as CUB write the attribute only for nvcc.

#include "passes/host/HostPasses.h"

#include "passes/core/CallGraph.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cf::passes {
namespace {

/// A tensor copy, or the prefetch or fence of a tensor map.
bool takesTensorMap(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  if (const auto *Ptx = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return Ptx->getAsmString().contains(".tensor");
  return isa<IntrinsicInst>(Call) && calleeName(I).contains(".tensor");
}

bool holdsTensorMap(const Type *T) {
  const auto *Record = dyn_cast<StructType>(T);
  return (Record && Record->hasName() &&
          Record->getName().starts_with("struct.CUtensorMap_st")) ||
         any_of(T->subtypes(), holdsTensorMap);
}

/// What becomes of a parameter's address, in the kernel and in its callees.
class AddressUses {
public:
  explicit AddressUses(const Argument &Parameter) {
    Addresses.insert(&Parameter);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (size_t Next = 0; Next < Addresses.size(); ++Next)
      for (const Use &U : Addresses[Next]->uses())
        visit(U, *cast<Instruction>(U.getUser()));
  }

  bool IsWritten = false;
  bool IsTensorMap = false;
  bool IsPassedOn = false;
  /// It goes where it cannot be followed.
  bool IsLost = false;

private:
  void visit(const Use &U, const Instruction &I) {
    if (const auto *Call = dyn_cast<CallBase>(&I))
      visitCall(U, *Call);
    else if (isa<StoreInst>(I))
      (U.getOperandNo() == 0 ? IsLost : IsWritten) = true;
    else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      IsWritten = true;
    else if (isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst,
                 PtrToIntInst, IntToPtrInst, BinaryOperator>(I))
      Addresses.insert(&I);
    else if (!isa<LoadInst, ICmpInst>(I))
      IsLost = true;
  }

  void visitCall(const Use &U, const CallBase &Call) {
    if (!Call.isArgOperand(&U)) {
      IsLost |= !Call.isDroppable();
      return;
    }
    const unsigned Place = Call.getArgOperandNo(&U);
    const Function *Callee = Call.getCalledFunction();
    if (takesTensorMap(Call)) {
      IsTensorMap = true;
    } else if (isa<MemIntrinsic>(Call)) {
      IsWritten |= Place == 0;
    } else if (Call.isByValArgument(Place)) {
      IsPassedOn = true;
    } else if (Callee && !Callee->isDeclaration() &&
               !Callee->isInterposable() && Place < Callee->arg_size()) {
      IsPassedOn = true;
      Addresses.insert(Callee->getArg(Place));
    } else {
      IsLost = true;
    }
  }

  SetVector<const Value *> Addresses;
};

} // namespace

void keepParametersInPlace(Module &M) {
  if (!M.getTargetTriple().isNVPTX())
    return;
  const bool CopiesTensors = any_of(M, [](const Function &F) {
    return any_of(instructions(F), takesTensorMap);
  });
  for (Function &F : M)
    for (Argument &Parameter : F.args()) {
      if (!isKernel(F) || !Parameter.hasByValAttr())
        continue;
      const AddressUses Uses(Parameter);
      // A copy of a tensor map is sure to fault, so a lost address is no reason
      // to make one. Unoptimised code loses every address.
      const bool MustStay =
          Uses.IsTensorMap || (Uses.IsLost && CopiesTensors &&
                               holdsTensorMap(Parameter.getParamByValType()));
      if (!Uses.IsWritten && (MustStay || (Uses.IsPassedOn && !Uses.IsLost)))
        Parameter.addAttr(Attribute::get(M.getContext(), "nvvm.grid_constant"));
    }
}

} // namespace cf::passes
