// What a piece of inline PTX is to a probe.

#pragma once

#include "passes/probes/Sites.h"

#include "llvm/IR/InstrTypes.h"

namespace cf::passes {

/// One for each access of its statements, or else one for the whole piece.
/// Whole has what they share. Addresses and guards are computed before Call.
llvm::SmallVector<IrSite, 1> sitesOfPtx(const IrSite &Whole,
                                        llvm::CallBase &Call);

} // namespace cf::passes
