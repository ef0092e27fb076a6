#include "rewrite/cubin/Assembly.h"

#include "isa/sass/Syntax.h"
#include "isa/sass/analysis/Scheduler.h"
#include "rewrite/cubin/Alignment.h"
#include "rewrite/cubin/HazardMessages.h"
#include "rewrite/cubin/PathChecks.h"
#include "rewrite/cubin/Relocations.h"

#include <fmt/format.h>
#include <set>

namespace cf::rewrite {
namespace {

using sass::Line;
using sass::Word;

/// Calls Do with each line and its index. An Error that it throws is the
/// line's.
void forEachInstruction(EditedFunction &F, Messages &Problems, const auto &Do) {
  for (uint32_t Index = 0; Index < F.Code.Lines.size() && !Problems.isFull();
       ++Index)
    try {
      Do(F.Code.Lines[Index], Index);
    } catch (const Error &Why) {
      Problems.add(F.Code.Lines[Index].Number, Messages::Error, Why.what());
    }
}

/// Hazards and the register count need to know what raw lines do.
void decodeRawLines(std::span<EditedFunction> Functions, sass::Assembler &Tool,
                    Messages &Problems) {
  std::vector<Word> Words;
  for (const EditedFunction &F : Functions)
    for (const Line &L : F.Code.Lines)
      if (L.Raw)
        Words.push_back(*L.Raw);
  const auto Texts = Tool.disassembler().decode(Words);
  size_t Next = 0;
  for (EditedFunction &F : Functions)
    forEachInstruction(F, Problems, [&](Line &L, uint32_t) {
      if (!L.Raw)
        return;
      const std::vector<sass::Operand> Label = std::move(L.Text.Operands);
      const size_t Index = Next++;
      L.Text = Texts[Index].value_or(sass::Instruction());
      if (!Texts[Index] && std::ranges::count(F.Old.Words, *L.Raw) == 0)
        throw Error("nvdisasm knows no instruction with these bits");
      if (Label.empty())
        return;
      if (L.Text.Operands.empty() || !L.Text.Operands.back().isNumber())
        throw Error("this instruction takes no label");
      Tool.show(*L.Raw, L.Text, Index * Word::Bytes);
      L.Text.Operands.back().refer(*Label[0].Named);
    });
}

void checkLines(EditedFunction &F, const sass::Assembler &Tool,
                Messages &Problems) {
  const Encoder Draft(F.Code, Tool);
  std::set<std::string> RawForms;
  for (const auto &[Index, Why] : F.Old.WhyRaw)
    RawForms.insert(F.Old.Code.Lines[Index].Text.form());
  const bool HasTables = std::ranges::any_of(
      F.Old.Code.Lines, [](const Line &L) { return !L.Text.Targets.empty(); });
  forEachInstruction(F, Problems, [&](const Line &L, uint32_t Index) {
    const Word W = Draft.encode(L, Index);
    for (const std::string &Label : L.Text.Targets)
      std::ignore = Draft.offsetOf(Label);
    if (!L.Raw && L.Text.is("BRX*") && L.Text.Targets.empty() && HasTables)
      throw Error("this jump needs its (*\"BRANCH_TARGETS ...\"*)");
    // What the compiler wrote is right, whatever we make of it.
    if (L.Raw ||
        (L.Field && F.Origins[Index] && F.Old.Words[*F.Origins[Index]] == W))
      return;
    sass::checkRegisters(L.Text);
    const Line *Was =
        F.Origins[Index] ? &F.Old.Code.Lines[*F.Origins[Index]] : nullptr;
    if (!RawForms.empty() && RawForms.contains(L.Text.form()) &&
        (!Was || Was->Raw || Was->Text.form() != L.Text.form()))
      Problems.add(L.Number, Messages::Warning,
                   "where the compiler wrote such an instruction, it set bits "
                   "that the text does not give; see its .raw line");
    if (Tool.endsInOffset(L.Text) && !L.Text.Operands.back().Named)
      throw Error(
          fmt::format("{} takes a label, as in `(.L_10)", L.Text.mnemonic()));
    if (!L.Field && !sass::canSchedule(L.Text, Tool.architecture()))
      throw Error(fmt::format(
          "the timing of {} is not known, so it needs a control field",
          L.Text.mnemonic()));
    if (L.Field && L.Field->Yields && L.Text.hasReuse())
      throw Error("an instruction with .reuse cannot yield");
  });
}

/// Instructions are fetched ahead, so ptxas ends a function with at least a
/// cache line of NOPs, and on the border of one.
void pad(EditedFunction &F) {
  constexpr size_t PerCacheLine = 8;
  std::vector<Line> &Lines = F.Code.Lines;
  const uint32_t Number = Lines.back().Number;
  while (Lines.size() > 1 && Lines.back().Text.is("NOP") &&
         Lines.back().Labels.empty())
    Lines.pop_back();
  F.Origins.resize(Lines.size());
  Lines.resize((Lines.size() + 2 * PerCacheLine - 1) / PerCacheLine *
                   PerCacheLine,
               {.Text = sass::parseInstruction("NOP"),
                .Field = sass::Control{.Yields = true, .Stall = 0},
                .Number = Number});
  F.Origins.resize(Lines.size());
}

/// The fields that are left count on the stalls, waits and barriers of those
/// that have been removed. So a line that is still beside an old neighbour
/// inherits them. Barriers count in a queue's order, so they stay in theirs.
std::vector<std::optional<sass::Control>>
inheritedFields(const EditedFunction &F, uint32_t Architecture) {
  const std::vector<Line> &Lines = F.Code.Lines;
  std::vector<std::optional<sass::Control>> Fields(Lines.size());
  if (std::ranges::none_of(
          Lines, [](const Line &L) { return L.Field && !L.Text.is("NOP"); }))
    return Fields;
  std::vector<uint32_t> Stayed;
  for (uint32_t Index = 0; Index < Lines.size(); ++Index)
    if (F.Origins[Index])
      Stayed.push_back(Index);
  const auto OriginOf = [&](size_t Rank) { return *F.Origins[Stayed[Rank]]; };
  for (size_t Rank = 0; Rank < Stayed.size(); ++Rank)
    if ((Rank == 0 ? OriginOf(0) == 0
                   : OriginOf(Rank - 1) + 1 == OriginOf(Rank)) ||
        (Rank + 1 < Stayed.size() &&
         OriginOf(Rank) + 1 == OriginOf(Rank + 1))) {
      const Line &Was = F.Old.Code.Lines[OriginOf(Rank)];
      sass::Control &Field = Fields[Stayed[Rank]].emplace(*Was.Field);
      if (sass::unitOf(Was.Text, Architecture) !=
          sass::unitOf(Lines[Stayed[Rank]].Text, Architecture))
        Field.ReadBarrier = Field.WriteBarrier = std::nullopt;
    }
  return Fields;
}

/// Lines may have come between a LEPC and the label of its address.
void bindCounterLabels(EditedFunction &F, Messages &Problems) {
  std::vector<Line> &Lines = F.Code.Lines;
  forEachInstruction(F, Problems, [&](Line &L, uint32_t Index) {
    const auto Label = std::ranges::find_if(L.Labels, [](const auto &Name) {
      return Name.starts_with(CounterLabelPrefix);
    });
    if (Label == L.Labels.end() || L.Text.is("LEPC"))
      return;
    const auto Next =
        std::find_if(Lines.begin() + Index, Lines.end(), [](const Line &Later) {
          return Later.Text.is("LEPC CALL");
        });
    if (Next == Lines.end() || !Next->Text.is("LEPC"))
      throw Error(*Label + " must stand before the LEPC whose address it is");
    Next->Labels.push_back(*Label);
    L.Labels.erase(Label);
  });
}

void chooseFields(EditedFunction &F, sass::Assembler &Tool) {
  const auto Inherited = inheritedFields(F, Tool.architecture());
  const auto Origins = std::exchange(F.Origins, {});
  std::vector<bool> IsNew;
  for (const sass::ScheduledLine &S :
       sass::schedule(F.Code, Tool.architecture(), Inherited)) {
    if (S.IsAdded)
      Tool.want(F.Code.Lines[IsNew.size()].Text);
    F.Origins.push_back(S.IsAdded ? std::nullopt : Origins[S.Was]);
    IsNew.push_back(S.IsNew);
  }
  if (std::ranges::count(IsNew, true) != 0)
    sass::chooseReuse(F.Code, IsNew, Encoder(F.Code, Tool).slots());
  if (F.Code.Lines.size() != F.Old.Words.size()) {
    pad(F);
    Tool.want(F.Code.Lines.back().Text);
  }
}

void encodeLines(const cubin::CubinEditor &File, EditedFunction &F,
                 const sass::Assembler &Tool, Messages &Problems) {
  const Encoder Final(F.Code, Tool);
  RelocationMaker Relocations(File, F.Old, Final);
  forEachInstruction(F, Problems, [&](const Line &L, uint32_t Index) {
    F.Words.push_back(Final.encode(L, Index));
    Relocations.add(L, Index, F.Origins[Index], F.Relocations);
  });
  std::ranges::sort(F.Relocations);
  F.IsChanged = F.Words != F.Old.Words ||
                F.Relocations != File.relocations(F.Old.Of.Section);
  // Labels also stand for symbols and jump targets, which are not in the words.
  const sass::LabelTable Before = sass::labelsOf(F.Old.Code);
  for (uint32_t Index = 0; Index < F.Code.Lines.size() && !F.IsChanged;
       ++Index) {
    const Line &L = F.Code.Lines[Index];
    F.IsChanged =
        !L.Raw && L.Text.Targets != F.Old.Code.Lines[Index].Text.Targets;
    for (const std::string &Label : L.Labels)
      F.IsChanged |= Before.contains(Label) && Before.at(Label) != Index;
  }
}

/// With their flags, and without RZ and PT.
std::vector<std::tuple<sass::Atom::Kind, int64_t, uint8_t>>
registersOf(const sass::Instruction &I) {
  std::vector<std::tuple<sass::Atom::Kind, int64_t, uint8_t>> Found;
  if (I.isGuarded())
    Found.emplace_back(I.Guard->Atoms[0].Is, I.Guard->Atoms[0].Value,
                       I.Guard->Flags);
  for (const sass::Operand &O : I.Operands)
    for (const sass::Atom &A : O.Atoms)
      if (!A.isNumber() && !A.isConstantRegister())
        Found.emplace_back(A.Is, A.Value, O.Flags);
  return Found;
}

/// nvdisasm does not print a default, such as the PT in `IADD3 R0, PT, ...`.
bool readsAs(const sass::Instruction &Printed,
             const sass::Instruction &Written) {
  const std::string Whole = Written.form();
  const std::string Part = Printed.form();
  size_t At = 0;
  return Whole.substr(0, Whole.find(' ')) == Part.substr(0, Part.find(' ')) &&
         registersOf(Printed) == registersOf(Written) &&
         std::ranges::all_of(
             Part, [&](char C) { return (At = Whole.find(C, At) + 1) != 0; });
}

/// Offsets and whole numbers, in the bits that no way of printing a sign
/// changes.
bool hasSameNumbers(const sass::Instruction &Printed,
                    const sass::Instruction &Written) {
  if (Printed.form() != Written.form())
    return true;
  return std::ranges::equal(
      Printed.Operands, Written.Operands,
      [](const sass::Operand &Is, const sass::Operand &Asked) {
        const uint64_t Mask = Is.isConstant()       ? UINT16_MAX
                              : Is.Atoms.size() > 1 ? 0xffffff
                                                    : UINT32_MAX;
        return Asked.Named ||
               std::ranges::equal(
                   Is.Atoms, Asked.Atoms, [Mask](const auto &A, const auto &B) {
                     return A.Is != sass::Atom::Hexadecimal || !B.IsWhole ||
                            ((A.Value ^ B.Value) & Mask) == 0;
                   });
      });
}

/// A form does not know which values are illegal together.
void checkByDisassembly(std::span<EditedFunction> Functions,
                        const sass::Assembler &Tool, Messages &Problems) {
  std::vector<Word> Words;
  std::vector<const Line *> Lines;
  for (const EditedFunction &F : Functions)
    for (uint32_t Index = 0; F.IsChanged && Index < F.Words.size(); ++Index)
      if (!F.Code.Lines[Index].Raw &&
          (!F.Origins[Index] ||
           F.Old.Words[*F.Origins[Index]] != F.Words[Index] ||
           F.Old.Code.Lines[*F.Origins[Index]].Text.text() !=
               F.Code.Lines[Index].Text.text())) {
        Words.push_back(F.Words[Index]);
        Lines.push_back(&F.Code.Lines[Index]);
      }
  const auto Texts = Tool.disassembler().decode(Words);
  for (size_t Index = 0; Index < Words.size(); ++Index) {
    const sass::Instruction &Written = Lines[Index]->Text;
    if (!Texts[Index])
      Problems.add(
          Lines[Index]->Number, Messages::Error,
          fmt::format(
              "{} is illegal with these operands and this control field",
              Written.Opcode));
    else if (!readsAs(*Texts[Index], Written) ||
             !(Tool.endsInOffset(Written) ||
               hasSameNumbers(*Texts[Index], Written)))
      Problems.add(Lines[Index]->Number, Messages::Error,
                   "this cannot be encoded; it would become " +
                       Texts[Index]->text());
  }
}

} // namespace

void assemble(const cubin::CubinEditor &File,
              std::span<EditedFunction> Functions, sass::Assembler &Tool,
              Messages &Problems) {
  const size_t Before = Problems.Errors;
  const bool IsText = !Functions.empty() && Functions.front().Origins.empty();
  if (IsText)
    decodeRawLines(Functions, Tool, Problems);
  for (EditedFunction &F : Functions) {
    if (IsText) {
      fillDescriptors(F.Code, Tool.architecture());
      F.Origins = alignLines(F.Old.Code, F.Code);
    }
    for (const Line &L : F.Code.Lines)
      if (!L.Raw)
        Tool.want(L.Text);
  }
  Tool.learn();
  for (EditedFunction &F : Functions)
    checkLines(F, Tool, Problems);
  if (Problems.Errors != Before)
    return;
  for (EditedFunction &F : Functions) {
    chooseFields(F, Tool);
    bindCounterLabels(F, Problems);
  }
  Tool.learn();
  for (EditedFunction &F : Functions)
    encodeLines(File, F, Tool, Problems);
  if (Problems.Errors != Before)
    return;
  checkByDisassembly(Functions, Tool, Problems);
  for (const EditedFunction &F : Functions)
    if (F.IsChanged) {
      checkPaths(File, F, Problems);
      warnOfHazards(F, Tool, Problems);
    }
}

} // namespace cf::rewrite
