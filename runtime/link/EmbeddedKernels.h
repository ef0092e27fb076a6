// The kernels that the plugin has compiled.

#pragma once

#include "runtime/gpu/launch/Context.h"

namespace cf::runtime::gpu {

std::unique_ptr<KernelSource> makeEmbeddedKernels(const Context &Ctx);

} // namespace cf::runtime::gpu
