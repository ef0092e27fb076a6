// The words of a function's lines, with its labels filled in.

#pragma once

#include "isa/sass/analysis/FlowGraph.h"
#include "isa/sass/analysis/Reuse.h"
#include "isa/sass/codec/Assembler.h"

namespace cf::rewrite {

/// The function must not change its labels or its length meanwhile.
class Encoder {
public:
  Encoder(const sass::Function &F, const sass::Assembler &Tool)
      : F(F), Tool(Tool), Labels(sass::labelsOf(F)) {}

  /// Whether the operand's name is left to a relocation, and encoded as 0.
  [[nodiscard]] bool isRelocated(const sass::Instruction &I,
                                 const sass::Operand &O) const;
  // These throw Error with the cause.
  [[nodiscard]] uint32_t offsetOf(const std::string &Label) const;
  /// With the control field, if the line has one.
  [[nodiscard]] sass::Word encode(const sass::Line &L, uint32_t Index) const;

  /// It refers to this encoder.
  [[nodiscard]] sass::SlotFinder slots() const;

private:
  [[nodiscard]] sass::Instruction resolved(sass::Instruction I,
                                           uint32_t Index) const;

  const sass::Function &F;
  const sass::Assembler &Tool;
  sass::LabelTable Labels;
};

} // namespace cf::rewrite
