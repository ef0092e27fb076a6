// `call.uni (retval0), f, (param0)` names its target outside the parentheses,
// and a CALL as `(f). How often one with a guard calls is not known.

#include "report/model/Calls.h"

#include "isa/ptx/Operands.h"

#include <unordered_map>

namespace cf::report {

std::vector<CallSite> findCalls(const std::vector<CountedFunction> &Functions) {
  std::vector<CallSite> Calls;
  if (Functions.size() <= 1)
    return Calls;
  std::unordered_map<std::string_view, std::optional<size_t>> ByName;
  for (size_t Index = 0; Index < Functions.size(); ++Index)
    ByName.emplace(Functions[Index].Code->Name, Index);

  for (size_t Caller = 0; Caller < Functions.size(); ++Caller) {
    Functions[Caller].forEachInstruction([&](const profile::Instruction &I,
                                             uint64_t Count) {
      if (I.Opcode.starts_with("CALL") && !I.Operands.starts_with("0x") &&
          I.Guard.empty()) {
        const std::string_view Operands = I.Operands;
        const bool IsDirect = Operands.starts_with("`(");
        Calls.push_back({Caller,
                         IsDirect
                             ? ByName[Operands.substr(2, Operands.size() - 3)]
                             : std::nullopt,
                         I.Position, Count, !IsDirect, &I});
      }
      if (!I.Opcode.starts_with("call"))
        return;
      const std::string_view Target = ptx::callTarget(I.Operands);
      Calls.push_back({Caller, ByName[Target], I.Position, Count,
                       Target.starts_with('%'), &I});
    });
  }
  return Calls;
}

} // namespace cf::report
