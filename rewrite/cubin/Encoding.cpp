#include "rewrite/cubin/Encoding.h"

#include "support/Errors.h"

#include <fmt/format.h>

namespace cf::rewrite {

using sass::Word;

bool Encoder::isRelocated(const sass::Instruction &I,
                          const sass::Operand &O) const {
  if (!O.Named)
    return false;
  const sass::Reference &R = *O.Named;
  if (R.Part != sass::Reference::Whole || R.Addend != 0 ||
      !R.AddedLabel.empty() || sass::leavesFunction(I))
    return true;
  // A branch's target can only be a label.
  return !Labels.contains(R.Name) && !R.Name.starts_with(".L") &&
         sass::unitOf(I, Tool.architecture()) != sass::Unit::Branch &&
         !I.is("LEPC");
}

uint32_t Encoder::offsetOf(const std::string &Label) const {
  const auto Found = Labels.find(Label);
  if (Found == Labels.end())
    throw Error(
        fmt::format("the label {} is missing from this function", Label));
  return Found->second * Word::Bytes;
}

sass::Instruction Encoder::resolved(sass::Instruction I, uint32_t Index) const {
  for (sass::Operand &O : I.Operands)
    if (O.Named && !isRelocated(I, O))
      // nvdisasm gives a BRX's base as a distance, and the others as offsets.
      O.Atoms.back().Value = int64_t{offsetOf(O.Named->Name)} -
                             (I.is("BRX*") ? (Index + 1) * Word::Bytes : 0);
  return I;
}

Word Encoder::encode(const sass::Line &L, uint32_t Index) const {
  const uint64_t Offset = uint64_t{Index} * Word::Bytes;
  const bool HasName = L.Text.hasName();
  Word W = L.Raw.value_or(Word());
  if (HasName || !L.Raw) {
    const auto [Bits, By] = HasName
                                ? Tool.encode(resolved(L.Text, Index), Offset)
                                : Tool.encode(L.Text, Offset);
    W = L.Raw ? W.merged(Bits, By.operandBits()) : Bits;
  }
  if (L.Field)
    L.Field->writeTo(W);
  return W;
}

sass::SlotFinder Encoder::slots() const {
  return [this](uint32_t Index, size_t Operand) -> std::optional<unsigned> {
    return Tool.reuseSlot(F.Lines[Index].Text, Operand);
  };
}

} // namespace cf::rewrite
