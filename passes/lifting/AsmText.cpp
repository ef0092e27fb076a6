#include "passes/lifting/AsmText.h"

#include "passes/core/CallGraph.h"
#include "passes/core/InlinePtx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"

#include <fmt/format.h>

using namespace llvm;

namespace cf::passes {
namespace {

llvm::Error obstacle(const Twine &What) {
  return createStringError("it has inline PTX " + What);
}

bool isLabel(const ptx::Statement &S) {
  return S.Is == ptx::Statement::Kind::Label;
}

/// One `exit` needs no cut, since a block can end behind its statement.
bool needsCut(const Instruction &I) {
  const std::vector<ptx::Statement> Code = statementsOf(I);
  return isa<CallBrInst>(I) || any_of(Code, isLabel) ||
         any_of(Code, ptx::isJump) || count_if(Code, partsPieces) > 1;
}

bool updatesOperand(const Instruction &I) {
  return !inlinePtxOf(I).empty() &&
         any_of(cast<InlineAsm>(cast<CallBase>(I).getCalledOperand())
                    ->ParseConstraints(),
                [](const auto &Operand) { return Operand.hasMatchingInput(); });
}

class AsmReader {
public:
  Expected<AsmText> run(Function &F) {
    for (CallBase *Call : findCalls(F, IsaPred<CallBase>))
      if (Call->isInlineAsm())
        if (llvm::Error Failure = read(*Call))
          return Failure;
    for (const auto &[Name, Block] : Gotos) {
      Text.Gotos[Text.Code.size()] = Block;
      ptx::Statement &Label = Text.Code.emplace_back();
      Label.Is = ptx::Statement::Kind::Label;
      Label.Name = Name;
    }
    for (const AsmStatement &Own : Text.Statements)
      if (Own.HasLabel)
        Labelled[Own.Call] = &Own;

    const ptx::Scopes Braces(Text.Code);
    for (const AsmStatement &Own : Text.Statements)
      for (size_t Index = Own.First; Index < Own.End; ++Index)
        if (ptx::isJump(Text.Code[Index]))
          if (llvm::Error Failure = follow(Own, Index, Braces))
            return Failure;
    return std::move(Text);
  }

private:
  llvm::Error read(CallBase &Call) {
    AsmStatement &Own = Text.Statements.emplace_back();
    Own.Call = &Call;
    Own.IsCut = needsCut(Call);
    if (isa<CallBrInst>(Call) && !Call.getType()->isVoidTy())
      return obstacle("with results and a 'goto'");

    SmallVector<std::string> Names;
    unsigned Inputs = 0;
    unsigned Labels = 0;
    for (const InlineAsm::ConstraintInfo &Operand :
         cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
      if (Operand.Type == InlineAsm::isClobber)
        continue;
      std::string Name =
          Own.IsCut
              ? fmt::format("__cf_o{}_{}", Text.Statements.size(), Names.size())
              : (AsmText::OperandPrefix + Twine(Names.size())).str();
      Value *Input = Operand.hasArg() ? Call.getArgOperand(Inputs++) : nullptr;
      if (Operand.Type == InlineAsm::isLabel)
        Gotos.emplace_back(Name,
                           cast<CallBrInst>(Call).getIndirectDest(Labels++));
      else if (Own.IsCut && !hold(Own, Operand, Input, Name))
        return obstacle("that branches, with an operand that is neither a "
                        "register nor an integer");
      Names.push_back(Name);
    }

    Own.First = Text.Code.size();
    append_range(Text.Code,
                 ptx::parseStatements(expandTemplate(inlinePtxOf(Call), Names,
                                                     Text.Statements.size())));
    Own.End = Text.Code.size();
    Own.HasLabel = any_of(drop_begin(Text.Code, Own.First), isLabel);
    return llvm::Error::success();
  }

  /// Changes Name if the operand has no register of its own.
  static bool hold(AsmStatement &Own, const InlineAsm::ConstraintInfo &Operand,
                   Value *Input, std::string &Name) {
    if (Operand.isIndirect || Operand.Codes.empty())
      return false;
    if (const auto *Known = dyn_cast_or_null<ConstantInt>(Input);
        Known && (is_contained(Operand.Codes, "n") ||
                  is_contained(Operand.Codes, "i"))) {
      Name = toString(Known->getValue(), 10, Known->getBitWidth() != 1);
      return true;
    }
    if (size_t Tied = 0; to_integer(Operand.Codes.front(), Tied)) {
      HeldOperand Same{Own.Held[Tied].Name, Own.Held[Tied].Class, Input};
      Name = Same.Name;
      Own.Held.push_back(std::move(Same));
      return true;
    }
    for (const std::string &Code : Operand.Codes)
      if (StringRef("bchrflNdq").contains(Code.front())) {
        Own.Held.push_back({Name, Code.front(), Input});
        return true;
      }
    return false;
  }

  llvm::Error follow(const AsmStatement &Own, size_t Jump,
                     const ptx::Scopes &Braces) {
    if (Text.Code[Jump].mnemonic() == "ret")
      return Own.Call->getFunction()->getReturnType()->isVoidTy()
                 ? llvm::Error::success()
                 : obstacle("that returns from a function with a result");
    std::optional<std::vector<size_t>> Targets = Braces.targetsOf(Jump);
    if (!Targets)
      return obstacle("that branches to a label that it does not define");
    for (size_t Label : *Targets) {
      if (Text.Gotos.contains(Label))
        continue;
      const AsmStatement &Other =
          *partition_point(Text.Statements, [&](const AsmStatement &Each) {
            return Each.End <= Label;
          });
      if (&Other != &Own && !canJump(*Own.Call, *Other.Call))
        return obstacle("that branches to another asm statement, past code "
                        "whose values or branches the compiler relies on");
    }
    Text.Targets[Jump] = std::move(*Targets);
    return llvm::Error::success();
  }

  /// The back end knows of no such jump. So the plain code does what its IR
  /// says only if no value depends on how registers happen to be shared.
  bool canJump(const Instruction &From, const Instruction &To) const {
    if (From.getParent() != To.getParent())
      return false;
    const bool Skips = From.comesBefore(&To);
    const Instruction *First = Skips ? &From : &To;
    const Instruction *NextLabel = nullptr;
    for (const Instruction *I = Skips ? &To : &From;; I = I->getPrevNode()) {
      auto OutlivesLabel = [&](const User *U) {
        const auto *By = cast<Instruction>(U);
        return By->getParent() != I->getParent() || isa<PHINode>(By) ||
               !By->comesBefore(NextLabel);
      };
      if (updatesOperand(*I) || (Skips && NextLabel && !isa<AllocaInst>(I) &&
                                 any_of(I->users(), OutlivesLabel)))
        return false;
      if (I == First)
        return true;
      if (const AsmStatement *Entered = Labelled.lookup(I)) {
        if (Skips && !Entered->Held.empty())
          return false;
        NextLabel = I;
      }
    }
  }

  AsmText Text;
  SmallVector<std::pair<std::string, BasicBlock *>, 0> Gotos;
  DenseMap<const Instruction *, const AsmStatement *> Labelled;
};

} // namespace

bool partsPieces(const ptx::Statement &S) {
  return isLabel(S) || ptx::isJump(S) || S.Opcode == "exit";
}

Expected<AsmText> readAsmText(Function &F) {
  return findCalls(F, needsCut).empty() ? AsmText() : AsmReader().run(F);
}

} // namespace cf::passes
