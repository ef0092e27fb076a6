// Lowers count markers. A wide switch is counted where its arms meet (Choices).
// Other counters are packed into registers (CounterWords) for a part of the
// function (CounterStages) or until they fill (FullWords), and then added to
// the thread's shard (Flush).

#pragma once

#include "passes/core/Markers.h"
#include "passes/twins/CounterWords.h"
#include "passes/twins/HookLibrary.h"

namespace cf::passes::twins {

/// Emits a value at the builder's place.
using ValueSource = llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &)>;

struct Destination {
  const HookLibrary &Hooks;
  /// The address of the thread's shard.
  ValueSource ShardOf;
  /// How many CTAs this one counts for; null for itself alone.
  llvm::Value *Scale = nullptr;

  /// Amount as an i64, for all those CTAs.
  llvm::Value *scale(llvm::IRBuilderBase &Builder, llvm::Value *Amount) const {
    Amount = Builder.CreateZExt(Amount, Builder.getInt64Ty());
    return Scale ? Builder.CreateMul(Amount, Scale) : Amount;
  }
};

struct HeldWord {
  CounterWord Layout;
  llvm::WeakTrackingVH Value;
};

llvm::Value *fieldOf(llvm::IRBuilderBase &Builder, const CounterWord &Layout,
                     llvm::Value *Word, unsigned Field);

void emitFlush(llvm::Instruction &Before, llvm::ArrayRef<HeldWord> Words,
               const Destination &To);

struct WordSlot {
  CounterWord Layout;
  llvm::AllocaInst *Slot;
};

/// A block that adds to a field that could overflow.
struct FillingSite {
  const llvm::BasicBlock *At;
  const WordSlot *Word;
};

/// The most that a marker with this amount adds at once.
uint64_t largestOf(llvm::Value &Amount, const llvm::DataLayout &Layout);

/// Adds a test to the loops around the sites. Twin's cycles must be reducible.
void flushWhenFull(llvm::Function &Twin, llvm::ArrayRef<FillingSite> Sites,
                   const Destination &To);

struct CountSite {
  llvm::Instruction *At;
  CountMarker Count;
};

/// Up to this many registers, the counters of loops keep their full width.
inline constexpr unsigned MostWideRegisters = 4;

struct CounterStage {
  std::vector<CounterWord> Words;
  /// The words are flushed at the end of this block; if null, at each return.
  llvm::BasicBlock *End = nullptr;
};

/// A counter that is in no stage gets no register.
std::vector<CounterStage> planStages(llvm::Function &F,
                                     llvm::ArrayRef<CountSite> Sites,
                                     unsigned Registers, bool MayBeNarrow);

/// Lowers only the markers of such arms. No thread may exit inside Twin.
void countArmsAtJoins(llvm::Function &Twin, const Destination &To);

/// Twin's markers; with OnlyInvariant, those that are the same in all CTAs.
llvm::SmallVector<CountSite> countSites(llvm::Function &Twin,
                                        bool OnlyInvariant = false);

/// Returns the most registers that a stage takes.
unsigned lowerCounts(llvm::Function &Twin, unsigned Registers,
                     const Destination &To);

} // namespace cf::passes::twins
