// Room for a section that has outgrown its place in a program or shared
// library, where no other address may change.

#pragma once

#include "isa/cubin/ElfFile.h"

namespace cf::cubin {

/// The file, with the section holding Content above all else that is loaded.
/// What refers to it is left as it was. Throws FormatError.
std::string withSectionAtEnd(const ElfFile &File, uint32_t Section,
                             std::string_view Content);

} // namespace cf::cubin
