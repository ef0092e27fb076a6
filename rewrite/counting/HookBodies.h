// Makes a HookBody of the kernel that a hook was compiled as.

#pragma once

#include "rewrite/counting/MachineProbe.h"
#include "rewrite/cubin/Extraction.h"

namespace cf::rewrite {

/// Variables has the offsets in the probe's state, by those of their addresses
/// in the constant bank 4. Throws Error.
HookBody makeHookBody(const cubin::CubinEditor &File,
                      const StoredFunction &Hook,
                      const std::map<uint64_t, uint64_t> &Variables);

} // namespace cf::rewrite
