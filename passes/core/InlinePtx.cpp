#include "passes/core/InlinePtx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace cf::passes {
std::string expandTemplate(StringRef Template, ArrayRef<std::string> Operands,
                           size_t Unique) {
  std::string Text;
  while (!Template.empty()) {
    StringRef Plain = Template.take_until([](char C) { return C == '$'; });
    Text += Plain;
    Template = Template.substr(Plain.size() + 1);
    const bool IsBraced = Template.consume_front("{");
    if (size_t Index = 0; !Template.consumeInteger(10, Index)) {
      Text += IsBraced && Template.starts_with(":n}") ? "-" : "";
      Text += Index < Operands.size() ? Operands[Index] : "$" + utostr(Index);
    } else if (IsBraced) {
      Text += utostr(Unique);
    } else if (!Template.empty()) {
      // Clang writes braces as `$(` and `$)` for some targets.
      const char Escaped = Template.front();
      Text += Escaped == '(' ? '{' : Escaped == ')' ? '}' : Escaped;
      Template = Template.drop_front();
    }
    if (IsBraced)
      Template = Template.split('}').second;
  }
  return Text;
}

StringRef inlinePtxOf(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const auto *Asm =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return Asm ? Asm->getAsmString() : "";
}

std::vector<ptx::Statement> statementsOf(const Instruction &I) {
  return ptx::parseStatements(expandTemplate(inlinePtxOf(I), {}, 0));
}

bool holdsExit(const Instruction &I) {
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    return Intrinsic->getIntrinsicID() == Intrinsic::nvvm_exit;
  return any_of(statementsOf(I),
                [](const ptx::Statement &S) { return S.Opcode == "exit"; });
}

bool isJustExit(const Instruction &I) {
  using Kind = ptx::Statement::Kind;
  return holdsExit(I) && all_of(statementsOf(I), [](const ptx::Statement &S) {
           return S.Is == Kind::OpenScope || S.Is == Kind::CloseScope ||
                  S.Is == Kind::Note || (S.Opcode == "exit" && S.Guard.empty());
         });
}

bool declaresOpenly(const Instruction &I) {
  using Kind = ptx::Statement::Kind;
  int Depth = 0;
  for (const ptx::Statement &S : statementsOf(I)) {
    Depth += static_cast<int>(S.Is == Kind::OpenScope) -
             static_cast<int>(S.Is == Kind::CloseScope);
    bool Declares = S.Is == Kind::Label ||
                    (S.Is == Kind::Directive && S.Opcode != ".pragma");
    if (Declares && Depth <= 0)
      return true;
  }
  return false;
}

} // namespace cf::passes
