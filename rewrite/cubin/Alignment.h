// Says which line of an edited function stands for which of the old one. The
// text does not, yet source lines and a cubin's lists of instructions must
// follow.

#pragma once

#include "isa/sass/Function.h"

namespace cf::rewrite {

/// For each new line, the index of its old one, which no other line has. A line
/// keeps its origin when it is moved, and when it is changed where it stands.
std::vector<std::optional<uint32_t>> alignLines(const sass::Function &Old,
                                                const sass::Function &New);

} // namespace cf::rewrite
