// Keeps the host side from warning of device code.
//
// nvcc's host compiler never sees that code, so a build may give it -Wextra
// -Werror and have kernels with unused parameters. The device side still warns.

#pragma once

#include "clang/Lex/Preprocessor.h"

namespace cf::frontend {

/// Finds the functions by their tokens, which unlike their bodies come in the
/// order of the source, and does around each what a pragma would.
class DeviceWarnings {
public:
  explicit DeviceWarnings(clang::Preprocessor &PP) : PP(PP) {}

  void watch(const clang::Token &Next);

private:
  void silence(clang::SourceLocation From);
  void restore(clang::SourceLocation After);

  clang::Preprocessor &PP;
  /// Of brackets of any kind.
  int Depth = 0;
  /// The depth of the last attribute, and of the silenced declaration if any.
  int AttributeDepth = -1;
  std::optional<int> Silenced;
  /// Whether the declaration that is being read has had __host__.
  bool IsForHost = false;
  clang::SourceLocation LastChange;
};

} // namespace cf::frontend
