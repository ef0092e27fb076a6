// Compiles a user's probe for machine code, with nvcc or else with NVRTC.

#pragma once

#include "rewrite/counting/MachineProbe.h"

namespace cf::report {

/// Returns a new folder in Parent, whose name is a hash of the probe. Throws
/// Error, after the compiler has had its say.
std::string buildProbe(const std::string &Source, const std::string &Parent);

/// Compiles it for the assembler's architecture if that is yet to be done.
/// Throws Error.
rewrite::MachineProbe loadProbe(const std::string &Folder,
                                sass::Assembler &Tool);

} // namespace cf::report
