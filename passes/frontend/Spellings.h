// What nvcc reads and clang's parser does not, mended token by token.

#pragma once

#include "passes/frontend/Spaces.h"
#include "passes/frontend/TokenRun.h"

namespace cf::frontend {

class Spellings {
public:
  Spellings(clang::Sema &S, Lessons &Learnt, const Spaces &Functions,
            bool ForNvcc)
      : S(S), Learnt(Learnt), Functions(Functions), ForNvcc(ForNvcc) {}

  /// For each token that the parser is about to get. May change it.
  void watch(clang::Token &Next);

  /// The tokens that it reads ahead reach the watcher now, and again later.
  bool isLookingAhead() const { return LookingAhead; }

  /// Where `threadIdx` or one of its kin has stood with no member behind it.
  llvm::ArrayRef<clang::SourceLocation> wholeIndices() const {
    return WholeIndices;
  }

private:
  void respell(TokenRun &Run);
  void respellForNvcc(TokenRun &Run);
  void applyLessons(TokenRun &Run);
  void completeInstantiation(TokenRun &Run) const;
  bool startsDeclaration() const;

  clang::Sema &S;
  Lessons &Learnt;
  const Spaces &Functions;
  const bool ForNvcc;

  bool LookingAhead = false;
  clang::tok::TokenKind Previous = clang::tok::semi;
  int OpenBraces = 0;
  llvm::DenseSet<clang::SourceLocation> Wrapped;
  llvm::SmallVector<clang::SourceLocation> WholeIndices;
};

} // namespace cf::frontend
