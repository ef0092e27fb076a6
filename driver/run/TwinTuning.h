// Has ptxas treat each twin as it treats the kernel. A trial on the plain PTX
// shows two things:
//
// - The kernel's registers. Left to itself, ptxas gives a twin a few more, and
//   one more can halve the CTAs that fit on an SM, or keep a full grid from
//   launching. A spilled counter costs far less, so twins get a `.maxnreg`.
//   Many spilled counters cost more, so such a twin also gets a roomy copy, for
//   the launches that can do with fewer CTAs on an SM.
// - Whether it rotates the kernel's loops (isa/ptx/BackEdges.h).

#pragma once

#include "driver/plan/Plan.h"
#include "support/Process.h"

#include <map>

namespace cf::driver {

struct KernelTrial {
  /// 0 if the twins are to have no cap.
  unsigned Registers = 0;
  bool RotatesLoops = false;
  /// Callees are then assembled on their own, and do not follow a cap.
  bool IsRelocatable = false;
};

/// By the kernel's name.
using Trials = std::map<std::string, KernelTrial, std::less<>>;

std::string tuneTwins(std::string_view Ptx, const Trials &Kernels);

/// Runs ptxas, whose input is its last word, and holds its messages. If it
/// takes only the plain PTX, that is a warning.
Outcome assembleWithTunedTwins(const Arguments &Ptxas, unsigned ToolkitVersion,
                               Plan &P);

} // namespace cf::driver
