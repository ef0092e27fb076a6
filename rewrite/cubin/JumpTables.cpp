// No relocation says where a table is, so it is found by its contents.

#include "rewrite/cubin/JumpTables.h"

#include "isa/sass/analysis/FlowGraph.h"

#include <set>

namespace cf::rewrite {
namespace {

using cubin::CubinEditor;
using cubin::JumpTable;
using sass::Word;

/// The bank of the constants that ptxas makes for a kernel and its callees.
struct Constants {
  uint32_t Section = 0;
  /// As they were before this function was inserted.
  std::vector<uint32_t> Words;
  /// By their index, those that have been given a value since.
  std::map<size_t, uint32_t> Stored = {};

  [[nodiscard]] bool holds(size_t At,
                           const std::vector<uint32_t> &Table) const {
    return At + Table.size() <= Words.size() &&
           std::equal(Table.begin(), Table.end(), Words.begin() + At);
  }

  /// False if a word has been given another value.
  bool store(CubinEditor &File, size_t At,
             const std::vector<uint32_t> &Values) {
    return std::ranges::all_of(Values, [&](uint32_t Value) {
      cubin::writeAt(File.Elf.Sections[Section].Bytes, At * sizeof Value,
                     Value);
      return Stored.try_emplace(At++, Value).first->second == Value;
    });
  }
};

/// nvlink gives each kernel a copy of its callees', at the same place in all.
std::vector<Constants>
constantsOf(const CubinEditor &File,
            const std::vector<CubinEditor::Function> &Users) {
  std::vector<Constants> Found;
  for (const CubinEditor::Function &F : Users)
    for (const uint32_t Section : File.partsOf(F.Section, ".nv.constant2")) {
      const std::string_view Bytes = File.Elf.Sections[Section].Bytes;
      Found.push_back({Section, cubin::readEntries<uint32_t>(
                                    Bytes.substr(0, Bytes.size() / 4 * 4))});
    }
  return Found;
}

/// The word at which a table starts. Equal tables are told apart by the offset
/// in the last load before the jump.
std::optional<size_t> findTable(const CubinEditor &File,
                                const StoredFunction &F, const JumpTable &T,
                                const Constants &C) {
  // Relocatable code moves an index by this much, to use a signed offset in
  // full.
  constexpr int64_t Bias = 0x8000;
  constexpr uint32_t Reach = 256;
  const uint32_t Branch = T.Branch / Word::Bytes;
  for (uint32_t Index = Branch; Index-- > Branch - std::min(Branch, Reach);) {
    const sass::Instruction &I = F.Code.Lines[Index].Text;
    if (!I.is("LDC LDCU ULDC") || I.Operands.empty() ||
        !I.Operands.back().isConstant())
      continue;
    const sass::Operand &From = I.Operands.back();
    int64_t Offset = From.Atoms.back().Value;
    if (const auto R = F.Relocations.find(Index); R != F.Relocations.end())
      Offset += File.Symbols[R->second.Is.Symbol].st_value +
                R->second.Is.Addend.value_or(0);
    else if (From.Atoms[1].Value != 2)
      continue;
    for (const int64_t Start : {Offset, Offset + Bias})
      if (Start >= 0 && Start < 2 * Bias && C.holds(Start / 4, T.Targets))
        return Start / 4;
  }
  const auto Match = std::ranges::search(C.Words, T.Targets);
  if (Match.empty() ||
      !std::ranges::search(std::span(Match.begin() + 1, C.Words.end()),
                           T.Targets)
           .empty())
    return std::nullopt;
  return Match.begin() - C.Words.begin();
}

/// Without relocatable code, a pointer to a function is the place of a 64-bit
/// constant that has the offset of the kernel's copy of it.
void moveRoutinePointers(CubinEditor &File, const StoredFunction &F,
                         const cubin::Moves &M,
                         std::vector<Constants> &Copies) {
  if (std::ranges::none_of(F.Code.Lines, [](const sass::Line &L) {
        return L.Text.is("CALL") && L.Text.has("REL") &&
               L.Text.Operands.size() > 1 && !L.Text.Operands[0].isPredicate();
      }))
    return;
  std::set<uint64_t> Routines;
  for (const uint32_t Symbol : File.symbolsIn(F.Of.Section))
    Routines.insert(File.Symbols[Symbol].st_value);
  for (Constants &C : Copies)
    for (size_t At = 0; At + 1 < C.Words.size(); At += 2)
      if (C.Words[At] != 0 && Routines.contains(C.Words[At]) &&
          C.Words[At + 1] == 0)
        C.store(File, At, {static_cast<uint32_t>(M.place(C.Words[At]))});
}

/// Throws Error.
void replaceTable(CubinEditor &File, const StoredFunction &F,
                  const JumpTable &Old, const JumpTable &New,
                  std::vector<Constants> &Copies) {
  bool IsFound = false;
  for (Constants &C : Copies)
    if (const auto At = findTable(File, F, Old, C)) {
      IsFound = true;
      if (!C.store(File, *At, New.Targets))
        throw Error("this jump shares its table with another, so both need the "
                    "same targets");
    }
  if (!IsFound && Old.Targets != New.Targets)
    throw Error("this jump's table was not found among the constants, so its "
                "targets cannot move");
}

} // namespace

void moveJumpTables(CubinEditor &File, const EditedFunction &F,
                    const cubin::Moves &M,
                    std::vector<CubinEditor::Function> CalledBy,
                    std::vector<cubin::Attribute> &Attributes,
                    Messages &Problems) {
  std::map<uint32_t, JumpTable> Old;
  for (const cubin::Attribute &A : Attributes)
    if (A.Of == cubin::Attribute::JumpTables)
      for (const JumpTable &T : cubin::readJumpTables(A))
        Old[T.Branch] = T;
  // Before the link, each function has a bank of its own.
  if (File.Elf.Header.e_type == llvm::ELF::ET_REL)
    CalledBy.clear();
  CalledBy.push_back(F.Old.Of);
  std::vector<Constants> Copies = constantsOf(File, CalledBy);

  const sass::LabelTable Labels = sass::labelsOf(F.Code);
  std::vector<JumpTable> New;
  for (uint32_t Index = 0; Index < F.Code.Lines.size(); ++Index)
    try {
      const sass::Instruction &I = F.Code.Lines[Index].Text;
      const auto Was =
          M.Origins[Index] ? Old.find(*M.Origins[Index]) : Old.end();
      if (I.Targets.empty() && (Was == Old.end() || !I.is("BRX*")))
        continue;
      if (Was == Old.end() || (!I.Targets.empty() &&
                               Was->second.Targets.size() != I.Targets.size()))
        throw Error("a jump table can get other targets, but tables cannot be "
                    "added or change their length");
      JumpTable &T = New.emplace_back(Was->second);
      T.Branch = Index * Word::Bytes;
      for (size_t Entry = 0; Entry < T.Targets.size(); ++Entry)
        T.Targets[Entry] = I.Targets.empty()
                               ? M.place(T.Targets[Entry])
                               : Labels.at(I.Targets[Entry]) * Word::Bytes;
      replaceTable(File, F.Old, Was->second, T, Copies);
    } catch (const Error &Why) {
      Problems.add(F.Code.Lines[Index].Number, Messages::Error, Why.what());
    }
  moveRoutinePointers(File, F.Old, M, Copies);

  for (cubin::Attribute &A : Attributes)
    if (A.Of == cubin::Attribute::JumpTables)
      A.Words = cubin::writeJumpTables(std::exchange(New, {}));
}

} // namespace cf::rewrite
