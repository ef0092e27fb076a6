#include "passes/frontend/DeviceWarnings.h"

#include "clang/Basic/DiagnosticSema.h"

using namespace clang;

namespace cf::frontend {

void DeviceWarnings::silence(SourceLocation From) {
  const SourceManager &Sources = PP.getSourceManager();
  From = Sources.getExpansionLoc(From);
  // One macro may hold several functions, and changes must come in order.
  if (Sources.isInSystemHeader(From) ||
      (Sources.isWrittenInSameFile(From, LastChange) && From < LastChange))
    return;
  DiagnosticsEngine &Engine = PP.getDiagnostics();
  Engine.pushMappings(From);
  // This starts a state of its own, which the next line alone changes.
  Engine.setSeverity(diag::warn_unused_parameter, diag::Severity::Ignored,
                     From);
  Engine.setIgnoreAllWarnings(true);
  Silenced = AttributeDepth;
}

void DeviceWarnings::restore(SourceLocation After) {
  LastChange =
      PP.getSourceManager().getExpansionRange(After).getEnd().getLocWithOffset(
          1);
  PP.getDiagnostics().popMappings(LastChange);
  Silenced.reset();
}

void DeviceWarnings::watch(const Token &Next) {
  if (Next.isOneOf(tok::l_paren, tok::l_brace, tok::l_square))
    ++Depth;
  else if (Next.isOneOf(tok::r_paren, tok::r_brace, tok::r_square))
    --Depth;

  if (Next.is(tok::kw___attribute)) {
    AttributeDepth = Depth;
  } else if (Next.is(tok::identifier) && AttributeDepth >= 0 &&
             Depth == AttributeDepth + 2) {
    const StringRef Space = Next.getIdentifierInfo()->getName();
    IsForHost |= Space == "host";
    if (Space == "host" && Silenced == AttributeDepth)
      restore(Next.getLocation());
    else if ((Space == "device" || Space == "global") && !IsForHost &&
             !Silenced)
      silence(Next.getLocation());
  } else if (Next.is(tok::r_paren) && Depth == AttributeDepth) {
    AttributeDepth = -1;
  } else if (Next.isOneOf(tok::semi, tok::l_brace, tok::r_brace)) {
    IsForHost = false;
    if (Silenced && Depth <= *Silenced)
      restore(Next.getLocation());
  }
}

} // namespace cf::frontend
