// Builds the twins of a unit's kernels, and its collector (abi/Abi.h).
//
// Only one CTA pays for what only one needs to do:
//
//   count twin:  if (in the first CTA)  { slice }  body
//   trace twin:  if (in the middle CTA) { slice; traced body } else { body }
//
// A probing twin is a count twin that has only a probe's counters.
//
// The slice (InvariantSlice.h) has the counters that are the same in every CTA,
// and multiplies them by the size of the grid. A body has the others.

#include "passes/twins/Twins.h"

#include "abi/Abi.h"
#include "passes/core/Debug.h"
#include "passes/core/InlinePtx.h"
#include "passes/core/Options.h"
#include "passes/lifting/LiftedFlow.h"
#include "passes/twins/CalleeTwins.h"
#include "passes/twins/Exits.h"
#include "passes/twins/InvariantSlice.h"
#include "rewrite/sass/YieldPrediction.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cf::passes::twins {
namespace {

Statistic NumKernelTwins("twins", "twins of kernels");
Statistic NumSliced("twins", "kernels with a slice");

/// Past this many instructions, a second body costs too much compile time. All
/// CTAs then run the traced one.
constexpr unsigned MaxInstructionsForTwoBodies = 20000;

/// After so many uses, the address of the shard is computed once, at the entry.
constexpr unsigned MaxShardComputations = 24;

/// Up to this many instructions outside loops take a few microseconds at most.
constexpr unsigned MaxBriefInstructions = 2000;

/// Whether the CTA that starts last also ends last, or nearly.
bool takesEvenTime(Function &Kernel) {
  const bool IsBrief = Kernel.getInstructionCount() <= MaxBriefInstructions;
  return none_of(instructions(Kernel), [&](const Instruction &I) {
    if (const std::optional<CountMarker> Count = CountMarker::match(I))
      return !Count->IsCtaInvariant && (Count->Bound != 1 || !IsBrief);
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && !isMarker(I) && !Call->isInlineAsm() &&
           !isa<IntrinsicInst>(I);
  });
}

/// Each loop renews the trace's chunks, and ptxas is slow on more copies of
/// that.
constexpr size_t MostLoopsWithOwnRenewal = 8;

/// Beside a call, ptxas serialises `wgmma` and ignores `setmaxnreg`.
bool mindsCalls(const profile::Function &Kernel) {
  return any_of(Kernel.Blocks, [](const profile::Block &Block) {
    return any_of(Block.Instructions, [](const profile::Instruction &I) {
      return I.Opcode.starts_with("wgmma") ||
             I.Opcode.starts_with("setmaxnreg");
    });
  });
}

void takeLaunchArgs(Function &Kernel) {
  LLVMContext &Context = Kernel.getContext();
  Argument *Last = Kernel.getArg(Kernel.arg_size() - 1);
  Last->setName("launch");
  Last->addAttr(Attribute::getWithByValType(
      Context,
      ArrayType::get(Type::getInt8Ty(Context), sizeof(abi::LaunchArgs))));
  Last->addAttr(
      Attribute::getWithAlignment(Context, Align::Of<abi::LaunchArgs>()));
}

/// The back end has moved all fixed stack slots into the entry block.
SmallVector<AllocaInst *> gatherStackSlots(Function &F) {
  SmallVector<AllocaInst *> Slots;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
      Slots.push_back(Slot);
  for (AllocaInst *Slot : reverse(Slots))
    Slot->moveBefore(F.getEntryBlock().begin());
  return Slots;
}

class KernelTwins {
public:
  KernelTwins(Module &M, const profile::Listing &Listing,
              const CallGraph &Calls, const HookLibrary &Hooks)
      : M(M), Hooks(Hooks), Callees(M, Listing, Calls, Hooks) {}

  /// Kernel then has only the markers of a probe's counters.
  void addProbing(Function &Kernel, const profile::Function &Listed) {
    const bool IsEven = takesEvenTime(Kernel);
    DenseSet<uint32_t> OfProbe;
    for (const profile::ProbeSite &Site : Listed.Sites)
      for (size_t Own = 0; Own < Site.Counters.size(); ++Own)
        OfProbe.insert(Listed.Tallies[Site.FirstTally + Own].Counter);
    for (const CountSite &Site : countSites(Kernel))
      if (!OfProbe.contains(Site.Count.Counter))
        Site.At->eraseFromParent();
    complete(*countTwin(Kernel, slice(Kernel, TwinKind::Count)),
             abi::ProbingTwinPrefix + options::Unit + "_" + Kernel.getName(),
             IsEven);
  }

  void add(Function &Kernel) {
    bool GetsSecondBody =
        Kernel.getInstructionCount() <= MaxInstructionsForTwoBodies &&
        none_of(instructions(Kernel), [](const Instruction &I) {
          return declaresOpenly(I) && !declaresForPieces(I);
        });
    const bool IsEven = takesEvenTime(Kernel);
    Function *CountSlice = slice(Kernel, TwinKind::Count);
    bool IsSliced = CountSlice != nullptr;
    NumSliced += IsSliced;
    CF_DEBUG("twins", "{}: {} slice; {} the traced body", Kernel.getName(),
             IsSliced ? "has a" : "has no",
             GetsSecondBody ? "one CTA runs" : "all CTAs run");

    Function *Count = countTwin(Kernel, CountSlice);
    Function *Trace = tracedBody(Kernel, IsSliced);
    if (IsSliced)
      addSlice(*Trace, *slice(Kernel, TwinKind::Trace), "middle");
    if (GetsSecondBody)
      addOtherCtas(*Trace, *countBody(Kernel, TwinKind::Trace, IsSliced));
    addStart(*Trace);

    complete(*Count, twinName(TwinKind::Count, Kernel.getName()), IsEven);
    complete(*Trace, twinName(TwinKind::Trace, Kernel.getName()), IsEven);
  }

  std::vector<Function *> finish() {
    if (!Added.empty())
      addCollector();
    append_range(Added, Callees.finish());
    for (Function *F : Added) {
      Hooks.inlineInto(*F);
      gatherDeclarations(*F);
      assert(none_of(instructions(*F), isMarker) && "all markers are lowered");
    }
    if (any_of(Hooks.renewal().users(), [&](User *Call) {
          return cast<CallBase>(Call)->getFunction()->hasFnAttribute(
              HookLibrary::CallsRenewal);
        }))
      Added.push_back(&Hooks.renewal());
    return std::move(Added);
  }

private:
  /// Slice may be null.
  Function *countTwin(Function &Kernel, Function *Slice) {
    Function *Twin = countBody(Kernel, TwinKind::Count, Slice != nullptr);
    if (Slice)
      addSlice(*Twin, *Slice, "first");
    else
      addStart(*Twin);
    return Twin;
  }

  void complete(Function &Twin, const Twine &Name, bool IsEven) {
    ++NumKernelTwins;
    Twin.setName(Name);
    // Each return needs its own copy: at a shared one, ptxas would let lanes
    // rejoin there, and no longer where they do in the kernel.
    for (ReturnInst *Return : returnsOf(Twin)) {
      IRBuilder<> Builder(Return);
      Hooks.callWithArgs(
          Builder, "finish",
          {Builder.getInt1(IsEven), Builder.getInt1(Hooks.hasRelease())});
    }
    Added.push_back(&Twin);
  }

  Function *copyKernel(Function &Kernel, TwinKind Kind) {
    Function *Twin =
        declareTwin(Kernel, Kind, PointerType::getUnqual(M.getContext()));
    copyBody(Kernel, *Twin);
    takeLaunchArgs(*Twin);
    // Relocatable callees are assembled on their own, and one that needs more
    // registers than a bound allows is an error. The runtime checks instead.
    if (options::Relocatable &&
        (Kind == TwinKind::Trace
             ? Kernel.hasFnAttribute(HookLibrary::CallsRenewal)
             : any_of(instructions(Kernel), callsListedCode)))
      for (StringRef Bound : {"nvvm.maxnreg", "nvvm.maxntid", "nvvm.minctasm"})
        Twin->removeFnAttr(Bound);
    return Twin;
  }

  Function *copyForBody(Function &Kernel, TwinKind Kind, bool IsSliced) {
    Function *Twin = copyKernel(Kernel, Kind);
    if (IsSliced)
      for (const CountSite &Site : countSites(*Twin, /*OnlyInvariant=*/true))
        Site.At->eraseFromParent();
    return Twin;
  }

  /// Null if the kernel has no slice.
  Function *slice(Function &Kernel, TwinKind Kind) {
    if (countSites(Kernel, /*OnlyInvariant=*/true).empty())
      return nullptr;
    Function *Slice = copyKernel(Kernel, Kind);
    if (!cutToSlice(*Slice)) {
      Slice->eraseFromParent();
      return nullptr;
    }
    IRBuilder<> Builder(&Slice->front().front());
    Value *Shard =
        Kind == TwinKind::Trace
            ? Hooks.callWithArgs(Builder, "sample_shard")
            : Hooks.callWithArgs(Builder, "shard", Builder.getInt32(0));
    Value *Scale = Hooks.callWithArgs(Builder, "scale");
    lowerCounts(*Slice, options::CounterRegisters,
                {Hooks, [&](IRBuilderBase &) { return Shard; }, Scale});
    simplifySlice(*Slice);
    return Slice;
  }

  /// The shard is computed where it is needed, which holds no register, until
  /// that has happened so often that it swells the code.
  void instrument(Function &Kernel, Function &Twin, ValueSource Compute,
                  Value *Lane) {
    unsigned Uses = 0;
    Value *Shard = nullptr;
    auto ShardOf = [&](IRBuilderBase &Builder) {
      IRBuilderBase::InsertPointGuard Restore(Builder);
      if (++Uses == MaxShardComputations)
        Builder.SetInsertPoint(Twin.front().getFirstNonPHIOrDbgOrAlloca());
      if (Uses <= MaxShardComputations)
        Shard = Compute(Builder);
      return Shard;
    };
    Callees.instrument(Kernel, Twin, ShardOf, Lane);
  }

  Function *countBody(Function &Kernel, TwinKind Kind, bool IsSliced) {
    Function *Twin = copyForBody(Kernel, Kind, IsSliced);
    separateExits(*Twin, /*SeparatesGuards=*/true);
    uint32_t FirstShard = Kind == TwinKind::Trace ? abi::SampleShards : 0;
    auto ShardOf = [&](IRBuilderBase &Builder) {
      return Hooks.callWithArgs(Builder, "shard", Builder.getInt32(FirstShard));
    };
    instrument(Kernel, *Twin, ShardOf, nullptr);
    return Twin;
  }

  Function *tracedBody(Function &Kernel, bool IsSliced) {
    Function *Twin = copyForBody(Kernel, TwinKind::Trace, IsSliced);
    separateExits(*Twin, /*SeparatesGuards=*/false);
    IRBuilder<> Entry(&*Twin->front().getFirstNonPHIOrDbgOrAlloca());
    auto ShardOf = [&](IRBuilderBase &Builder) {
      return Hooks.callWithArgs(Builder, "sample_shard");
    };
    instrument(Kernel, *Twin, ShardOf, Hooks.callWithArgs(Entry, "trace_lane"));
    return Twin;
  }

  /// ptxas moves nothing across the start hook, so it comes first. Only the
  /// reads of the thread's place go before it, to take their time beside its
  /// own.
  void addStart(Function &Body) {
    Instruction *First = &*Body.front().getFirstNonPHIOrDbgOrAlloca();
    IRBuilder<> Builder(First);
    Instruction *Start = Hooks.callWithArgs(Builder, "start");
    for (Instruction &I : make_early_inc_range(
             make_range(First->getIterator(), Body.front().end())))
      if (const auto *Read = dyn_cast<IntrinsicInst>(&I))
        if (StringRef Name = Read->getCalledFunction()->getName();
            Name.contains(".sreg.tid.") || Name.contains(".sreg.ctaid."))
          I.moveBefore(Start->getIterator());
  }

  /// Moves the blocks of Other into Twin, behind its stack slots. Returns the
  /// block that Twin's own code now starts with; the entry has no branch yet.
  static BasicBlock *mergeInto(Function &Twin, Function &Other) {
    for (auto [Own, Theirs] : zip_equal(Twin.args(), Other.args()))
      Theirs.replaceAllUsesWith(&Own);
    BasicBlock *Entry = &Twin.front();
    BasicBlock *Own =
        Entry->splitBasicBlock(Entry->getFirstNonPHIOrDbgOrAlloca(), "body");
    Twin.splice(Own->getIterator(), &Other);
    Other.eraseFromParent();
    Entry->getTerminator()->eraseFromParent();
    return Own;
  }

  /// Ends Twin's entry block with a test for the `first` or the `middle` CTA.
  void branchOnCta(Function &Twin, StringRef Which, BasicBlock *Inside,
                   BasicBlock *Outside) {
    BasicBlock *Near =
        BasicBlock::Create(M.getContext(), "near", &Twin, Inside);
    IRBuilder<> Builder(&Twin.front());
    Builder.CreateCondBr(
        Hooks.callWithArgs(Builder, "near_" + Which + "_cta"), Near, Outside,
        MDBuilder(M.getContext()).createUnlikelyBranchWeights());
    Builder.SetInsertPoint(Near);
    Builder.CreateCondBr(Hooks.callWithArgs(Builder, "in_" + Which + "_cta"),
                         Inside, Outside);
  }

  /// The lanes that enter the slice together enter the body together.
  void addSlice(Function &Twin, Function &Slice, StringRef Cta) {
    gatherStackSlots(Twin);
    BasicBlock *Start = &Slice.front();
    IRBuilder<> Builder(&Start->front());
    Value *Lanes = Hooks.call(Builder, "lanes");
    SmallVector<ReturnInst *> Returns = returnsOf(Slice);
    BasicBlock *Body = mergeInto(Twin, Slice);
    BasicBlock *End = BasicBlock::Create(M.getContext(), "sliced", &Twin, Body);
    for (ReturnInst *Return : Returns)
      ReplaceInstWithInst(Return, BranchInst::Create(End));
    Builder.SetInsertPoint(End);
    Hooks.call(Builder, "rejoin", Lanes);
    Builder.CreateBr(Body);
    branchOnCta(Twin, Cta, Start, Body);
  }

  /// Adds the body for the CTAs that are not traced. Both share their stack
  /// slots.
  void addOtherCtas(Function &Twin, Function &Others) {
    SmallVector<AllocaInst *> Slots = gatherStackSlots(Twin);
    for (auto [Slot, Other] : zip_equal(Slots, gatherStackSlots(Others))) {
      Other->replaceAllUsesWith(Slot);
      Other->eraseFromParent();
    }
    BasicBlock *Untraced = &Others.front();
    branchOnCta(Twin, "middle", mergeInto(Twin, Others), Untraced);
  }

  void addCollector() {
    IRBuilder<> Builder(M.getContext());
    Function *Collector = Function::Create(
        FunctionType::get(Builder.getVoidTy(), Builder.getPtrTy(), false),
        Function::ExternalLinkage, abi::CollectorPrefix + options::Unit, M);
    Collector->setCallingConv(CallingConv::PTX_Kernel);
    takeLaunchArgs(*Collector);
    Builder.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Collector));
    Hooks.callWithArgs(Builder, "collect",
                       Builder.getInt1(Hooks.hasDependentLaunch()));
    Builder.CreateRetVoid();
    Added.push_back(Collector);
  }

  Module &M;
  const HookLibrary &Hooks;
  CalleeTwins Callees;
  std::vector<Function *> Added;
};

} // namespace

Expected<std::vector<Function *>> addTwins(Module &Marked,
                                           const profile::Listing &Listing) {
  StripDebugInfo(Marked);
  // Hooks go behind the stack slots, and inlining one can split its block.
  for (Function &F : Marked)
    if (!F.empty())
      gatherStackSlots(F);
  const CallGraph Calls(Marked); // Before the hooks are in the module.
  Expected<HookLibrary> Hooks = HookLibrary::link(Marked, Listing.Target);
  if (!Hooks)
    return Hooks.takeError();
  KernelTwins Twins(Marked, Listing, Calls, *Hooks);
  for (const profile::Kernel &Kernel : Listing.Kernels)
    if (Function &F = *Marked.getFunction(Kernel.Name);
        Kernel.Refusal.empty()) {
      const profile::Function &Listed =
          Listing.Functions[Kernel.Functions.front()];
      if (!rewrite::isLeaf(Listed) ||
          (!options::Relocatable && loopsIn(F) > MostLoopsWithOwnRenewal &&
           !mindsCalls(Listed)))
        F.addFnAttr(HookLibrary::CallsRenewal);
      if (!options::Relocatable && rewrite::isFlat(Listing, Kernel))
        F.addFnAttr(CalleeTwins::IsFlat);
      Twins.add(F);
      if (!Listing.Probing.Path.empty())
        Twins.addProbing(F, Listed);
    }
  return Twins.finish();
}

} // namespace cf::passes::twins
