// Reads a function's statements in step with its listed blocks.

#include "passes/listing/FunctionTexts.h"

#include "abi/Abi.h"
#include "isa/ptx/Statements.h"
#include "passes/core/CallGraph.h"
#include "passes/core/Options.h"
#include "passes/listing/Segments.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

#include <fmt/format.h>

using namespace llvm;

namespace cf::passes {
namespace {

using SymbolKind = profile::ReferencedSymbol::Kind;

/// Empty for what a FunctionText leaves out.
std::string textOf(const ptx::Statement &S) {
  using Kind = ptx::Statement::Kind;
  switch (S.Is) {
  case Kind::Label:
    return isDebugLabel(S.Name) ? "" : S.Name + ":";
  case Kind::Directive:
    return (S.Name.empty() ? "" : S.Name + ": ") + S.Opcode + " " + S.Operands +
           ";";
  case Kind::OpenScope:
    return "{";
  case Kind::CloseScope:
    return "}";
  default:
    return "";
  }
}

/// Whether the driver gives ptxas -O0, -g or --fmad false.
bool keepsProducts(StringRef Ptx, const TargetMachine &Target) {
  return Target.getOptLevel() == CodeGenOptLevel::None ||
         Target.Options.AllowFPOpFusion == FPOpFusion::Strict ||
         StringRef(ptx::moduleDirective(Ptx, ".target")).contains("debug");
}

bool isAddressTaken(const Function &F) {
  return !isKernel(F) &&
         F.hasAddressTaken(nullptr, false, true, /*IngoreLLVMUsed=*/true, false,
                           /*IgnoreCastedDirectCall=*/true);
}

} // namespace

TextCollector::TextCollector(const Module &M, StringRef Ptx,
                             const TargetMachine &Target)
    : M(M), Version(ptx::moduleDirective(Ptx, ".version")),
      KeepsProducts(keepsProducts(Ptx, Target)) {
  for (const ptx::Item &Item : ptx::parseItems(Ptx))
    if (!Item.Body.empty() || !ItemsByName.contains(Item.Name))
      ItemsByName[Item.Name] = Item;
}

uint32_t TextCollector::wordOf(const GlobalValue &Symbol) {
  return Words.try_emplace(&Symbol, Words.size()).first->second;
}

void TextCollector::addSymbols(const profile::Instruction &I,
                               profile::FunctionText &Result) {
  for (StringRef Name : ptx::findNames(I.Operands)) {
    const GlobalValue *Named = M.getNamedValue(Name);
    auto Item = ItemsByName.find(Name);
    if (!Named || Item == ItemsByName.end() || !Mentioned.insert(Named).second)
      continue;

    profile::ReferencedSymbol Symbol;
    Symbol.Name = Name;
    Symbol.IsPrivate = Named->hasLocalLinkage();
    unsigned Space = Named->getAddressSpace();
    if (const auto *Callee = dyn_cast<Function>(Named)) {
      if (isAddressTaken(*Callee))
        Symbol.Is = SymbolKind::Function;
      if (Callee->isDeclarationForLinker())
        Symbol.Declaration = ptx::withoutComments(Item->second.Text);
    } else if (Space == NVPTXAS::ADDRESS_SPACE_SHARED) {
      Symbol.Declaration = ptx::withoutComments(Item->second.Text);
    } else if (!Item->second.directive(".managed").empty()) {
      Symbol.Is = SymbolKind::Managed;
    } else if (Space == NVPTXAS::ADDRESS_SPACE_CONST) {
      Symbol.Is = SymbolKind::Constant;
      Symbol.Bytes = M.getDataLayout().getTypeAllocSize(Named->getValueType());
    } else if (isa<GlobalVariable>(Named) &&
               !Item->second.directive(".align").empty()) {
      Symbol.Is = SymbolKind::Variable;
    }
    if (Symbol.Is != SymbolKind::Declared && Symbol.Is != SymbolKind::Managed)
      Symbol.Word = wordOf(*Named);
    Result.Symbols.push_back(std::move(Symbol));
  }
}

void TextCollector::addText(const Function &F, profile::Function &Listed) {
  const ptx::Item Item = ItemsByName.lookup(F.getName());
  profile::FunctionText &Result = Listed.Text;
  Result.Unit = options::Unit;
  Result.PtxVersion = Version;
  if (Item.Body.empty())
    return;
  if (KeepsProducts)
    Result.Lines.push_back({0, 0, profile::UnfusedMark});
  Result.Header = ptx::withoutComments(Item.Header);
  if (isAddressTaken(F))
    Result.OwnWord = wordOf(F) + 1;
  if (options::Relocatable && any_of(instructions(F), isCallThroughPointer))
    Result.Obstacle = "it calls through a pointer in relocatable device code";

  Mentioned.clear();
  uint32_t Block = 0;
  uint32_t Seen = 0;
  bool HasBegun = false;
  auto NextBlock = [&] {
    if (std::exchange(HasBegun, true) && Block + 1 < Listed.Blocks.size()) {
      ++Block;
      Seen = 0;
    }
  };
  for (const ptx::Statement &S : ptx::parseStatements(Item.Body)) {
    if (S.Is == ptx::Statement::Kind::Instruction) {
      if (!HasBegun || Seen == Listed.Blocks[Block].Instructions.size())
        NextBlock();
      if (Seen < Listed.Blocks[Block].Instructions.size())
        addSymbols(Listed.Blocks[Block].Instructions[Seen++], Result);
    } else if (std::string Text = textOf(S); !Text.empty()) {
      if (S.Is == ptx::Statement::Kind::Label)
        NextBlock();
      Result.Lines.push_back({Block, Seen, std::move(Text)});
    }
  }
  if (Block + 1 != Listed.Blocks.size())
    Result.Obstacle = "its labels do not match its blocks";
}

std::string TextCollector::table() const {
  if (Words.empty())
    return "";
  std::vector<std::string> Entries;
  for (const GlobalValue *Symbol : Words.keys())
    Entries.push_back(isa<Function>(Symbol)
                          ? Symbol->getName().str()
                          : ("generic(" + Symbol->getName() + ")").str());
  return fmt::format(".visible .global .align 8 .u64 {}{}[{}] = {{{}}};\n",
                     abi::SymbolsPrefix, options::Unit.getValue(),
                     Entries.size(), llvm::join(Entries, ", "));
}

} // namespace cf::passes
