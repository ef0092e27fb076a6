// Relocations of code, as the names in its operands: `MOV R4, 32@lo(table)`.

#pragma once

#include "rewrite/cubin/Encoding.h"
#include "rewrite/cubin/Extraction.h"

#include <set>

namespace cf::rewrite {

/// Fills F.Relocations, and names the operands that they fill. LabelAt gives
/// the label of an offset in F, or an empty string.
void showRelocations(const cubin::CubinEditor &File, StoredFunction &F,
                     const std::function<std::string(uint64_t)> &LabelAt);

/// The part of a symbol's address that a kind of relocation fills in; nothing
/// if it is of another kind.
std::optional<sass::Reference::Half> addressPartOf(uint32_t Type);

/// Makes the relocations of an edited function. An operand gets the kind that
/// the old function has for its like.
class RelocationMaker {
public:
  RelocationMaker(const cubin::CubinEditor &File, const StoredFunction &Old,
                  const Encoder &Labels);

  /// For the line at Index, which stands for the old line Origin. Throws Error.
  void add(const sass::Line &L, uint32_t Index, std::optional<uint32_t> Origin,
           std::vector<cubin::CubinEditor::Relocation> &To);

private:
  using Like = std::tuple<std::string, size_t, sass::Reference::Half, bool>;
  [[nodiscard]] Like likeOf(const sass::Instruction &I, size_t Operand,
                            uint32_t Symbol) const;
  uint32_t symbolNamed(const std::string &Name);
  [[nodiscard]] uint32_t typeFor(const sass::Instruction &I, size_t Operand,
                                 uint32_t Symbol) const;

  const cubin::CubinEditor &File;
  const StoredFunction &Old;
  const Encoder &Labels;
  std::map<std::string, uint32_t> Symbols;
  bool HasAllSymbols = false;
  std::map<Like, uint32_t> Types;
  /// The symbols that it named, each with whether that was in a call.
  std::set<std::pair<uint32_t, bool>> Named;
};

} // namespace cf::rewrite
