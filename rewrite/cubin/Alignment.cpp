// Heckel's method, which takes linear time and sees moves: lines that are
// unique in both are paired, and then the equal neighbours of each pair. It is
// repeated with looser ideas of equal.

#include "rewrite/cubin/Alignment.h"

#include <fmt/format.h>
#include <unordered_map>

namespace cf::rewrite {
namespace {

/// Whatever its spelling, its reuse flags and its jump targets.
std::string meaningOf(const sass::Line &L) {
  if (L.Text.Opcode.empty())
    return fmt::format("{:x}", L.Raw->Low);
  std::string Key = L.Text.form();
  for (const sass::Operand &O : L.Text.Operands) {
    Key += fmt::format(" {}{}", O.Flags & ~(1 << sass::Operand::Reuse),
                       O.Named ? O.Named->text() : "");
    for (const sass::Atom &A : O.Atoms)
      Key +=
          A.IsWhole ? fmt::format(",{}", A.Value) : fmt::format(",{}", A.Real);
  }
  return L.Text.Guard ? Key + L.Text.Guard->Text : Key;
}

class Aligner {
public:
  Aligner(const sass::Function &Old, const sass::Function &New)
      : Origins(New.Lines.size()), Functions{&Old, &New},
        IsTaken(Old.Lines.size()) {}

  void compareBy(std::string (*KeyOf)(const sass::Line &)) {
    std::unordered_map<std::string, uint32_t> Numbers;
    for (const int Side : {0, 1}) {
      Keys[Side].clear();
      for (const sass::Line &L : Functions[Side]->Lines)
        Keys[Side].push_back(
            Numbers.try_emplace(KeyOf(L), Numbers.size()).first->second);
    }
  }

  /// Among the lines that are left: the only two of a key, or all in order.
  void pairEqual(bool OnlyUnique) {
    std::unordered_map<uint32_t,
                       std::pair<std::vector<uint32_t>, std::vector<uint32_t>>>
        Left;
    for (uint32_t Index = 0; Index < IsTaken.size(); ++Index)
      if (!IsTaken[Index])
        Left[Keys[0][Index]].first.push_back(Index);
    for (uint32_t Index = 0; Index < Origins.size(); ++Index)
      if (!Origins[Index])
        Left[Keys[1][Index]].second.push_back(Index);
    for (const auto &[Key, Sides] : Left)
      if (const auto &[Old, New] = Sides;
          !OnlyUnique || (Old.size() == 1 && New.size() == 1))
        for (size_t Rank = 0; Rank < std::min(Old.size(), New.size()); ++Rank)
          tryPair(Old[Rank], New[Rank]);
  }

  /// Forwards from the start and from each pair, then backwards, and then
  /// forwards again, passing over added lines.
  void extend() {
    int64_t Expected = 0;
    for (uint32_t Index = 0; Index < Origins.size(); ++Index)
      if (Origins[Index] ||
          ((Index == 0 || Origins[Index - 1]) && tryPair(Expected, Index)))
        Expected = *Origins[Index] + 1;
    Expected = static_cast<int64_t>(IsTaken.size()) - 1;
    for (uint32_t Index = Origins.size(); Index-- != 0;)
      if (Origins[Index] ||
          ((Index + 1 == Origins.size() || Origins[Index + 1]) &&
           tryPair(Expected, Index)))
        Expected = int64_t{*Origins[Index]} - 1;
    Expected = 0;
    for (uint32_t Index = 0; Index < Origins.size(); ++Index)
      if (Origins[Index] || tryPair(Expected, Index))
        Expected = *Origins[Index] + 1;
  }

  std::vector<std::optional<uint32_t>> Origins;

private:
  bool tryPair(int64_t Old, uint32_t New) {
    if (Old < 0 || static_cast<size_t>(Old) >= IsTaken.size() || IsTaken[Old] ||
        Keys[0][Old] != Keys[1][New])
      return false;
    IsTaken[Old] = true;
    Origins[New] = Old;
    return true;
  }

  const sass::Function *Functions[2];
  std::vector<uint32_t> Keys[2];
  std::vector<bool> IsTaken;
};

} // namespace

std::vector<std::optional<uint32_t>> alignLines(const sass::Function &Old,
                                                const sass::Function &New) {
  Aligner A(Old, New);
  A.compareBy(meaningOf);
  A.pairEqual(/*OnlyUnique=*/true);
  A.extend();
  A.pairEqual(/*OnlyUnique=*/false);
  A.compareBy(
      [](const sass::Line &L) { return std::string(L.Text.mnemonic()); });
  A.extend();
  A.pairEqual(/*OnlyUnique=*/true);
  A.compareBy([](const sass::Line &) { return std::string(); });
  A.extend();
  return std::move(A.Origins);
}

} // namespace cf::rewrite
