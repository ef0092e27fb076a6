// Makes the twin of a kernel from its machine code.

#pragma once

#include "isa/sass/codec/Assembler.h"
#include "rewrite/plan/MachineTwin.h"

#include <functional>

namespace cf::rewrite {

/// Whether a function is part of NVIDIA's device runtime, a closed library that
/// a program has among its own code if it launches kernels from the device.
bool isOfDeviceRuntime(std::string_view Symbol);

/// Gives a listing's instructions other positions than the cubin's table does.
using Locator = std::function<void(profile::Listing &)>;

struct MachineProbe;

struct TwinRequest {
  Watch Wanted = Watch::Counts;
  /// Either may be null.
  const MachineProbe *Probe = nullptr;
  Locator Locate = {};
};

/// Cubin is linked, and has the kernel. Each instruction that is new or changed
/// has been disassembled again, and read as it was written. What is not
/// understood gives a listing with a refusal. Throws Error if nvdisasm fails.
MachineTwin rewriteKernel(const std::string &Cubin, const std::string &Kernel,
                          const TwinRequest &Asked, sass::Assembler &Tool);

} // namespace cf::rewrite
