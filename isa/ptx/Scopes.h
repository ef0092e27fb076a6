// The braces of a function's body, and where its branches lead. Inline PTX has
// the same labels in each of its copies, and only the braces tell them apart.

#pragma once

#include "isa/ptx/Statements.h"

#include <map>
#include <span>

namespace cf::ptx {

/// A `bra`, `brx` or `ret`.
bool isJump(const Statement &S);

/// Statements are named by their index, and must outlive this.
class Scopes {
public:
  /// What is outside all braces.
  static constexpr uint32_t Outermost = 0;

  explicit Scopes(std::span<const Statement> Code);

  [[nodiscard]] uint32_t count() const { return Parents.size(); }
  /// The innermost scope of a statement. A brace is part of its own scope.
  [[nodiscard]] uint32_t of(size_t Index) const { return Innermost[Index]; }

  /// The label of a `bra`, or those of a `brx` in the order of its table.
  /// Nothing if one is not in scope.
  [[nodiscard]] std::optional<std::vector<size_t>> targetsOf(size_t Jump) const;

private:
  [[nodiscard]] std::optional<size_t> find(std::string_view Name,
                                           size_t From) const;

  std::span<const Statement> Code;
  std::vector<uint32_t> Innermost;
  std::vector<uint32_t> Parents = {Outermost};
  std::map<std::pair<uint32_t, std::string_view>, size_t> Named;
};

} // namespace cf::ptx
