#include "passes/probes/ProbeCalls.h"

#include "passes/core/CallGraph.h"
#include "passes/core/InlinePtx.h"
#include "passes/core/Markers.h"
#include "passes/core/Options.h"
#include "support/Bytes.h"
#include "support/Demangle.h"

#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cf::passes {
namespace {

using namespace probe::abi;
using probe::Where;

IntegerType *bitsOf(Type *T, const DataLayout &Layout) {
  return IntegerType::get(T->getContext(), Layout.getTypeSizeInBits(T));
}

Value *wordOf(IRBuilderBase &Builder, Value *V, unsigned Word) {
  const DataLayout &Layout = Builder.GetInsertBlock()->getDataLayout();
  if (!V || 32 * Word >= Layout.getTypeSizeInBits(V->getType()))
    return Builder.getInt32(0);
  Value *Bits = Builder.CreateBitOrPointerCast(V, bitsOf(V->getType(), Layout));
  return Builder.CreateZExtOrTrunc(
      Word == 0 ? Bits : Builder.CreateLShr(Bits, 32 * Word),
      Builder.getInt32Ty());
}

/// Words is an array of them.
Value *valueOf(IRBuilderBase &Builder, Value *Words, Type *T) {
  IntegerType *Whole = bitsOf(T, Builder.GetInsertBlock()->getDataLayout());
  Value *Bits = nullptr;
  for (unsigned Word = 0; 32 * Word < Whole->getBitWidth(); ++Word) {
    Value *Part = Builder.CreateZExtOrTrunc(
        Builder.CreateExtractValue(Words, Word), Whole);
    Bits = Bits ? Builder.CreateOr(Bits, Builder.CreateShl(Part, 32 * Word))
                : Part;
  }
  return Builder.CreateBitOrPointerCast(Bits, T);
}

/// V has the type of At.
Value *toPlain(IRBuilderBase &Builder, Value *V, const Instruction &At) {
  if (!V || !V->getType()->isStructTy())
    return V;
  if (isa<AtomicCmpXchgInst>(At))
    return Builder.CreateExtractValue(V, 0);
  Value *All = PoisonValue::get(plainTypeOf(At));
  for (unsigned Part = 0; Part < V->getType()->getStructNumElements(); ++Part)
    All = Builder.CreateInsertElement(All, Builder.CreateExtractValue(V, Part),
                                      Part);
  return All;
}

Value *fromPlain(IRBuilderBase &Builder, Value *V, const Instruction &At) {
  if (!At.getType()->isStructTy())
    return V;
  Value *All = PoisonValue::get(At.getType());
  for (unsigned Part = 0; Part < At.getType()->getStructNumElements(); ++Part)
    All = Builder.CreateInsertValue(
        All,
        !isa<AtomicCmpXchgInst>(At) ? Builder.CreateExtractElement(V, Part)
        : Part == 0                 ? V
                                    : Builder.CreateICmpEQ(V, At.getOperand(1)),
        Part);
  return All;
}

bool runsIn(const rewrite::ProbeHook &Hook, const Function &F,
            ArrayRef<std::string> Kernels) {
  const size_t Selected = count_if(
      Kernels, [&](const std::string &K) { return Hook.selectsKernel(K); });
  if (Selected != Kernels.size() &&
      (Selected != 0 || is_contained(Kernels, "")))
    throw Error(fmt::format(
        "the hook {} is for only some of the kernels that can call {}, which "
        "is not inlined; select them with CF_KERNELS instead",
        Hook.Name, demangled(F.getName())));
  return Selected != 0;
}

/// A choice that the optimiser made has no line of its own, and gets that of
/// the nearest value that it is made of.
const DILocation *locationOf(const Instruction &I) {
  constexpr size_t MostSteps = 64;
  SmallSetVector<const Instruction *, 8> Near;
  Near.insert(&I);
  for (size_t Step = 0;
       isa<PHINode, SelectInst>(I) && Step < Near.size() && Step < MostSteps;
       ++Step) {
    if (const DILocation *Own = Near[Step]->getDebugLoc();
        Own && Own->getLine() != 0)
      return Own;
    for (const Value *Operand : Near[Step]->operands())
      if (const auto *From = dyn_cast<Instruction>(Operand))
        Near.insert(From);
  }
  return I.getDebugLoc();
}

} // namespace

Value *ProbeCalls::state(IRBuilderBase &Builder) const {
  LoadInst *State =
      Builder.CreateLoad(Probe.State->getValueType(), Probe.State);
  State->setMetadata(LLVMContext::MD_invariant_load,
                     MDNode::get(F.getContext(), {}));
  return State;
}

void ProbeCalls::replace(IrSite &Site, Instruction *Next) {
  Replaced.push_back(Site.At);
  if (!Site.Result)
    return;
  IRBuilder<> Builder(Next);
  Constant *Zero = Constant::getNullValue(Site.At->getType());
  Instruction *Start =
      Probe.IsForCpu ? Builder.Insert<Instruction>(SelectInst::Create(
                           Builder.CreateIsNull(state(Builder)), Zero, Zero))
                     : Builder.Insert(new FreezeInst(Zero));
  Site.At->replaceAllUsesWith(Start);
  if (Probe.IsForCpu)
    Start->setOperand(1, Site.At);
  Site.Result = Start;
}

void ProbeCalls::keepWithoutState(Instruction &I) const {
  IRBuilder<> Builder(&I);
  BasicBlock *Head = I.getParent();
  Instruction *Then = SplitBlockAndInsertIfThen(
      Builder.CreateIsNull(state(Builder)), I.getIterator(), false);
  if (!I.getType()->isVoidTy()) {
    PHINode *Either = IRBuilder<>(&I).CreatePHI(I.getType(), 2);
    I.replaceAllUsesWith(Either);
    Either->addIncoming(&I, Then->getParent());
    Either->addIncoming(Constant::getNullValue(I.getType()), Head);
  }
  I.moveBefore(Then->getIterator());
}

std::vector<IrSite> ProbeCalls::findSites(SourcePositions &Positions,
                                          ArrayRef<Anchor> Anchors) const {
  std::vector<IrSite> Sites;
  const auto Add = [&](Instruction &At, probe::Class Is, const char *Name,
                       const DILocation *Location) -> rewrite::SiteFacts & {
    return Sites
        .emplace_back(&At,
                      rewrite::SiteFacts{Is, Name, Positions.add(Location)})
        .Facts;
  };
  const auto Original = to_vector(make_pointer_range(instructions(F)));
  DISubprogram *Source = F.getSubprogram();
  if (isKernel(F))
    Add(*F.front().getFirstNonPHIOrDbgOrAlloca(), probe::KernelStart, "start",
        Source ? DILocation::get(F.getContext(), Source->getLine(), 0, Source)
               : nullptr);
  for (auto [Number, Block] : Anchors) {
    const auto &Listed = Unit.Functions[Index].Blocks[Number].Instructions;
    rewrite::SiteFacts &Facts = Add(*Block->getFirstNonPHIOrDbgOrAlloca(),
                                    probe::Block, "block", nullptr);
    Facts.Block = Number;
    Facts.Instructions = Listed.size();
    for (const profile::Instruction &I : reverse(Listed))
      Facts.Position =
          Unit.Positions[I.Position].Line != 0 ? I.Position : Facts.Position;
  }
  for (Instruction &I : make_pointee_range(Original)) {
    for (IrSite &Site : sitesOf(I)) {
      Site.Facts.Position = Positions.add(locationOf(I));
      if (Site.HidesAccess && any_of(Probe.Hooks, [](const auto &Hook) {
            return (Hook.Declared->At.Classes & probe::Access) != 0;
          }))
        F.getContext().diagnose(DiagnosticInfoUnsupported(
            F,
            "the probe's hooks miss an access in this inline PTX, whose "
            "address cannot be told; `counterflow run --probe` sees it",
            I.getDebugLoc(), DS_Warning));
      Sites.push_back(std::move(Site));
    }
    if (isJustExit(I) || (isKernel(F) && isa<ReturnInst>(I)))
      Add(I, probe::KernelEnd, "end", I.getDebugLoc());
  }
  return Sites;
}

ProbeCalls::ProbeCalls(const ProbeModule &Probe, Function &F,
                       profile::Listing &Unit, uint32_t Index,
                       SourcePositions &Positions, ArrayRef<Anchor> Anchors,
                       ArrayRef<std::string> Kernels)
    : Probe(Probe), F(F), Unit(Unit), Index(Index) {
  std::vector<IrSite> Sites = findSites(Positions, Anchors);
  // A hook's changes must reach the operands of later sites.
  std::vector<SmallVector<WeakTrackingVH, 5>> Latest;
  Latest.reserve(Sites.size());
  for (const IrSite &Site : Sites) {
    Latest.push_back({Site.Guard, Site.Address});
    append_range(Latest.back(), Site.Operands);
  }
  for (auto [Site, Values] : zip_equal(Sites, Latest)) {
    Site.Guard = Values[0];
    Site.Address = Values[1];
    Site.Operands.assign(Values.begin() + 2, Values.end());
    Instruction *Next = Site.At->getNextNode();
    for (const Where::Time When : {Where::Before, Where::Instead, Where::After})
      for (auto [Number, Hook] : enumerate(Probe.Hooks)) {
        if (Hook.Declared->At.When != When ||
            !Hook.Declared->selects(Site.Facts, Unit) ||
            !runsIn(*Hook.Declared, F, Kernels))
          continue;
        if (When == Where::Instead &&
            (Replaced.empty() || Replaced.back() != Site.At))
          replace(Site, Next);
        call(Number, Site, When == Where::Before ? Site.At : Next);
      }
  }
  if (!Probe.IsForCpu)
    for (Instruction *I : std::exchange(Replaced, {}))
      I->eraseFromParent();
}

void ProbeCalls::call(uint32_t Number, IrSite &Site, Instruction *Before) {
  const ProbeModule::Hook &Hook = Probe.Hooks[Number];
  const bool Changes = Hook.ChangesResult && Site.Result;
  IRBuilder<> Builder(Before);
  Builder.SetCurrentDebugLocation(Site.At->getDebugLoc());
  // All other uses are to get what the hook returns.
  Instruction *StandIn = nullptr;
  if (Changes) {
    StandIn = Builder.Insert(
        new FreezeInst(PoisonValue::get(Site.Result->getType())));
    Site.Result->replaceAllUsesWith(StandIn);
  }
  SmallVector<Value *> Arguments = {state(Builder)};
  for (const uint32_t Word : rewrite::addSite(
           Unit, Index, hashBytes(options::Unit), Number, Site.Facts))
    Arguments.push_back(Builder.getInt32(Word));
  Value *Plain =
      Before == Site.At ? nullptr : toPlain(Builder, Site.Result, *Site.At);
  const auto Pass = [&](Value *V, unsigned Words) {
    for (unsigned Word = 0; Word < Words; ++Word)
      Arguments.push_back(wordOf(
          Builder,
          Hook.Read[Arguments.size() - 1] || (Changes && V == Plain) ? V
                                                                     : nullptr,
          Word));
  };
  Pass(Site.Guard ? Site.Guard : Builder.getTrue(), 1);
  Pass(Site.Address, 2);
  Pass(Plain, WordsOfValue);
  for (unsigned Each = 0; Each < MostOperands; ++Each)
    Pass(Each < Site.Operands.size() ? Site.Operands[Each] : nullptr,
         WordsOfValue);
  CallInst *Call = Builder.CreateCall(
      Hook.Code[Site.Facts.Space == probe::Generic], Arguments);
  Call->setAttributes(AttributeList::get(
      F.getContext(), AttributeList::FunctionIndex,
      {Attribute::NoUnwind, Attribute::WillReturn, Attribute::Convergent}));
  Calls.push_back(Call);
  if (StandIn) {
    Site.Result =
        fromPlain(Builder, valueOf(Builder, Call, Plain->getType()), *Site.At);
    StandIn->replaceAllUsesWith(Site.Result);
    StandIn->eraseFromParent();
  }
}

uint32_t ProbeCalls::inlineAll(uint32_t FirstCounter) {
  profile::Function &Listed = Unit.Functions[Index];
  for (Instruction *I : Replaced)
    keepWithoutState(*I);
  std::vector<CallBase *> Additions;
  // From the last, so that no block's tail is moved twice.
  for (auto [Site, Call] : reverse(zip_equal(Listed.Sites, Calls))) {
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info);
    for (CallBase *Inner : Info.InlinedCallSites) {
      if (calleeName(*Inner) != ProbeModule::AddName)
        continue;
      const auto *Counter = dyn_cast<ConstantInt>(Inner->getArgOperand(0));
      assert(Counter && "__cf_add is nomerge");
      rewrite::addSiteCounter(Listed, Site, Counter->getZExtValue()).Counter =
          FirstCounter + Additions.size();
      Additions.push_back(Inner);
    }
  }
  CycleInfo Cycles;
  Cycles.compute(F);
  for (auto [Number, Addition] : enumerate(Additions)) {
    IRBuilder<> Builder(Addition);
    Value *Amount = Addition->getArgOperand(1);
    const auto *Known = dyn_cast<ConstantInt>(Amount);
    const bool IsOnce =
        Known && Known->isOne() && !Cycles.getCycle(Addition->getParent());
    CountMarker{static_cast<uint32_t>(FirstCounter + Number), Amount,
                IsOnce ? 1U : 0U}
        .insert(Builder);
    Addition->eraseFromParent();
  }
  return Additions.size();
}

} // namespace cf::passes
