// nvcc's rules for `__host__` and `__device__`. To clang they are part of a
// function's signature. nvcc merges those of all declarations, and each side of
// a compilation checks only the calls that it makes itself.

#pragma once

#include "passes/frontend/Lessons.h"

#include "clang/Sema/Sema.h"

namespace cf::frontend {

using SpaceSet = unsigned;
inline constexpr SpaceSet OnHost = 1, OnDevice = 2, OnBoth = 3;

/// Those of a function's attributes, and those that the source spells out.
SpaceSet spacesOf(const clang::Decl &Function);
SpaceSet writtenSpacesOf(const clang::Decl &Function);

/// Makes a function one for both spaces, without it counting as written.
void shareFunction(clang::Decl &Function);

class Spaces {
public:
  Spaces(clang::Sema &S, Lessons &Learnt) : S(S), Learnt(Learnt) {}

  /// Before Sema compares a function with its earlier declarations.
  void declare(clang::FunctionDecl &New);
  void declareImplicit(clang::Decl &Member) const;

  /// When the parser enters a body, and once a declaration is complete.
  void enter(clang::FunctionDecl &Function);
  void leave();

  /// When an overload was turned down for its space, in the current function.
  void learnFromRefusal(clang::SourceLocation Candidate);
  void learnIfRefused(clang::SourceLocation Candidate);
  /// When the function at this place is defined twice, or is in other spaces.
  void learnFromConflict(clang::SourceLocation At);

  /// What the program's templates of this name have written, if they agree.
  SpaceSet ofTemplatesNamed(const clang::IdentifierInfo &Name) const {
    return Templates.lookup(&Name);
  }

private:
  Lesson sharing() const;
  std::string subjectOf(const clang::FunctionDecl &Function) const;
  bool isShared(const clang::FunctionDecl &Function) const;
  llvm::SmallVector<clang::FunctionDecl *>
  rivalsOf(clang::FunctionDecl &Function) const;
  void share(clang::FunctionDecl &New);
  void merge(clang::FunctionDecl &New);
  void followTemplate(clang::FunctionDecl &Specialization);

  clang::Sema &S;
  Lessons &Learnt;
  llvm::DenseMap<clang::SourceLocation, clang::FunctionDecl *> Declared;
  llvm::DenseMap<const clang::IdentifierInfo *, SpaceSet> Templates;
  /// Merged, though clang would have taken them for overloads.
  llvm::DenseSet<clang::DeclarationName> Guessed;
  /// A kernel that passes for a shared function while its body is read.
  clang::FunctionDecl *Disguised = nullptr;
  clang::AttrVec TrueAttributes;
};

} // namespace cf::frontend
