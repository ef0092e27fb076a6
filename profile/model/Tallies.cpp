#include "profile/model/Tallies.h"

namespace cf::profile {

TallyIndex::TallyIndex(const Function &F) {
  for (uint32_t Index = 0; Index < F.Tallies.size(); ++Index) {
    const Tally &T = F.Tallies[Index];
    if (T.Of == Measure::Unknown)
      continue;
    const Instruction &First = F.Blocks[T.Block].Instructions[T.Line];
    Known.emplace(
        std::tuple(First.Position, std::string_view(First.Opcode), T.Of),
        Index);
  }
}

std::optional<uint32_t> TallyIndex::find(const Instruction &I,
                                         Measure Of) const {
  const auto Found = Known.find({I.Position, I.Opcode, Of});
  return Found == Known.end() ? std::nullopt : std::optional(Found->second);
}

size_t countTallies(const Listing &L, const Kernel &K) {
  size_t Count = 0;
  for (const uint32_t Index : K.Functions)
    Count += L.Functions[Index].Tallies.size();
  return Count;
}

} // namespace cf::profile
