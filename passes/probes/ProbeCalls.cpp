#include "passes/probes/ProbeCalls.h"

#include "passes/core/CallGraph.h"
#include "passes/core/InlinePtx.h"
#include "passes/core/Markers.h"
#include "passes/core/Options.h"
#include "support/Bytes.h"
#include "support/Demangle.h"

#include "llvm/IR/CycleInfo.h"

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

bool runsIn(const rewrite::ProbeHook &Hook, const Function &F,
            ArrayRef<std::string> Kernels) {
  const size_t Selected = count_if(
      Kernels, [&](const std::string &K) { return Hook.selectsKernel(K); });
  if (Selected != 0 && Selected != Kernels.size())
    throw Error(fmt::format(
        "the hook {} is for only some of the kernels that call {}, which is "
        "not inlined; select them with CF_KERNELS instead",
        Hook.Name, demangled(F.getName())));
  return Selected != 0;
}

} // namespace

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
  for (Instruction &I : instructions(F)) {
    for (IrSite &Site : sitesOf(I)) {
      Site.Facts.Position = Positions.add(I.getDebugLoc());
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
  SmallVector<Instruction *> Replaced;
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
            (Replaced.empty() || Replaced.back() != Site.At)) {
          Replaced.push_back(Site.At);
          if (Site.Result) {
            Site.Result = IRBuilder<>(Next).CreateFreeze(
                Constant::getNullValue(Site.At->getType()));
            Site.At->replaceAllUsesWith(Site.Result);
          }
        }
        call(Number, Site, When == Where::Before ? Site.At : Next);
      }
  }
  for (Instruction *I : Replaced)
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
  LoadInst *State =
      Builder.CreateLoad(Probe.State->getValueType(), Probe.State);
  State->setMetadata(LLVMContext::MD_invariant_load,
                     MDNode::get(F.getContext(), {}));
  SmallVector<Value *> Arguments = {State};
  for (const uint32_t Word : rewrite::addSite(
           Unit, Index, hashBytes(options::Unit), Number, Site.Facts))
    Arguments.push_back(Builder.getInt32(Word));
  const auto Pass = [&](Value *V, unsigned Words) {
    for (unsigned Word = 0; Word < Words; ++Word)
      Arguments.push_back(wordOf(Builder,
                                 Hook.Read[Arguments.size() - 1] ||
                                         (Changes && V == Site.Result)
                                     ? V
                                     : nullptr,
                                 Word));
  };
  Pass(Site.Guard ? Site.Guard : Builder.getTrue(), 1);
  Pass(Site.Address, 2);
  Pass(Site.Result, WordsOfValue);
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
    Site.Result = valueOf(Builder, Call, StandIn->getType());
    StandIn->replaceAllUsesWith(Site.Result);
    StandIn->eraseFromParent();
  }
}

uint32_t ProbeCalls::inlineAll(uint32_t FirstCounter) {
  profile::Function &Listed = Unit.Functions[Index];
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
  // A slice would run some of the hooks' code again.
  for (CallBase *Marker : findCalls(F, isMarker))
    if (std::optional<CountMarker> Count = CountMarker::match(*Marker);
        Count && !Calls.empty()) {
      IRBuilder<> Builder(Marker);
      Count->IsCtaInvariant = false;
      Count->insert(Builder);
      Marker->eraseFromParent();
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
