// No relocation says where a table is, so it is found by its contents, and
// by the load that leads to its jump.

#include "rewrite/cubin/JumpTables.h"

#include "isa/sass/analysis/Effects.h"
#include "isa/sass/analysis/FlowGraph.h"

#include <ranges>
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

using Relocations = std::vector<CubinEditor::Relocation>;

/// The offset in the load of a constant that a jump's register comes from,
/// looking back along the lines.
std::optional<int64_t> loadedFrom(const CubinEditor &File,
                                  const sass::Function &F,
                                  const Relocations &Relocated,
                                  uint32_t Branch) {
  constexpr uint32_t Reach = 1000;
  const auto SourcesOf = [](const sass::Instruction &I) {
    sass::Effects E(I);
    std::erase_if(E.Reads, [](const sass::Access &A) {
      return A.Operand == sass::Access::OfGuard;
    });
    return sass::setOf(E.Reads);
  };
  sass::RegisterSet Wanted = SourcesOf(F.Lines[Branch].Text);
  for (uint32_t Index = Branch; Index-- > Branch - std::min(Branch, Reach);) {
    const sass::Instruction &I = F.Lines[Index].Text;
    const sass::RegisterSet Written = sass::setOf(sass::Effects(I).Writes);
    if ((Written & Wanted).none())
      continue;
    // What lies between a register's spill and its reload only borrows it.
    if (const auto Before =
            std::views::reverse(std::span(F.Lines).first(Index));
        I.is("LDL"))
      if (const auto Spill = std::ranges::find_if(
              Before,
              [&](const sass::Line &L) {
                return L.Text.is("STL") &&
                       L.Text.Operands[0].Text == I.Operands[1].Text &&
                       L.Text.Operands[1].Text == I.Operands[0].Text;
              });
          Spill != Before.end()) {
        Index -= Spill - Before.begin() + 1;
        continue;
      }
    Wanted = (Wanted & ~Written) | SourcesOf(I);
    if (!I.Operands.back().isConstant())
      continue;
    const int64_t Offset = I.Operands.back().Atoms.back().Value;
    const auto R =
        std::ranges::lower_bound(Relocated, uint64_t{Index} * Word::Bytes, {},
                                 &CubinEditor::Relocation::Offset);
    if (R != Relocated.end() && R->Offset / Word::Bytes == Index)
      return Offset + static_cast<int64_t>(File.Symbols[R->Symbol].st_value) +
             R->Addend.value_or(0);
    return I.Operands.back().Atoms[1].Value == 2 ? std::optional(Offset)
                                                 : std::nullopt;
  }
  return std::nullopt;
}

struct OldTable {
  JumpTable Is;
  std::optional<int64_t> Offset;
};

/// The word at which a table starts.
std::optional<size_t> findTable(const OldTable &T, const Constants &C) {
  // Relocatable code moves an index by this much, to use a signed offset in
  // full.
  constexpr int64_t Bias = 0x8000;
  for (const int64_t Added : {int64_t{0}, Bias})
    if (const int64_t Start = T.Offset.value_or(-2 * Bias) + Added;
        Start >= 0 && Start < 2 * Bias && C.holds(Start / 4, T.Is.Targets))
      return Start / 4;
  const auto Match = std::ranges::search(C.Words, T.Is.Targets);
  if (Match.empty() ||
      !std::ranges::search(std::span(Match.begin() + 1, C.Words.end()),
                           T.Is.Targets)
           .empty())
    return std::nullopt;
  return Match.begin() - C.Words.begin();
}

/// A jump's table is the one that it loads from. Jumps look alike, so their
/// origins count only where no load tells.
const OldTable &tableOf(const std::vector<OldTable> &Tables,
                        std::optional<int64_t> Offset,
                        std::optional<uint32_t> Origin) {
  for (const OldTable &T : Tables)
    if (Offset ? T.Offset == Offset
               : T.Is.Branch == Origin && (!T.Offset || Tables.size() == 1))
      return T;
  throw Error("this jump must load its target from one of the function's "
              "tables, as the compiler's do; tables cannot be added");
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
void replaceTable(CubinEditor &File, const OldTable &Old, const JumpTable &New,
                  std::vector<Constants> &Copies) {
  bool IsFound = false;
  for (Constants &C : Copies)
    if (const auto At = findTable(Old, C)) {
      IsFound = true;
      if (!C.store(File, *At, New.Targets))
        throw Error("this jump shares its table with another, so both need the "
                    "same targets");
    }
  if (!IsFound && Old.Is.Targets != New.Targets)
    throw Error("this jump's table was not found among the constants, so its "
                "targets cannot move");
}

} // namespace

void moveJumpTables(CubinEditor &File, const EditedFunction &F,
                    const cubin::Moves &M,
                    std::vector<CubinEditor::Function> CalledBy,
                    std::vector<cubin::Attribute> &Attributes,
                    Messages &Problems) {
  const Relocations Before = File.relocations(F.Old.Of.Section);
  std::vector<OldTable> Old;
  for (const cubin::Attribute &A : Attributes)
    if (A.Of == cubin::Attribute::JumpTables)
      for (const JumpTable &T : cubin::readJumpTables(A))
        Old.push_back(
            {T, loadedFrom(File, F.Old.Code, Before, T.Branch / Word::Bytes)});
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
      if (!I.is("BRX*") || (Old.empty() && I.Targets.empty()))
        continue;
      const OldTable &Was =
          tableOf(Old, loadedFrom(File, F.Code, F.Relocations, Index),
                  M.Origins[Index]);
      if (!I.Targets.empty() && Was.Is.Targets.size() != I.Targets.size())
        throw Error(
            "a jump table can get other targets, but not another length");
      JumpTable &T = New.emplace_back(Was.Is);
      T.Branch = Index * Word::Bytes;
      for (size_t Entry = 0; Entry < T.Targets.size(); ++Entry)
        T.Targets[Entry] = I.Targets.empty()
                               ? M.place(T.Targets[Entry])
                               : Labels.at(I.Targets[Entry]) * Word::Bytes;
      replaceTable(File, Was, T, Copies);
    } catch (const Error &Why) {
      Problems.add(F.Code.Lines[Index].Number, Messages::Error, Why.what());
    }
  moveRoutinePointers(File, F.Old, M, Copies);

  for (cubin::Attribute &A : Attributes)
    if (A.Of == cubin::Attribute::JumpTables)
      A.Words = cubin::writeJumpTables(std::exchange(New, {}));
}

} // namespace cf::rewrite
