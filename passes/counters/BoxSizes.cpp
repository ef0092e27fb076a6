#include "passes/counters/BoxSizes.h"

#include "isa/ptx/Measures.h"
#include "passes/core/CallGraph.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cf::passes {
namespace {

struct FixedAddress {
  /// A parameter of the kernel, or a constant variable.
  Value *Base = nullptr;
  int64_t Offset = 0;
  /// Each takes the next, or the base, as its first operand.
  SmallVector<Instruction *> Steps;
};

std::optional<FixedAddress> findFixedAddress(Value *V, const Function &F) {
  FixedAddress Found;
  bool IsReadOnly = false;
  while (!isa<Argument, GlobalVariable>(V)) {
    const auto *Known = dyn_cast<IntrinsicInst>(V);
    APInt Distance(64, 0);
    if (const auto *Step = dyn_cast<GEPOperator>(V)) {
      Distance = Distance.trunc(
          F.getDataLayout().getIndexTypeSizeInBits(V->getType()));
      if (!Step->accumulateConstantOffset(F.getDataLayout(), Distance))
        return std::nullopt;
    } else if (!isa<PtrToIntOperator, AddrSpaceCastOperator>(V) &&
               !(Known && Known->getIntrinsicID() ==
                              Intrinsic::nvvm_internal_addrspace_wrap)) {
      return std::nullopt;
    }
    Found.Offset += Distance.getSExtValue();
    if (auto *I = dyn_cast<Instruction>(V))
      Found.Steps.push_back(I);
    V = cast<User>(V)->getOperand(0);
    IsReadOnly |= is_contained<unsigned>(
        {NVPTXAS::ADDRESS_SPACE_PARAM, NVPTXAS::ADDRESS_SPACE_CONST},
        V->getType()->getPointerAddressSpace());
  }
  Found.Base = V;
  const auto *Parameter = dyn_cast<Argument>(V);
  if (!IsReadOnly || (Parameter && !(isKernel(F) && Parameter->hasByValAttr())))
    return std::nullopt;
  return Found;
}

} // namespace

Value *BoxSizes::measure(CallInst &Call, const ptx::Instruction &Copy,
                         ptx::Measure Of) {
  if (!Copy.Guard.empty() ||
      (Of != ptx::Measure::Box && Of != ptx::Measure::MaskedBox))
    return nullptr;
  const AsmEditor Editor(Call);
  const auto [MapName, MaskName] = ptx::tensorOperands(Copy);
  Value *Map = Editor.inputNamed(MapName);
  Value *Mask = Editor.inputNamed(MaskName);
  const std::optional<FixedAddress> Fixed =
      Map ? findFixedAddress(Map, *Call.getFunction()) : std::nullopt;
  if (!Fixed || (Of == ptx::Measure::MaskedBox &&
                 !(Mask && Mask->getType()->isIntegerTy(16))))
    return nullptr;

  IRBuilder<> Builder(&Call);
  const void *Region = Call.getParent();
  if (const Loop *L = Loops.getLoopFor(Call.getParent()))
    if (BasicBlock *Before = L->getOutermostLoop()->getLoopPreheader()) {
      Builder.SetInsertPoint(Before->getTerminator());
      Region = L->getOutermostLoop();
    }
  ptx::Instruction Alone = Copy;
  Alone.Operands.replace(Alone.Operands.find(MapName), MapName.size(), "$1");
  const std::string Code =
      ptx::measuringCode(Alone, ptx::Measure::Box, "$0", {});
  Value *&Box = Known[{Region, Fixed->Base, Fixed->Offset, Code}];
  if (!Box) {
    for (auto [Index, Step] : enumerate(reverse(Fixed->Steps))) {
      Instruction *Again = Builder.Insert(Step->clone());
      if (Index != 0)
        Again->setOperand(0, Map);
      Map = Again;
    }
    Box = Builder.CreateCall(
        InlineAsm::get(
            FunctionType::get(Builder.getInt32Ty(), Map->getType(), false),
            Code, "=r,l", /*hasSideEffects=*/false),
        Map);
  }
  if (Of == ptx::Measure::Box)
    return Box;
  Builder.SetInsertPoint(&Call);
  return Builder.CreateMul(
      Box, Builder.CreateUnaryIntrinsic(
               Intrinsic::ctpop, Builder.CreateZExt(Mask, Box->getType())));
}

} // namespace cf::passes
