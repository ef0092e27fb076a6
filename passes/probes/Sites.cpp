#include "passes/probes/Sites.h"

#include "isa/ptx/OpcodeTable.h"
#include "passes/core/CallGraph.h"
#include "passes/core/InlinePtx.h"
#include "passes/core/Markers.h"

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
                                              : Bits,
                      Site.At->getDataLayout().getTypeStoreSize(T));
}

void addOperand(IrSite &Site, Value *Operand) {
  if (Operand == Site.Address ||
      Site.Operands.size() == probe::abi::MostOperands ||
      !isPlain(*Operand->getType(), Site.At->getDataLayout()))
    return;
  Site.Operands.push_back(Operand);
  setShape(Site, Site.Operands.size(), Operand->getType());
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

/// Inline PTX of one statement is what that statement is.
void classifyPtx(IrSite &Site, CallBase &Call) {
  std::vector<ptx::Statement> All = statementsOf(Call);
  std::erase_if(All, [](const ptx::Statement &S) { return S.Opcode.empty(); });
  Site.Facts.Opcode = All.size() == 1 ? All[0].Opcode : "asm";
  if (All.size() != 1 || !All[0].Guard.empty())
    return;
  const ptx::OpcodeFacts Facts = ptx::factsOf(All[0].Opcode);
  using enum ptx::InstructionClass;
  if (is_contained({Half, Single, Double, Special}, Facts.Class))
    Site.Facts.Is = probe::Float;
  else if (Facts.Class == Integer)
    Site.Facts.Is = probe::Integer;
  else if (StringRef(All[0].Opcode).starts_with("bar"))
    Site.Facts.Is = probe::Barrier;
  // Its operands are numbered with the results first.
  const StringRef Text = inlinePtxOf(Call);
  const Type *Made = Call.getType();
  const unsigned Results = Made->isVoidTy()     ? 0
                           : Made->isStructTy() ? Made->getStructNumElements()
                                                : 1;
  unsigned Number = 0;
  if (!Facts.HasLaneAddresses || Facts.Transfers.size() != 1 ||
      Text.split("[$").second.split(']').first.getAsInteger(10, Number) ||
      Number - Results >= Call.arg_size())
    return;
  const ptx::Transfer &Moved = Facts.Transfers[0];
  Site.Facts.Is = Moved.What == ptx::Access::Load    ? probe::Load
                  : Moved.What == ptx::Access::Store ? probe::Store
                                                     : probe::Atomic;
  Site.Facts.Space = rewrite::spaceOf(Moved.Space);
  Site.Facts.Width = Moved.Bytes.Factor;
  Site.Address = Call.getArgOperand(Number - Results);
}

void classifyCall(IrSite &Site, CallBase &Call) {
  const StringRef Name = calleeName(Call);
  if (Call.isInlineAsm())
    return classifyPtx(Site, Call);
  if (!isa<IntrinsicInst>(Call)) {
    Site.Facts.Is = probe::Call;
    return;
  }
  Site.Facts.Opcode = Name.drop_front(StringRef("llvm.").size());
  if (Name.starts_with("llvm.nvvm.atomic."))
    setAccess(Site, probe::Atomic, Call.getArgOperand(0),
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

} // namespace

SmallVector<IrSite, 1> sitesOf(Instruction &I) {
  if (!becomesCode(I))
    return {};
  IrSite Site{&I};
  Site.Facts.Opcode = I.getOpcodeName();
  Site.Facts.HasEnd = !I.isTerminator() && !holdsExit(I);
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
  const bool HasResult = isPlain(*I.getType(), I.getDataLayout());
  if (HasResult) {
    Site.Result = &I;
    setShape(Site, 0, I.getType());
  }
  Site.Facts.IsReplaceable = Site.Facts.HasEnd &&
                             Site.Facts.Is != probe::Call &&
                             (HasResult || I.getType()->isVoidTy());
  auto *Call = dyn_cast<CallBase>(&I);
  for (Value *Operand : Call ? Call->args() : I.operands())
    addOperand(Site, Operand);
  return {Site};
}

} // namespace cf::passes
