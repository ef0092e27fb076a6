#pragma once

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace cf::passes::nvcc {

/// Adds this folder's passes to the optimiser, given -cf-nvcc and, as only a
/// device compilation is, -cf-libdevice.
void registerPasses(llvm::PassBuilder &Builder);

} // namespace cf::passes::nvcc
