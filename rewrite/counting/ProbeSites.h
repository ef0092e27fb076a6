// What a machine instruction is to a probe.

#pragma once

#include "isa/sass/Instruction.h"
#include "rewrite/probes/Declarations.h"

namespace cf::rewrite {

struct MachineSite {
  SiteFacts Facts;
  /// The predicates that must all hold.
  std::vector<std::string> Guard = {};
  /// An index into the instruction's operands.
  std::optional<size_t> Address = {};
  /// By probe::abi::Word, from Result on: a register, a predicate, a number or
  /// a constant. Empty where it has none.
  std::array<std::string, probe::abi::ValuesEnd> Values = {};
};

/// Two for an asynchronous copy, and else one. They lack positions.
std::vector<MachineSite> sitesOf(const sass::Instruction &I,
                                 uint32_t Architecture);

} // namespace cf::rewrite
