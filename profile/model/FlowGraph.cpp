#include "profile/model/FlowGraph.h"

namespace cf::profile {

/// Takes away the nodes that nothing leads to, until only cycles are left.
bool hasCycle(const FlowGraph &Graph) {
  std::vector<std::vector<uint32_t>> Next(Graph.NodeCount);
  std::vector<uint32_t> WaysIn(Graph.NodeCount);
  for (const FlowEdge &Edge : Graph.Edges)
    if (Edge.To != FlowGraph::Outside) {
      Next[Edge.From].push_back(Edge.To);
      ++WaysIn[Edge.To];
    }
  std::vector<uint32_t> Taken;
  for (uint32_t Node = 0; Node < Graph.NodeCount; ++Node)
    if (WaysIn[Node] == 0)
      Taken.push_back(Node);
  for (size_t Done = 0; Done < Taken.size(); ++Done)
    for (const uint32_t To : Next[Taken[Done]])
      if (--WaysIn[To] == 0)
        Taken.push_back(To);
  return Taken.size() < Graph.NodeCount;
}

} // namespace cf::profile
