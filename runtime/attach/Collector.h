// The collector of abi/Abi.h for twins in machine code, whose modules have
// none. These twins do not note their start, so it gives them no duration.

#pragma once

#include "runtime/gpu/launch/LoadedKernel.h"

namespace cf::runtime::gpu {

/// Has the driver compile it for the current context.
DeviceFunction compileCollector();

} // namespace cf::runtime::gpu
