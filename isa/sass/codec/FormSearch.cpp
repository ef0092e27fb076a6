#include "isa/sass/codec/FormSearch.h"

#include "isa/sass/Control.h"
#include "support/Strings.h"

#include "llvm/ADT/edit_distance.h"

#include <set>

namespace cf::sass {
namespace {

std::string_view mnemonicOf(std::string_view Form) {
  return Form.substr(0, Form.find_first_of(". "));
}

/// Each starts with the punctuation before it.
std::vector<std::string_view> tokensOf(std::string_view Form) {
  std::vector<std::string_view> Tokens;
  while (!Form.empty()) {
    Tokens.push_back(Form.substr(0, Form.find_first_of(". ,[+", 1)));
    Form.remove_prefix(Tokens.back().size());
  }
  return Tokens;
}

/// The kinds of operands are in three bits of the opcode and in this one.
/// Other changes lie in a window of neighbouring bits.
void addNeighbours(Word W, unsigned Window, std::set<Word> &Into) {
  constexpr unsigned KindBit = 9;
  constexpr unsigned UniformBit = 91;
  for (unsigned Kind = 0; Kind < 8; ++Kind) {
    Word Other = W;
    Other.setField(KindBit, 3, Kind);
    Into.insert({Other, Other.flipped(UniformBit)});
  }
  for (unsigned First = Form::FirstBit; First < Control::FirstBit; ++First) {
    // Below this are mostly registers.
    const unsigned Width =
        First < 48 ? 1 : std::min(Window, Control::FirstBit - First);
    for (unsigned Change = 1; Change < 1U << Width; Change += 2) {
      Word Other = W;
      for (unsigned Bit = 0; Bit < Width; ++Bit)
        if (Change >> Bit & 1)
          Other = Other.flipped(First + Bit);
      Into.insert(Other);
    }
  }
}

class Search {
public:
  explicit Search(const Disassembler &Tool) : Tool(Tool) {}

  void look(const std::set<Word> &Candidates) {
    const std::vector<Word> Words(Candidates.begin(), Candidates.end());
    auto Texts = Tool.decode(Words);
    for (size_t Index = 0; Index < Words.size(); ++Index)
      if (auto &Text = Texts[Index]) {
        auto &Known = ByMnemonic[std::string(Text->mnemonic())];
        // Opcodes that are spelt alike can lead to different forms.
        Known.try_emplace({Text->form(), Words[Index].opcode()},
                          Found{{Words[Index], std::move(*Text)}});
      }
  }

  struct Found {
    Example Is;
    /// The widest that its neighbours have been looked for in.
    unsigned Window = 0;
  };

  /// The closest come first.
  std::multimap<unsigned, Found *> ranked(std::string_view Wanted) {
    std::multimap<unsigned, Found *> Ranks;
    const auto Goal = tokensOf(Wanted);
    for (auto &[Key, Entry] : ByMnemonic[std::string(mnemonicOf(Wanted))])
      Ranks.emplace(llvm::ComputeEditDistance<std::string_view>(
                        tokensOf(Key.first), Goal),
                    &Entry);
    return Ranks;
  }

private:
  const Disassembler &Tool;
  std::map<std::string, std::map<std::pair<std::string, uint64_t>, Found>>
      ByMnemonic;
};

struct Goal {
  std::string Form;
  unsigned Distance = ~0U;
  /// Rounds since it last came closer.
  unsigned Failures = 0;
};

} // namespace

std::map<std::string, Example>
searchForms(const Disassembler &Tool, const std::vector<std::string> &Wanted,
            std::span<const Word> Starts) {
  struct Effort {
    unsigned Words;
    unsigned Window;
  };
  // By the number of failures. A special register's number has 8 bits.
  constexpr Effort Efforts[] = {{2, 4}, {12, 4}, {2, 8}, {24, 4}};

  Search Explored(Tool);
  std::vector<Goal> Open;
  Open.reserve(Wanted.size());
  for (const std::string &Form : Wanted)
    Open.push_back({Form});
  std::map<std::string, Example> Closest;
  for (std::set<Word> Next(Starts.begin(), Starts.end()); !Open.empty();) {
    Explored.look(Next);
    Next.clear();
    std::erase_if(Open, [&](Goal &G) {
      const auto Ranks = Explored.ranked(G.Form);
      if (Ranks.empty())
        return true;
      const auto &[Least, Best] = *Ranks.begin();
      G.Failures = Least < G.Distance ? 0 : G.Failures + 1;
      G.Distance = Least;
      Closest[G.Form] = Best->Is;
      if (G.Distance == 0 || G.Failures == std::size(Efforts))
        return true;
      auto [Left, Window] = Efforts[G.Failures];
      for (const auto &[Distance, Entry] : Ranks)
        if (Left != 0 && Entry->Window < Window) {
          --Left;
          Entry->Window = Window;
          addNeighbours(Entry->Is.Bits, Window, Next);
        }
      return false;
    });
  }
  return Closest;
}

} // namespace cf::sass
