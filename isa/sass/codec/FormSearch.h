// Finds a word of a form for which there is no example. From the words whose
// forms are spelt most like it, it changes a few neighbouring bits at a time,
// and goes on from those that came closer.

#pragma once

#include "isa/sass/codec/FormLearner.h"

#include <map>

namespace cf::sass {

/// For each wanted form, the closest word that was found: one of that form, if
/// the search succeeded. A form is left out if no start has its mnemonic.
std::map<std::string, Example>
searchForms(const Disassembler &Tool, const std::vector<std::string> &Wanted,
            std::span<const Word> Starts);

} // namespace cf::sass
