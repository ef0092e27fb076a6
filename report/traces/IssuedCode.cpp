#include "report/traces/IssuedCode.h"

#include "isa/sass/Syntax.h"
#include "isa/sass/Word.h"
#include "profile/model/KernelBlocks.h"

#include <algorithm>
#include <fmt/format.h>

namespace cf::report {

using profile::WarpRequest;

FlatCode::FlatCode(const KernelProfile &K) {
  constexpr uint64_t SectionAlignment = 128;
  const auto ForEachBlock = [&K](auto &&Visit) {
    profile::forEachBlock(*K.Unit, *K.Listed, Visit);
  };
  std::map<std::string_view, uint64_t> Sizes;
  ForEachBlock(
      [&](const profile::Function &F, const profile::Block &B, size_t) {
        Sizes[F.Text.Unit] = std::max<uint64_t>(
            Sizes[F.Text.Unit],
            offsetOf(B) + (B.Instructions.size() * sass::Word::Bytes));
      });
  std::map<std::string_view, uint64_t> Bases;
  uint64_t End = 0;
  ForEachBlock([&](const profile::Function &F, const profile::Block &B,
                   size_t) {
    const auto [Base, IsNew] = Bases.try_emplace(F.Text.Unit, End);
    if (IsNew)
      End += (Sizes[F.Text.Unit] / SectionAlignment + 1) * SectionAlignment;
    const auto BlockEnd =
        static_cast<uint32_t>(Lines.size() + B.Instructions.size());
    for (uint64_t Offset = Base->second + offsetOf(B);
         const profile::Instruction &I : B.Instructions) {
      Lines.push_back(
          {sass::parseInstruction(fmt::format("{} {}", I.Opcode, I.Operands)),
           Offset, BlockEnd, !I.Guard.empty()});
      if (!I.Guard.empty())
        Lines.back().Text.Guard = sass::parseOperand(I.Guard);
      Offset += sass::Word::Bytes;
    }
  });
}

IssuedCode::IssuedCode(const FlatCode &Code, WarpStreams::Cursor Records)
    : Code(Code) {
  constexpr size_t None = SIZE_MAX;
  // Parts of a warp can take turns within blocks, so a record belongs to the
  // last issue of its own lanes.
  std::array<size_t, 32> IssueOfLane;
  IssueOfLane.fill(None);
  std::vector<WarpRequest> All;
  // Of each record: its issue, and its own place.
  std::vector<std::pair<size_t, size_t>> Order;
  while (const WarpRequest *Next = Records.next()) {
    WarpRequest R = *Next;
    if (R.List)
      R.List = std::copy_n(R.List, R.lanes(), Lists.emplace_back().data()) -
               R.lanes();
    if (R.Is == WarpRequest::Issue) {
      Size += Code.Lines[R.Instruction].BlockEnd - R.Instruction;
      for (uint32_t Left = R.Mask; Left != 0; Left &= Left - 1)
        IssueOfLane[std::countr_zero(Left)] = All.size();
    }
    const size_t Issue = IssueOfLane[std::countr_zero(R.Mask)];
    Order.emplace_back(Issue, All.size());
    All.push_back(R);
    checkFormat(Issue != None &&
                    Code.Lines[R.Instruction].BlockEnd ==
                        Code.Lines[All[Issue].Instruction].BlockEnd,
                "a trace has a record outside the block that its warp is in");
  }
  std::ranges::sort(Order);
  Ordered.reserve(All.size());
  for (const auto &[Issue, Place] : Order)
    Ordered.push_back(All[Place]);
}

void IssuedCode::forEach(
    const std::function<void(const Issued &)> &Take) const {
  for (auto Next = Ordered.begin(); Next != Ordered.end();) {
    const WarpRequest &Block = *Next++;
    checkFormat(Block.Is == WarpRequest::Issue,
                "a trace has records that are out of order");
    const uint32_t End = Code.Lines[Block.Instruction].BlockEnd;
    for (uint32_t Number = Block.Instruction; Number < End; ++Number) {
      Issued One{Number, Code.Lines[Number].IsGuarded ? 0 : Block.Mask, {}};
      for (const auto First = Next; Next != Ordered.end() &&
                                    Next->Is != WarpRequest::Issue &&
                                    Next->Instruction == Number;) {
        One.Lanes |= Next->Mask;
        if (Next++->Is == WarpRequest::Request)
          One.Requests = {First, Next};
      }
      Take(One);
    }
  }
}

} // namespace cf::report
