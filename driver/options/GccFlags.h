// The flags of nvcc's host compiler, gcc, where clang's differ.

#pragma once

#include "driver/options/Arguments.h"

namespace cf::driver {

/// What clang gets in the place of Flag: mostly Flag itself, and nothing for
/// one that only tunes gcc.
Arguments fromGcc(const std::string &Flag);

/// Flags, with -Wall and -Wextra as gcc means them: they undo no -Wno-, whether
/// that is among Flags or among the Earlier ones of the line.
Arguments withGccsWarnings(const Arguments &Flags, const Arguments &Earlier);

/// Whether a flag for the host changes the macros, headers or types that a file
/// sees. nvcc has the host's compiler preprocess the device side too.
bool changesSource(std::string_view Flag);

} // namespace cf::driver
