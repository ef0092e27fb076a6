// The driver's headers tell the plugin what clang drops, by annotations.

#pragma once

#include "llvm/IR/Module.h"

namespace cf::passes {

struct Annotation {
  llvm::GlobalValue *Subject;
  /// What follows the prefix.
  llvm::StringRef Name;
  llvm::SmallVector<uint64_t, 3> Numbers;
};

/// Removes and returns the annotations whose text starts with Prefix.
std::vector<Annotation> takeAnnotations(llvm::Module &M,
                                        llvm::StringRef Prefix);

} // namespace cf::passes
