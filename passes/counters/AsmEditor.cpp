// In the IR, `$1` or `${1:x}` is an operand, and `${:uid}` a unique number.
// While the text is edited, those are plain names. Results are numbered before
// inputs, so each new one moves the inputs up.

#include "passes/counters/AsmEditor.h"

#include "passes/core/InlinePtx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

#include <fmt/format.h>

using namespace llvm;

namespace cf::passes {
namespace {

/// Each prefix is followed by a number and `_`. No other `$` is left in the
/// text.
constexpr StringLiteral OperandName = "$o";
constexpr StringLiteral ResultName = "$r";
constexpr StringLiteral EscapeName = "$e";

std::string nameOf(StringRef Kind, size_t Number) {
  return (Kind + Twine(Number) + "_").str();
}

/// Nothing, unless S declares Name: `.reg .pred p, q<2>;` has `p` and `q1`.
std::optional<bool> declaresPredicate(const ptx::Statement &S, StringRef Name) {
  if (S.Opcode != ".reg")
    return std::nullopt;
  SmallVector<StringRef> Words;
  SplitString(S.Operands, Words, " ,");
  for (StringRef Word : Words)
    if (Word == Name || (Word.contains('<') &&
                         Word.split('<').first == Name.rtrim("0123456789")))
      return Words.front() == ".pred";
  return std::nullopt;
}

} // namespace

AsmEditor::AsmEditor(CallInst &Call)
    : Call(Call), Asm(*cast<InlineAsm>(Call.getCalledOperand())) {
  if (auto *Fields = dyn_cast<StructType>(Call.getType()))
    append_range(ResultTypes, Fields->elements());
  else if (!Call.getType()->isVoidTy())
    ResultTypes.push_back(Call.getType());

  SmallVector<std::string> Names;
  unsigned Arguments = 0;
  for (const InlineAsm::ConstraintInfo &Operand : Asm.ParseConstraints()) {
    if (Operand.Type == InlineAsm::isClobber)
      continue;
    Inputs.push_back(Operand.hasArg() ? Call.getArgOperand(Arguments++)
                                      : nullptr);
    const auto *Known = dyn_cast_or_null<ConstantInt>(Inputs.back());
    Names.push_back(
        Known && is_contained({"n", "i"}, Operand.Codes.front())
            ? toString(Known->getValue(), 10, !Known->getType()->isIntegerTy(1))
            : nameOf(OperandName, Names.size()));
  }

  for (StringRef Rest = Asm.getAsmString(); !Rest.empty();) {
    size_t Plain = std::min(Rest.find('$'), Rest.size());
    Text += Rest.take_front(Plain);
    Rest = Rest.substr(Plain);
    if (Rest.empty())
      break;
    size_t Length = Rest.starts_with("${") ? Rest.find('}') + 1
                    : Rest.size() > 1 && isDigit(Rest[1])
                        ? Rest.find_if_not(isDigit, 1)
                        : 2;
    StringRef Escape = Rest.take_front(std::max<size_t>(Length, 1));
    Rest = Rest.substr(Escape.size());
    StringRef Digits = Escape.ltrim("${");
    if (size_t Index = 0;
        !Digits.consumeInteger(10, Index) && Index < Names.size()) {
      Text += Names[Index];
    } else {
      if (!is_contained(Escapes, Escape))
        Escapes.push_back(Escape.str());
      Text += nameOf(EscapeName, find(Escapes, Escape) - Escapes.begin());
    }
  }
  Statements = ptx::parseStatements(Text);
}

bool AsmEditor::isPredicate(StringRef Name, size_t Offset) const {
  if (size_t Index = 0;
      Name.consume_front(OperandName) && !Name.consumeInteger(10, Index))
    return (Inputs[Index] ? Inputs[Index]->getType() : ResultTypes[Index])
        ->isIntegerTy(1);
  for (const ptx::Statement &S : reverse(Statements))
    if (std::optional<bool> Is = declaresPredicate(S, Name);
        Is && S.Offset < Offset)
      return *Is;
  bool Is = false;
  for (const Instruction &I : instructions(Call.getFunction())) {
    if (&I == &Call)
      break;
    for (const ptx::Statement &S : statementsOf(I))
      Is = declaresPredicate(S, Name).value_or(Is);
  }
  return Is;
}

Value *AsmEditor::inputNamed(StringRef Name) const {
  for (auto [Index, Input] : enumerate(Inputs))
    if (Name.trim() == nameOf(OperandName, Index))
      return Input;
  return nullptr;
}

std::string AsmEditor::addResult() {
  return nameOf(ResultName, AddedResults++);
}

void AsmEditor::insert(size_t Offset, StringRef More) {
  Text.insert(Offset + InsertedBytes, More);
  InsertedBytes += More.size();
}

std::string AsmEditor::withOperands(StringRef Named) const {
  std::string Template;
  for (size_t At = 0; (At = Named.find('$')) != StringRef::npos;) {
    Template += Named.take_front(At);
    StringRef Kind = Named.substr(At, 2);
    Named = Named.substr(At + Kind.size());
    size_t Index = 0;
    Named.consumeInteger(10, Index);
    Named.consume_front("_");
    if (Kind == EscapeName) {
      Template += Escapes[Index];
      continue;
    }
    if (Kind == ResultName)
      Index += ResultTypes.size();
    else if (Index >= ResultTypes.size())
      Index += AddedResults;
    Template += fmt::format("${{{}}}", Index);
  }
  return Template += Named;
}

SmallVector<Value *> AsmEditor::apply() {
  assert(AddedResults != 0 && "there is nothing to apply");
  IRBuilder<> Builder(&Call);
  const unsigned OwnResults = ResultTypes.size();
  SmallVector<Type *> Types = ResultTypes;
  Types.append(AddedResults, Builder.getInt32Ty());
  SmallVector<StringRef> Constraints;
  SplitString(Asm.getConstraintString(), Constraints, ",");
  Constraints.insert(Constraints.begin() + OwnResults, AddedResults, "=&r");

  Type *Result =
      Types.size() == 1 ? Types[0] : StructType::get(Call.getContext(), Types);
  CallInst *Edited = Builder.CreateCall(
      InlineAsm::get(
          FunctionType::get(Result, Asm.getFunctionType()->params(), false),
          withOperands(Text), join(Constraints, ","), Asm.hasSideEffects()),
      SmallVector<Value *>(Call.args()));
  Edited->setAttributes(Call.getAttributes().removeAttributesAtIndex(
      Call.getContext(), AttributeList::ReturnIndex));
  Edited->copyMetadata(Call);

  SmallVector<Value *> Results;
  for (unsigned Index = 0; Index < Types.size(); ++Index)
    Results.push_back(
        Types.size() == 1 ? Edited : Builder.CreateExtractValue(Edited, Index));
  if (OwnResults != 0) {
    Value *Own =
        OwnResults == 1 ? Results[0] : PoisonValue::get(Call.getType());
    for (unsigned Index = 0; OwnResults > 1 && Index < OwnResults; ++Index)
      Own = Builder.CreateInsertValue(Own, Results[Index], Index);
    Call.replaceAllUsesWith(Own);
  }
  Call.eraseFromParent();
  return SmallVector<Value *>(drop_begin(Results, OwnResults));
}

} // namespace cf::passes
