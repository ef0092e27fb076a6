// Words as ptxas writes them. About a third of a word does not show in its
// text, and is not all zero: an operand that a form lacks is often stored as RZ
// or PT. Seeds give those bits, and are where the search for a form starts.

#pragma once

#include "isa/sass/codec/Form.h"

#include <span>

namespace cf::sass {

struct Seed {
  uint32_t Architecture = 0;
  Word Bits;
};

/// Those of seeds.txt.
std::span<const Seed> shippedSeeds();

/// The form's example, with the hidden bits of the seed that is most like it.
/// They are 0 if no seed has its opcode.
Word withHiddenBits(const Form &F, uint32_t Architecture,
                    std::span<const Seed> Seeds);

} // namespace cf::sass
