#include "isa/sass/codec/FormLearner.h"

#include "isa/sass/Control.h"

#include <bit>
#include <numeric>

namespace cf::sass {
namespace {

/// A normal number in every format, also with any one bit flipped.
constexpr uint32_t TameFloatBits = 0x41004100;

bool isReal(const Atom &A) {
  return A.Is == Atom::Decimal || A.Is == Atom::NotANumber;
}

bool differ(const Atom &A, const Atom &B) {
  return A.Is != B.Is || A.Value != B.Value ||
         std::bit_cast<uint64_t>(A.Real) != std::bit_cast<uint64_t>(B.Real);
}

/// Asks about one word: itself twice, which shows the offsets that count from
/// the instruction, and then with each bit flipped.
class Experiment {
public:
  Experiment(const Example &From, uint32_t Architecture)
      : Name(From.Text.form()), Architecture(Architecture) {
    Learnt.Example = From.Bits;
    Learnt.Example.setField(Control::FirstReuseBit,
                            Word::Bits - Control::FirstReuseBit, 0);
    // A yield forbids reuse.
    Control Plain = Control::of(From.Bits);
    Plain.Waits = 0;
    Plain.Yields = false;
    Plain.Stall =
        std::clamp<uint8_t>(Plain.Stall, 1, Control::LongestStallWithoutYield);
    Plain.writeTo(Learnt.Example);
    // The scale of a shared address, as in [R2.X4], is not shown on RZ.
    if (constexpr unsigned ScaleBit = 78;
        Architecture < 90 && From.Text.is("ATOMS LDS STS") &&
        Name.find("[R.X") == std::string::npos)
      Learnt.Example.setField(ScaleBit, 2, 0);
    for (const Operand &O : From.Text.Operands) {
      Learnt.Operands.emplace_back().Atoms.resize(O.Atoms.size());
      if (std::ranges::any_of(O.Atoms, isReal))
        Learnt.Example.setField(32, 32, TameFloatBits);
    }
  }

  void ask(std::vector<Word> &Batch) {
    First = Batch.size();
    Batch.insert(Batch.end(), 2, Learnt.Example);
    Flipped.clear();
    const Word Known = Learnt.operandBits();
    for (unsigned Bit = Form::FirstBit;
         Bit < Control::FirstReuseBit + Control::ReuseBits; ++Bit)
      if ((Bit < Control::FirstBit || Bit >= Control::FirstReuseBit) &&
          !Known.bit(Bit)) {
        Flipped.push_back(Bit);
        Batch.push_back(Learnt.Example.flipped(Bit));
      }
  }

  /// False if the word has not the form.
  bool read(std::span<const std::optional<Instruction>> Batch) {
    Answers = Batch.subspan(First, Flipped.size() + 2);
    if (!hasForm(0) || !hasForm(1))
      return false;
    const Instruction &Base = *Answers[0];
    Learnt.Hidden = {};
    Unexplained.clear();
    for (size_t Index = 2; Index < Answers.size(); ++Index)
      if (hasForm(Index))
        Unexplained.push_back(Index);
    std::vector<bool> HasChanged(Answers.size());
    for (size_t Index = 0; Index < Base.Operands.size(); ++Index) {
      for (size_t Part = 0; Part < Base.Operands[Index].Atoms.size(); ++Part)
        readAtom(Index, Part, HasChanged);
      readFlags(Index, HasChanged);
    }
    for (const size_t Index : Unexplained)
      if (!HasChanged[Index] && Flipped[Index - 2] < Control::FirstBit &&
          Answers[Index]->Descriptor == Base.Descriptor)
        Learnt.Hidden.setField(Flipped[Index - 2], 1, 1);
    return true;
  }

  /// A default value, such as PT, can drop an operand and so hide bits, whether
  /// the word has it or a flip leads to it. Returns whether that may have
  /// happened, and changes the word so that it does not again.
  bool avoidDefaults() {
    bool MayLackBits = false;
    for (size_t Index = 0; Index < Learnt.Operands.size(); ++Index)
      for (size_t Part = 0; Part < Learnt.Operands[Index].Atoms.size();
           ++Part) {
        const Atom &A = Answers[0]->Operands[Index].Atoms[Part];
        Field &F = Learnt.Operands[Index].Atoms[Part];
        if (F.Bits.empty())
          continue;
        const bool IsFull = std::ranges::all_of(
            F.Bits, [&](Field::Bit B) { return Learnt.Example.bit(B.InWord); });
        const bool Lacks =
            F.Fixed != 0 ||
            F.Bits.back().InValue - F.Bits.front().InValue + 1U !=
                F.Bits.size() ||
            (IsFull && !F.IsSigned);
        MayLackBits |= Lacks;
        if (!A.isNumber())
          for (const Field::Bit &B : F.Bits)
            Learnt.Example.setField(B.InWord, 1, 0);
        else if (Lacks && Part != 0)
          Learnt.Example.setField(F.Bits.front().InWord, 1, 1);
        else if (Lacks)
          Learnt.Example = Learnt.Example.flipped(F.Bits.front().InWord);
        // An offset shows its sign only behind a register.
        if (A.isNumber() && Part != 0)
          F = {};
      }
    return MayLackBits;
  }

  Form Learnt;

private:
  [[nodiscard]] bool hasForm(size_t Index) const {
    return Answers[Index] && Answers[Index]->form() == Name;
  }

  void readAtom(size_t Index, size_t Part, std::vector<bool> &HasChanged) {
    const auto AtomOf = [&](size_t Answer) -> const Atom & {
      return Answers[Answer]->Operands[Index].Atoms[Part];
    };
    Field &Known = Learnt.Operands[Index].Atoms[Part];
    Known.IsRelative = AtomOf(0).Value != AtomOf(1).Value;
    Field Best = Known;
    using enum Field::Format;
    for (const Field::Format Is : {Integer, Half, BFloat, Single, Double}) {
      if ((Is != Integer) != isReal(AtomOf(0)))
        continue;
      Field F = Known;
      F.Is = Is;
      const auto ValueOf = [&](size_t Answer) {
        return F.valueOf(AtomOf(Answer), (First + Answer) * Word::Bytes,
                         Architecture, /*IsExact=*/true);
      };
      const auto Base = ValueOf(0);
      if (!Base)
        continue;
      for (const size_t Answer : Unexplained) {
        const auto Value = ValueOf(Answer);
        if (Is == Integer ? Value == Base : !differ(AtomOf(Answer), AtomOf(0)))
          continue;
        HasChanged[Answer] = true;
        if (Value)
          addBit(F, *Base, *Value, Flipped[Answer - 2]);
      }
      F.Fixed = F.IsSigned ? 0 : *Base;
      for (const Field::Bit &B : F.Bits)
        F.Fixed &= ~(1ULL << B.InValue);
      if (F.Bits.size() > Best.Bits.size() || Is == Integer)
        Best = std::move(F);
    }
    std::ranges::sort(Best.Bits, {}, &Field::Bit::InValue);
    Known = std::move(Best);
  }

  void addBit(Field &F, uint64_t Base, uint64_t Value, uint8_t InWord) const {
    const uint64_t Change = Base ^ Value;
    const uint8_t Lowest = std::countr_zero(Change);
    if (Change == 0 || (Base >> Lowest & 1) != Learnt.Example.bit(InWord) ||
        std::ranges::count(F.Bits, Lowest, &Field::Bit::InValue) != 0)
      return;
    const bool IsSign =
        F.Is == Field::Format::Integer && Change == ~0ULL << Lowest;
    if (IsSign || std::has_single_bit(Change))
      F.Bits.push_back({Lowest, InWord});
    F.IsSigned |= IsSign;
  }

  void readFlags(size_t Index, std::vector<bool> &HasChanged) {
    const uint8_t Base = Answers[0]->Operands[Index].Flags;
    for (uint8_t Flag = 0; Flag < Operand::FlagCount; ++Flag) {
      Field &F = Learnt.Operands[Index].Flags[Flag];
      for (const size_t Answer : Unexplained) {
        const uint8_t Flags = Answers[Answer]->Operands[Index].Flags;
        if ((Flags ^ Base) >> Flag & 1) {
          HasChanged[Answer] = true;
          addBit(F, Base >> Flag & 1, Flags >> Flag & 1, Flipped[Answer - 2]);
        }
      }
      F.Fixed = F.Bits.empty() ? Base >> Flag & 1 : 0;
    }
  }

  std::string Name;
  uint32_t Architecture;
  size_t First = 0;
  std::vector<uint8_t> Flipped;
  std::span<const std::optional<Instruction>> Answers;
  /// The answers that kept the form.
  std::vector<size_t> Unexplained;
};

/// An addition of three can carry twice. nvdisasm prints no PT in the place of
/// the first carry, and so a word with only the second reads like one with
/// that.
Example withFirstCarry(Example E) {
  constexpr unsigned First = 81;
  constexpr unsigned Bits = 3;
  const std::vector<Operand> &All = E.Text.Operands;
  if (E.Text.is("IADD3 UIADD3") && All.size() > 2 && All[1].isPredicate() &&
      !All[2].isPredicate() && E.Bits.field(First, Bits) == Atom::True) {
    E.Bits.setField(First, Bits, E.Bits.field(First + Bits, Bits));
    E.Bits.setField(First + Bits, Bits, Atom::True);
  }
  return E;
}

} // namespace

std::vector<std::optional<Form>> learnForms(const Disassembler &Tool,
                                            std::span<const Example> Examples) {
  std::vector<std::optional<Form>> Forms(Examples.size());
  std::vector<Experiment> Experiments;
  for (const Example &E : Examples)
    Experiments.emplace_back(withFirstCarry(E), Tool.architecture());
  std::vector<size_t> Open(Examples.size());
  std::iota(Open.begin(), Open.end(), 0);
  for (const bool IsFirst : {true, false}) {
    std::vector<Word> Batch;
    for (const size_t Index : Open)
      Experiments[Index].ask(Batch);
    const auto Answers = Tool.decode(Batch);
    std::erase_if(Open, [&](size_t Index) {
      Experiment &E = Experiments[Index];
      if (!E.read(Answers))
        return true;
      Forms[Index] = E.Learnt;
      return !IsFirst || !E.avoidDefaults();
    });
  }
  return Forms;
}

} // namespace cf::sass
