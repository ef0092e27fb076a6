// The fat binaries in an object, a program or a shared library of the host.

#pragma once

#include "isa/cubin/ElfFile.h"
#include "isa/cubin/Splice.h"

namespace cf::cubin {

/// The sections with fat binaries, in their order in the file. Relocatable code
/// counts only if there is no other, since a device link has used it up.
std::vector<uint32_t> fatBinarySections(const ElfFile &File);

/// The file with fat binaries replaced in the sections of these indices, and
/// with all that points to one following it. Throws FormatError.
std::string withSections(const ElfFile &File,
                         const std::map<uint32_t, Splice> &Changed);

} // namespace cf::cubin
