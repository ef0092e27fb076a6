#include "isa/sass/codec/Assembler.h"

#include "isa/sass/codec/FormSearch.h"
#include "isa/sass/codec/Seeds.h"
#include "support/Errors.h"

#include <fmt/format.h>
#include <utility>

namespace cf::sass {
namespace {

/// How many registers in brackets it spells out. Flipping the bits of one that
/// is left out can change the form, so examples that have them teach more.
size_t writtenAtoms(const Instruction &I) {
  size_t Count = 0;
  for (const Operand &O : I.Operands)
    Count += std::ranges::count_if(
        O.Atoms, [](const Atom &A) { return !A.isConstantRegister(); });
  return Count;
}

} // namespace

Assembler::Assembler(Disassembler Tool) : Tool(std::move(Tool)) {
  for (auto &[Name, F] : Cache.load())
    addForm(Name, std::move(F));
}

void Assembler::addForm(std::string Name, Form F) {
  F.Example = withHiddenBits(F, architecture(), shippedSeeds());
  Forms.emplace(std::move(Name), std::move(F));
}

void Assembler::show(Word Bits, const Instruction &Text, uint64_t Offset) try {
  std::ignore = encode(Text, Offset);
} catch (const Error &) {
  const auto [Entry, IsNew] =
      Shown.try_emplace(Text.form(), Example{Bits, Text});
  if (!IsNew && writtenAtoms(Text) > writtenAtoms(Entry->second.Text))
    Entry->second = {Bits, Text};
}

void Assembler::want(const Instruction &Text) {
  if (std::string Name = Text.form();
      !Forms.contains(Name) && !Closest.contains(Name))
    Wanted.push_back(std::move(Name));
}

void Assembler::add(const std::vector<Example> &Examples) {
  // Flips take a hundred times the memory of their examples.
  constexpr size_t MostAtOnce = 2'000;
  for (std::span Rest(Examples); !Rest.empty();) {
    const auto Batch = Rest.first(std::min(Rest.size(), MostAtOnce));
    Rest = Rest.subspan(Batch.size());
    auto Learnt = learnForms(Tool, Batch);
    for (size_t Index = 0; Index < Batch.size(); ++Index) {
      if (!Learnt[Index])
        continue;
      const std::string Name = Batch[Index].Text.form();
      const auto [First, End] = Forms.equal_range(Name);
      const auto IsSame = [&](const auto &Known) {
        const Form &F = Known.second;
        const Word Free = F.operandBits();
        return Free == Learnt[Index]->operandBits() &&
               F.Example.opcode() == Learnt[Index]->Example.opcode();
      };
      if (std::none_of(First, End, IsSame))
        addForm(Name, std::move(*Learnt[Index]));
    }
  }
}

bool Assembler::learn() {
  const size_t Before = Forms.size();
  std::vector<Example> Examples;
  for (auto &[Name, E] : std::exchange(Shown, {}))
    Examples.push_back(std::move(E));
  add(Examples);

  std::ranges::sort(Wanted);
  Wanted.erase(std::ranges::unique(Wanted).begin(), Wanted.end());
  std::erase_if(Wanted, [&](const auto &Name) { return Forms.contains(Name); });
  if (!Wanted.empty()) {
    std::vector<Word> Starts;
    for (const Seed &S : shippedSeeds())
      Starts.push_back(S.Bits);
    for (const auto &[Name, F] : Forms)
      Starts.push_back(F.Example);
    Examples.clear();
    for (auto &[Name, E] :
         searchForms(Tool, std::exchange(Wanted, {}), Starts)) {
      E.Text.Guard.reset();
      Closest[Name] = E.Text.text();
      if (E.Text.form() == Name)
        Examples.push_back(std::move(E));
    }
    add(Examples);
  }
  if (Forms.size() != Before)
    Cache.store(Forms);
  return Forms.size() != Before;
}

Assembler::Encoded Assembler::encode(const Instruction &I,
                                     uint64_t Offset) const {
  const std::string Name = I.form();
  const auto [First, End] = Forms.equal_range(Name);
  for (auto Next = First; Next != End; ++Next)
    try {
      return {Next->second.encode(I, Offset, architecture()), Next->second};
    } catch (const Error &) {
      if (std::next(Next) == End)
        throw;
    }
  const auto Near = Closest.find(Name);
  if (architecture() >= 90 && descriptorBit(I, 80))
    throw Error(fmt::format(
        "a global access of sm_{} names its descriptor, as in desc[UR4][R2.64]",
        architecture()));
  if (!I.Operands.empty() && I.Operands.back().Pattern.starts_with("SR_") &&
      Near != Closest.end())
    throw Error(fmt::format("nvdisasm knows no special register {} for {}",
                            I.Operands.back().Text, I.Opcode));
  if (Near == Closest.end())
    throw Error(fmt::format("unknown opcode {} for sm_{}", I.mnemonic(),
                            architecture()));
  throw Error(fmt::format("sm_{} has no {} with these modifiers and operands; "
                          "the closest is like {}",
                          architecture(), I.mnemonic(),
                          Near->second.substr(0, Near->second.rfind(" ;"))));
}

bool Assembler::endsInOffset(const Instruction &I) const {
  if (I.Operands.empty() || !I.Operands.back().isNumber())
    return false;
  const auto Found = Forms.find(I.form());
  return Found != Forms.end() &&
         Found->second.Operands.back().Atoms[0].IsRelative;
}

std::optional<unsigned> Assembler::reuseSlot(const Instruction &I,
                                             size_t Operand) const {
  const auto Found = Forms.find(I.form());
  return Found == Forms.end() ? std::nullopt : Found->second.reuseSlot(Operand);
}

} // namespace cf::sass
