// The IR and the PTX are paired by opcode and source position. A tally that
// only one of them calls for is left out, and its figure is then missing.

#include "passes/counters/TallyMarks.h"

#include "passes/core/CallGraph.h"
#include "passes/core/Debug.h"
#include "passes/core/InlinePtx.h"
#include "passes/core/Markers.h"
#include "passes/counters/AsmEditor.h"
#include "passes/counters/BoxSizes.h"
#include "passes/counters/LoopFacts.h"
#include "profile/model/Tallies.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"

#include <map>

using namespace llvm;

namespace cf::passes {
namespace {

Statistic NumTallies("counters", "tallies");

using profile::Measure;

constexpr uint64_t Unbounded = ~uint64_t{0};

/// The instructions that share a tally.
struct TallyGroup {
  /// The first of the instructions in the listing.
  profile::Tally Listed;
  bool IsInPtx = false;
  bool IsInIr = false;
  /// A thread can end between one of the instructions and its marker.
  bool MayExitFirst = false;
  /// As CountMarker::Bound, or Unbounded.
  uint64_t Bound = 0;
  /// What each block adds, as an i64.
  MapVector<BasicBlock *, Value *> Amounts;

  bool isKept() const { return IsInPtx && IsInIr && !MayExitFirst; }
};

struct TallySite {
  TallyGroup *Group;
  /// For inline PTX: the statement's place in it.
  size_t Offset;
  profile::Instruction Text;
  Measure Of;
};

/// `llvm.nvvm.cp.async.ca.shared.global.8.s` has a size for its source.
std::optional<profile::Instruction> textOfCopy(const CallInst &Call) {
  StringRef Name = calleeName(Call);
  if (!Name.starts_with("llvm.nvvm.cp.async.c") || !Name.consume_back(".s") ||
      isa<ConstantInt>(Call.getArgOperand(2)))
    return std::nullopt;
  Name.consume_front("llvm.nvvm.");
  auto [Opcode, Size] = Name.rsplit('.');
  return profile::Instruction{
      {}, Opcode.str(), ("[to], [from], " + Size + ", limit").str()};
}

/// If a loop adds the same Amount in each of its trips, and their number is
/// known, moves Builder out of the loop and returns the sum. Otherwise returns
/// Amount.
Value *sumOverTrips(Value &Amount, ArrayRef<BasicBlock *> Exiting,
                    LoopFacts &Facts, IRBuilderBase &Builder) {
  const Loop *L = Facts.loopThatAlwaysRuns(*Builder.GetInsertBlock());
  bool HasMoved = false;
  if (!L ||
      any_of(Exiting, [&](BasicBlock *Exit) { return L->contains(Exit); }) ||
      !L->makeLoopInvariant(&Amount, HasMoved))
    return &Amount;
  Value *BackEdges = Facts.expandBackEdgeCount(*L);
  Builder.SetInsertPoint(L->getLoopPreheader()->getTerminator());
  return Builder.CreateMul(&Amount,
                           Builder.CreateAdd(BackEdges, Builder.getInt64(1)));
}

class TallyMarker {
public:
  TallyMarker(Function &F, SourcePositions &Positions)
      : F(F), Positions(Positions) {}

  /// False if the function needs no tally.
  bool readListing(const profile::Function &Listed) {
    for (auto [Block, Code] : enumerate(Listed.Blocks))
      for (auto [Line, I] : enumerate(Code.Instructions))
        for (Measure Of : ptx::talliedMeasures(I))
          if (TallyGroup &Group = Groups[{I.Position, I.Opcode, Of}];
              !std::exchange(Group.IsInPtx, true))
            Group.Listed = {static_cast<uint32_t>(Block),
                            static_cast<uint32_t>(Line), Of};
    return !Groups.empty();
  }

  void readIr(LoopFacts &Facts) {
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (Call && Call->isInlineAsm()) {
        const AsmEditor Editor(*Call);
        for (const ptx::Statement &S : Editor.statements())
          if (S.Is == ptx::Statement::Kind::Instruction)
            addSites(*Call, S.Offset, S, Facts);
      } else if (auto Copy = Call ? textOfCopy(*Call) : std::nullopt) {
        addSites(*Call, 0, *Copy, Facts);
      }
    }
  }

  /// Computes each call's measures, and adds them to its block's amounts.
  void measure(const LoopInfo &Loops) {
    BoxSizes Boxes(Loops);
    for (auto &[Call, Own] : Sites) {
      erase_if(Own, [](const TallySite &S) { return !S.Group->isKept(); });
      if (Own.empty())
        continue;
      BasicBlock *Block = Call->getParent();
      IRBuilder<> Builder(Call->getNextNode());
      SmallVector<Value *> Values;
      if (Call->isInlineAsm())
        Values = measureInside(*Call, Own, Boxes);
      else // A copy reads at most its size.
        Values = {Builder.CreateBinaryIntrinsic(
            Intrinsic::umin, Call->getArgOperand(2),
            Builder.getInt32(ptx::mostValue(Own[0].Text, Measure::Size)))};
      for (auto [Site, Measured] : zip_equal(Own, Values)) {
        Value *&Sum = Site.Group->Amounts[Block];
        Value *Amount = Builder.CreateZExt(Measured, Builder.getInt64Ty());
        Sum = Sum ? Builder.CreateAdd(Sum, Amount) : Amount;
      }
    }
  }

  std::vector<profile::Tally> mark(ArrayRef<BasicBlock *> Exiting,
                                   LoopFacts &Facts, uint32_t FirstCounter) {
    SmallVector<TallyGroup *> Kept;
    for (auto &[Key, Group] : Groups)
      if (Group.isKept())
        Kept.push_back(&Group);
    // The busiest tallies come first, and so get registers first.
    sort(Kept, [](const TallyGroup *A, const TallyGroup *B) {
      return std::tie(B->Bound, A->Listed.Block, A->Listed.Line, A->Listed.Of) <
             std::tie(A->Bound, B->Listed.Block, B->Listed.Line, B->Listed.Of);
    });
    std::vector<profile::Tally> Tallies;
    for (TallyGroup *Group : Kept) {
      Group->Listed.Counter = FirstCounter + Tallies.size();
      Tallies.push_back(Group->Listed);
      for (auto [Block, Amount] : Group->Amounts) {
        // At the end, no hook parts a multiplication from its addition.
        IRBuilder<> Builder(is_contained(Exiting, Block)
                                ? cast<Instruction>(Amount)->getNextNode()
                                : Block->getTerminator());
        CountMarker{Group->Listed.Counter,
                    sumOverTrips(*Amount, Exiting, Facts, Builder),
                    Group->Bound == Unbounded ? 0 : Group->Bound}
            .insert(Builder);
      }
    }
    return Tallies;
  }

private:
  void addSites(CallInst &Call, size_t Offset, const profile::Instruction &Text,
                LoopFacts &Facts) {
    for (Measure Of : ptx::talliedMeasures(Text)) {
      TallyGroup &Group =
          Groups[{Positions.add(Call.getDebugLoc()), Text.Opcode, Of}];
      Group.IsInIr = true;
      Group.MayExitFirst |= holdsExit(Call);
      uint64_t Runs = Facts.bound(*Call.getParent(), *Call.getParent());
      Group.Bound = SaturatingMultiplyAdd<uint64_t>(
          Runs ? Runs : Unbounded, ptx::mostValue(Text, Of), Group.Bound);
      Sites[&Call].push_back({&Group, Offset, Text, Of});
    }
  }

  /// Replaces Call by inline PTX that also returns the measures that only it
  /// can tell.
  static SmallVector<Value *>
  measureInside(CallInst &Call, ArrayRef<TallySite> Own, BoxSizes &Boxes) {
    AsmEditor Editor(Call);
    SmallVector<Value *> Values;
    for (const TallySite &Site : Own)
      if (!Values.emplace_back(Boxes.measure(Call, Site.Text, Site.Of)))
        Editor.insert(Site.Offset,
                      ptx::measuringCode(Site.Text, Site.Of, Editor.addResult(),
                                         [&](StringRef Name) {
                                           return Editor.isPredicate(
                                               Name, Site.Offset);
                                         }));
    if (is_contained(Values, nullptr))
      for (Value *Result : Editor.apply())
        *find(Values, nullptr) = Result;
    return Values;
  }

  Function &F;
  SourcePositions &Positions;
  std::map<std::tuple<uint32_t, std::string, Measure>, TallyGroup> Groups;
  MapVector<CallInst *, SmallVector<TallySite, 1>> Sites;
};

} // namespace

void markTallies(Function &F, profile::Function &Listed,
                 ArrayRef<BasicBlock *> Exiting, SourcePositions &Positions,
                 uint32_t FirstCounter) {
  TallyMarker Marker(F, Positions);
  if (!Marker.readListing(Listed))
    return;
  LoopFacts Facts(F);
  Marker.readIr(Facts);
  Marker.measure(Facts.loops());
  Listed.Tallies = Marker.mark(Exiting, Facts, FirstCounter);
  NumTallies += Listed.Tallies.size();
}

} // namespace cf::passes
