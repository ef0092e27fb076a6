// The flags that clang gets for each side of a CUDA file, and for other files.

#pragma once

#include "driver/plan/Dependencies.h"

namespace cf::driver {

/// clang, with nothing of the request's.
Arguments bareClang(const Installation &I);

/// For host code under --cf-cpu. With these the linker drops a call that only a
/// GPU could serve if nothing reaches it, and otherwise says where it is.
Arguments cpuLinkFlags();

/// A command for a file that is not CUDA, but for the action and the output.
Arguments hostFileCommand(const Request &R, const Installation &I,
                          const Input &File);

CudaUnit describeUnit(const Request &R, const Installation &I,
                      const Input &File,
                      const std::vector<DeviceImage> &Images);

/// Plans the compilation of Request::Probe, and has the unit's device commands
/// take it.
void addProbe(const Request &R, const Installation &I, Plan &P,
              DependencyFile &Rule, CudaUnit &Unit);

} // namespace cf::driver
