#include "passes/matching/PairedWalk.h"

#include "passes/core/CallGraph.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace cf::passes {
namespace {

using Ending = Segment::Ending;

/// Where a thread is in the PTX: before a segment, or inside one that does not
/// simply flow on.
struct Place {
  SegmentId At = NoSegment;
  bool IsInside = false;
};

class Walker {
public:
  Walker(const BlockRoles &Roles, ArrayRef<Segment> Segments)
      : Roles(Roles), Segments(Segments) {}

  Expected<std::vector<Visit>> run(Function &F) {
    Visit::Step Entry = arrive({0, false}, F.getEntryBlock());
    for (size_t Index = 0; Index < Visits.size(); ++Index)
      if (!leave(Index))
        return createStringError("its PTX does not follow its IR at block '" +
                                 Visits[Index].Block->getName() + "'");
    Visits[0].Entered = Entry.Entered;
    shareCommonEntries();
    return std::move(Visits);
  }

private:
  Place before(SegmentId From, size_t Way) const {
    ArrayRef<SegmentId> Successors = Segments[From].Successors;
    return {Way < Successors.size() ? Successors[Way] : NoSegment, false};
  }

  /// The segments that a thread at From is bound to enter.
  SmallSetVector<SegmentId, 4> ahead(Place From) const {
    SmallSetVector<SegmentId, 4> Chain;
    while (!From.IsInside && From.At != NoSegment && Chain.insert(From.At) &&
           Segments[From.At].Ends == Ending::Flow)
      From = before(From.At, 0);
    return Chain;
  }

  bool endsAlike(const BasicBlock &Block, const Segment &Code) const {
    const BlockRole &Role = Roles.at(&Block);
    if (Role.Cut)
      return Code.Ends == Ending::Cut &&
             Code.Callee == (callsListedCode(*Role.Cut)
                                 ? directCallee(*Role.Cut)
                                 : nullptr);
    if (isa<ReturnInst>(Block.getTerminator()))
      return Code.Ends == Ending::Return;
    return Role.Decision != NoSelected && Code.Ends == Ending::Decision &&
           Code.Decision == Role.Decision;
  }

  Visit::Step arrive(Place Now, BasicBlock &Block) {
    SmallSetVector<SegmentId, 4> Chain = ahead(Now);
    SelectedId Origin = Roles.at(&Block).Origin;
    // Segments with no origin were made for this very edge.
    size_t Count = 0;
    while (Count < Chain.size() && Segments[Chain[Count]].Origin == NoSelected)
      ++Count;
    for (auto [Index, Id] : enumerate(Chain))
      if (Origin != NoSelected && Segments[Id].Origin == Origin)
        Count = Index + 1;
    if (!Chain.empty() && endsAlike(Block, Segments[Chain.back()]))
      Count = Chain.size();

    if (Count > 0) {
      SegmentId Last = Chain[Count - 1];
      Now = Segments[Last].Ends == Ending::Flow ? before(Last, 0)
                                                : Place{Last, true};
    }
    auto [Known, IsNew] = Indices.try_emplace(
        {&Block, Now.At, Now.IsInside ? 1U : 0U}, Visits.size());
    if (IsNew) {
      Visits.emplace_back().Block = &Block;
      Places.push_back(Now);
    }
    return {&Block, Known->second,
            SegmentList(Chain.getArrayRef().take_front(Count))};
  }

  bool leave(size_t Index) {
    BasicBlock &Block = *Visits[Index].Block;
    const BlockRole &Role = Roles.at(&Block);
    Place Now = Places[Index];
    bool InStep = Now.IsInside && endsAlike(Block, Segments[Now.At]);
    if (InStep)
      Visits[Index].EndsWith = Now.At;
    else if (Role.Cut || isa<ReturnInst>(Block.getTerminator()))
      return Role.IsGuardedReturn;

    bool Decides = InStep && !Role.Cut && !Role.Ways.empty();
    if (Decides && Role.Ways.size() != Segments[Now.At].Successors.size())
      return false;
    for (BasicBlock *Next : SmallSetVector<BasicBlock *, 2>(succ_begin(&Block),
                                                            succ_end(&Block))) {
      Place After = InStep ? before(Now.At, 0) : Now;
      if (Roles.at(Next).IsGuardedReturn) {
        After = {};
      } else if (Decides) {
        SmallSetVector<SegmentId, 2> Targets;
        for (auto [Way, To] : enumerate(Role.Ways))
          if (To == Next)
            Targets.insert(before(Now.At, Way).At);
        // The IR's one edge must not be several different ways in the PTX.
        if (Targets.size() != 1)
          return false;
        After = {Targets.front(), false};
      }
      Visit::Step Taken = arrive(After, *Next);
      Visits[Index].Steps.push_back(std::move(Taken));
    }
    return true;
  }

  /// Segments that every step into a visit enters last move to the visit
  /// itself.
  void shareCommonEntries() {
    std::vector<SmallVector<SegmentList *, 2>> Arrivals(Visits.size());
    for (Visit &From : Visits)
      for (Visit::Step &Step : From.Steps)
        Arrivals[Step.Next].push_back(&Step.Entered);
    for (auto [To, Lists] : zip(Visits, Arrivals)) {
      auto EndsAsFirst = [&Lists](const SegmentList *List) {
        return !List->empty() && List->back() == Lists.front()->back();
      };
      while (!Lists.empty() && all_of(Lists, EndsAsFirst)) {
        To.Entered.insert(To.Entered.begin(), Lists.front()->back());
        for (SegmentList *List : Lists)
          List->pop_back();
      }
    }
  }

  const BlockRoles &Roles;
  ArrayRef<Segment> Segments;
  std::vector<Visit> Visits;
  std::vector<Place> Places;
  DenseMap<std::tuple<const BasicBlock *, SegmentId, unsigned>, size_t> Indices;
};

} // namespace

Expected<std::vector<Visit>> walkInStep(Function &F, const BlockRoles &Roles,
                                        ArrayRef<Segment> Segments) {
  for (const Segment &Code : Segments)
    if (Code.Ends == Ending::Decision && Code.Decision == NoSelected)
      return createStringError("its PTX has a branch of unknown origin");
  return Walker(Roles, Segments).run(F);
}

} // namespace cf::passes
