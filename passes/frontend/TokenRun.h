// Lets a token watcher look ahead of the parser, and change what it will get.

#pragma once

#include "clang/Lex/Preprocessor.h"

namespace cf::frontend {

/// Starts with the token that the parser is about to get. When the run ends,
/// the parser gets its first token instead, and the rest are watched anew.
class TokenRun {
public:
  TokenRun(clang::Preprocessor &PP, clang::Token &Next)
      : PP(PP), Next(Next), Tokens{Next} {}
  TokenRun(const TokenRun &) = delete;
  ~TokenRun();

  /// Reads as far as needed. All that lies behind the file's end is `eof`.
  clang::Token operator[](size_t At);

  /// The index of the bracket that closes the one at Open, or that of `eof`.
  size_t closing(size_t Open);

  /// Puts With in the place of Count tokens, and gives it their position.
  void replace(size_t At, size_t Count, llvm::ArrayRef<clang::Token> With);
  void insert(size_t At, llvm::ArrayRef<clang::Token> New) {
    replace(At, 0, New);
  }

  static clang::Token punctuator(clang::tok::TokenKind Kind);
  clang::Token word(llvm::StringRef Name) const;

  clang::Preprocessor &preprocessor() const { return PP; }

private:
  bool isCached() const;

  clang::Preprocessor &PP;
  clang::Token &Next;
  llvm::SmallVector<clang::Token, 4> Tokens;
  bool Changed = false;
};

} // namespace cf::frontend
