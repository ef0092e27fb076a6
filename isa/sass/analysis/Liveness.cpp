#include "isa/sass/analysis/Liveness.h"

#include <set>
#include <utility>

namespace cf::sass {

std::vector<RegisterSet> liveRegisters(const Function &F) {
  std::vector<RegisterSet> Read;
  std::vector<RegisterSet> Killed;
  RegisterSet Written;
  for (const Line &L : F.Lines) {
    Effects E(L.Text);
    Read.push_back(setOf(E.Reads));
    Written |= setOf(E.Writes);
    std::erase_if(E.Writes, [](const Access &A) { return !A.IsExact; });
    Killed.push_back(L.Text.isGuarded() ? RegisterSet() : setOf(E.Writes));
  }
  for (size_t Index = 0; Index < F.Lines.size(); ++Index)
    if (const Instruction &I = F.Lines[Index].Text;
        leavesFunction(I) || I.Opcode.empty())
      Read[Index] |= Written;

  const FlowGraph Graph(F);
  std::vector<std::vector<uint32_t>> Predecessors(Graph.Blocks.size());
  std::set<uint32_t, std::greater<>> Open;
  for (uint32_t Index = 0; Index < Graph.Blocks.size(); ++Index) {
    Open.insert(Index);
    for (const uint32_t Next : Graph.Blocks[Index].Successors)
      Predecessors[Next].push_back(Index);
  }
  std::vector<RegisterSet> Live(F.Lines.size());
  while (!Open.empty()) {
    const uint32_t Current = Open.extract(Open.begin()).value();
    const FlowGraph::Block &B = Graph.Blocks[Current];
    const RegisterSet Before = Live[B.First];
    RegisterSet Now;
    for (const uint32_t Next : B.Successors)
      Now |= Live[Graph.Blocks[Next].First];
    for (uint32_t Index = B.End; Index-- != B.First;)
      Live[Index] = Now = (Now & ~Killed[Index]) | Read[Index];
    if (Now != Before)
      Open.insert(Predecessors[Current].begin(), Predecessors[Current].end());
  }
  return Live;
}

unsigned registersUsed(const Instruction &I) {
  unsigned End = 0;
  const Effects E(I);
  for (const auto *Accesses : {&E.Reads, &E.Writes})
    for (const Access &A : *Accesses)
      // A source that is not exact has been written by another line.
      if (RegisterId::kind(A.First) == Atom::Register)
        End = std::max<unsigned>(
            End, A.First + (A.IsExact || Accesses == &E.Writes ? A.Count : 1));
  return End;
}

unsigned registersUsed(const Function &F) {
  unsigned End = 0;
  for (const Line &L : F.Lines)
    End = std::max(End, registersUsed(L.Text));
  return End;
}

std::vector<std::optional<unsigned>> registersAtLines(const Function &F,
                                                      unsigned AtLaunch) {
  const auto Change = [](const Line &L, unsigned Count) -> unsigned {
    return L.Text.is("USETMAXREG") && L.Text.Operands.back().isNumber()
               ? L.Text.Operands.back().Atoms[0].Value
               : Count;
  };
  const FlowGraph Graph(F);
  const auto Least = leastAtBlocks(F, Graph, AtLaunch, Change);
  std::vector<std::optional<unsigned>> Counts(F.Lines.size());
  for (uint32_t Current = 0; Current < Graph.Blocks.size(); ++Current) {
    std::optional<unsigned> Count = Least[Current];
    for (uint32_t Index = Graph.Blocks[Current].First;
         Count && Index < Graph.Blocks[Current].End; ++Index)
      // A request for more can fail, which the block's branch tests.
      Counts[Index] = std::exchange(
          Count, std::min(*Count, Change(F.Lines[Index], *Count)));
  }
  return Counts;
}

} // namespace cf::sass
