// Which multiplications and additions instruction selection joins.

#pragma once

#include "llvm/IR/BasicBlock.h"

namespace cf::passes {

/// Joins them as the NVPTX back end does. Without Everywhere, only where both
/// allow contraction.
void fuseMultiplyAdds(llvm::BasicBlock &Block, bool Everywhere);

/// Whether a cut of its block at I could part a product from its sum.
bool standsBetweenFused(const llvm::Instruction &I);

} // namespace cf::passes
