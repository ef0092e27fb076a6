#include "report/model/JoinedAccesses.h"

#include "isa/ptx/Operands.h"
#include "report/model/LineCosts.h"

#include <algorithm>
#include <bit>
#include <set>

namespace cf::report {
namespace {

using profile::Instruction;

constexpr int64_t WidestAccess = 16;

/// 0 unless it loads or stores shared memory.
int64_t sharedBytesOf(const Instruction &I) {
  const ptx::OpcodeFacts &Facts = factsOf(I);
  return Facts.Transfers.size() == 1 &&
                 Facts.Transfers[0].Space == ptx::MemorySpace::Shared &&
                 Facts.Transfers[0].What < ptx::Access::Atomic
             ? Facts.Transfers[0].Bytes.Factor
             : 0;
}

/// `%r1` and 8 for `[%r1+8]`.
std::pair<std::string_view, int64_t> addressOf(const Instruction &I) {
  std::string_view Text = I.Operands;
  Text = Text.substr(Text.find('[') + 1);
  Text = Text.substr(0, Text.find(']'));
  const size_t Plus = std::min(Text.find('+'), Text.size());
  return {Text.substr(0, Plus),
          Plus == Text.size()
              ? 0
              : ptx::constantValue(Text.substr(Plus + 1)).value_or(0)};
}

/// The accesses that could be joined with those of a line, and into how many
/// times fewer at most.
struct Joinable {
  std::set<const Instruction *> Members;
  uint64_t Factor = 1;

  Joinable(const KernelProfile &K, const LineAccesses &Line) {
    if (K.isMachineCode() || Line.Sum.Space != ptx::MemorySpace::Shared ||
        Line.Sum.Excess == 0)
      return;
    const std::vector<CountedFunction> Functions = K.functions();
    const UserLines Users(*K.Unit, Functions);
    for (size_t Index = 0; Index < Functions.size(); ++Index)
      for (const profile::Block &B : Functions[Index].Code->Blocks) {
        // By opcode, base and the aligned 16 bytes.
        std::map<std::tuple<std::string_view, std::string_view, int64_t>,
                 std::map<int64_t, const Instruction *>>
            Groups;
        for (const Instruction &I : B.Instructions)
          if (sharedBytesOf(I) != 0) {
            const auto [Base, Offset] = addressOf(I);
            Groups[{I.Opcode, Base, Offset & -WidestAccess}][Offset] = &I;
          }
        for (const auto &[Key, Group] : Groups)
          if (Group.size() > 1 &&
              std::ranges::any_of(Group, [&](const auto &Entry) {
                return Users.of(Index, Entry.second->Position) == Line.Where;
              }))
            for (const auto &[Offset, I] : Group) {
              Members.insert(I);
              Factor = std::max<uint64_t>(Factor, std::bit_ceil(Group.size()));
            }
      }
  }

  [[nodiscard]] bool explains(const profile::SiteFigures &S) const {
    return Factor > 1 && S.Transactions <= Factor * (S.Transactions - S.Excess);
  }
};

} // namespace

bool hasJoinableAccesses(const KernelProfile &K) {
  return std::ranges::any_of(measureAccesses(K, /*ByCaller=*/true),
                             [&](const LineAccesses &Line) {
                               return Joinable(K, Line).explains(Line.Sum);
                             });
}

bool isConflictCertain(const KernelProfile &K, const LineAccesses &Line) {
  const Joinable Group(K, Line);
  if (!Group.explains(Line.Sum))
    return true;
  bool IsSeen = false;
  for (const MachineFunction &F : K.Machine)
    for (const MachineInstruction &I : listInstructions(F, K.Unit)) {
      const int64_t Bytes = I.Text->Opcode.empty()
                                ? 0
                                : sharedBytesOf({I.Text->Guard, I.Text->Opcode,
                                                 I.Text->Operands});
      if (Bytes == 0 || !Group.Members.contains(I.From.Code))
        continue;
      if (Bytes > sharedBytesOf(*I.From.Code))
        return false;
      IsSeen = true;
    }
  return IsSeen;
}

} // namespace cf::report
