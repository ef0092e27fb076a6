// A function's control flow as the counters see it. Threads are conserved at
// every node, so counters on the edges off a spanning tree determine the rest.

#pragma once

#include <cstdint>
#include <vector>

namespace cf::profile {

struct FlowEdge {
  /// On the spanning tree: follows from the other edges.
  static constexpr uint32_t Solved = ~uint32_t{0};
  /// A kernel's entry: taken once by every thread that is counted.
  static constexpr uint32_t EveryThread = Solved - 1;

  uint32_t From = 0;
  uint32_t To = 0;
  /// An index into the launch's counters, or one of the two values above.
  uint32_t Counter = Solved;

  bool operator==(const FlowEdge &) const = default;
};

/// Parallel edges and self-loops are allowed.
struct FlowGraph {
  /// Stands for all that is outside the function: calls come from it, and
  /// returns and thread exits lead to it.
  static constexpr uint32_t Outside = 0;

  uint32_t NodeCount = 1;
  std::vector<FlowEdge> Edges;

  bool operator==(const FlowGraph &) const = default;
};

} // namespace cf::profile
