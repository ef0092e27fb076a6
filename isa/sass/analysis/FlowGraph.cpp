#include "isa/sass/analysis/FlowGraph.h"

#include <algorithm>
#include <set>

namespace cf::sass {
namespace {

bool isLocalCall(const Instruction &I) { return I.is("CALL") && I.has("REL"); }
bool isLocalReturn(const Instruction &I) { return I.is("RET") && I.has("REL"); }

bool endsBlock(const Instruction &I) {
  // The last two are where lanes rejoin.
  return I.is("BRA BRX* JM* EXIT KILL RET CALL BSYNC WARPSYNC");
}

bool canFallThrough(const Instruction &I) {
  if (!I.is("BRA BRX* JM* EXIT KILL RET") && !isLocalCall(I))
    return true;
  return I.isGuarded() || I.has("DIV CONV") ||
         std::ranges::any_of(I.Operands, &Operand::isPredicate);
}

} // namespace

LabelTable labelsOf(const Function &F) {
  LabelTable Labels{{F.Name, 0}};
  for (uint32_t Index = 0; Index < F.Lines.size(); ++Index)
    for (const std::string &Label : F.Lines[Index].Labels)
      Labels.emplace(Label, Index);
  return Labels;
}

bool leavesFunction(const Instruction &I) {
  return I.is("JM*") || (I.is("CALL RET") && !I.has("REL"));
}

bool startsRoutine(const Line &L) {
  return std::ranges::any_of(
      L.Labels, [](const std::string &Name) { return Name.starts_with('$'); });
}

FlowGraph::FlowGraph(const Function &F) {
  std::vector<uint32_t> BlockOf;
  std::vector<uint32_t> Routines;
  for (uint32_t Index = 0; Index < F.Lines.size(); ++Index) {
    const Line &L = F.Lines[Index];
    if (Index == 0 || !L.Labels.empty() || endsBlock(F.Lines[Index - 1].Text))
      Blocks.push_back({Index});
    Blocks.back().End = Index + 1;
    BlockOf.push_back(Blocks.size() - 1);
    if (Index == 0 || startsRoutine(L))
      Routines.push_back(BlockOf.back());
  }
  const auto RoutineOf = [&](uint32_t Block) {
    return *std::prev(std::ranges::upper_bound(Routines, Block));
  };

  const LabelTable Labels = labelsOf(F);
  std::map<uint32_t, std::set<uint32_t>> ReturnSites;
  for (uint32_t Index = 0; Index < Blocks.size(); ++Index) {
    std::vector<uint32_t> &Next = Blocks[Index].Successors;
    const Instruction &I = F.Lines[Blocks[Index].End - 1].Text;
    std::vector<std::string> Names = I.Targets;
    const bool HasRegister =
        !I.Operands.empty() && I.Operands[0].is(Atom::Register);
    if (isLocalCall(I) && HasRegister)
      Next.assign(Routines.begin() + 1, Routines.end());
    else if ((I.is("BRA") || isLocalCall(I)) && !I.Operands.empty() &&
             I.Operands.back().Named)
      Names.push_back(I.Operands.back().Named->Name);
    for (const std::string &Name : Names)
      if (const auto Found = Labels.find(Name); Found != Labels.end())
        Next.push_back(BlockOf[Found->second]);
    if (Index + 1 == Blocks.size())
      continue;
    if (isLocalCall(I))
      for (const uint32_t Callee : Next)
        ReturnSites[RoutineOf(Callee)].insert(Index + 1);
    if (canFallThrough(I))
      Next.push_back(Index + 1);
  }
  for (uint32_t Index = 0; Index < Blocks.size(); ++Index)
    if (isLocalReturn(F.Lines[Blocks[Index].End - 1].Text))
      std::ranges::copy(ReturnSites[RoutineOf(Index)],
                        std::back_inserter(Blocks[Index].Successors));
}

std::vector<std::optional<unsigned>>
leastAtBlocks(const Function &F, const FlowGraph &Graph, unsigned AtEntry,
              unsigned (*Change)(const Line &, unsigned)) {
  std::vector<std::optional<unsigned>> Least(Graph.Blocks.size());
  Least[0] = AtEntry;
  for (std::set<uint32_t> Open = {0}; !Open.empty();) {
    const uint32_t Current = Open.extract(Open.begin()).value();
    const FlowGraph::Block &B = Graph.Blocks[Current];
    unsigned Value = *Least[Current];
    for (uint32_t Index = B.First; Index < B.End; ++Index)
      Value = Change(F.Lines[Index], Value);
    for (const uint32_t Next : B.Successors)
      if (!Least[Next] || Value < *Least[Next]) {
        Least[Next] = Value;
        Open.insert(Next);
      }
  }
  return Least;
}

} // namespace cf::sass
