// The parts of a context that count any kernel in machine code. They pass those
// that clang_cf++ built to the parts that count PTX.

#pragma once

#include "runtime/gpu/launch/Context.h"

namespace cf::runtime::gpu {

std::unique_ptr<KernelSource> makeMachineKernels(const Context &Ctx);
/// The context's source must be the one above.
std::unique_ptr<Instrumenter> makeMachineInstrumenter(Context &Ctx);

} // namespace cf::runtime::gpu
