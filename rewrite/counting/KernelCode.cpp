#include "rewrite/counting/KernelCode.h"

#include "isa/ptx/FlowGraph.h"
#include "isa/sass/analysis/Liveness.h"
#include "isa/sass/analysis/Timing.h"

#include <cmath>
#include <fmt/format.h>
#include <set>

namespace cf::rewrite {
namespace {

using cubin::Attribute;
using sass::Instruction;

/// What a loop adds to the weight of its blocks, up to a depth.
constexpr double TripsOfLoop = 8;
constexpr unsigned DeepestLoop = 6;
/// ptxas's way for a warp that has not rejoined.
constexpr double DivergedShare = 0.001;
/// The call of a division's or a root's way for odd operands.
constexpr double SlowCallShare = 1e-16;

bool endsBlock(const Instruction &I) {
  return I.is("BRA BRX* EXIT RET CALL BSYNC WARPSYNC ENDCOLLECTIVE YIELD "
              "NANOSLEEP");
}

bool isConditional(const Instruction &I) {
  return !conditionsOf(I).empty() || I.has("DIV CONV");
}

/// A place in the code: a section, and a line of it.
using Place = std::pair<uint32_t, uint32_t>;

class Cutter {
public:
  Cutter(const cubin::CubinEditor &File, KernelCode &Code)
      : File(File), Code(Code) {
    for (const StoredFunction &F : Code.Sections) {
      check(F);
      Labels.push_back(sass::labelsOf(F.Code));
    }
    routineAt({0, 0});
    for (size_t Index = 0; Index < Code.Routines.size(); ++Index)
      cut(Index);
    // Threads that end in a callee do not come back from the call.
    for (Routine &R : Code.Routines)
      for (CodeBlock &B : R.Blocks)
        if (CalleeCanExit && Code.linesOf(R, B).back().Text.is("CALL")) {
          B.IsLeft = true;
          for (const uint32_t Next : B.Successors)
            R.Blocks[Next].IsEntered = true;
        }
  }

private:
  void check(const StoredFunction &F) {
    if (!F.WhyFixed.empty())
      throw Refusal("its code cannot be moved, since " + F.WhyFixed);
    for (const sass::Line &L : F.Code.Lines) {
      const Instruction &I = L.Text;
      if (sass::unitOf(I, Code.Architecture) == sass::Unit::Unknown ||
          I.is("JM*") || (I.is("EXIT") && !I.modifiers().empty()) ||
          (I.is("BRX*") && I.Targets.empty()))
        throw Refusal("its instruction " + I.Opcode + " is not understood");
    }
    for (const auto &[Index, R] : F.Relocations) {
      const auto &Symbol = File.Symbols[R.Is.Symbol];
      const sass::Line &L = F.Code.Lines[Index];
      if (!R.Operand || L.Raw)
        throw Refusal("it uses " + File.nameOf(R.Is.Symbol) +
                      " in a way that is not understood");
      if (Symbol.getType() == llvm::ELF::STT_FUNC && !L.Text.is("CALL") &&
          L.Text.Operands[*R.Operand].Named->AddedLabel.empty())
        throw Refusal("it takes the address of a function of relocatable code");
    }
    for (const Attribute &A : File.attributes(F.Of))
      if (A.Of == Attribute::Externals)
        for (const uint32_t Symbol : A.Words)
          Code.CallsDriver |= File.nameOf(Symbol) != "__assertfail";
  }

  [[nodiscard]] const sass::Line &lineAt(Place P) const {
    return Code.Sections[P.first].Code.Lines[P.second];
  }

  uint32_t routineAt(Place Start) {
    const auto [Entry, IsNew] = Known.try_emplace(Start, Code.Routines.size());
    if (IsNew) {
      std::string Name = Code.Sections[Start.first].Of.Name;
      // A copy is `$kernel$function`.
      for (const std::string &Label : lineAt(Start).Labels)
        if (Start.second != 0 && Label.starts_with('$'))
          Name = Label.substr(Label.rfind('$') + 1);
      Code.Routines.push_back({std::move(Name), Start.first});
      Starts.push_back(Start.second);
    }
    return Entry->second;
  }

  [[nodiscard]] uint32_t targetOf(uint32_t Section,
                                  const Instruction &I) const {
    if (I.Operands.empty() || !I.Operands.back().Named ||
        !Labels[Section].contains(I.Operands.back().Named->Name))
      throw Refusal("its " + I.Opcode + " leads to a place that is unknown");
    return Labels[Section].at(I.Operands.back().Named->Name);
  }

  /// Nothing if the call is a mere jump.
  std::optional<std::vector<Place>> calleesOf(Place Call) {
    const auto [Section, Index] = Call;
    const StoredFunction &F = Code.Sections[Section];
    const Instruction &I = lineAt(Call).Text;
    const bool IsThroughRegister =
        std::ranges::any_of(I.Operands, [](const sass::Operand &O) {
          return O.is(sass::Atom::Register) ||
                 O.is(sass::Atom::UniformRegister);
        });
    std::vector<Place> Callees;
    if (I.has("REL") && IsThroughRegister) {
      for (uint32_t Line = 0; Line < F.Code.Lines.size(); ++Line)
        if (sass::startsRoutine(F.Code.Lines[Line]))
          Callees.emplace_back(Section, Line);
    } else if (I.has("REL")) {
      Callees.emplace_back(Section, targetOf(Section, I));
      if (Callees[0].second != 0 && !sass::startsRoutine(lineAt(Callees[0])))
        return std::nullopt;
    } else if (const auto Named = F.Relocations.find(Index);
               Named != F.Relocations.end()) {
      const uint32_t Symbol = Named->second.Is.Symbol;
      for (uint32_t Other = 0; Other < Code.Sections.size(); ++Other)
        if (Code.Sections[Other].Of.Symbol == Symbol)
          Callees.emplace_back(Other, 0);
      Code.CallsDriver |=
          Callees.empty() && File.nameOf(Symbol) != "__assertfail";
    } else if (std::ranges::none_of(
                   File.attributes(F.Of), [&](const Attribute &A) {
                     return A.Of == Attribute::DriverCalls &&
                            std::ranges::count(A.Words,
                                               Index * sass::Word::Bytes) != 0;
                   })) {
      throw Refusal("it calls through a pointer in relocatable code");
    }
    return Callees;
  }

  /// The lines that can follow a block's last.
  std::vector<uint32_t> follow(uint32_t Own, uint32_t Last, CodeBlock &B) {
    const uint32_t Section = Code.Routines[Own].Section;
    const Instruction &I = lineAt({Section, Last}).Text;
    std::vector<uint32_t> Next;
    bool FallsThrough = !I.is("BRA BRX* EXIT RET") || isConditional(I);
    const auto Callees =
        I.is("CALL") ? calleesOf({Section, Last}) : std::nullopt;
    if (Callees) {
      for (const Place &Callee : *Callees)
        if (const uint32_t Index = B.Callees.emplace_back(routineAt(Callee));
            std::ranges::count(Code.Routines[Own].Callees, Index) == 0)
          Code.Routines[Own].Callees.push_back(Index);
    } else if (I.is("BRA CALL") || I.has("COLLECTIVE")) {
      Next.push_back(targetOf(Section, I));
      FallsThrough = isConditional(I) || I.has("COLLECTIVE");
    }
    for (const std::string &Label : I.Targets)
      Next.push_back(Labels[Section].at(Label));
    CalleeCanExit |= I.is("EXIT") && Own != 0;
    B.IsLeft = I.is("RET ENDCOLLECTIVE") || (I.is("EXIT") && !FallsThrough);
    if (!FallsThrough)
      return Next;
    // A call that never returns, or a trap, can end a routine.
    if (Last + 1 < Code.Sections[Section].Code.Lines.size() &&
        !sass::startsRoutine(lineAt({Section, Last + 1})))
      Next.push_back(Last + 1);
    else
      B.IsLeft = true;
    return Next;
  }

  void cut(uint32_t Own) {
    const uint32_t Section = Code.Routines[Own].Section;
    const std::vector<sass::Line> &Lines = Code.Sections[Section].Code.Lines;
    std::map<uint32_t, CodeBlock> ByLine;
    for (std::vector<uint32_t> Open = {Starts[Own]}; !Open.empty();) {
      const uint32_t First = Open.back();
      Open.pop_back();
      if (ByLine.contains(First))
        continue;
      if (First < Starts[Own] ||
          (First != Starts[Own] && sass::startsRoutine(Lines[First])) ||
          !Claimed.emplace(Section, First).second)
        throw Refusal("it jumps from one of its routines into another");
      CodeBlock B{First, First + 1};
      while (B.End < Lines.size() && Lines[B.End].Labels.empty() &&
             !endsBlock(Lines[B.End - 1].Text))
        ++B.End;
      B.Successors = follow(Own, B.End - 1, B);
      Open.insert(Open.end(), B.Successors.begin(), B.Successors.end());
      ByLine.emplace(First, std::move(B));
    }
    std::vector<CodeBlock> &Blocks = Code.Routines[Own].Blocks;
    for (auto &[First, B] : ByLine) {
      B.Position = Code.BlockCount++;
      Blocks.push_back(std::move(B));
    }
    Blocks.front().IsEntered = Own != 0;
    for (CodeBlock &B : Blocks)
      for (uint32_t &Next : B.Successors)
        Next = std::ranges::lower_bound(Blocks, Next, {}, &CodeBlock::First) -
               Blocks.begin();
    for (size_t Index = 0; Index + 1 < Blocks.size(); ++Index)
      if (Lines[Blocks[Index].End - 1].Text.has("COLLECTIVE")) {
        if (!Lines[Blocks[Index + 1].End - 1].Text.is("ENDCOLLECTIVE"))
          throw Refusal("it branches inside a collective operation");
        Blocks[Index + 1].IsCollective = Blocks[Index + 1].IsEntered = true;
      }
  }

  const cubin::CubinEditor &File;
  KernelCode &Code;
  std::vector<sass::LabelTable> Labels;
  std::map<Place, uint32_t> Known;
  /// By routine, its first line.
  std::vector<uint32_t> Starts;
  std::set<Place> Claimed;
  bool CalleeCanExit = false;
};

/// Each branch forwards shares the weight out, and each loop multiplies it.
void weigh(const KernelCode &Code, Routine &R, double OfEntry) {
  const ptx::FlowGraph Graph(R.Blocks);
  std::vector<unsigned> Depths(R.Blocks.size());
  for (const ptx::FlowGraph::Loop &L : Graph.loops())
    for (const uint32_t Block :
         Graph.bodyOf(L, ptx::FlowGraph::SideEntries::Include))
      ++Depths[Block];
  std::vector<double> Shares(R.Blocks.size());
  Shares[0] = 1;
  for (uint32_t Index = 0; Index < R.Blocks.size(); ++Index) {
    CodeBlock &B = R.Blocks[Index];
    B.RunsOnce =
        &R == Code.Routines.data() && Depths[Index] == 0 && !B.IsCollective;
    B.Weight = OfEntry * std::min(Shares[Index], 1.0) *
               std::pow(TripsOfLoop, std::min(Depths[Index], DeepestLoop));
    const bool IsDiverged = Code.linesOf(R, B).back().Text.has("DIV");
    const auto Likelihood = [&](const uint32_t &Next) {
      const std::vector<uint32_t> &Called = R.Blocks[Next].Callees;
      const bool IsSlowCall =
          Called.size() == 1 &&
          Code.Routines[Called[0]].Name.starts_with("__cuda_sm") &&
          Code.Routines[Called[0]].Name.ends_with("path");
      return Next <= Index                                ? 0
             : IsDiverged && &Next == B.Successors.data() ? DivergedShare
             : IsSlowCall                                 ? SlowCallShare
                                                          : 1;
    };
    double All = 0;
    for (const uint32_t &Next : B.Successors)
      All += Likelihood(Next);
    for (const uint32_t &Next : B.Successors)
      if (Next > Index)
        Shares[Next] += Shares[Index] * Likelihood(Next) / All;
  }
}

/// Code with a stack frame follows the calling convention. Without one, R1 must
/// never change.
std::optional<uint32_t> findStackSetUp(const cubin::CubinEditor &File,
                                       const KernelCode &Code) {
  const StoredFunction &Kernel = Code.Sections.front();
  const bool HasFrames =
      File.frameBytes(Kernel.Of) != 0U || Code.Routines.size() > 1;
  std::optional<uint32_t> Found;
  for (uint32_t Index = 0; Index < Kernel.Code.Lines.size(); ++Index) {
    const Instruction &I = Kernel.Code.Lines[Index].Text;
    if (!sass::setOf(sass::Effects(I).Writes)[sass::StackPointer])
      continue;
    if (Found)
      return HasFrames ? Found : std::nullopt;
    if (Index >= Code.Routines[0].Blocks[0].End || I.isGuarded() ||
        !I.Operands.back().isConstant())
      return std::nullopt;
    Found = Index;
  }
  return Found;
}

} // namespace

std::vector<std::string> conditionsOf(const Instruction &I) {
  std::vector<std::string> Predicates;
  if (I.isGuarded())
    Predicates.push_back(I.Guard->Text);
  if (I.is("BRA BRX* CALL EXIT RET LDGSTS"))
    for (const sass::Operand &O : I.Operands)
      if (O.isPredicate() && O.Text != "PT")
        Predicates.push_back(O.Text);
  return Predicates;
}

std::string opposite(const std::string &Predicate) {
  return Predicate.starts_with('!') ? Predicate.substr(1) : "!" + Predicate;
}

KernelCode::KernelCode(const cubin::CubinEditor &File,
                       std::vector<StoredFunction> Given)
    : Architecture(File.architecture()), Sections(std::move(Given)) {
  const Cutter Done(File, *this);
  for (const StoredFunction &F : Sections)
    for (const sass::Line &L : F.Code.Lines) {
      const sass::Effects E(L.Text);
      Named |= sass::setOf(E.Reads) | sass::setOf(E.Writes);
    }
  StackSetUp = findStackSetUp(File, *this);
  // A routine weighs as much as the heaviest call in those before it.
  std::vector<double> Entries(Routines.size());
  Entries[0] = 1;
  for (size_t Index = 0; Index < Routines.size(); ++Index) {
    Routine &R = Routines[Index];
    weigh(*this, R, Entries[Index]);
    for (const CodeBlock &B : R.Blocks)
      for (const uint32_t Callee : B.Callees)
        Entries[Callee] = std::max(Entries[Callee], B.Weight);
  }
  for (const CodeBlock &B : Routines[0].Blocks)
    if (std::ranges::count(B.Successors, 0) != 0)
      throw Refusal("it jumps back to its first instruction");
}

} // namespace cf::rewrite
