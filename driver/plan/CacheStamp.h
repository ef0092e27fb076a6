// Keeps ccache and its kin from returning a stale object.
//
// They know a compilation by its line and by what -E prints. That leaves out
// CF_FLAGS, the plugin, and all sides of a CUDA file but one. So the output of
// -E ends with a hash of those.

#pragma once

#include "driver/plan/Plan.h"

namespace cf::driver {

/// Stamps Output, which the plan's last command preprocesses. Compilations are
/// all of clang's commands for the file, without their actions.
void stampPreprocessed(const Request &R, const Installation &I, Plan &P,
                       const Input &File,
                       const std::vector<Arguments> &Compilations,
                       const std::string &Output);

} // namespace cf::driver
