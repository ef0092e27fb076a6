#include "rewrite/cubin/PathChecks.h"

#include "isa/sass/analysis/Liveness.h"

#include <fmt/format.h>
#include <set>

namespace cf::rewrite {
namespace {

using sass::FlowGraph;
using sass::Line;

/// For each block, the least value that any path from the entry brings to it,
/// or nothing if there is no path. Change gives the value behind a line.
std::vector<std::optional<unsigned>> leastAtBlocks(const sass::Function &F,
                                                   const FlowGraph &Graph,
                                                   unsigned AtEntry,
                                                   const auto &Change) {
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

/// The last line that runs before the padding, if a path leads there. ptxas
/// starts that with a branch to itself.
const Line *lineThatRunsOn(const sass::Function &F) {
  const FlowGraph Graph(F);
  const auto IsReached =
      leastAtBlocks(F, Graph, 0, [](const Line &, unsigned) { return 0U; });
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
  }
  return nullptr;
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

/// setmaxnreg gives each warp its own number of registers, from there on.
void checkWarpRegisters(const EditedFunction &F, unsigned AtLaunch,
                        Messages &Problems) {
  if (std::ranges::none_of(
          F.Code.Lines, [](const Line &L) { return L.Text.is("USETMAXREG"); }))
    return;
  const auto Change = [](const Line &L, unsigned Count) -> unsigned {
    return L.Text.is("USETMAXREG") && L.Text.Operands.back().isNumber()
               ? L.Text.Operands.back().Atoms[0].Value
               : Count;
  };
  const FlowGraph Graph(F.Code);
  const auto Least = leastAtBlocks(F.Code, Graph, AtLaunch, Change);
  for (uint32_t Current = 0; Current < Graph.Blocks.size(); ++Current) {
    if (!Least[Current])
      continue;
    unsigned Count = *Least[Current];
    for (uint32_t Index = Graph.Blocks[Current].First;
         Index < Graph.Blocks[Current].End; ++Index) {
      const Line &L = F.Code.Lines[Index];
      const unsigned Used = sass::registersUsed(L.Text);
      const auto Origin = F.Origins[Index];
      if (Used + sass::ReservedRegisters > Count &&
          (!Origin ||
           Used > sass::registersUsed(F.Old.Code.Lines[*Origin].Text)))
        Problems.add(L.Number, Messages::Error,
                     fmt::format("R{} is out of range: setmaxnreg leaves a "
                                 "warp {} registers here, of "
                                 "which the last two are the hardware's",
                                 Used - 1, Count));
      Count = Change(L, Count);
    }
  }
}

} // namespace

void checkPaths(const cubin::CubinEditor &File, const EditedFunction &F,
                Messages &Problems) {
  if (const Line *Last = lineThatRunsOn(F.Code);
      Last && !lineThatRunsOn(F.Old.Code))
    Problems.add(Last->Number, Messages::Warning,
                 "the code can run on past this line, with no EXIT or RET");
  checkCalls(F, Problems);
  checkWarpRegisters(F, File.registers(F.Old.Of).value_or(UINT8_MAX), Problems);
}

void fillDescriptors(EditedFunction &F, uint32_t Architecture,
                     Messages &Problems) {
  std::vector<Line> &Lines = F.Code.Lines;
  const auto First = std::ranges::find_if(
      Lines, [](const Line &L) { return L.Text.Descriptor.has_value(); });
  std::optional<uint8_t> Last =
      First == Lines.end() ? std::nullopt : First->Text.Descriptor;
  // By register, the first line that was given it.
  std::map<uint8_t, uint32_t> Given;
  for (Line &L : Lines)
    if (L.Text.Descriptor) {
      Last = L.Text.Descriptor;
    } else if (Last && sass::descriptorBit(L.Text, Architecture)) {
      L.Text.Descriptor = Last;
      Given.emplace(*Last, L.Number);
    }
  if (Given.empty())
    return;
  const sass::RegisterSet Unloaded =
      sass::liveRegisters(F.Code)[0] & ~sass::liveRegisters(F.Old.Code)[0];
  for (const auto &[Register, Number] : Given)
    if (Unloaded[sass::RegisterId::of(sass::Atom::UniformRegister, Register)])
      Problems.add(Number, Messages::Error,
                   fmt::format("this access needs its descriptor in UR{0}, "
                               "which may not be loaded yet; "
                               "put the ULDC.64 UR{0} before it",
                               Register));
}

} // namespace cf::rewrite
