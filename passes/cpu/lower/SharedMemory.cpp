// Gives shared variables their offsets, and makes each access to shared memory
// one to the window of the thread's CTA (abi/CpuThread.h).

#include "passes/core/DynamicShared.h"
#include "passes/cpu/addresses/Addresses.h"
#include "passes/cpu/core/Numbers.h"
#include "passes/cpu/lower/Lowering.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace cf::passes::cpu {
namespace {

using VariableSet = SmallSetVector<GlobalVariable *, 8>;

constexpr Align DynamicAlignment = Align::Constant<16>();

Align alignmentOf(const GlobalVariable &Variable) {
  return Variable.getDataLayout().getValueOrABITypeAlignment(
      Variable.getAlign(), Variable.getValueType());
}

void place(LoweredFunction &Code, GlobalVariable &Variable, Value *Offset) {
  Value *Address = IRBuilder<>(Code.prologueEnd())
                       .CreateIntToPtr(Offset, Variable.getType());
  Variable.replaceUsesWithIf(Address, [&](const Use &U) {
    auto *I = dyn_cast<Instruction>(U.getUser());
    return I && I->getFunction() == &Code.F;
  });
}

/// A function serves many kernels, of other units too, so the linker places its
/// variables, and those that units share: each has a stand-in whose offset in a
/// section is the variable's.
GlobalVariable *makeStandIn(GlobalVariable &Variable) {
  Type *T = Variable.getValueType();
  auto *StandIn = new GlobalVariable(
      *Variable.getParent(), T, /*isConstant=*/false, Variable.getLinkage(),
      Variable.isDeclaration() ? nullptr : Constant::getNullValue(T),
      Variable.getName() + ".place");
  StandIn->setVisibility(Variable.getVisibility());
  StandIn->setAlignment(alignmentOf(Variable));
  StandIn->setSection(SharedSection);
  return StandIn;
}

void placeVariables(UnitPlan &Unit) {
  SmallVector<Constant *> All;
  for (GlobalVariable &Variable : Unit.M.globals())
    if (isShared(&Variable))
      All.push_back(&Variable);
  convertUsersOfConstantsToInstructions(All);
  DenseMap<const Function *, VariableSet> Used;
  for (Constant *Variable : All)
    for (User *U : Variable->users())
      if (auto *I = dyn_cast<Instruction>(U))
        Used[I->getFunction()].insert(cast<GlobalVariable>(Variable));

  DenseMap<GlobalVariable *, GlobalVariable *> StandIns;
  for (LoweredFunction &Code : Unit.Functions)
    for (GlobalVariable *Variable : Used[&Code.F])
      if (!Code.IsKernel && !isDynamicShared(*Variable) && !StandIns[Variable])
        StandIns[Variable] = makeStandIn(*Variable);
  for (GlobalVariable *Variable : map_range(All, CastTo<GlobalVariable>))
    if (Unit.IsRelocatable && Variable->hasExternalLinkage() &&
        !isDynamicShared(*Variable) && !StandIns[Variable])
      StandIns[Variable] = makeStandIn(*Variable);

  Type *Word = Type::getInt64Ty(Unit.M.getContext());
  for (KernelPlan &Kernel : Unit.Kernels) {
    VariableSet Reached;
    for (Function *F : Unit.reachableFrom(Kernel.Body->F))
      Reached.insert_range(Used[F]);
    uint64_t End = abi::cpu::ReservedSharedBytes;
    uint64_t Total = 0;
    Align Dynamic = DynamicAlignment;
    for (GlobalVariable *Variable : Reached) {
      if (isDynamicShared(*Variable)) {
        Dynamic = std::max(Dynamic, alignmentOf(*Variable));
        continue;
      }
      uint64_t Bytes =
          Unit.M.getDataLayout().getTypeAllocSize(Variable->getValueType());
      Total = alignTo(Total, alignmentOf(*Variable)) + Bytes;
      if (StandIns.contains(Variable))
        continue;
      End = alignTo(End, alignmentOf(*Variable));
      place(*Kernel.Body, *Variable, ConstantInt::get(Word, End));
      End += Bytes;
    }
    Kernel.Entry.StaticSharedBytes = Total;
    Kernel.Entry.DynamicSharedOffset = alignTo(End, Dynamic);
    for (GlobalVariable *Variable : Reached)
      if (isDynamicShared(*Variable))
        place(*Kernel.Body, *Variable,
              ConstantInt::get(Word, Kernel.Entry.DynamicSharedOffset));
  }

  for (LoweredFunction &Code : Unit.Functions) {
    IRBuilder<> B(Code.prologueEnd());
    for (GlobalVariable *Variable : Used[&Code.F]) {
      if (GlobalVariable *StandIn = StandIns.lookup(Variable)) {
        Value *Offset = B.CreatePtrDiff(B.getInt8Ty(), StandIn,
                                        sectionBegin(Unit.M, SharedSection));
        place(Code, *Variable,
              B.CreateAdd(Offset, B.getInt64(abi::cpu::FunctionSharedOffset)));
      } else if (!Code.IsKernel) {
        place(Code, *Variable,
              Code.ctaField(B.getInt32Ty(),
                            offsetof(abi::cpu::Cta, DynamicSharedOffset)));
      }
    }
  }
  for (Constant *Variable : All) {
    Variable->replaceAllUsesWith(Constant::getNullValue(Variable->getType()));
    cast<GlobalVariable>(Variable)->eraseFromParent();
  }
}

/// A GPU ignores the high half of a shared address, which makes an unsigned
/// index of -1 harmless. The constant part stays apart, for the host's
/// addressing modes.
Value *hostAddress(LoweredFunction &Code, Instruction &User, Value *Pointer) {
  IRBuilder<> B(&User);
  auto [Base, Distance] = splitPointer(*Pointer, User.getDataLayout());
  auto *Root = const_cast<Value *>(Base);
  if (auto *Known = dyn_cast<ConstantExpr>(Root);
      Known && Known->getOpcode() == Instruction::IntToPtr)
    Root = Known->getOperand(0);
  Value *Offset = B.CreateSExt(asBits(B, Root, 32), B.getInt64Ty());
  return B.CreatePtrAdd(B.CreatePtrAdd(Code.sharedBase(), Offset),
                        B.getInt64(SignExtend64<32>(Distance)));
}

Value *lowerCast(LoweredFunction &Code, AddrSpaceCastInst &Cast) {
  IRBuilder<> B(&Cast);
  Value *From = Cast.getPointerOperand();
  if (isShared(From))
    return B.CreateAddrSpaceCast(hostAddress(Code, Cast, From), Cast.getType());
  Value *Offset =
      B.CreatePtrDiff(B.getInt8Ty(), B.CreateAddrSpaceCast(From, B.getPtrTy()),
                      Code.sharedBase());
  return B.CreateIntToPtr(Offset, Cast.getType());
}

void lowerCopy(LoweredFunction &Code, MemIntrinsic &Copy) {
  SmallVector<Type *, 3> Overloads;
  for (unsigned I = 0; I < (isa<MemTransferInst>(Copy) ? 2 : 1); ++I) {
    if (Value *Pointer = Copy.getArgOperand(I); isShared(Pointer))
      Copy.setArgOperand(I, hostAddress(Code, Copy, Pointer));
    Overloads.push_back(Copy.getArgOperand(I)->getType());
  }
  Overloads.push_back(Copy.getLength()->getType());
  Copy.setCalledFunction(Intrinsic::getOrInsertDeclaration(
      Copy.getModule(), Copy.getIntrinsicID(), Overloads));
}

void lowerAccesses(LoweredFunction &Code) {
  for (Instruction &I : make_early_inc_range(instructions(Code.F))) {
    if (auto *Cast = dyn_cast<AddrSpaceCastInst>(&I)) {
      if (isShared(Cast) == isShared(Cast->getPointerOperand()))
        continue;
      Cast->replaceAllUsesWith(lowerCast(Code, *Cast));
      Cast->eraseFromParent();
    } else if (auto *Copy = dyn_cast<MemIntrinsic>(&I)) {
      lowerCopy(Code, *Copy);
    } else if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I)) {
      Use &Pointer = I.getOperandUse(isa<StoreInst>(I));
      if (!isShared(Pointer))
        continue;
      Pointer = hostAddress(Code, I, Pointer);
      // Only one host thread runs a CTA.
      if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
        lowerAtomicRMWInst(Update);
      else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
        lowerAtomicCmpXchgInst(Exchange);
    }
  }
}

} // namespace

void lowerSharedMemory(UnitPlan &Unit) {
  placeVariables(Unit);
  for (LoweredFunction &Code : Unit.Functions)
    lowerAccesses(Code);
}

} // namespace cf::passes::cpu
