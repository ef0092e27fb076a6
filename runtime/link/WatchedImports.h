// Where the loader binds all of a file's imports at once, their slots do not
// tell which were called. So those of NVIDIA's libraries are led through stubs
// that do.

#pragma once

#include "runtime/link/LoadedFile.h"

namespace cf::runtime::gpu {

/// For an import that is bound, before the file has run. Once the stubs are
/// used up, the slot stays as it is.
void watchImport(const LoadedFile &File, const LoadedFile::Import &I);

/// Whether a watched import of that library has been called.
bool hasWatchedCallOf(const LoadedFile &Library);

} // namespace cf::runtime::gpu
