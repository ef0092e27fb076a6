// Emits the code that adds a warp's counter words to its shard:
//
//   if (any word is nonzero) {
//     if (any is large) add the high parts, lane by lane;
//     sum each word over the lanes that are here;
//     for (k = first + rank; k < end; k += lanes) shard[k] += field k;
//   }
//
// In a whole warp the loop runs once, as one atomic instruction. A word of
// single bits is instead transposed across the warp, so that lane k can count
// the lanes that have bit k.

#include "passes/twins/CountLowering.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cf::passes::twins {
namespace {

constexpr uint64_t SummableMask = (uint64_t{1} << SummableBits) - 1;

/// Up to this many counters, one lane adds them faster than it can share them.
constexpr unsigned MaxCountersForOneLane = 3;

/// Between words whose counters are further apart, a new flush is cheaper.
constexpr unsigned WidestGap = 96;

Value *anyBits(IRBuilderBase &Builder, ArrayRef<Value *> Values) {
  Value *All = nullptr;
  for (Value *V : Values) {
    Value *Half = Builder.CreateTrunc(V, Builder.getInt32Ty());
    if (Half != V)
      Half =
          Builder.CreateOr(Half, Builder.CreateTrunc(Builder.CreateLShr(V, 32),
                                                     Half->getType()));
    All = All ? Builder.CreateOr(All, Half) : Half;
  }
  return Builder.CreateIsNotNull(All);
}

/// Moves Builder into a new `if (Condition)`.
void enterIf(IRBuilderBase &Builder, Value *Condition, bool IsRare = false) {
  MDNode *Weights =
      IsRare ? MDBuilder(Builder.getContext()).createUnlikelyBranchWeights()
             : nullptr;
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Condition, Builder.GetInsertPoint(), false, Weights));
}

class Flusher {
public:
  Flusher(Instruction &Before, ArrayRef<HeldWord> Words, const Destination &To)
      : Builder(&Before), Words(Words), To(To), Hooks(To.Hooks) {}

  void run() {
    assert(!Words.empty() && "there is something to flush");
    auto ValueOf = [](const HeldWord &Word) -> Value * { return Word.Value; };
    // Behind a sum that only some lanes take, ptxas no longer trusts the warp
    // to be whole, and the body that follows a slice would be slower for it.
    if (!To.Scale)
      enterIf(Builder, anyBits(Builder, map_to_vector(Words, ValueOf)));
    Shard = To.ShardOf(Builder);
    addHighParts();
    Value *Group = Hooks.call(Builder, "group_" + Hooks.summing());
    unsigned Counters = 0;
    for (HeldWord &Word : Words) {
      Value *Low = Builder.CreateTrunc(Word.Value, Builder.getInt32Ty());
      if (Word.Layout.CanBeLarge)
        Low = Builder.CreateAnd(Low, SummableMask);
      Word.Value = Hooks.call(Builder, "sum_" + Hooks.summing(), {Group, Low});
      Counters += Word.Layout.Fields;
    }
    if (Counters <= MaxCountersForOneLane)
      addFromFirstLane(Group);
    else
      addFromAllLanes(Group, Hooks.call(Builder, "rank", {Group}));
  }

private:
  void add(Value *Counter, Value *Amount) {
    Hooks.call(Builder, "add", {Shard, Counter, To.scale(Builder, Amount)});
  }

  void addHighParts() {
    SmallVector<Value *> Parts;
    SmallVector<uint32_t> Counters;
    for (const auto &[Layout, Held] : Words)
      if (Layout.CanBeLarge) {
        Parts.push_back(Builder.CreateAnd(
            Held, APInt::getBitsSetFrom(Layout.Bits, SummableBits)));
        Counters.push_back(Layout.First);
      }
    if (Parts.empty())
      return;
    Instruction *After = &*Builder.GetInsertPoint();
    enterIf(Builder, anyBits(Builder, Parts), /*IsRare=*/true);
    for (auto [Counter, Part] : zip(Counters, Parts))
      add(Builder.getInt32(Counter), Part);
    Builder.SetInsertPoint(After);
  }

  /// The sum of a counter from the first word's to the last's. It takes a
  /// select for each word, and two more where the fields change their places.
  Value *pick(Value *Counter) {
    Value *Sum = nullptr;
    Value *Bits = nullptr;
    Value *Offset = nullptr;
    // The counter's field starts at bit Counter * Bits + Offset, modulo 32.
    std::pair<uint32_t, uint32_t> Place;
    uint32_t Next = Words.front().Layout.First;
    auto From = [&](uint32_t First) {
      return Builder.CreateICmpUGE(Counter, Builder.getInt32(First));
    };
    for (const auto &[Layout, Held] : Words) {
      if (Layout.First != Next)
        Sum = Builder.CreateSelect(From(Next), Builder.getInt32(0), Sum);
      Next = Layout.First + Layout.Fields;
      Value *IsHere = Sum ? From(Layout.First) : nullptr;
      auto Choose = [&](Value *&Into, Value *Own) {
        Into = IsHere ? Builder.CreateSelect(IsHere, Own, Into) : Own;
      };
      const std::pair Own(Layout.FieldBits,
                          -(Layout.First * Layout.FieldBits) % 32);
      if (Own.first != Place.first)
        Choose(Bits, Builder.getInt32(Own.first));
      if (!IsHere || Own.second != Place.second)
        Choose(Offset, Builder.getInt32(Own.second));
      Choose(Sum, Held);
      Place = Own;
    }
    Value *Start = Builder.CreateAdd(Builder.CreateMul(Counter, Bits), Offset);
    Value *Mask = Builder.CreateLShr(
        Builder.getInt32(~0U), Builder.CreateSub(Builder.getInt32(32), Bits));
    return Builder.CreateAnd(
        Builder.CreateLShr(Sum, Builder.CreateAnd(Start, 31)), Mask);
  }

  void addFromFirstLane(Value *Group) {
    enterIf(Builder, Hooks.call(Builder, "is_first", {Group}));
    for (const HeldWord &Word : Words)
      for (unsigned Field = 0; Field < Word.Layout.Fields; ++Field)
        add(Builder.getInt32(Word.Layout.First + Field),
            fieldOf(Builder, Word.Layout, Word.Value, Field));
  }

  void addFromAllLanes(Value *Group, Value *Rank) {
    const CounterWord &Last = Words.back().Layout;
    Value *Start =
        Builder.CreateAdd(Rank, Builder.getInt32(Words.front().Layout.First));
    Value *End = Builder.getInt32(Last.First + Last.Fields);
    enterIf(Builder, Builder.CreateICmpULT(Start, End));
    Value *Lanes = Builder.CreateUnaryIntrinsic(Intrinsic::ctpop, Group);
    BasicBlock *Before = Builder.GetInsertBlock();
    BasicBlock *Loop =
        Before->splitBasicBlock(Builder.GetInsertPoint(), "flush");
    BasicBlock *After = Loop->splitBasicBlock(Loop->begin(), "flushed");
    Loop->getTerminator()->eraseFromParent();
    Builder.SetInsertPoint(Loop);

    PHINode *Counter = Builder.CreatePHI(Builder.getInt32Ty(), 2, "counter");
    Hooks.call(Builder, "add_unless_zero",
               {Shard, Counter, To.scale(Builder, pick(Counter))});
    Value *Next = Builder.CreateAdd(Counter, Lanes);
    Counter->addIncoming(Start, Before);
    Counter->addIncoming(Next, Loop);
    LLVMContext &Context = Builder.getContext();
    MDNode *NoUnrolling = MDNode::get(
        Context, MDString::get(Context, "llvm.loop.unroll.disable"));
    Builder.CreateCondBr(Builder.CreateICmpULT(Next, End), Loop, After)
        ->setMetadata(
            LLVMContext::MD_loop,
            makePostTransformationMetadata(Context, nullptr, {}, NoUnrolling));
  }

  IRBuilder<> Builder;
  SmallVector<HeldWord> Words;
  const Destination &To;
  const HookLibrary &Hooks;
  Value *Shard = nullptr;
};

/// ptxas sums an amount that all lanes share by itself.
void addConstant(IRBuilderBase &Builder, const CounterWord &Layout,
                 uint64_t Word, const Destination &To) {
  unsigned Bits = Layout.Fields == 1 ? Layout.Bits : Layout.FieldBits;
  for (unsigned Field = 0; Field < Layout.Fields; ++Field)
    if (uint64_t Amount =
            (Word >> (Field * Bits)) & maskTrailingOnes<uint64_t>(Bits))
      To.Hooks.call(Builder, "add",
                    {To.ShardOf(Builder),
                     Builder.getInt32(Layout.First + Field),
                     To.scale(Builder, Builder.getInt64(Amount))});
}

} // namespace

Value *fieldOf(IRBuilderBase &Builder, const CounterWord &Layout, Value *Word,
               unsigned Field) {
  if (Layout.Fields == 1)
    return Word;
  return Builder.CreateAnd(Builder.CreateLShr(Word, Field * Layout.FieldBits),
                           maskTrailingOnes<uint32_t>(Layout.FieldBits));
}

void emitFlush(Instruction &Before, ArrayRef<HeldWord> Words,
               const Destination &To) {
  SmallVector<HeldWord> Used;
  IRBuilder<> Builder(&Before);
  for (const HeldWord &Word : Words) {
    if (const auto *Known = dyn_cast<ConstantInt>(Word.Value))
      addConstant(Builder, Word.Layout, Known->getZExtValue(), To);
    else if (Word.Layout.FieldBits > 1)
      Used.push_back(Word);
    else
      To.Hooks.call(Builder, "add_bits",
                    {To.ShardOf(Builder), Builder.getInt32(Word.Layout.First),
                     Word.Value, To.scale(Builder, Builder.getInt32(1))});
  }
  // A flush visits every counter from its first to its last.
  for (ArrayRef<HeldWord> Rest = Used; !Rest.empty();) {
    size_t Near = 1;
    while (Near < Rest.size() &&
           Rest[Near].Layout.First - Rest[Near - 1].Layout.First <= WidestGap)
      ++Near;
    Flusher(Before, Rest.take_front(Near), To).run();
    Rest = Rest.drop_front(Near);
  }
}

} // namespace cf::passes::twins
