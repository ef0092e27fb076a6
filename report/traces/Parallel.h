// Work on all cores.

#pragma once

#include <cstddef>
#include <functional>

namespace cf::report {

/// Those that the process may use, up to a limit.
size_t usableCores();

/// Calls Work for each index below Count, and throws what one of them threw.
/// Calls within Work get the cores that are idle.
void forEachInParallel(size_t Count, const std::function<void(size_t)> &Work,
                       size_t MostThreads = usableCores());

} // namespace cf::report
