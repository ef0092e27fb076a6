// A GPU as PPT-GPU's three files: NAME.py, ISA/NAME.py and
// compute_capability/NN.py.

#pragma once

#include "report/hardware/Microbenchmarks.h"
#include "report/text/Output.h"

namespace cf::report {

/// An empty name is made from the GPU's. It replaces only files of its own.
/// Throws Error.
void writePptGpuHardware(const MeasuredGpu &Measured, std::string Name,
                         const std::string &Folder, Output &Out);

} // namespace cf::report
