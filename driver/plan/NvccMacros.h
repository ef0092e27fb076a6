// The macros by which programs and libraries know nvcc, its version and its
// target. clang's lines get none of them.

#pragma once

#include "driver/plan/Plan.h"

namespace cf::driver {

/// For every compilation of File.
Arguments nvccMacros(const Request &R, const Installation &I,
                     const Input &File);

/// For the device side, beside those.
Arguments nvccDeviceMacros(const Request &R, const Installation &I,
                           Architecture Ptx);

} // namespace cf::driver
