// Constant memory is global memory behind a cache, so the twin reads it by its
// generic address, and converting between the two spaces does nothing.

#include "rewrite/ptx/Symbols.h"

#include "isa/ptx/Scopes.h"
#include "rewrite/ptx/PointerCalls.h"

namespace cf::rewrite {
namespace {

using SymbolKind = profile::ReferencedSymbol::Kind;

std::string withoutConstantSpace(const std::string &Opcode) {
  if (!ptx::hasModifier(Opcode, "const"))
    return Opcode;
  if (Opcode.starts_with("cvta."))
    return "mov.u64";
  constexpr std::string_view Space = ".const";
  return std::string(Opcode).replace(Opcode.find(Space), Space.size(),
                                     ".global");
}

bool keepsProducts(const profile::Function &F) {
  return !F.Text.Lines.empty() && F.Text.Lines[0].Text == profile::UnfusedMark;
}

} // namespace

FunctionSymbols::FunctionSymbols(TwinState &Twin, const profile::Function &F)
    : Twin(Twin), F(F) {
  for (const uint32_t Callee : F.Callees)
    Callees.emplace(Twin.Unit.Functions[Callee].Name, Callee);
  for (const profile::ReferencedSymbol &Symbol : F.Text.Symbols) {
    if (Symbol.Is != SymbolKind::Declared) {
      NewNames[Symbol.Name] = "%cf_s" + std::to_string(Values.size());
      Values.push_back(
          Symbol.Is == SymbolKind::Managed
              ? Twin.Program.managedVariable(Symbol.Name)
              : Twin.Program.wordOfTable(F.Text.Unit, Symbol.Word));
    }
    if (Symbol.Declaration.empty() || Callees.contains(Symbol.Name))
      continue;
    if (!Symbol.IsPrivate) {
      std::string &Known = Twin.Declarations[Symbol.Name];
      if (Known.empty() || Known.starts_with(".extern"))
        Known = Symbol.Declaration;
      continue;
    }
    const std::string &Name = NewNames[Symbol.Name] =
        Symbol.Name + "_" + F.Text.Unit;
    Twin.Declarations[Name] = rename(Symbol.Declaration);
  }

  for (const profile::Block &B : F.Blocks)
    for (const profile::Instruction &I : B.Instructions)
      for (const std::string_view Name : ptx::findOperandNames(I).Written)
        if (!Name.starts_with('%')) {
          Written.insert(Name);
          if (I.Opcode.starts_with("setp.") || I.Opcode.ends_with(".pred"))
            Predicates.insert(Name);
        }
}

void FunctionSymbols::declare(PtxText &Out) const {
  Out(".reg .b64 %cf_target, %cf_s<", Values.size() + 1, ">;");
  for (size_t Index = 0; Index < Values.size(); ++Index)
    Out("mov.u64 %cf_s", Index, ", ", Values[Index], ";");
}

std::string FunctionSymbols::rename(std::string_view Operands) const {
  std::string Text;
  for (const std::string_view Name : ptx::findNames(Operands))
    if (const auto New = NewNames.find(Name); New != NewNames.end()) {
      Text.append(Operands.begin(), Name.begin()).append(New->second);
      Operands = {Name.end(), Operands.end()};
    }
  return Text.append(Operands);
}

std::vector<uint32_t> FunctionSymbols::targetsOfTable(uint32_t Block) const {
  // The function's labels and braces, with the jump in its place among them.
  std::vector<ptx::Statement> Outline;
  std::vector<uint32_t> Blocks;
  std::optional<size_t> Jump;
  const std::vector<profile::Instruction> &Code = F.Blocks[Block].Instructions;
  const auto AddJump = [&] {
    Jump = Outline.size();
    static_cast<profile::Instruction &>(Outline.emplace_back()) = Code.back();
  };
  for (const profile::DirectiveLine &Line : F.Text.Lines) {
    if (!Jump && std::pair<uint32_t, size_t>(Line.Block, Line.Before) >=
                     std::pair(Block, Code.size()))
      AddJump();
    for (ptx::Statement &S : ptx::parseStatements(Line.Text))
      Outline.push_back(std::move(S));
    Blocks.resize(Outline.size(), Line.Block);
  }
  if (!Jump)
    AddJump();
  std::vector<uint32_t> Targets;
  if (const auto Labels = ptx::Scopes(Outline).targetsOf(*Jump))
    for (const size_t Label : *Labels)
      Targets.push_back(Blocks[Label]);
  return Targets;
}

void FunctionSymbols::write(PtxText &Out, const profile::Instruction &I) const {
  std::string Opcode = withoutConstantSpace(I.Opcode);
  if (keepsProducts(F) && ptx::hasTrait(Opcode, ptx::Trait::MayFuse))
    Opcode.insert(Opcode.find('.'), ".rn");
  if (const std::string_view Name = ptx::mnemonic(Opcode); Name == "call")
    writeCall(Out, I);
  else if (Name != "setmaxnreg") // Hooks need more than it would leave.
    Out(I.Guard.empty() ? "" : "@", I.Guard, " ", Opcode, " ",
        rename(I.Operands), ";");
}

/// `call (result), target, (arguments), prototype`; only the target is certain.
void FunctionSymbols::writeCall(PtxText &Out,
                                const profile::Instruction &I) const {
  const std::vector<std::string_view> Parts = ptx::splitOperands(I.Operands);
  const size_t Own = Parts.size() > 1 && Parts[0].starts_with('(');
  const auto Part = [&](size_t Index) {
    return Index < Parts.size() ? Parts[Index] : "";
  };
  const std::string Guard = I.Guard.empty() ? "" : "@" + I.Guard + " ";
  const auto Callee = Callees.find(Part(Own));
  const bool IsIndirect = Part(Own).starts_with('%');
  if (!IsIndirect && Callee == Callees.end()) {
    Out(Guard, I.Opcode, " ", I.Operands, ";");
    return;
  }

  if (IsIndirect)
    writeLookup(Out, Twin, F, Part(Own));
  std::string_view Arguments = Part(Own + 1);
  if (!Arguments.empty())
    Arguments = Arguments.substr(1, Arguments.size() - 2);
  const bool HasArguments =
      Arguments.find_first_not_of(' ') != std::string_view::npos;
  // cuLink assembles relocatable code, in which ptxas never rejoins the lanes
  // of a function that it sees recurse. It does not look through a pointer.
  const bool IsHidden =
      !IsIndirect && profile::canCall(Twin.Unit, Callee->second,
                                      &F - Twin.Unit.Functions.data());
  if (IsHidden)
    Out("{ $cf_only: .calltargets ", twinName(Callee->second),
        "; mov.u64 %cf_target, ", twinName(Callee->second), ";");
  Out(Guard, I.Opcode, " ", Own ? Parts[0] : "", Own ? ", " : "",
      IsIndirect || IsHidden ? "%cf_target" : twinName(Callee->second), ", (",
      Twin.Passed, HasArguments ? ", " : "", Arguments, ")",
      IsIndirect ? ", " : "", Part(Own + 2), IsHidden ? ", $cf_only; }" : ";");
}

} // namespace cf::rewrite
