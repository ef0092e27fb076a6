// `__shared__` objects whose class has a constructor or a destructor. nvcc runs
// neither, and clang refuses them. So while Sema checks such a variable, it
// passes for a static one.

#pragma once

#include "clang/Sema/Sema.h"

namespace cf::frontend {

class SharedVariables {
public:
  explicit SharedVariables(clang::Sema &S) : S(S) {}

  /// For each variable, before it gets its initialiser.
  void declare(clang::VarDecl &Variable);

  /// When clang has dropped a local variable's `__device__` or `__constant__`.
  /// That is an error unless the variable turns out to be shared.
  void noteDroppedSpace(clang::SourceLocation At) { DroppedSpace = At; }

  /// Makes the variables within a complete declaration shared again, or all.
  void reveal(const clang::Decl *Within = nullptr);

private:
  struct Hidden {
    clang::VarDecl *Variable;
    /// With their true attributes.
    llvm::SmallVector<std::pair<clang::Decl *, clang::AttrVec>> Constructors;
  };
  void reveal(Hidden &Each);

  clang::Sema &S;
  llvm::SmallVector<Hidden, 1> All;
  clang::SourceLocation DroppedSpace;
};

} // namespace cf::frontend
