// Prints seeds.txt for a corpus of open code:
//
//   make-seeds NVDISASM CUBIN... > seeds.txt
//
// A word becomes a seed if it is the first of its opcode, or if the seeds
// before it give its form other hidden bits than ptxas mostly does.

#include "isa/cubin/Cubin.h"
#include "isa/sass/Control.h"
#include "isa/sass/codec/FormLearner.h"
#include "isa/sass/codec/Seeds.h"
#include "support/FileSystem.h"

#include <fmt/format.h>
#include <map>
#include <set>
#include <utility>

namespace cf::sass {
namespace {

struct SeenForm {
  Form Learnt;
  std::string Name;
  size_t Words = 0;
};

/// Where another form hides an operand, that is most likely 0, PT, or !PT for a
/// carry. Other narrow fields stay, since 0 is illegal in some.
void clearOperands(Form &F, const Instruction &Text) {
  const auto Fill = [&](const Field &Part, bool Value) {
    for (const Field::Bit &B : Part.Bits)
      F.Example.setField(B.InWord, 1, Value);
  };
  for (size_t Index = 0; Index < F.Operands.size(); ++Index) {
    const Form::OperandFields &O = F.Operands[Index];
    if (Text.Operands[Index].isPredicate()) {
      Fill(O.Atoms[0], true);
      Fill(O.Flags[Operand::Not], Text.has("X"));
    }
    for (const Field &Part : O.Atoms)
      if (Part.Bits.size() >= 6 && Part.Is == Field::Format::Integer)
        Fill(Part, false);
  }
}

/// The most common come first. Each example has the usual hidden bits.
std::vector<SeenForm> formsOf(const Disassembler &Tool,
                              const std::map<Word, Word> &Distinct) {
  std::vector<Word> Words;
  Words.reserve(Distinct.size());
  for (const auto &[Key, W] : Distinct)
    Words.push_back(W);
  const auto Texts = Tool.decode(Words);
  std::map<std::pair<std::string, uint64_t>, std::vector<size_t>> ByForm;
  for (size_t Index = 0; Index < Words.size(); ++Index)
    if (Texts[Index])
      ByForm[{Texts[Index]->form(), Words[Index].opcode()}].push_back(Index);
  std::vector<Example> Examples;
  for (const auto &[Key, Indices] : ByForm) {
    const size_t Middle = Indices[Indices.size() / 2];
    Examples.push_back({Words[Middle], *Texts[Middle]});
  }

  std::vector<SeenForm> Forms;
  auto Group = ByForm.begin();
  for (std::optional<Form> &F : learnForms(Tool, Examples)) {
    const auto &[Key, Indices] = *Group++;
    if (!F)
      continue;
    std::map<Word, size_t> Votes;
    for (const size_t Index : Indices)
      ++Votes[F->Example.merged(Words[Index], F->Hidden)];
    F->Example = std::ranges::max_element(Votes, {}, [](const auto &Entry) {
                   return Entry.second;
                 })->first;
    clearOperands(*F, *Texts[Indices[0]]);
    Forms.push_back({*F, Key.first, Indices.size()});
  }
  std::ranges::sort(Forms, std::greater(), [](const SeenForm &F) {
    return std::tie(F.Words, F.Name);
  });
  return Forms;
}

void addSeeds(const Disassembler &Tool, const std::vector<SeenForm> &Forms,
              std::vector<Seed> &Seeds) {
  const uint32_t Architecture = Tool.architecture();
  std::vector<Word> Older;
  Older.reserve(Seeds.size());
  for (const Seed &S : Seeds)
    Older.push_back(S.Bits);
  std::set<std::pair<std::string, uint64_t>> Opcodes;
  for (size_t Index = 0; const auto &Text : Tool.decode(Older))
    if (const Word W = Older[Index++]; Text)
      Opcodes.emplace(Text->mnemonic(), W.opcode());

  std::set<Word> Taken;
  for (size_t Before = ~size_t{0};
       std::exchange(Before, Seeds.size()) != Seeds.size();)
    for (const auto &[F, Name, Words] : Forms) {
      const bool IsNew = Opcodes
                             .emplace(Name.substr(0, Name.find_first_of(". ")),
                                      F.Example.opcode())
                             .second;
      if ((!IsNew && withHiddenBits(F, Architecture, Seeds) == F.Example) ||
          !Taken.insert(F.Example).second)
        continue;
      Seeds.push_back({Architecture, F.Example});
      fmt::print("{:<3} {:016x}_{:016x} {}\n", Architecture, F.Example.High,
                 F.Example.Low, Name.substr(0, Name.find(' ')));
    }
}

void printSeeds(const std::string &Nvdisasm, std::span<char *> Paths) {
  // By architecture, one of the words that differ only in registers and
  // control.
  std::map<uint32_t, std::map<Word, Word>> Corpus;
  for (const char *Path : Paths) {
    const std::string Bytes = readFile(Path);
    const cubin::Cubin File(Bytes);
    for (const cubin::Cubin::Section &S : File.sections())
      if (!S.function().empty())
        for (const Word W : decode(S.Bytes)) {
          Word Key = W;
          Key.setField(12, 12, 0);
          Key.setField(Control::FirstBit, Word::Bits - Control::FirstBit, 0);
          Corpus[File.architecture()].emplace(Key, W);
        }
  }
  fmt::print(
      "# Written by make-seeds: an architecture, a word, and its opcode.\n");
  std::vector<Seed> Seeds;
  for (const auto &[Architecture, Words] : Corpus) {
    const Disassembler Tool(Nvdisasm, Architecture);
    addSeeds(Tool, formsOf(Tool, Words), Seeds);
  }
}

} // namespace
} // namespace cf::sass

int main(int Count, char **Arguments) try {
  if (Count < 3)
    throw cf::Error("usage: make-seeds NVDISASM CUBIN...");
  cf::sass::printSeeds(Arguments[1], {Arguments + 2, Arguments + Count});
} catch (const cf::Error &Why) {
  fmt::print(stderr, "{}\n", Why.what());
  return 1;
}
