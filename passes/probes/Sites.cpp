#include "passes/probes/Sites.h"

#include "passes/core/CallGraph.h"
#include "passes/core/InlinePtx.h"
#include "passes/core/Markers.h"
#include "passes/probes/PtxSites.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cf::passes {
namespace {

/// Whether a hook can have it as words.
bool isPlain(const Type &T, const DataLayout &Layout) {
  return (T.isIntOrIntVectorTy() || T.isFPOrFPVectorTy() || T.isPointerTy()) &&
         Layout.getTypeStoreSize(const_cast<Type *>(&T)) <=
             probe::abi::WordsOfValue * sizeof(uint32_t);
}

void setShape(IrSite &Site, unsigned Index, Type *T) {
  const Type *Element = T->getScalarType();
  using enum probe::Type;
  Site.Facts.setShape(Index,
                      Element->isHalfTy()     ? F16
                      : Element->isBFloatTy() ? BF16
                      : Element->isFloatTy()  ? F32
                      : Element->isDoubleTy() ? F64
                                              : Site.OfIntegers,
                      Site.At->getDataLayout().getTypeStoreSize(T));
}

void setAccess(IrSite &Site, probe::Class Is, Value *Pointer, uint64_t Bytes) {
  Site.Facts.Is = Is;
  Site.Address = Pointer;
  Site.Facts.Width = Bytes;
  switch (Pointer->getType()->getPointerAddressSpace()) {
  case NVPTXAS::ADDRESS_SPACE_GLOBAL:
    Site.Facts.Space = probe::Global;
    break;
  case NVPTXAS::ADDRESS_SPACE_SHARED:
  case NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER:
    Site.Facts.Space = probe::Shared;
    break;
  case NVPTXAS::ADDRESS_SPACE_CONST:
    Site.Facts.Space = probe::Constant;
    break;
  case NVPTXAS::ADDRESS_SPACE_LOCAL:
    Site.Facts.Space = probe::Local;
    break;
  default:
    Site.Facts.Space = probe::Generic;
  }
}

void classifyCall(IrSite &Site, CallBase &Call) {
  const StringRef Name = calleeName(Call);
  if (!isa<IntrinsicInst>(Call)) {
    Site.Facts.Is = probe::Call;
    return;
  }
  Site.Facts.Opcode = Name.drop_front(StringRef("llvm.").size());
  if (Name.starts_with("llvm.nvvm.atomic."))
    setAccess(Site, probe::Atomic, Call.getArgOperand(0),
              Call.getDataLayout().getTypeStoreSize(Call.getType()));
  else if (Name.starts_with("llvm.nvvm.ldu.") ||
           Name.starts_with("llvm.nvvm.ldmatrix."))
    setAccess(Site, probe::Load, Call.getArgOperand(0),
              Call.getDataLayout().getTypeStoreSize(Call.getType()));
  else if (Name.starts_with("llvm.nvvm.bar"))
    Site.Facts.Is = probe::Barrier;
  else if (!Call.doesNotAccessMemory() || Call.arg_empty() ||
           Call.getArgOperand(0)->getType() != Call.getType())
    Site.Facts.Is = probe::Other;
  else
    Site.Facts.Is =
        Call.getType()->isFPOrFPVectorTy() ? probe::Float : probe::Integer;
}

void classify(IrSite &Site, Instruction &I) {
  const auto BytesOf = [&](const Value *V) {
    return I.getDataLayout().getTypeStoreSize(V->getType());
  };
  if (auto *Read = dyn_cast<LoadInst>(&I)) {
    if (Read->getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_PARAM)
      setAccess(Site, probe::Load, Read->getPointerOperand(), BytesOf(Read));
  } else if (auto *Write = dyn_cast<StoreInst>(&I)) {
    setAccess(Site, probe::Store, Write->getPointerOperand(),
              BytesOf(Write->getValueOperand()));
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    setAccess(Site, probe::Atomic, I.getOperand(0), BytesOf(I.getOperand(1)));
  } else if (I.isTerminator()) {
    Site.Facts.Is = probe::Branch;
    Site.Guard = isa<BranchInst>(I) ? I.getOperand(0) : nullptr;
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    classifyCall(Site, *Call);
  } else if (I.isBinaryOp() || I.isUnaryOp()) {
    Site.Facts.Is =
        I.getType()->isFPOrFPVectorTy() ? probe::Float : probe::Integer;
  }
}

bool becomesCode(const Instruction &I) {
  if (const auto *Jump = dyn_cast<BranchInst>(&I))
    return Jump->isConditional();
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return !Call->isAssumeLikeIntrinsic() &&
           !calleeName(I).starts_with("llvm.nvvm.internal.");
  return !isa<PHINode, AllocaInst, ReturnInst, UnreachableInst, BitCastInst,
              FreezeInst, ExtractValueInst, InsertValueInst>(I) &&
         !isMarker(I);
}

bool isConstantNan(const Value *V) {
  return isa<ConstantFP>(V) && cast<ConstantFP>(V)->isNaN();
}

/// That is how libdevice answers a bad argument. The operand is what it would
/// give with 0 for each such NaN.
IrSite choiceOfNan(IrSite Site, Instruction &Choice) {
  Instruction *Without = Choice.clone();
  Without->insertBefore(Choice.getIterator());
  for (Use &Operand : Without->operands())
    if (isConstantNan(Operand))
      Operand = Constant::getNullValue(Choice.getType());
  if (isa<PHINode>(Choice)) {
    Site.At =
        new FreezeInst(Without, "", Choice.getParent()->getFirstNonPHIIt());
    Site.At->setDebugLoc(Choice.getDebugLoc());
    Choice.replaceAllUsesWith(Site.At);
    Site.At->setOperand(0, &Choice);
  }
  Site.Facts.Is = probe::Float;
  Site.addResult();
  Site.addOperand(Without);
  return Site;
}

/// Name has what follows `llvm.nvvm.cp.async.`, as `ca.shared.global.4.s`.
SmallVector<IrSite, 1> sitesOfCopy(IrSite Site, CallBase &Copy,
                                   StringRef Name) {
  uint64_t Bytes = 0;
  Name.split("global.").second.consumeInteger(10, Bytes);
  Site.Facts.Opcode = "cp.async";
  SmallVector<IrSite, 1> Both(2, Site);
  setAccess(Both[0], probe::Load, Copy.getArgOperand(1), Bytes);
  setAccess(Both[1], probe::Store, Copy.getArgOperand(0), Bytes);
  if (Copy.arg_size() > 2)
    Both[0].Guard = IRBuilder<>(&Copy).CreateIsNotNull(Copy.getArgOperand(2));
  return Both;
}

} // namespace

Type *plainTypeOf(const Instruction &I) {
  Type *T =
      isa<AtomicCmpXchgInst>(I) ? I.getOperand(1)->getType() : I.getType();
  if (auto *Parts = dyn_cast<StructType>(T);
      Parts && Parts->containsHomogeneousTypes() &&
      (T->getStructElementType(0)->isFloatingPointTy() ||
       T->getStructElementType(0)->isIntegerTy()))
    T = FixedVectorType::get(Parts->getElementType(0), Parts->getNumElements());
  return isPlain(*T, I.getDataLayout()) ? T : nullptr;
}

void IrSite::addResult() {
  if (Type *T = plainTypeOf(*At)) {
    Result = At;
    setShape(*this, 0, T);
  }
  Facts.IsReplaceable = Facts.HasEnd && Facts.Is != probe::Call &&
                        (Result || At->getType()->isVoidTy());
}

void IrSite::addOperand(Value *Operand) {
  if (Operand == Address || Operands.size() == probe::abi::MostOperands ||
      !isPlain(*Operand->getType(), At->getDataLayout()))
    return;
  Operands.push_back(Operand);
  setShape(*this, Operands.size(), Operand->getType());
}

SmallVector<IrSite, 1> sitesOf(Instruction &I) {
  IrSite Site{&I};
  Site.Facts.Opcode = I.getOpcodeName();
  Site.Facts.HasEnd = !I.isTerminator() && !holdsExit(I);
  if (isa<PHINode, SelectInst>(I) && any_of(I.operands(), isConstantNan))
    return {choiceOfNan(Site, I)};
  if (!becomesCode(I))
    return {};
  auto *Call = dyn_cast<CallBase>(&I);
  if (Call && Call->isInlineAsm())
    return sitesOfPtx(Site, *Call);
  if (StringRef Name = calleeName(I);
      Name.consume_front("llvm.nvvm.cp.async.") &&
      (Name.starts_with("ca.") || Name.starts_with("cg.")))
    return sitesOfCopy(Site, *Call, Name);
  if (auto *Fill = dyn_cast<MemIntrinsic>(&I)) {
    // The back end has made loops of all whose length is not known.
    const uint64_t Bytes =
        Fill->getLengthInBytes().value_or(APInt()).getZExtValue();
    Site.Facts.Opcode = isa<MemSetInst>(I) ? "memset" : "memcpy";
    SmallVector<IrSite, 1> Both;
    if (auto *Copy = dyn_cast<MemTransferInst>(&I);
        Copy && Copy->getSourceAddressSpace() != NVPTXAS::ADDRESS_SPACE_PARAM)
      setAccess(Both.emplace_back(Site), probe::Load, Copy->getRawSource(),
                Bytes);
    setAccess(Both.emplace_back(Site), probe::Store, Fill->getRawDest(), Bytes);
    return Both;
  }
  classify(Site, I);
  Site.addResult();
  for (Value *Operand : Call ? Call->args() : I.operands())
    Site.addOperand(Operand);
  return {Site};
}

} // namespace cf::passes
