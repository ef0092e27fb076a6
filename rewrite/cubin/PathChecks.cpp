#include "rewrite/cubin/PathChecks.h"

#include "isa/sass/analysis/Liveness.h"

#include <fmt/format.h>
#include <set>
#include <utility>

namespace cf::rewrite {
namespace {

using sass::FlowGraph;
using sass::Line;

/// The last line that runs before the padding or the next routine, if a path
/// leads there. ptxas starts the padding with a branch to itself.
const Line *lineThatRunsOn(const sass::Function &F) {
  const FlowGraph Graph(F);
  const auto IsReached = sass::leastAtBlocks(
      F, Graph, 0, [](const Line &, unsigned) { return 0U; });
  size_t End = F.Lines.size();
  while (End > 1 && F.Lines[End - 1].Text.is("NOP"))
    --End;
  for (uint32_t Index = 0; Index < Graph.Blocks.size(); ++Index) {
    const FlowGraph::Block &B = Graph.Blocks[Index];
    const bool IsTrap =
        B.First + 1 == End && B.Successors == std::vector{Index};
    const bool IsLast =
        Index + 1 == Graph.Blocks.size() && F.Lines.back().Text.is("NOP");
    if (IsReached[Index] && (IsTrap || IsLast))
      return &F.Lines[IsTrap && End > 1 ? End - 2 : End - 1];
    if (IsReached[Index] && B.End < End &&
        sass::startsRoutine(F.Lines[B.End]) &&
        !F.Lines[B.End - 1].Text.is("CALL BRA") &&
        std::ranges::count(B.Successors, Index + 1) != 0)
      return &F.Lines[B.End - 1];
  }
  return nullptr;
}

/// For each line, whether it is reached, and no path from it ends the function.
std::vector<bool> endlessLines(const sass::Function &F) {
  const FlowGraph Graph(F);
  std::vector<std::vector<uint32_t>> Predecessors(Graph.Blocks.size());
  std::vector<uint32_t> Open;
  for (uint32_t Index = 0; Index < Graph.Blocks.size(); ++Index) {
    for (const uint32_t Next : Graph.Blocks[Index].Successors)
      Predecessors[Next].push_back(Index);
    if (const sass::Instruction &Last =
            F.Lines[Graph.Blocks[Index].End - 1].Text;
        Last.is("EXIT KILL RET JM*"))
      Open.push_back(Index);
  }
  auto IsEndless = sass::leastAtBlocks(
      F, Graph, 0, [](const Line &, unsigned) { return 0U; });
  while (!Open.empty()) {
    const uint32_t Current = Open.back();
    Open.pop_back();
    if (std::exchange(IsEndless[Current], std::nullopt))
      std::ranges::copy(Predecessors[Current], std::back_inserter(Open));
  }
  std::vector<bool> ByLine;
  for (uint32_t Index = 0; Index < Graph.Blocks.size(); ++Index)
    ByLine.resize(Graph.Blocks[Index].End, IsEndless[Index].has_value());
  return ByLine;
}

void checkEnds(const EditedFunction &F, Messages &Problems) {
  const std::vector<bool> Before = endlessLines(F.Old.Code);
  const std::vector<bool> Now = endlessLines(F.Code);
  for (uint32_t Index = 0; Index < Now.size(); ++Index)
    if (const auto Origin = F.Origins[Index];
        Now[Index] && Origin && !Before[*Origin])
      return Problems.add(F.Code.Lines[Index].Number, Messages::Warning,
                          "no path leads from this line to an EXIT or RET");
}

/// A call returns to the label that was loaded before it.
void checkCalls(const EditedFunction &F, Messages &Problems) {
  const std::vector<Line> &Lines = F.Code.Lines;
  std::set<std::string_view> Loaded;
  for (const Line &L : Lines)
    for (const sass::Operand &O : L.Text.Operands)
      if (O.Named && L.Text.is("MOV UMOV LEPC"))
        Loaded.insert({O.Named->Name, O.Named->AddedLabel});
  const auto IsReturnedTo = [&](const std::vector<std::string> &Labels) {
    return std::ranges::any_of(Labels, [&](const std::string &Label) {
      return Loaded.contains(Label);
    });
  };
  for (uint32_t Index = 0; Index + 1 < Lines.size(); ++Index) {
    const auto Origin = F.Origins[Index];
    if (!Lines[Index].Text.is("CALL") || IsReturnedTo(Lines[Index + 1].Labels))
      continue;
    const bool WasCall = Origin && F.Old.Code.Lines[*Origin].Text.is("CALL") &&
                         *Origin + 1 < F.Old.Words.size();
    if (!WasCall)
      Problems.add(Lines[Index].Number, Messages::Warning,
                   "a call needs a label behind it, which a MOV before it "
                   "gives to the callee's RET");
    else if (IsReturnedTo(F.Old.Code.Lines[*Origin + 1].Labels))
      Problems.add(
          Lines[Index + 1].Number, Messages::Warning,
          fmt::format(
              "the call on line {} returns to {}, and so not to line {}",
              Lines[Index].Number, F.Old.Code.Lines[*Origin + 1].Labels.back(),
              Lines[Index + 1].Number));
  }
}

void checkWarpRegisters(const EditedFunction &F, unsigned AtLaunch,
                        Messages &Problems) {
  if (std::ranges::none_of(
          F.Code.Lines, [](const Line &L) { return L.Text.is("USETMAXREG"); }))
    return;
  const auto Before = sass::registersAtLines(F.Old.Code, AtLaunch);
  const auto Now = sass::registersAtLines(F.Code, AtLaunch);
  for (uint32_t Index = 0; Index < Now.size(); ++Index) {
    const Line &L = F.Code.Lines[Index];
    const unsigned Used = sass::registersUsed(L.Text);
    const auto Origin = F.Origins[Index];
    const bool IsAsBefore =
        Origin && Now[Index] >= Before[*Origin] &&
        Used <= sass::registersUsed(F.Old.Code.Lines[*Origin].Text);
    if (Now[Index] && Used + sass::ReservedRegisters > *Now[Index] &&
        !IsAsBefore)
      Problems.add(L.Number, Messages::Error,
                   fmt::format("R{} is out of range: setmaxnreg leaves a "
                               "warp {} registers here, of "
                               "which the last two are the hardware's",
                               Used - 1, *Now[Index]));
  }
}

void checkDescriptors(const EditedFunction &F, Messages &Problems) {
  sass::RegisterSet Unloaded =
      sass::liveRegisters(F.Code)[0] & ~sass::liveRegisters(F.Old.Code)[0];
  for (const Line &L : F.Code.Lines) {
    std::optional<int64_t> Register = L.Text.Descriptor;
    for (const sass::Operand &O : L.Text.Operands)
      if (O.Pattern.starts_with("desc[R+UR"))
        Register = O.Atoms[1].Value;
    if (!Register || *Register + 1 >= sass::Atom::Zero)
      continue;
    const unsigned Id =
        sass::RegisterId::of(sass::Atom::UniformRegister, *Register);
    if (Unloaded[Id] || Unloaded[Id + 1])
      Problems.add(L.Number, Messages::Error,
                   fmt::format("this access needs its descriptor in UR{0}, "
                               "which may not be loaded yet; "
                               "put the ULDC.64 UR{0} before it",
                               *Register));
    Unloaded.reset(Id).reset(Id + 1);
  }
}

} // namespace

void checkPaths(const cubin::CubinEditor &File, const EditedFunction &F,
                Messages &Problems) {
  if (const Line *Last = lineThatRunsOn(F.Code);
      Last && !lineThatRunsOn(F.Old.Code))
    Problems.add(Last->Number, Messages::Warning,
                 "the code can run on past this line, with no EXIT or RET");
  else
    checkEnds(F, Problems);
  checkCalls(F, Problems);
  checkWarpRegisters(F, File.registers(F.Old.Of).value_or(UINT8_MAX), Problems);
  checkDescriptors(F, Problems);
}

void fillDescriptors(sass::Function &F, uint32_t Architecture) {
  const auto First = std::ranges::find_if(
      F.Lines, [](const Line &L) { return L.Text.Descriptor.has_value(); });
  std::optional<uint8_t> Last =
      First == F.Lines.end() ? std::nullopt : First->Text.Descriptor;
  for (Line &L : F.Lines)
    if (L.Text.Descriptor)
      Last = L.Text.Descriptor;
    else if (sass::descriptorBit(L.Text, Architecture))
      L.Text.Descriptor = Last;
}

} // namespace cf::rewrite
