// A block's count is the sum of its incoming edges and of its outgoing ones, so
// wherever such a sum has one unknown left, that is known too.

#include "report/model/ControlFlow.h"

#include "isa/ptx/FlowGraph.h"
#include "report/model/Lists.h"
#include "support/Formatting.h"
#include "support/Strings.h"

#include <algorithm>
#include <map>
#include <utility>

namespace cf::report {
namespace {

/// What is left of a block's count for the edges that are still unknown.
struct EdgeSum {
  std::vector<size_t> Edges;
  size_t Unknown = 0;
  uint64_t Left = 0;
  /// False where threads also come or go by no edge.
  bool IsExact = true;
};

bool threadsCanEndIn(const profile::Block &B) {
  if (B.Instructions.empty())
    return false;
  const std::string &Opcode = B.Instructions.back().Opcode;
  return isAmong(Opcode,
                 "EXIT CALL* RET* WARPSYNC.COLLECTIVE* ENDCOLLECTIVE") ||
         ptx::hasTrait(Opcode, ptx::Trait::MayLeaveFunction);
}

} // namespace

std::vector<CountedEdge> countEdges(const CountedFunction &F) {
  const std::vector<profile::Block> &Blocks = F.Code->Blocks;
  std::vector<CountedEdge> Edges;
  std::vector<EdgeSum> Sums(2 * Blocks.size());
  const auto Outgoing = [&](uint32_t Block) {
    return &Sums[2 * size_t{Block}];
  };
  const auto Incoming = [&](uint32_t Block) {
    return &Sums[2 * size_t{Block} + 1];
  };
  for (uint32_t From = 0; From < Blocks.size(); ++From) {
    Outgoing(From)->Left = Incoming(From)->Left = F.Counts[From];
    Outgoing(From)->IsExact = !threadsCanEndIn(Blocks[From]);
    Incoming(From)->IsExact = From != 0;
    for (const uint32_t To : Blocks[From].Successors) {
      if (const auto &Known = Incoming(To)->Edges;
          !Known.empty() && Edges[Known.back()].From == From)
        continue;
      for (EdgeSum *Sum : {Outgoing(From), Incoming(To)}) {
        Sum->Edges.push_back(Edges.size());
        ++Sum->Unknown;
      }
      Edges.push_back({From, To, std::nullopt});
    }
  }

  auto ToCheck = mapped(Sums, [](EdgeSum &Sum) { return &Sum; });
  while (!ToCheck.empty()) {
    const EdgeSum &Sum = *ToCheck.back();
    ToCheck.pop_back();
    if (Sum.Unknown == 0 ||
        (Sum.Left != 0 && (Sum.Unknown > 1 || !Sum.IsExact)))
      continue;
    const uint64_t Count = Sum.Left;
    for (const size_t Index : Sum.Edges) {
      CountedEdge &E = Edges[Index];
      if (E.Count)
        continue;
      E.Count = Count;
      for (EdgeSum *End : {Outgoing(E.From), Incoming(E.To)}) {
        --End->Unknown;
        End->Left -= std::min(End->Left, Count);
        ToCheck.push_back(End);
      }
    }
  }
  return Edges;
}

std::optional<double> Loop::meanTrips() const {
  return ratioOf(Iterations, Entries.value_or(0));
}

std::vector<Loop> findLoops(const CountedFunction &F) {
  const std::vector<profile::Block> &Blocks = F.Code->Blocks;
  const ptx::FlowGraph Graph(Blocks);
  std::map<std::pair<uint32_t, uint32_t>, std::optional<uint64_t>> EdgeCounts;
  if (!Graph.loops().empty())
    for (const CountedEdge &E : countEdges(F))
      EdgeCounts[{E.From, E.To}] = E.Count;

  std::vector<Loop> Loops;
  std::vector<uint32_t> Depths(Blocks.size());
  for (const ptx::FlowGraph::Loop &Found : Graph.loops()) {
    const uint64_t Iterations = F.Counts[Found.Header];
    Loop &L = Loops.emplace_back(
        Loop{Found.Header, Found.Latches.back(), 1, Iterations, Iterations, 0});
    // Parallel edges share one count, which is subtracted once.
    for (const uint32_t Latch : Found.Latches) {
      const auto Back = std::exchange(EdgeCounts[{Latch, L.Header}], 0);
      L.Entries =
          L.Entries && Back ? std::optional(*L.Entries - *Back) : std::nullopt;
    }
    for (const uint32_t Block :
         Graph.bodyOf(Found, ptx::FlowGraph::SideEntries::Exclude)) {
      L.Instructions += F.Counts[Block] * Blocks[Block].Instructions.size();
      ++Depths[Block];
    }
  }
  for (Loop &L : Loops)
    L.Depth = Depths[L.Header];
  return Loops;
}

} // namespace cf::report
