// Has the driver compile a watching twin for the current context.

#pragma once

#include "rewrite/ptx/TwinWriter.h"
#include "runtime/gpu/driver/Driver.h"

namespace cf::runtime::gpu {

/// A twin that may yield goes through the driver's linker, which hands out the
/// machine code. Throws rewrite::NoTwin.
CUmodule loadTwin(const rewrite::TwinText &Text, bool BypassesL1);

/// The cubin that the driver makes of PTX, or of a fat binary with PTX.
CUresult compileImage(std::string &Cubin, std::string Code, bool IsPtx);

} // namespace cf::runtime::gpu
