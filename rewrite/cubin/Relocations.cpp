#include "rewrite/cubin/Relocations.h"

#include <fmt/format.h>

namespace cf::rewrite {
namespace {

using cubin::CubinEditor;
using sass::Reference;

enum class Filled : uint8_t { Number, Constant, Address };

struct RelocationKind {
  uint32_t Type;
  Filled In;
  Reference::Half Part = Reference::Whole;
};

/// With the names that cuobjdump gives them, less R_CUDA_.
enum RelocationType : uint32_t {
  Abs64 = 0x02,
  Generic64 = 0x04,
  Abs32 = 0x37,
  Abs32Low = 0x38,
  Abs32High = 0x39,
  /// A call's target, before sm_90 and from then on.
  Abs47 = 0x3a,
  Abs55 = 0x4b,
  Abs24 = 0x4a,
};
constexpr RelocationKind RelocationKinds[] = {
    {Abs32, Filled::Number},
    {Abs32Low, Filled::Number, Reference::Low},
    {Abs32High, Filled::Number, Reference::High},
    {Abs47, Filled::Number},
    {Abs55, Filled::Number},
    {Abs24, Filled::Address},
    {0x3b, Filled::Number},                  // ABS16_32
    {0x3e, Filled::Number, Reference::Low},  // FUNC_DESC32_LO_32
    {0x3f, Filled::Number, Reference::High}, // FUNC_DESC32_HI_32
    {0x40, Filled::Constant},                // CONST_FIELD19_40
    {0x42, Filled::Constant},                // CONST_FIELD21_38
    {0x70, Filled::Number, Reference::Low},  // UNIFIED32_LO_32
    {0x71, Filled::Number, Reference::High}, // UNIFIED32_HI_32
    {0x73, Filled::Constant}};               // CONST_FIELD22_37

/// The first operand of the kind, if its last number is 0.
std::optional<size_t> operandFilled(const sass::Instruction &I, Filled In) {
  const auto Found =
      std::ranges::find_if(I.Operands, [&](const sass::Operand &O) {
        return In == Filled::Number     ? O.isNumber()
               : In == Filled::Constant ? O.isConstant()
                                        : O.Pattern.starts_with('[');
      });
  if (Found == I.Operands.end() || Found->Named || Found->Atoms.empty() ||
      Found->Atoms.back().Value != 0 ||
      Found->Atoms.back().Is != sass::Atom::Hexadecimal)
    return std::nullopt;
  return Found - I.Operands.begin();
}

} // namespace

void showRelocations(const CubinEditor &File, StoredFunction &F,
                     const std::function<std::string(uint64_t)> &LabelAt) {
  for (const CubinEditor::Relocation &R : File.relocations(F.Of.Section)) {
    const uint32_t Index = R.Offset / sass::Word::Bytes;
    sass::Instruction &I = F.Code.Lines[Index].Text;
    auto &Shown =
        F.Relocations.emplace(Index, StoredFunction::Relocation{R, {}})->second;
    const auto *Kind =
        std::ranges::find(RelocationKinds, R.Type, &RelocationKind::Type);
    if (Kind == std::end(RelocationKinds) || File.nameOf(R.Symbol).empty() ||
        R.Offset % sass::Word::Bytes != 0)
      continue;
    Reference Name{Kind->Part, sass::escapeName(File.nameOf(R.Symbol)),
                   R.Addend.value_or(0)};
    if (R.Symbol == F.Of.Symbol && Name.Addend != 0)
      Name.AddedLabel = LabelAt(std::exchange(Name.Addend, 0));
    // As a plain operand, a name in the function would be its label.
    const bool IsAmbiguous = File.Symbols[R.Symbol].st_shndx == F.Of.Section &&
                             Kind->Part == Reference::Whole &&
                             !sass::leavesFunction(I);
    Shown.Operand = IsAmbiguous ? std::nullopt : operandFilled(I, Kind->In);
    if (Shown.Operand)
      I.Operands[*Shown.Operand].refer(Name);
  }
}

std::optional<Reference::Half> addressPartOf(uint32_t Type) {
  if (Type == Abs64 || Type == Generic64)
    return Reference::Whole;
  if (Type == Abs32Low || Type == Abs32High)
    return Type == Abs32Low ? Reference::Low : Reference::High;
  return std::nullopt;
}

RelocationMaker::RelocationMaker(const CubinEditor &File,
                                 const StoredFunction &Old,
                                 const Encoder &Labels)
    : File(File), Old(Old), Labels(Labels) {
  for (const auto &[Index, R] : Old.Relocations)
    if (R.Operand) {
      Symbols.emplace(sass::escapeName(File.nameOf(R.Is.Symbol)), R.Is.Symbol);
      const sass::Instruction &I = Old.Code.Lines[Index].Text;
      if (I.Operands[*R.Operand].Named->AddedLabel.empty())
        Named.emplace(R.Is.Symbol, I.is("CALL"));
      Types.emplace(likeOf(I, *R.Operand, R.Is.Symbol), R.Is.Type);
    }
}

/// A pointer to a function is not its plain address.
RelocationMaker::Like RelocationMaker::likeOf(const sass::Instruction &I,
                                              size_t Operand,
                                              uint32_t Symbol) const {
  const Reference &Name = *I.Operands[Operand].Named;
  return {I.form(), Operand, Name.Part,
          File.Symbols[Symbol].getType() == llvm::ELF::STT_FUNC &&
              Name.AddedLabel.empty()};
}

uint32_t RelocationMaker::symbolNamed(const std::string &Name) {
  // Names can repeat, so those that the function used come first.
  if (!Symbols.contains(Name) && !std::exchange(HasAllSymbols, true))
    for (uint32_t Index = 0; Index < File.Symbols.size(); ++Index)
      Symbols.emplace(sass::escapeName(File.nameOf(Index)), Index);
  const auto Found = Symbols.find(Name);
  if (Found == Symbols.end())
    throw Error(fmt::format(
        "{} is neither a label of this function nor a symbol of the cubin",
        Name));
  return Found->second;
}

uint32_t RelocationMaker::typeFor(const sass::Instruction &I, size_t Operand,
                                  uint32_t Symbol) const {
  const Like Wanted = likeOf(I, Operand, Symbol);
  if (const auto Found = Types.find(Wanted); Found != Types.end())
    return Found->second;
  const auto &[Form, Index, Part, IsFunction] = Wanted;
  if (I.is("MOV UMOV") && I.Operands[Operand].isNumber() &&
      Part != Reference::Whole && !IsFunction)
    return Part == Reference::Low ? Abs32Low : Abs32High;
  if (I.is("CALL") && I.Operands.size() == 1 && Part == Reference::Whole &&
      IsFunction)
    return File.architecture() < 90 ? Abs47 : Abs55;
  throw Error(fmt::format(
      "{} cannot be relocated here: load it with MOV, as 32@lo(...) and "
      "32@hi(...), or use it as the function already does",
      I.Operands[Operand].Named->Name));
}

void RelocationMaker::add(const sass::Line &L, uint32_t Index,
                          std::optional<uint32_t> Origin,
                          std::vector<CubinEditor::Relocation> &To) {
  const uint64_t Offset = uint64_t{Index} * sass::Word::Bytes;
  const sass::Instruction &I = L.Text;
  std::map<size_t, CubinEditor::Relocation> Unchanged;
  if (Origin)
    for (auto [Next, End] = Old.Relocations.equal_range(*Origin); Next != End;
         ++Next) {
      auto [R, Operand] = Next->second;
      const sass::Line &Was = Old.Code.Lines[*Origin];
      R.Offset = Offset + R.Offset % sass::Word::Bytes;
      // One that the text does not show stays with its instruction.
      if ((!Operand || Was.Raw) && Was.Text.form() == I.form())
        To.push_back(R);
      else if (Operand && Was.Text.form() == I.form() &&
               Was.Text.Operands[*Operand].Named == I.Operands[*Operand].Named)
        Unchanged[*Operand] = R;
    }
  for (size_t Operand = 0; Operand < I.Operands.size(); ++Operand) {
    if (!Labels.isRelocated(I, I.Operands[Operand]))
      continue;
    const Reference &Name = *I.Operands[Operand].Named;
    CubinEditor::Relocation R{.Offset = Offset, .Addend = {}};
    if (Unchanged.contains(Operand)) {
      R = Unchanged[Operand];
    } else {
      R.Symbol = symbolNamed(Name.Name);
      if (File.Symbols[R.Symbol].getType() == llvm::ELF::STT_FUNC &&
          !Named.contains({R.Symbol, I.is("CALL")}) &&
          (R.Symbol != Old.Of.Symbol || Name.AddedLabel.empty()))
        throw Error(fmt::format("{} cannot be named here, since the linker has "
                                "given registers and a stack only to "
                                "the functions that this one named so before",
                                Name.Name));
      R.Type = typeFor(I, Operand, R.Symbol);
    }
    const int64_t Addend = Name.AddedLabel.empty()
                               ? Name.Addend
                               : Labels.offsetOf(Name.AddedLabel);
    if (R.Addend || Addend != 0)
      R.Addend = Addend;
    To.push_back(R);
  }
}

} // namespace cf::rewrite
