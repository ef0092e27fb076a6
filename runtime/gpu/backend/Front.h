// What the back end asks of the front that brings it the program's calls. The
// front that is linked in defines these; only the primary copy's are called.

#pragma once

#include "runtime/gpu/launch/Context.h"

namespace cf::runtime::gpu::front {

/// Whether it is preloaded into any program, and so gets every call that
/// reaches the driver.
bool isAttached();
ContextParts partsOfContext();

/// As Backend::adoptFileAt.
void adoptFileAt(const void *Address);
/// `Function` is what the driver gave for `Name`, which has no version. Returns
/// its wrapper, or else `Function`.
void *wrapperOfEntryPoint(std::string_view Name, void *Function);

/// Whether some loaded file may call CUDA out of the front's sight.
bool hasUnseenCallers();
/// Whether none may, not even an interpreter through a foreign call. It is
/// fast.
bool seesAllCalls();
/// The files that may have launched so: "cuBLAS, libsolver.so", or "".
std::string unseenLauncherNames();
/// Called in the child of a fork.
void afterFork();

} // namespace cf::runtime::gpu::front
