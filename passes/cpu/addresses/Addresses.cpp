// Turns tags into markers, which the faster copies of a kernel drop, and
// markers into stores.

#include "passes/cpu/addresses/Addresses.h"

#include "isa/ptx/AccessSites.h"
#include "passes/core/Markers.h"
#include "passes/cpu/core/LoweredFunction.h"
#include "passes/cpu/core/Numbers.h"
#include "passes/lifting/LiftedFlow.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cf::passes::cpu {
namespace {

constexpr StringLiteral TagKind = "cf.address";
constexpr StringLiteral SlotAttribute = "cf-address-slot";

/// 0 if the call has no slots.
uint32_t firstSlot(const CallInst &Call) {
  uint32_t Slot = 0;
  if (Attribute Tag = Call.getAttributes().getFnAttr(SlotAttribute);
      Tag.isValid())
    Tag.getValueAsString().getAsInteger(10, Slot);
  return Slot;
}

void markUnless(IRBuilderBase &B, uint32_t Slot, Value *Address, Value *Skips) {
  if (Skips)
    Address = B.CreateSelect(Skips, B.getInt64(abi::cpu::NoAddress),
                             asBits(B, Address, 64));
  AddressMarker{Slot, Address, 0}.insert(B);
}

void markAsyncCopy(CallInst &Copy) {
  uint32_t Slot = firstSlot(Copy);
  if (Slot == 0)
    return;
  IRBuilder<> B(&Copy);
  markUnless(B, Slot, Copy.getArgOperand(1),
             Copy.arg_size() > 2 ? B.CreateIsNull(Copy.getArgOperand(2))
                                 : nullptr);
  markUnless(B, Slot + SlotStep, Copy.getArgOperand(0), nullptr);
}

} // namespace

void addTag(Instruction &I, uint32_t Operand, uint32_t Slot, int64_t Distance) {
  assert(Slot < abi::cpu::AddressSlots);
  SmallVector<Metadata *> Fields;
  if (const MDNode *Earlier = I.getMetadata(TagKind))
    append_range(Fields, Earlier->operands());
  for (int64_t Field : {int64_t{Operand}, int64_t{Slot}, Distance})
    Fields.push_back(ConstantAsMetadata::get(
        ConstantInt::getSigned(Type::getInt64Ty(I.getContext()), Field)));
  I.setMetadata(TagKind, MDNode::get(I.getContext(), Fields));
}

void setFirstSlot(CallInst &Call, uint32_t Slot) {
  Call.addFnAttr(
      Attribute::get(Call.getContext(), SlotAttribute, std::to_string(Slot)));
}

bool isAsyncCopy(const CallInst &Call) {
  const auto *Known = dyn_cast<IntrinsicInst>(&Call);
  StringRef Name = Known ? Known->getCalledFunction()->getName() : "";
  return Name.starts_with("llvm.nvvm.cp.async.c") &&
         Name.contains(".shared.global.");
}

std::pair<const Value *, int64_t> splitPointer(const Value &Pointer,
                                               const DataLayout &Layout) {
  const Value *Root = &Pointer;
  int64_t Distance = 0;
  while (const auto *Step = dyn_cast<GEPOperator>(Root)) {
    APInt Part(Layout.getIndexTypeSizeInBits(Step->getType()), 0);
    if (!Step->accumulateConstantOffset(Layout, Part))
      break;
    Distance += Part.getSExtValue();
    Root = Step->getPointerOperand();
  }
  return {Root, Distance};
}

void markAddresses(Function &F) {
  const unsigned Kind = F.getContext().getMDKindID(TagKind);
  for (BasicBlock &Block : F) {
    DenseMap<uint32_t, std::pair<const Value *, int64_t>> Held;
    for (Instruction &I : Block) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (Call && isAsyncCopy(*Call))
        markAsyncCopy(*Call);
      const MDNode *Tags = I.getMetadata(Kind);
      for (unsigned At = 0; Tags && At < Tags->getNumOperands(); At += 3) {
        auto Field = [&](unsigned Index) {
          return mdconst::extract<ConstantInt>(Tags->getOperand(At + Index))
              ->getSExtValue();
        };
        auto [Root, Distance] =
            splitPointer(*I.getOperand(Field(0)), F.getDataLayout());
        std::pair Content(Root, Distance - Field(2));
        if (std::exchange(Held[Field(1)], Content) == Content)
          continue;
        IRBuilder<> B(&I);
        AddressMarker{static_cast<uint32_t>(Field(1)),
                      const_cast<Value *>(Root), Content.second}
            .insert(B);
      }
      if (Call && !isa<IntrinsicInst>(Call) && !Call->isInlineAsm())
        Held.clear();
    }
  }
}

void markInlineAddresses(IRBuilderBase &B, CallInst &Asm,
                         const ptx::Statement &S, Value *Guard,
                         function_ref<Value *(StringRef)> Read) {
  for (const cf::ptx::AccessSite &Site : cf::ptx::accessesOf(S)) {
    uint32_t Slot = firstSlot(Asm);
    if (Slot == 0)
      return;
    setFirstSlot(Asm, Slot + SlotStep);
    Slot += SlotStep * accessesBefore(Asm);
    Value *Base = Site.isFollowed() ? Read(Site.Base) : B.getInt64(0);
    if (!Base)
      continue;
    Value *Skips = Guard ? B.CreateNot(Guard) : B.getFalse();
    if (Value *Limit =
            Site.SourceLimit.empty() ? nullptr : Read(Site.SourceLimit))
      Skips = B.CreateOr(Skips, Limit->getType()->isIntegerTy(1)
                                    ? Limit
                                    : B.CreateIsNull(Limit));
    markUnless(B, Slot,
               B.CreateAdd(asBits(B, Base, 64), B.getInt64(Site.Offset)),
               Skips);
  }
}

void lowerAddresses(LoweredFunction &Code) {
  for (Instruction &I : make_early_inc_range(instructions(Code.F))) {
    std::optional<AddressMarker> Marker = AddressMarker::match(I);
    if (!Marker)
      continue;
    IRBuilder<> B(&I);
    Value *Slots =
        Code.threadField(B.getPtrTy(), offsetof(abi::cpu::Thread, Addresses));
    B.CreateStore(
        B.CreateAdd(asBits(B, Marker->Address, 64), B.getInt64(Marker->Offset)),
        B.CreateConstGEP1_64(B.getInt64Ty(), Slots, Marker->Slot));
    I.eraseFromParent();
  }
}

} // namespace cf::passes::cpu
