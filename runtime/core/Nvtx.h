// Takes a program's calls of NVTX. Each executable or library has NVTX to
// itself, which at its first call lets one tool fill its tables of functions.

#pragma once

#include <cstdint>

namespace cf::runtime::nvtx {

using ExportTables = const void *(*)(uint32_t Id);

/// Fills one file's tables. Returns 0 if its calls are to do nothing.
int inject(ExportTables Tables);

/// Offers inject() to the file that holds this copy of the runtime. A tool that
/// is linked in, or that NVTX_INJECTION64_PATH names, comes first.
void followThisFile();

} // namespace cf::runtime::nvtx
