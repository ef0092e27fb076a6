#include "rewrite/cubin/Extraction.h"

#include "isa/sass/Syntax.h"
#include "rewrite/cubin/Encoding.h"
#include "rewrite/cubin/Relocations.h"

#include <fmt/format.h>

namespace cf::rewrite {
namespace {

using cubin::CubinEditor;
using sass::Instruction;
using sass::Word;

bool mayHoldOffset(const Instruction &I, uint32_t Architecture) {
  return !I.Operands.empty() && I.Operands.back().isNumber() &&
         (I.is("MOV UMOV LEPC BSSY WARPSYNC") ||
          sass::unitOf(I, Architecture) == sass::Unit::Branch);
}

class Lifter {
public:
  /// Start is the offset at which the function was decoded.
  Lifter(const CubinEditor &File, const sass::Assembler &Tool,
         StoredFunction &F, uint64_t Start)
      : File(File), Tool(Tool), F(F), Lines(F.Code.Lines), Start(Start) {}

  void lift(Editable What) {
    for (const uint32_t Symbol : File.symbolsIn(F.Of.Section))
      if (const auto Index = indexAt(File.Symbols[Symbol].st_value);
          Index && Symbol != F.Of.Symbol && !File.nameOf(Symbol).empty())
        Lines[*Index].Labels.push_back(sass::escapeName(File.nameOf(Symbol)));
    showRelocations(File, F, [&](uint64_t Offset) { return labelAt(Offset); });
    for (uint32_t Index = 0; Index < Lines.size(); ++Index)
      nameTargets(Index);
    for (uint32_t Index = 0; Index < Lines.size(); ++Index)
      if (Lines[Index].Text.is("CALL"))
        nameReturnAddress(Index);
    for (const cubin::Attribute &A : File.attributes(F.Of))
      if (A.Of == cubin::Attribute::JumpTables)
        for (const cubin::JumpTable &Table : cubin::readJumpTables(A))
          nameJumpTargets(Table);
    const Encoder Back(F.Code, Tool);
    for (uint32_t Index = 0; Index < Lines.size(); ++Index)
      if (What == Editable::Offsets && !Lines[Index].Text.hasName()) {
        Lines[Index].Raw = F.Words[Index];
      } else if (std::string Why = whyInexact(Back, Index); !Why.empty()) {
        F.WhyRaw[Index] = std::move(Why);
        Lines[Index].Raw = F.Words[Index];
      }
  }

private:
  [[nodiscard]] std::optional<uint32_t> indexAt(uint64_t Offset) const {
    if (Offset % Word::Bytes != 0 || Offset / Word::Bytes >= Lines.size())
      return std::nullopt;
    return Offset / Word::Bytes;
  }

  /// Empty if no instruction starts there.
  std::string labelAt(uint64_t Offset) {
    const auto Index = indexAt(Offset);
    if (!Index)
      return {};
    std::vector<std::string> &Labels = Lines[*Index].Labels;
    if (Labels.empty() || Labels.back().starts_with(CounterLabelPrefix))
      Labels.push_back(fmt::format(".L_{:x}", Offset));
    return Labels.back();
  }

  void fix(uint32_t Index, std::string_view Why) {
    F.WhyFixed =
        fmt::format("the instruction at {:#x} {}", Index * Word::Bytes, Why);
  }

  void nameTargets(uint32_t Index) {
    Instruction &I = Lines[Index].Text;
    const uint64_t Offset = uint64_t{Index} * Word::Bytes;
    if (I.Opcode.empty())
      return fix(Index, "is one that nvdisasm does not know");
    if (I.Operands.empty() || !I.Operands.back().isNumber() ||
        I.Operands.back().Named)
      return;
    sass::Operand &Last = I.Operands.back();
    uint64_t Target = Last.Atoms[0].Value;
    if (I.is("BRX*"))
      Target += Offset + Word::Bytes;
    else if (Tool.endsInOffset(I))
      Target -= Start;
    else
      return;
    // A register's value counts from the function's start, whatever comes
    // first.
    const bool IsBase = Target == 0 && I.is("BRX* CALL RET");
    if (const std::string Label = IsBase ? F.Code.Name : labelAt(Target);
        !Label.empty())
      Last.refer({.Name = Label});
    else
      fix(Index, "leads out of the function");
  }

  /// The last `MOV R, Value` among the lines [First, End).
  sass::Operand *findMove(uint32_t First, uint32_t End, uint64_t Value,
                          std::optional<int64_t> Register) {
    for (uint32_t Index = End; Index-- > First;) {
      std::vector<sass::Operand> &All = Lines[Index].Text.Operands;
      if (Lines[Index].Text.is("MOV UMOV") && All.size() == 2 &&
          All[1].isNumber() && !All[1].Named &&
          All[1].Atoms[0].Value == static_cast<int64_t>(Value) &&
          !All[0].Atoms.empty() &&
          (!Register || All[0].Atoms[0].Value == *Register))
        return &All[1];
    }
    return nullptr;
  }

  /// The register that the routine at a label returns through.
  std::optional<int64_t> returnRegisterOf(const std::string &Label) {
    if (ReturnRegisters.empty())
      for (std::string Routine; const sass::Line &L : Lines) {
        for (const std::string &Name : L.Labels)
          Routine = Name.starts_with('$') ? Name : Routine;
        ReturnRegisters.try_emplace(Routine);
        if (L.Text.is("RET") && !L.Text.Operands.empty() &&
            !L.Text.Operands[0].Atoms.empty())
          ReturnRegisters[Routine] = L.Text.Operands[0].Atoms[0].Value;
      }
    return ReturnRegisters[Label];
  }

  /// A call stores no return address: a MOV before it does, as a plain number.
  /// Before sm_90, an absolute one is the difference of two, added to a LEPC.
  void nameReturnAddress(uint32_t Call) {
    const Instruction &I = Lines[Call].Text;
    const uint64_t Return = uint64_t{Call + 1} * Word::Bytes;
    uint32_t First = Call;
    while (First != 0 && !Lines[First - 1].Text.is("CALL"))
      --First;
    std::optional<int64_t> Register;
    if (I.has("REL") && !I.Operands.empty()) {
      constexpr int64_t AbiReturnRegister = 20;
      const auto &Callee = I.Operands.back().Named;
      Register = I.Operands[0].is(sass::Atom::Register) ? AbiReturnRegister
                 : Callee ? returnRegisterOf(Callee->Name)
                          : std::nullopt;
      // It is a mere jump, or never returns.
      if (!Register)
        return;
    } else {
      uint32_t Counter = Call;
      while (Counter > First && !Lines[Counter].Text.is("LEPC"))
        --Counter;
      if (!Lines[Counter].Text.is("LEPC") ||
          Lines[Counter].Text.Operands.size() != 1)
        return;
      const uint64_t Taken = uint64_t{Counter} * Word::Bytes;
      sass::Operand *Base = findMove(First, Call, Taken, std::nullopt);
      if (!Base)
        return fix(Counter, "takes its own address in a way that is not known");
      const std::string Own = fmt::format("{}{:x}", CounterLabelPrefix, Taken);
      Lines[Counter].Labels.insert(Lines[Counter].Labels.begin(), Own);
      Base->refer({.Name = Own});
    }
    sass::Operand *Address = findMove(First, Call, Return, Register);
    if (!Address)
      Address = findMove(First, Call, Return, std::nullopt);
    if (Address && indexAt(Return))
      Address->refer({.Name = labelAt(Return)});
    else
      fix(Call, "is a call whose return address was not found");
  }

  void nameJumpTargets(const cubin::JumpTable &Table) {
    const auto Branch = indexAt(Table.Branch);
    checkFormat(Branch &&
                    std::ranges::all_of(Table.Targets,
                                        [&](uint32_t Target) {
                                          return indexAt(Target).has_value();
                                        }),
                "a cubin's jump table leads to no instruction");
    Lines[*Branch].Text.Targets.clear();
    for (const uint32_t Target : Table.Targets)
      Lines[*Branch].Text.Targets.push_back(labelAt(Target));
  }

  std::string whyInexact(const Encoder &Back, uint32_t Index) try {
    sass::Line &L = Lines[Index];
    if (L.Text.Opcode.empty())
      return "nvdisasm does not know it";
    const Word Wanted = F.Words[Index];
    const Word Made =
        Back.encode({.Text = sass::parseInstruction(L.Text.text()),
                     .Field = sass::Control::parse(L.Field->text())},
                    Index);
    Word Differs{Made.Low ^ Wanted.Low, Made.High ^ Wanted.High};
    constexpr unsigned GroupBit = sass::Control::FirstReuseBit;
    if (Made.field(GroupBit, sass::Control::ReuseBits) == 0) {
      L.Field->Group = Differs.field(GroupBit, sass::Control::ReuseBits);
      Differs.setField(GroupBit, sass::Control::ReuseBits, 0);
    }
    return Differs == Word()
               ? ""
               : fmt::format("its text does not give the bits 0x{:016x}{:016x}",
                             Differs.High, Differs.Low);
  } catch (const Error &Why) {
    return Why.what();
  }

  const CubinEditor &File;
  const sass::Assembler &Tool;
  StoredFunction &F;
  std::vector<sass::Line> &Lines;
  uint64_t Start;
  std::map<std::string, std::optional<int64_t>> ReturnRegisters;
};

} // namespace

std::vector<std::span<const CubinEditor::Function>>
inBatches(const CubinEditor &File, std::span<const CubinEditor::Function> All) {
  constexpr size_t BatchBytes = size_t{200'000} * Word::Bytes;
  std::vector<std::span<const CubinEditor::Function>> Batches;
  while (!All.empty()) {
    size_t Count = 0;
    for (size_t Bytes = 0; Count < All.size() && Bytes < BatchBytes; ++Count)
      Bytes += File.Elf.Sections[All[Count].Section].Bytes.size();
    Batches.push_back(All.first(Count));
    All = All.subspan(Count);
  }
  return Batches;
}

std::vector<StoredFunction>
extract(const CubinEditor &File, std::span<const CubinEditor::Function> Wanted,
        sass::Assembler &Tool, Editable What) {
  std::vector<StoredFunction> Functions(Wanted.size());
  std::vector<Word> Words;
  std::set<size_t> Relocated;
  for (size_t Index = 0; Index < Wanted.size(); ++Index) {
    StoredFunction &F = Functions[Index];
    F.Of = Wanted[Index];
    F.Code.Name = sass::escapeName(F.Of.UniqueName);
    F.Words = sass::decode(File.Elf.Sections[F.Of.Section].Bytes);
    if (F.Words.size() > MostInstructions)
      throw Error(fmt::format("{} has more than {} instructions", F.Code.Name,
                              MostInstructions));
    for (const CubinEditor::Relocation &R : File.relocations(F.Of.Section))
      Relocated.insert(Words.size() + (R.Offset / Word::Bytes));
    Words.insert(Words.end(), F.Words.begin(), F.Words.end());
  }
  auto Texts = Tool.disassembler().decode(Words);
  // A spelling can have a second encoding, which shows once the first is known.
  do {
    for (size_t Index = 0; Index < Words.size(); ++Index)
      if (Texts[Index] && (What == Editable::All || Relocated.contains(Index) ||
                           mayHoldOffset(*Texts[Index], Tool.architecture())))
        Tool.show(Words[Index], *Texts[Index], Index * Word::Bytes);
  } while (Tool.learn());

  size_t Next = 0;
  for (StoredFunction &F : Functions) {
    const uint64_t Start = Next * Word::Bytes;
    F.Code.Lines.reserve(F.Words.size());
    for (const Word W : F.Words)
      F.Code.Lines.push_back(
          {.Text = std::move(Texts[Next++]).value_or(Instruction()),
           .Field = sass::Control::of(W)});
    Lifter(File, Tool, F, Start).lift(What);
  }
  return Functions;
}

} // namespace cf::rewrite
