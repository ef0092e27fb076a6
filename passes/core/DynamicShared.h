#pragma once

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace cf::passes {

/// `extern __shared__ T Name[]`. With a size, it is another unit's variable.
inline bool isDynamicShared(const llvm::GlobalVariable &Variable) {
  return Variable.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED &&
         Variable.isDeclaration() &&
         Variable.getDataLayout().getTypeAllocSize(Variable.getValueType()) ==
             0;
}

} // namespace cf::passes
