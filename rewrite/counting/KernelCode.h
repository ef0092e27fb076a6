// A kernel's machine code with all that it can call, cut into routines and
// blocks. All lanes that issue a block's first instruction issue each of the
// others with it, so a block also ends wherever lanes can rejoin.

#pragma once

#include "isa/sass/analysis/Effects.h"
#include "rewrite/cubin/Extraction.h"
#include "support/Errors.h"

namespace cf::rewrite {

/// The kernel must run untouched. The message is the reason: "it calls ...".
struct Refusal : Error {
  using Error::Error;
};

/// The weight of a block that only odd operands lead to is below this.
inline constexpr double ColdWeight = 1e-9;

struct CodeBlock {
  /// Indices into its section's lines.
  uint32_t First = 0;
  uint32_t End = 0;
  /// Blocks of its routine, a branch's target first. A call leads to the next.
  std::vector<uint32_t> Successors = {};
  /// What its last line can call, as indices into KernelCode::Routines.
  std::vector<uint32_t> Callees = {};
  /// Its threads may come from outside the routine, or go on there. A guarded
  /// EXIT does not count.
  bool IsEntered = false;
  bool IsLeft = false;
  /// Lanes that wait at other places run it too, with other registers live.
  bool IsCollective = false;
  /// No thread runs it twice.
  bool RunsOnce = false;
  /// A guess at how often it runs for each thread.
  double Weight = 0;
  /// Its place among the blocks of all routines.
  uint32_t Position = 0;
};

/// The kernel, a function of its own section, or a copy of one in the kernel's.
struct Routine {
  std::string Name;
  /// An index into KernelCode::Sections.
  uint32_t Section = 0;
  /// In the order of their lines, without those that no path reaches.
  std::vector<CodeBlock> Blocks = {};
  /// Indices into KernelCode::Routines.
  std::vector<uint32_t> Callees = {};
};

struct KernelCode {
  /// The kernel's section comes first. Throws Refusal.
  KernelCode(const cubin::CubinEditor &File, std::vector<StoredFunction> Given);

  [[nodiscard]] std::span<const sass::Line> linesOf(const Routine &R,
                                                    const CodeBlock &B) const {
    return std::span(Sections[R.Section].Code.Lines)
        .subspan(B.First, B.End - B.First);
  }

  uint32_t Architecture = 0;
  std::vector<StoredFunction> Sections;
  /// The kernel, and then those that it can reach.
  std::vector<Routine> Routines;
  uint32_t BlockCount = 0;
  /// It can call the driver's functions, such as printf, and come back.
  bool CallsDriver = false;
  /// All that any of its instructions names.
  sass::RegisterSet Named;
  /// The line that makes R1 the stack pointer, if any does so for good.
  std::optional<uint32_t> StackSetUp;
};

/// The predicates that must all hold for it to branch, exit or copy: `!P0`.
std::vector<std::string> conditionsOf(const sass::Instruction &I);

std::string opposite(const std::string &Predicate);

} // namespace cf::rewrite
