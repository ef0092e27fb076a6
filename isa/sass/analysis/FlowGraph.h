// The basic blocks of a function. A call of one of its own routines leads into
// the routine, whose returns lead back behind all of its calls.

#pragma once

#include "isa/sass/Function.h"

#include <map>

namespace cf::sass {

/// By label, the index of its line. The function's name is among them.
using LabelTable = std::map<std::string_view, uint32_t, std::less<>>;
LabelTable labelsOf(const Function &F);

/// Whether it goes to code that is not in its function, or returns from there.
bool leavesFunction(const Instruction &I);

/// Whether it has the symbol of one of a kernel's own routines, which ptxas
/// names `$kernel$callee`.
bool startsRoutine(const Line &L);

struct FlowGraph {
  struct Block {
    /// Indices into the lines.
    uint32_t First = 0;
    uint32_t End = 0;
    /// Indices into the blocks.
    std::vector<uint32_t> Successors = {};
  };

  /// In the order of their lines; the first is the entry.
  std::vector<Block> Blocks;

  /// A label that is missing leads nowhere.
  explicit FlowGraph(const Function &F);
};

/// For each block, the least value that any path from the entry brings to it,
/// or nothing if there is no path. Change gives the value behind a line.
std::vector<std::optional<unsigned>>
leastAtBlocks(const Function &F, const FlowGraph &Graph, unsigned AtEntry,
              unsigned (*Change)(const Line &, unsigned));

} // namespace cf::sass
