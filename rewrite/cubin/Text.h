// The text that users edit. docs/reference/cubin.md describes it.
//
//   .cubin 0 sm_90
//   .function saxpy
//   .name n = c[0x0][0x210]
//   .L_40:
//       [B------:R-:W0:-:S02]  LDC R2, n ;  // a comment

#pragma once

#include "isa/cubin/CubinEditor.h"
#include "isa/sass/Function.h"
#include "rewrite/cubin/Messages.h"

namespace cf::rewrite {

inline constexpr size_t MostTextBytes = size_t{1} << 30;

std::string cubinLine(size_t Index, std::string_view Architecture);
/// With a name for each parameter.
std::string
functionLines(const sass::Function &F,
              const std::vector<cubin::CubinEditor::Parameter> &Parameters);
/// Without its labels and its line end.
std::string instructionLine(const sass::Line &L);

/// A function's part of a text.
struct FunctionText {
  std::string Name;
  /// From the last .cubin line before it, if there is one.
  std::optional<size_t> Cubin;
  std::string Architecture;
  /// The number of its .function line, which Body follows.
  uint32_t Number = 0;
  std::string_view Body;
};

std::vector<FunctionText> splitText(std::string_view Text, Messages &Problems);
/// The lines that are raw have no Text yet, but perhaps a label as their one
/// operand.
sass::Function readFunction(const FunctionText &Text, Messages &Problems);

} // namespace cf::rewrite
