#include "passes/numerics/InlineLoops.h"

#include "isa/ptx/OpcodeTable.h"
#include "isa/ptx/Scopes.h"

#include "llvm/ADT/STLExtras.h"

#include <set>

using namespace llvm;

namespace cf::passes {
namespace {

/// Makes a word of each `${...}`, so that the text parses and keeps its length.
std::string withPlainNames(StringRef Template) {
  std::string Text = Template.str();
  for (size_t At = 0; (At = Text.find("${", At)) != std::string::npos;)
    for (const size_t End = std::min(Text.find('}', At), Text.size() - 1);
         At <= End; ++At)
      if (!ptx::isWordCharacter(Text[At]))
        Text[At] = '_';
  return Text;
}

/// Whether the product of that statement comes to a sum after a backward jump.
bool reachesLaterTrip(ArrayRef<ptx::Statement> Code, const ptx::Scopes &Braces,
                      size_t Product) {
  // The next statement, a register that holds the product, and whether a jump
  // has carried it.
  using State = std::tuple<size_t, std::string_view, bool>;
  std::vector<State> Work;
  for (std::string_view Name : ptx::findOperandNames(Code[Product]).Written)
    Work.emplace_back(Product + 1, Name, false);
  std::set<State> Seen;
  while (!Work.empty()) {
    const auto [At, Name, IsCarried] = Work.back();
    Work.pop_back();
    if (At == Code.size() || !Seen.emplace(At, Name, IsCarried).second)
      continue;
    const ptx::Statement &S = Code[At];
    const StringRef Mnemonic = S.mnemonic();
    const ptx::OperandNames Names = S.Is == ptx::Statement::Kind::Instruction
                                        ? ptx::findOperandNames(S)
                                        : ptx::OperandNames();
    if (is_contained(Names.Read, Name)) {
      if (IsCarried && Mnemonic != "mul" &&
          ptx::hasTrait(S.Opcode, ptx::Trait::MayFuse))
        return true;
      if (Mnemonic == "mov" || Mnemonic == "neg")
        for (std::string_view Copy : Names.Written)
          Work.emplace_back(At + 1, Copy, IsCarried);
    }
    if (const auto Labels =
            ptx::isJump(S) ? Braces.targetsOf(At) : std::nullopt)
      for (const size_t Label : *Labels)
        Work.emplace_back(Label, Name, IsCarried || Label < At);
    if (!S.Guard.empty() ||
        (!ptx::isJump(S) && !is_contained(Names.Written, Name)))
      Work.emplace_back(At + 1, Name, IsCarried);
  }
  return false;
}

} // namespace

std::string roundCarriedInside(StringRef Template) {
  constexpr StringLiteral Multiply = "mul";
  const std::vector<ptx::Statement> Code =
      ptx::parseStatements(withPlainNames(Template));
  const ptx::Scopes Braces(Code);
  std::string Text = Template.str();
  for (size_t At = Code.size(); At-- > 0;)
    if (const ptx::Statement &S = Code[At];
        Multiply == StringRef(S.mnemonic()) &&
        ptx::hasTrait(S.Opcode, ptx::Trait::MayFuse) &&
        reachesLaterTrip(Code, Braces, At))
      if (const size_t Opcode = Text.find(S.Opcode, S.Offset);
          Opcode != std::string::npos)
        Text.insert(Opcode + Multiply.size(), ".rn");
  return Text;
}

} // namespace cf::passes
