#include "passes/lifting/SharedNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <fmt/format.h>

using namespace llvm;

namespace cf::passes {
namespace {

using StatementKind = ptx::Statement::Kind;

/// For each scope, whether it has statements in more than one piece.
std::vector<bool> findSpreadScopes(const AsmText &Text,
                                   const ptx::Scopes &Braces) {
  std::vector<bool> IsSpread(Braces.count(), true);
  std::vector<size_t> OpenedIn(Braces.count());
  size_t Piece = 0;
  for (const AsmStatement &Own : Text.Statements) {
    ++Piece;
    for (size_t Index = Own.First; Index < Own.End; ++Index) {
      const ptx::Statement &S = Text.Code[Index];
      const uint32_t Scope = Braces.of(Index);
      Piece += Own.IsCut && partsPieces(S);
      if (S.Is == StatementKind::OpenScope)
        OpenedIn[Scope] = Piece;
      else if (S.Is == StatementKind::CloseScope)
        IsSpread[Scope] = OpenedIn[Scope] != Piece;
    }
  }
  return IsSpread;
}

/// The names that are declared at one place in the text.
class VisibleNames {
public:
  /// Those of a Scope that is spread get new names.
  void declare(const ptx::Statement &S, uint32_t Scope, bool IsSpread) {
    for (StringRef Part : S.splitOperands()) {
      const auto Names = ptx::findNames(Part);
      if (Names.empty())
        continue;
      Declared &New = Known.emplace_back();
      New.Stem = Names.front();
      Part.split('<').second.trim().consumeInteger(10, New.Count);
      New.Scope = Scope;
      New.IsRenamed = IsSpread;
    }
  }

  void close(uint32_t Scope) {
    while (!Known.empty() && Known.back().Scope == Scope)
      Known.pop_back();
  }

  /// Returns whether Text has changed. Only a declaration has bare stems.
  bool rename(std::string &Text, bool IsDeclaration) const {
    std::string New;
    const char *Done = Text.data();
    for (StringRef Name : ptx::findNames(Text)) {
      const auto Found = find_if(reverse(Known), [&](const Declared &Each) {
        return IsDeclaration ? Each.Stem == Name : Each.covers(Name);
      });
      if (Found == Known.rend() || !Found->IsRenamed)
        continue;
      New.append(std::exchange(Done, Name.end()), Name.begin());
      const char Kind = Name.consume_front("%") ? 'p' : 's';
      New += fmt::format("__cf_{}{}_{}", Kind, Found->Scope, Name.str());
    }
    if (New.empty())
      return false;
    Text = New + Done;
    return true;
  }

private:
  struct Declared {
    std::string Stem;
    /// 4 for `r<4>`, which declares r0 to r3.
    unsigned Count = 0;
    uint32_t Scope = 0;
    bool IsRenamed = false;

    bool covers(StringRef Name) const {
      unsigned Number = 0;
      return Name.consume_front(Stem) &&
             (Count == 0 ? Name.empty()
                         : to_integer(Name, Number, 10) && Number < Count);
    }
  };

  std::vector<Declared> Known;
};

} // namespace

StringRef registerType(char Class) {
  switch (Class) {
  case 'b':
    return "pred";
  case 'c':
  case 'h':
    return "b16";
  case 'r':
  case 'f':
    return "b32";
  case 'q':
    return "b128";
  default:
    return "b64";
  }
}

SharedNames shareNames(AsmText &Text) {
  const ptx::Scopes Braces(Text.Code);
  const std::vector<bool> IsSpread = findSpreadScopes(Text, Braces);
  SharedNames Result;
  VisibleNames Names;
  for (const AsmStatement &Own : Text.Statements) {
    StringSet<> Operands;
    for (const HeldOperand &Operand : Own.Held)
      if (Operands.insert(Operand.Name).second)
        Result.Declarations += fmt::format(
            ".reg .{} {};\n", registerType(Operand.Class).str(), Operand.Name);

    bool IsChanged = false;
    for (size_t Index = Own.First; Index < Own.End; ++Index) {
      ptx::Statement &S = Text.Code[Index];
      const uint32_t Scope = Braces.of(Index);
      const bool Declares =
          is_contained({".reg", ".local", ".shared", ".param"}, S.Opcode);
      if (Declares)
        Names.declare(S, Scope, IsSpread[Scope]);
      if (Declares || S.Is == StatementKind::Instruction) {
        IsChanged |= Names.rename(S.Guard, /*IsDeclaration=*/false);
        IsChanged |= Names.rename(S.Operands, Declares);
      }
      if (Declares && IsSpread[Scope])
        Result.Declarations += S.Opcode + " " + S.Operands + ";\n";
      if (S.Is == StatementKind::CloseScope)
        Names.close(Scope);

      const bool IsDropped =
          S.Opcode == ".branchtargets" ||
          (IsSpread[Scope] && (Declares || S.Is == StatementKind::OpenScope ||
                               S.Is == StatementKind::CloseScope));
      Result.IsDropped.push_back(IsDropped);
      IsChanged |= IsDropped;
    }
    Result.IsChanged.push_back(IsChanged);
  }
  return Result;
}

} // namespace cf::passes
