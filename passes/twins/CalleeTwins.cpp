#include "passes/twins/CalleeTwins.h"

#include "abi/Abi.h"
#include "passes/core/AddedBlocks.h"
#include "passes/core/Debug.h"
#include "passes/core/Options.h"
#include "passes/twins/Exits.h"
#include "passes/twins/TraceLowering.h"
#include "profile/model/Linking.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cf::passes::twins {

static Statistic NumCalleeTwins("twins", "twins of device functions");
static Statistic NumDispatchers("twins", "dispatchers for pointer calls");

/// Each return flushes all counters, so many would take quadratic code.
constexpr unsigned MaxFlushes = 16;

CalleeTwins::CalleeTwins(Module &M, const profile::Listing &Listing,
                         const CallGraph &Calls, const HookLibrary &Hooks)
    : Calls(Calls), Hooks(Hooks) {
  if (!options::Relocatable)
    return;
  Entries.emplace(M, Listing, Hooks, [this](Function &F, TwinKind Kind) {
    return twinOf(F, Kind);
  });
  for (const profile::Kernel &Kernel : Listing.Kernels)
    if (profile::crossesUnits(Listing, Kernel))
      CrossingKernels.insert(Kernel.Name);
}

static SmallVector<Type *> localStateTypes(LLVMContext &Context,
                                           TwinKind Kind) {
  SmallVector<Type *> Types = stateTypes(Context, Kind);
  if (options::Relocatable)
    Types.push_back(Type::getInt64Ty(Context));
  return Types;
}

Value *CalleeTwins::shiftsIn(const Function &Original, Function &Twin) const {
  if (!Entries)
    return nullptr;
  if (!isKernel(Original))
    return Twin.getArg(Twin.arg_size() - 1);
  IRBuilder<> Builder(&*Twin.front().getFirstNonPHIOrDbgOrAlloca());
  if (!CrossingKernels.contains(Original.getName()))
    return Builder.getInt64(0);
  return Hooks.call(Builder, "shifts", {Entries->table()});
}

/// Tells clang_cf++, which sets the limit of registers, if a kernel's body
/// needs more than a few for its hooks.
static void noteRegisters(Function &Body, unsigned ForCounters,
                          bool TracesLoops) {
  // With fewer, ptxas does not overlap the work of a traced loop's trips.
  constexpr unsigned ForTrace = 8;
  const unsigned Taken = ForCounters + (TracesLoops ? ForTrace : 0);
  IRBuilder<> Builder(&*Body.front().getFirstNonPHIOrDbgOrAlloca());
  if (Taken > MostWideRegisters)
    Builder.CreateCall(
        InlineAsm::get(FunctionType::get(Builder.getVoidTy(), false),
                       abi::HookRegistersNote + std::to_string(Taken), "",
                       /*hasSideEffects=*/true));
}

void CalleeTwins::instrument(const Function &Original, Function &Twin,
                             ValueSource ShardOf, Value *Lane) {
  auto Sites = findCalls(Twin, [&](auto &I) { return Hooks.callsProgram(I); });
  clearFalseJoins(Twin);
  // An exit would lose what registers hold, and in a recursion those registers
  // would add to every frame.
  bool CanHold =
      !Calls.of(Original).IsRecursive && returnsOf(Twin).size() <= MaxFlushes &&
      none_of(instructions(Twin),
              [&](const Instruction &I) { return Calls.canExit(I); });
  if (!CanHold)
    CF_DEBUG(
        "twins",
        "{}: counts go to memory, as it recurses, exits or has many returns",
        Twin.getName());
  unsigned Registers = CanHold ? options::CounterRegisters : 0U;
  Value *Shifts = shiftsIn(Original, Twin);
  // A recursion can also pass through other units.
  bool MayRecurse = Calls.of(Original).IsRecursive ||
                    (Entries && !isKernel(Original) && !Sites.empty());
  if (Lane)
    lowerPoints(Twin, Lane, Shifts, MayRecurse, Hooks);
  else
    for (CallBase *Point : findCalls(Twin, PointMarker::is))
      Point->eraseFromParent();
  for (CallBase *Call : Sites) {
    IRBuilder<> Builder(Call);
    redirect(*Call, ShardOf(Builder), Lane, Shifts);
  }
  auto OwnShardOf = [&](IRBuilderBase &Builder) -> Value * {
    Value *Shard = ShardOf(Builder);
    return Shifts && !isKernel(Original)
               ? Hooks.call(Builder, "shift_shard", {Shard, Shifts})
               : Shard;
  };
  unsigned Taken = lowerCounts(Twin, Registers, {Hooks, OwnShardOf});
  if (isKernel(Twin))
    noteRegisters(Twin, Taken, Lane && loopsIn(Original) != 0);
  restoreShape(Twin);
}

void CalleeTwins::redirect(CallBase &Call, Value *Shard, Value *Lane,
                           Value *Shifts) {
  TwinKind Kind = Lane ? TwinKind::Trace : TwinKind::Count;
  Function *Callee = directCallee(Call);
  bool LeavesUnit = Callee && isImported(*Callee);
  SmallVector<Value *> Arguments(Call.args());
  Arguments.push_back(Shard);
  if (Lane)
    Arguments.push_back(Lane);
  if (Shifts)
    Arguments.push_back(
        LeavesUnit ? UnitEntries::dummyArgument(Call.getContext()) : Shifts);
  if (!Callee)
    Arguments.push_back(Call.getCalledOperand());
  assert((!LeavesUnit || Entries) && "a kernel with such a call is refused");
  Function *Target =
      LeavesUnit ? Entries->entryOf(*Callee, Kind)
      : Callee   ? twinOf(*Callee, Kind,
                          Lane && Call.getFunction()->hasFnAttribute(IsFlat))
                 : dispatcherFor(Call, Kind);
  CallInst *Redirected =
      CallInst::Create(Target, Arguments, "", Call.getIterator());
  Redirected->setAttributes(
      twinAttributes(Call.getContext(), Call.getAttributes()));
  Redirected->setCallingConv(Call.getCallingConv());
  Call.replaceAllUsesWith(Redirected);
  Call.eraseFromParent();
}

Function *CalleeTwins::twinOf(Function &Callee, TwinKind Kind, bool StaysLeaf) {
  Function *&Twin = Twins[{&Callee, Kind, StaysLeaf}];
  if (!Twin) {
    Twin =
        declareTwin(Callee, Kind, localStateTypes(Callee.getContext(), Kind));
    if (StaysLeaf)
      Twin->setName("__cf_leaf_" + options::Unit + "_" + Callee.getName());
    ++NumCalleeTwins;
    Undefined.emplace_back(&Callee, Kind, StaysLeaf);
    Added.push_back(Twin);
  }
  return Twin;
}

Function *CalleeTwins::dispatcherFor(CallBase &Call, TwinKind Kind) {
  FunctionType *Called = Call.getFunctionType();
  Function *&Dispatcher =
      Dispatchers[{Called, Call.getAttributes().getRawPointer(), Kind}];
  if (Dispatcher)
    return Dispatcher;

  LLVMContext &Context = Call.getContext();
  SmallVector<Type *> Extra = localStateTypes(Context, Kind);
  Extra.push_back(Call.getCalledOperand()->getType());
  Dispatcher = Function::Create(
      appendParameters(*Called, Extra), Function::InternalLinkage,
      twinName(Kind, Twine(Dispatchers.size()) + "_dispatch"),
      Call.getModule());
  Dispatcher->setAttributes(
      Call.getAttributes().removeFnAttributes(Context).addFnAttribute(
          Context, Attribute::Convergent));
  Added.push_back(Dispatcher);
  ++NumDispatchers;

  SmallVector<Value *> Arguments(make_pointer_range(Dispatcher->args()));
  Value *Pointer = Arguments.pop_back_val();
  auto NewBlock = [&] { return BasicBlock::Create(Context, "", Dispatcher); };
  IRBuilder<> Builder(NewBlock());
  for (Function *Candidate : Calls.targets(Call)) {
    BasicBlock *Found = NewBlock();
    BasicBlock *Other = NewBlock();
    Builder.CreateCondBr(Builder.CreateICmpEQ(Pointer, Candidate), Found,
                         Other);
    Builder.SetInsertPoint(Found);
    forwardCall(Builder, twinOf(*Candidate, Kind), Arguments);
    Builder.SetInsertPoint(Other);
  }
  if (Entries)
    // An entry fetches its own unit's shifts.
    Entries
        ->forwardIfFound(Builder,
                         Builder.CreatePtrToInt(Pointer, Builder.getInt64Ty()),
                         Builder.getInt64(signatureOf(Call)), Kind, *Called,
                         ArrayRef(Arguments).drop_back())
        ->copyMetadata(Call);
  escapeTo(Builder, {Called, Pointer}, Arguments, Kind, Hooks)
      ->copyMetadata(Call);
  return Dispatcher;
}

std::vector<Function *> CalleeTwins::finish() {
  while (!Undefined.empty()) {
    auto [Original, Kind, StaysLeaf] = Undefined.pop_back_val();
    Function &Twin = *Twins[{Original, Kind, StaysLeaf}];
    copyBody(*Original, Twin);
    if (!StaysLeaf)
      Twin.addFnAttr(HookLibrary::CallsRenewal);
    Value *Shard = Twin.getArg(Original->arg_size());
    Value *Lane = Kind == TwinKind::Trace
                      ? Twin.getArg(Original->arg_size() + 1)
                      : nullptr;
    instrument(*Original, Twin, [&](IRBuilderBase &) { return Shard; }, Lane);
  }
  if (Entries)
    append_range(Added, Entries->added());
  return std::move(Added);
}

} // namespace cf::passes::twins
