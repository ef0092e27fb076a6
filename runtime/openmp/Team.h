// What the files of this folder share.

#pragma once

#include "runtime/openmp/Gomp.h"

#include <cstdint>

namespace cf::openmp {

/// clang passes each call its place in the source and a number for the thread.
/// libgomp needs neither.
using Place = const void *;
using ThreadId = int32_t;

/// Zeroed, and aligned for any vector. Ends the program if there is none.
void *allocate(size_t Bytes, size_t Alignment = 64);

/// All threads of the team call this, and all get what Make returns in one.
template <class T, class Maker> T *shareWithTeam(Maker Make) {
  if (void *Shared = GOMP_single_copy_start())
    return static_cast<T *>(Shared);
  T *Made = Make();
  GOMP_single_copy_end(Made);
  return Made;
}

/// Ends this thread's part in a loop that was cancelled, if it is in one.
void abandonLoop();

struct TaskGroup;
/// The innermost group of the task that this thread runs.
extern thread_local constinit TaskGroup *CurrentGroup;

} // namespace cf::openmp
