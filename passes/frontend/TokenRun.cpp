#include "passes/frontend/TokenRun.h"

using namespace clang;

namespace cf::frontend {

TokenRun::~TokenRun() {
  if (Changed) {
    if (isCached())
      PP.ReplacePreviousCachedToken(Tokens.front());
    Next = Tokens.front();
  }
  if (Tokens.size() == 1)
    return;
  auto Rest = std::make_unique<Token[]>(Tokens.size() - 1);
  std::copy(Tokens.begin() + 1, Tokens.end(), Rest.get());
  PP.EnterTokenStream(std::move(Rest), Tokens.size() - 1,
                      /*DisableMacroExpansion=*/true, /*IsReinject=*/false);
}

/// While the parser may backtrack, the preprocessor keeps a copy of each token.
bool TokenRun::isCached() const {
  return PP.isBacktrackEnabled() && PP.IsPreviousCachedToken(Next);
}

Token TokenRun::operator[](size_t At) {
  while (At >= Tokens.size()) {
    if (!Tokens.empty() && Tokens.back().is(tok::eof))
      return Tokens.back();
    const bool Cached = isCached();
    PP.Lex(Tokens.emplace_back());
    if (Cached)
      PP.ReplacePreviousCachedToken({});
  }
  return Tokens[At];
}

size_t TokenRun::closing(size_t Open) {
  int Depth = 0;
  for (size_t At = Open;; ++At) {
    const Token T = (*this)[At];
    Depth += T.isOneOf(tok::l_paren, tok::l_square, tok::l_brace);
    Depth -= T.isOneOf(tok::r_paren, tok::r_square, tok::r_brace);
    if (Depth == 0 || T.is(tok::eof))
      return At;
  }
}

void TokenRun::replace(size_t At, size_t Count, ArrayRef<Token> With) {
  // A run is never left empty.
  (*this)[With.empty() ? At + Count : At];
  At = std::min(At, Tokens.size() - 1);
  const SourceLocation Position = Tokens[At].getLocation();
  Tokens.erase(Tokens.begin() + At, Tokens.begin() + At + Count);
  Token *New = Tokens.insert(Tokens.begin() + At, With.begin(), With.end());
  for (Token &T : MutableArrayRef(New, With.size()))
    if (T.getLocation().isInvalid())
      T.setLocation(Position);
  Changed = true;
}

Token TokenRun::punctuator(tok::TokenKind Kind) {
  Token T;
  T.startToken();
  T.setKind(Kind);
  T.setLength(1);
  return T;
}

Token TokenRun::word(StringRef Name) const {
  IdentifierInfo *Identifier = PP.getIdentifierInfo(Name);
  Token T = punctuator(Identifier->getTokenID());
  T.setIdentifierInfo(Identifier);
  return T;
}

} // namespace cf::frontend
