#include "rewrite/ptx/PointHooks.h"

#include "abi/Ring.h"
#include "isa/ptx/Operands.h"
#include "rewrite/ptx/HookLibrary.h"
#include "rewrite/ptx/device/AccessCodes.h"

#include <algorithm>
#include <cassert>

namespace cf::rewrite {
namespace {

using ptx::MemorySpace;

/// A hook that waits keeps its address in registers.
constexpr size_t MostWaitingHooks = 8;

static_assert(static_cast<uint32_t>(MemorySpace::Shared) == SharedCode &&
              static_cast<uint32_t>(MemorySpace::Local) == LocalCode &&
              static_cast<uint32_t>(MemorySpace::Const) == ConstCode);

bool leavesPoint(std::string_view Name) {
  return Name == "bra" || Name == "brx" || Name == "ret" || Name == "exit" ||
         Name == "call";
}

uint32_t shapeOf(const ptx::AccessSite &S) {
  if (!S.isFollowed())
    return ShapeHasNoAddress;
  return S.Width |
         (S.What == ptx::Access::Load && !S.RowLanes ? ShapeMayPair : 0U) |
         (S.What >= ptx::Access::Atomic ? ShapeIsAtomic : 0U) |
         (S.Space == MemorySpace::Generic ? ShapeIsGeneric : 0U);
}

} // namespace

void PointHooks::declare(std::span<const WatchPlan::Point> Points) {
  uint32_t Most = 1;
  for (const WatchPlan::Point &P : Points)
    Most = std::max(Most, P.EndSite - P.FirstSite);
  Out(".reg .b32 %cf_lanes, %cf_earlier, %cf_below, %cf_n, %cf_cost;");
  Out(".reg .pred %cf_first, %cf_pays, %cf_p;");
  Out(".reg .b64 %cf_d, %cf_a<", Most, ">;");
  Out("mov.u32 %cf_below, %lanemask_lt;");
}

std::string PointHooks::addressOf(const Site &S) const {
  return "%cf_a" + std::to_string(&S - &Twin.Plan.Sites[Current->FirstSite]);
}

void PointHooks::begin(const WatchPlan::Point &Point, bool IsLoopHeader) {
  assert(Waiting.empty());
  Current = &Point;
  SitesAhead = Twin.Plan.sitesOf(Point);
  IsInFusedSpan = Fused.findFusedSpans(Point);
  countIssue();
  if (IsLoopHeader)
    Storage.countTrip(Out, Point);
  if (!Twin.Options.StreamsPath || Storage.isCalledFor(Point.Counter))
    return;
  Out("and.b64 %cf_d, %cf_ring, ", uint32_t{abi::RingWantsPath},
      "; setp.ne.u64 %cf_p, %cf_d, 0;");
  Out("@%cf_p call.uni __cf_point, (%cf_ring, %cf_head, ", Point.Id,
      ", %cf_lanes);");
}

void PointHooks::countIssue() {
  const WatchedBranch *Counted = Watched.countedIn(*Current);
  const bool IsKnown = Watched.withRemainder(*Current) ||
                       (Counted && Storage.sideCountedByCall(*Counted));
  if (IsKnown && !Current->Decides && SitesAhead.empty())
    return;
  if (Counted)
    Out("mov.b32 %cf_earlier, %cf_lanes;");
  Out("activemask.b32 %cf_lanes; and.b32 %cf_n, %cf_lanes, %cf_below;");
  Out("setp.eq.u32 %cf_first, %cf_n, 0;");
  if (IsKnown)
    return;
  if (!Storage.isCalledFor(Current->Counter)) {
    Storage.addIssue(Out, Current->Counter, "%cf_lanes");
  } else if (Twin.Options.StreamsPath) {
    Storage.locate(Out, Current->Counter);
    Out("call.uni __cf_issue_and_point, (%cf_d, %cf_ring, %cf_head, ",
        Current->Id, ");");
  } else {
    Out("call.uni (%cf_shard), __cf_branch, (%cf_shard, ",
        Storage.placeOf(Current->Counter), ");");
  }
  if (!Counted)
    return;
  Out("setp.ne.and.u32 %cf_p, %cf_lanes, %cf_earlier, %cf_first;");
  Storage.add(Out, Counted->At->Counter + WatchPlan::Splits, "%cf_p");
}

void PointHooks::leaveLoop() {
  Out("activemask.b32 %cf_n; match.any.sync.b32 %cf_earlier, %cf_lanes, "
      "%cf_n;");
  Out("and.b32 %cf_n, %cf_earlier, %cf_below; setp.eq.u32 %cf_first, %cf_n, "
      "0;");
  Out("setp.ne.and.u32 %cf_p, %cf_earlier, %cf_lanes, %cf_first;");
  Storage.add(Out, Current->Counter + WatchPlan::Splits, "%cf_p");
  if (const WatchPlan::Point *Remainder = Watched.of(*Current).Remainder)
    Storage.addIssue(Out, Remainder->Counter, "%cf_earlier");
}

void PointHooks::before(uint32_t Line) {
  const profile::Instruction &I = Current->Code[Line];
  const std::string_view Name = ptx::mnemonic(I.Opcode);
  const bool IsLast = Line + 1 == Current->Code.size();
  // The requests before a barrier are to be streamed before those after it.
  const bool IsDue =
      Waiting.size() >= MostWaitingHooks || Name == "bar" || Name == "barrier";
  if ((IsLast && leavesPoint(Name)) || (IsDue && !IsInFusedSpan[Line]))
    writeWaitingHooks();
  for (; !SitesAhead.empty() && SitesAhead.front().Line == Line;
       SitesAhead = SitesAhead.subspan(1))
    saveAddress(SitesAhead.front(), I);
  if (IsLast && Current->Decides)
    watchBranch(I);
}

void PointHooks::saveAddress(const Site &S, const profile::Instruction &I) {
  if (S.Does == WatchPlan::Role::Unfollowed ||
      (S.Does == WatchPlan::Role::Duplicate && !Twin.Options.StreamsRequests))
    return;
  Waiting.push_back(&S);
  const std::string Address = addressOf(S);
  const std::string Base = Names.rename(S.Text.Base);
  // A register for these spaces can have 32 bits or 64, and `cvt` takes both.
  const bool MayBeShort =
      S.Text.Space == MemorySpace::Shared || S.Text.Space == MemorySpace::Local;
  if (!S.Text.isFollowed())
    Out("mov.u64 ", Address, ", 0;");
  else
    Out(MayBeShort && Names.isRegister(Base) ? "cvt.u64.u32 " : "mov.u64 ",
        Address, ", ", Base, "; add.s64 ", Address, ", ", Address, ", ",
        S.Text.Offset, ";");
  if (MayBeShort)
    Out("and.b64 ", Address, ", ", Address, ", 0xffffffff;");
  if (S.Does == WatchPlan::Role::Dynamic)
    markIdleLanes(S, I, Address);
}

/// Sets all bits of the address, which is then in no space, in lanes that take
/// no part.
void PointHooks::markIdleLanes(const Site &S, const profile::Instruction &I,
                               const std::string &Tagged) {
  const auto Select = [&](const std::string &Choice) {
    Out("selp.b64 ", Tagged, ", ", Choice, ";");
  };
  if (!I.Guard.empty())
    Select(ptx::choiceOf(Tagged, "-1", I.Guard));
  if (const std::string Limit(S.Text.SourceLimit); !Limit.empty()) {
    const bool IsPredicate = Limit[0] == '!' || Names.isPredicate(Limit);
    if (!IsPredicate)
      Out("setp.eq.u32 %cf_p, ", Limit, ", 0;");
    Select(ptx::choiceOf("-1", Tagged, IsPredicate ? Limit : "%cf_p"));
  }
  if (S.Text.RowLanes != 0) {
    Out("mov.u32 %cf_n, %laneid; setp.ge.u32 %cf_p, %cf_n, ", S.Text.RowLanes,
        ";");
    Select(ptx::choiceOf("-1", Tagged, "%cf_p"));
  }
}

void PointHooks::measure(const Site &S) {
  if (S.Text.Space == MemorySpace::Global && Storage.isCalledFor(S.Counter)) {
    Storage.locate(Out, S.Counter, S.Text.Width);
    Out("call.uni __cf_measure_global, (%cf_d, ", addressOf(S), ");");
    return;
  }
  Out("mov.b64 %cf_d, ", addressOf(S), "; mov.b32 %cf_n, ", shapeOf(S.Text),
      ";");
  const std::string Space(ptx::spaceName(S.Text.Space));
  if (!Storage.isInRegister(S.Counter)) {
    pasteHook(Out, Space + "_totals");
    Storage.addToShard(Out, S.Counter, "%cf_cost", "%cf_n");
    return;
  }
  pasteHook(Out, Space);
  Storage.add(Out, S.Counter + WatchPlan::Transactions, "%cf_pays");
  Storage.add(Out, S.Counter + WatchPlan::Excess, "%cf_p");
}

void PointHooks::writeWaitingHooks() {
  for (const Site *S : Waiting) {
    const std::string Address = addressOf(*S);
    const bool IsMeasured = S->Does == WatchPlan::Role::Measured;
    // The hook for shared memory is too long to paste hundreds of times.
    const bool IsCalled = S->Does == WatchPlan::Role::Dynamic ||
                          (IsMeasured && !Storage.isInRegister(S->Counter) &&
                           S->Text.Space == MemorySpace::Shared);
    if (IsMeasured && !IsCalled)
      measure(*S);

    const bool IsStreamed =
        Twin.Options.StreamsRequests && S->Text.isFollowed();
    if (!IsCalled && !IsStreamed)
      continue;
    if (S->Text.Space != MemorySpace::Generic)
      Out("or.b64 ", Address, ", ", Address, ", ",
          static_cast<uint64_t>(S->Text.Space) << SpaceTagShift, ";");
    else if (S->Text.isFollowed())
      Out("call.uni (", Address, "), __cf_place, (", Address, ", ",
          Twin.FirstConstant, ", ", Twin.ConstantBytes, ");");
    if (IsCalled) {
      Storage.locate(Out, S->Counter);
      Out("call.uni ", IsMeasured ? "__cf_measure_shared" : "__cf_apart",
          ", (%cf_d, %cf_lanes, ", Address, ", ", shapeOf(S->Text), ");");
    }
    if (IsStreamed)
      Out("call.uni __cf_request, (%cf_ring, %cf_head, ",
          S - Twin.Plan.Sites.data(), ", %cf_lanes, ", Address, ");");
  }
  Waiting.clear();
}

void PointHooks::watchBranch(const profile::Instruction &Branch) {
  const WatchedBranch &B = Watched.of(*Current);
  if (B.By == WatchedBranch::Method::Vote)
    countSplit(Branch);
  const WatchPlan::Point *Side = Storage.sideCountedByCall(B);
  if (!Side)
    return;
  const std::string Place = std::to_string(Storage.placeOf(Side->Counter));
  Out("selp.b32 %cf_n, ",
      B.Way == 0 ? ptx::choiceOf(Place, "0", Branch.Guard)
                 : ptx::choiceOf("0", Place, Branch.Guard),
      ";");
  Out("call.uni (%cf_shard), __cf_branch, (%cf_shard, %cf_n);");
}

void PointHooks::countSplit(const profile::Instruction &Branch) {
  const uint32_t Splits = Current->Counter + WatchPlan::Splits;
  const bool IsTable = ptx::mnemonic(Branch.Opcode) == "brx";
  if (const std::string_view Guard = Branch.Guard;
      !IsTable && Storage.isCalledFor(Splits)) {
    Out("selp.b32 %cf_n, ", Storage.offsetOf(Splits) + 1, ", ",
        Storage.offsetOf(Splits), ", ", Guard.substr(Guard[0] == '!'), ";");
    Out("call.uni (%cf_shard), __cf_vote, (%cf_shard, %cf_n);");
    return;
  }
  if (IsTable) {
    // Several entries of a jump table can lead to one block, which may also be
    // the one that follows a guarded jump.
    const uint32_t Block = Current->Where.Block;
    std::vector<uint32_t> Targets = Names.targetsOfTable(Block);
    Out("mov.b32 %cf_n, ", ptx::splitOperands(Branch.Operands).front(), ";");
    if (!Branch.Guard.empty()) {
      Out("selp.b32 %cf_n, ",
          ptx::choiceOf("%cf_n", std::to_string(Targets.size()), Branch.Guard),
          ";");
      Targets.push_back(Block + 1);
    }
    for (uint32_t Entry = 0; Entry < Targets.size(); ++Entry)
      if (const uint32_t First =
              std::ranges::find(Targets, Targets[Entry]) - Targets.begin();
          First != Entry)
        Out("setp.eq.u32 %cf_p, %cf_n, ", Entry, "; selp.b32 %cf_n, ", First,
            ", %cf_n, %cf_p;");
    Out("match.all.sync.b32 %cf_n|%cf_p, %cf_n, %cf_lanes;");
  } else {
    Out("vote.sync.uni.pred %cf_p, ", Branch.Guard, ", %cf_lanes;");
  }
  Out("not.pred %cf_p, %cf_p; and.pred %cf_p, %cf_p, %cf_first;");
  Storage.add(Out, Splits, "%cf_p");
}

} // namespace cf::rewrite
