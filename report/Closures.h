// Pairs the kernels of two profiles whose names hold lambdas. The compiler
// numbers those, so a new lambda renames all that follow it.

#ifndef COUNTERFLOW_REPORT_CLOSURES_H
#define COUNTERFLOW_REPORT_CLOSURES_H

#include "report/Profile.h"

namespace cf::report {

/// Indices into Old and New, each at most once. Among the kernels of one file
/// whose names differ only in those numbers, the most alike in the user's
/// source text pair first, and equals in the order of their numbers.
std::vector<std::pair<size_t, size_t>> pairClosures(const KernelList &Old,
                                                    const KernelList &New);

} // namespace cf::report

#endif
