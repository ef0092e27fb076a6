// Learns a form from one of its words. Each bit is flipped in turn, and the
// disassembly shows which bit of which operand that was, or that it was none.

#pragma once

#include "isa/sass/codec/Disassembler.h"
#include "isa/sass/codec/Form.h"

namespace cf::sass {

struct Example {
  Word Bits;
  Instruction Text;
};

/// A form for each example, or nothing where flipping explains too little.
/// The forms' examples keep their hidden bits.
std::vector<std::optional<Form>> learnForms(const Disassembler &Tool,
                                            std::span<const Example> Examples);

} // namespace cf::sass
