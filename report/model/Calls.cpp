// `call.uni (retval0), f, (param0)` names its target outside the parentheses,
// and a CALL as `(f). How often one with a guard calls is not known.

#include "report/model/Calls.h"

#include "isa/ptx/Operands.h"

#include <unordered_map>

namespace cf::report {
namespace {

struct Target {
  std::optional<std::string_view> Name;
  bool IsIndirect = false;
};

std::optional<Target> targetOf(const profile::Instruction &I) {
  const std::string_view Operands = I.Operands;
  if (I.Opcode.starts_with("call")) {
    const std::string_view Name = ptx::callTarget(Operands);
    return Target{Name, Name.starts_with('%')};
  }
  if (!I.Opcode.starts_with("CALL") || Operands.starts_with("0x") ||
      !I.Guard.empty())
    return std::nullopt;
  return Operands.starts_with("`(")
             ? Target{Operands.substr(2, Operands.size() - 3)}
             : Target{std::nullopt, true};
}

} // namespace

std::vector<CallSite> findCalls(const std::vector<CountedFunction> &Functions) {
  std::vector<CallSite> Calls;
  if (Functions.size() <= 1)
    return Calls;
  std::unordered_map<std::string_view, std::optional<size_t>> ByName;
  for (size_t Index = 0; Index < Functions.size(); ++Index)
    ByName.emplace(Functions[Index].Code->Name, Index);

  for (size_t Caller = 0; Caller < Functions.size(); ++Caller) {
    const CountedFunction &F = Functions[Caller];
    for (size_t Block = 0; Block < F.Counts.size(); ++Block)
      for (const profile::Instruction &I : F.Code->Blocks[Block].Instructions)
        if (const std::optional<Target> To = targetOf(I))
          Calls.push_back({Caller, To->Name ? ByName[*To->Name] : std::nullopt,
                           Block, I.Position, F.Counts[Block], To->IsIndirect});
  }
  return Calls;
}

} // namespace cf::report
