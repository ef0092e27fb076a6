// Chooses the OpenMP library. On nvcc's lines it is gcc's libgomp, on which
// libcounterflow_omp.a runs clang's code. It is LLVM's libomp where that is
// named or needed, and then it serves gcc's objects too: with both in a
// program, omp_get_thread_num would answer for the wrong one.

#pragma once

#include "driver/plan/Plan.h"

namespace cf::driver {

bool usesOpenMp(const Request &R);

/// As far as the line itself tells.
bool needsLibomp(const Request &R, const Installation &I);

/// The flags that choose the library's omp.h.
Arguments openMpHeaderFlags(const Request &R, const Installation &I);

/// Completes the command that links Inputs.
void linkOpenMp(const Request &R, const Installation &I,
                const Arguments &Inputs, Arguments &Link);

} // namespace cf::driver
