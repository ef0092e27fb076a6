// nvcc reads a `const float` in constant expressions, as in `const int Tile =
// 16 * Scale`. Standard C++ asks for `constexpr`, so this supplies it.

#pragma once

#include "clang/AST/Decl.h"

namespace cf::frontend {

class ConstantFloats {
public:
  /// Variable has no initialiser yet.
  void declare(clang::VarDecl &Variable) {
    const clang::QualType Type = Variable.getType();
    if (Variable.isFileVarDecl() && Type->isRealFloatingType() &&
        Type.isConstQualified() && !Type.isVolatileQualified() &&
        !Variable.hasAttrs() && !Variable.isTemplated())
      Latest = &Variable;
  }

  /// For each token, so that the next declaration finds it done.
  void settle() {
    if (!Latest || !Latest->hasInit())
      return;
    if (Latest->hasConstantInitialization())
      Latest->setConstexpr(true);
    Latest = nullptr;
  }

private:
  clang::VarDecl *Latest = nullptr;
};

} // namespace cf::frontend
