// Turns a twin's count markers into adds on registers, which are flushed later.
// A counter that gets no register is added to its shard on the spot.

#include "passes/twins/CountLowering.h"

#include "passes/core/Debug.h"
#include "passes/twins/TwinFunctions.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/InstIterator.h"

#include <deque>

using namespace llvm;

namespace cf::passes::twins {
namespace {

Statistic NumInRegisters("twins", "counts lowered to a register");
Statistic NumInMemory("twins", "counts lowered to memory");

bool isZeroOrOne(const Value &Amount) {
  if (const auto *Known = dyn_cast<ConstantInt>(&Amount))
    return Known->isOne();
  const auto *Extended = dyn_cast<ZExtInst>(&Amount);
  return Extended && Extended->getSrcTy()->isIntegerTy(1);
}

void addToShard(IRBuilderBase &Builder, const CountMarker &Count,
                const Destination &To) {
  ++NumInMemory;
  Value *Amount = Count.Amount;
  if (isZeroOrOne(*Amount))
    Amount = To.Hooks.call(Builder, "votes",
                           Builder.CreateTrunc(Amount, Builder.getInt32Ty()));
  To.Hooks.call(Builder, "add_unless_zero",
                {To.ShardOf(Builder), Builder.getInt32(Count.Counter),
                 To.scale(Builder, Amount)});
}

Value *addToWord(IRBuilderBase &Builder, const CountMarker &Count,
                 const CounterWord &Word, AllocaInst *Slot) {
  assert(Word.holds(Count.Counter) && "the counter has a field in the word");
  ++NumInRegisters;
  Value *Amount = Builder.CreateTrunc(Count.Amount, Slot->getAllocatedType());
  if (uint64_t Field = Count.Counter - Word.First)
    Amount = Builder.CreateShl(Amount, Field * Word.FieldBits);
  Value *Sum = Builder.CreateAdd(Variables::read(Builder, Slot), Amount);
  Builder.CreateStore(Sum, Slot);
  return Sum;
}

} // namespace

SmallVector<CountSite> countSites(Function &Twin, bool OnlyInvariant) {
  SmallVector<CountSite> Sites;
  for (Instruction &I : instructions(Twin))
    if (std::optional<CountMarker> Count = CountMarker::match(I);
        Count && (Count->IsCtaInvariant || !OnlyInvariant))
      Sites.push_back({&I, *Count});
  return Sites;
}

unsigned lowerCounts(Function &Twin, unsigned Registers,
                     const Destination &To) {
  if (Registers != 0 && To.Hooks.hasMatch())
    countArmsAtJoins(Twin, To);
  const SmallVector<CountSite> Sites = countSites(Twin);
  // A slice has the registers to itself, and a test would keep its loops.
  const std::vector<CounterStage> Stages =
      planStages(Twin, Sites, Registers, /*MayBeNarrow=*/!To.Scale);
  Variables State(Twin);
  std::deque<WordSlot> Slots;
  DenseMap<uint32_t, const WordSlot *> WordOfCounter;
  // The words to flush, by the instruction that their flush comes before.
  std::vector<std::pair<Instruction *, SmallVector<HeldWord>>> Flushes;
  for (const CounterStage &Stage : Stages) {
    for (const CounterWord &Word : Stage.Words) {
      Slots.push_back({Word, State.add(Word.Bits, "counts")});
      for (unsigned Field = 0; Field < Word.Fields; ++Field)
        WordOfCounter[Word.First + Field] = &Slots.back();
    }
    SmallVector<Instruction *> Ends;
    if (Stage.End)
      Ends.push_back(Stage.End->getTerminator());
    else
      append_range(Ends, returnsOf(Twin));
    for (Instruction *End : Ends) {
      IRBuilder<> Builder(End);
      SmallVector<HeldWord> Held;
      for (const CounterWord &Word : Stage.Words)
        Held.push_back(
            {Word, Variables::read(Builder, WordOfCounter[Word.First]->Slot)});
      Flushes.emplace_back(End, Held);
    }
  }

  SmallVector<WeakVH> Sums;
  SmallVector<FillingSite> Filling;
  for (const auto &[Marker, Count] : Sites) {
    IRBuilder<> Builder(Marker);
    if (const WordSlot *Word = WordOfCounter.lookup(Count.Counter)) {
      Sums.emplace_back(addToWord(Builder, Count, Word->Layout, Word->Slot));
      if (Word->Layout.canFill(Count.Counter))
        Filling.push_back({Marker->getParent(), Word});
    } else {
      addToShard(Builder, Count, To);
    }
    Marker->eraseFromParent();
  }
  flushWhenFull(Twin, Filling, To);

  // In SSA form, a word whose value at a flush is known folds to a constant.
  State.promote();
  for (Value *Sum : Sums)
    if (auto *Add = dyn_cast_or_null<Instruction>(Sum))
      if (Value *Known = simplifyInstruction(Add, Twin.getDataLayout()))
        replaceAndRecursivelySimplify(Add, Known);
  for (const auto &[Before, Held] : Flushes)
    emitFlush(*Before, Held, To);
  unsigned Most = 0;
  for (const CounterStage &Stage : Stages)
    Most = std::max(Most, registersOf(Stage.Words));
  return Most;
}

} // namespace cf::passes::twins
