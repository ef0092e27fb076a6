#include "isa/ptx/Scopes.h"

namespace cf::ptx {

bool isJump(const Statement &S) {
  const std::string_view Name = S.mnemonic();
  return Name == "bra" || Name == "brx" || Name == "ret";
}

Scopes::Scopes(std::span<const Statement> Code) : Code(Code) {
  uint32_t Current = Outermost;
  for (const Statement &S : Code) {
    if (S.Is == Statement::Kind::OpenScope) {
      Parents.push_back(Current);
      Current = Parents.size() - 1;
    } else if (S.Is == Statement::Kind::Label || S.Opcode == ".branchtargets") {
      Named[{Current, S.Name}] = Innermost.size();
    }
    Innermost.push_back(Current);
    if (S.Is == Statement::Kind::CloseScope)
      Current = Parents[Current];
  }
}

std::optional<size_t> Scopes::find(std::string_view Name, size_t From) const {
  for (uint32_t Scope = of(From);; Scope = Parents[Scope]) {
    if (const auto Found = Named.find({Scope, Name}); Found != Named.end())
      return Found->second;
    if (Scope == Outermost)
      return std::nullopt;
  }
}

std::optional<std::vector<size_t>> Scopes::targetsOf(size_t Jump) const {
  // The statement whose operands are the labels.
  std::optional<size_t> List = Jump;
  if (Code[Jump].mnemonic() == "brx") {
    const std::vector<std::string_view> Operands = Code[Jump].splitOperands();
    List = Operands.size() == 2 ? find(Operands[1], Jump) : std::nullopt;
  }
  if (!List || Code[*List].Operands.empty())
    return std::nullopt;
  std::vector<size_t> Targets;
  for (const std::string_view Name : Code[*List].splitOperands()) {
    const std::optional<size_t> Label = find(Name, *List);
    if (!Label || Code[*Label].Is != Statement::Kind::Label)
      return std::nullopt;
    Targets.push_back(*Label);
  }
  return Targets;
}

} // namespace cf::ptx
