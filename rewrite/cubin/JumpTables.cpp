// No relocation says where a table is, so it is found by its contents.

#include "rewrite/cubin/JumpTables.h"

#include "isa/sass/analysis/FlowGraph.h"

#include <set>

namespace cf::rewrite {
namespace {

using cubin::CubinEditor;
using cubin::JumpTable;

/// A copy of the constants that ptxas made for a function.
struct Constants {
  uint32_t Section = 0;
  uint64_t Offset = 0;
  /// As they were, with 1 for each word that has been taken for a table.
  std::vector<uint32_t> Words;
};

/// nvlink gives each kernel a copy of those of its callees.
std::vector<Constants> constantsOf(const CubinEditor &File,
                                   const CubinEditor::Function &F) {
  std::vector<Constants> Found;
  const auto Add = [&](uint32_t Section, uint64_t Offset, uint64_t Size) {
    const std::string_view All = File.Elf.Sections[Section].Bytes;
    const std::string_view Part =
        All.substr(std::min<uint64_t>(Offset, All.size()), Size);
    Found.push_back(
        {Section, Offset,
         cubin::readEntries<uint32_t>(Part.substr(0, Part.size() / 4 * 4))});
  };
  for (const uint32_t Section : File.partsOf(F.Section, ".nv.constant2"))
    Add(Section, 0, UINT64_MAX);
  for (uint32_t Index = 0; !F.IsKernel && Index < File.Symbols.size(); ++Index)
    if (const auto &S = File.Symbols[Index];
        File.nameOf(Index).starts_with(F.Name + ".const_opt.") &&
        S.st_shndx < File.Elf.Sections.size() &&
        File.Elf.Sections[S.st_shndx].Header.sh_info != F.Section)
      Add(S.st_shndx, S.st_value, S.st_size);
  return Found;
}

void storeWords(CubinEditor &File, Constants &C, size_t At,
                const std::vector<uint32_t> &Words) {
  const std::string_view Bytes = cubin::bytesOfEntries(Words);
  File.Elf.Sections[C.Section].Bytes.replace(C.Offset + At * sizeof(uint32_t),
                                             Bytes.size(), Bytes);
  std::fill_n(&C.Words[At], Words.size(), 1);
}

bool replaceTable(CubinEditor &File, std::vector<Constants> &Copies,
                  const std::vector<uint32_t> &Old,
                  const std::vector<uint32_t> &New) {
  bool IsFound = false;
  for (Constants &C : Copies)
    if (const auto Match = std::ranges::search(C.Words, Old); !Match.empty()) {
      storeWords(File, C, Match.begin() - C.Words.begin(), New);
      IsFound = true;
    }
  return IsFound || Old == New;
}

/// Without relocatable code, a pointer to a function is the place of a 64-bit
/// constant that has the offset of the kernel's copy of it.
void moveRoutinePointers(CubinEditor &File, const EditedFunction &F,
                         const cubin::Moves &M,
                         std::vector<Constants> &Copies) {
  if (std::ranges::none_of(F.Old.Code.Lines, [](const sass::Line &L) {
        return L.Text.is("CALL") && L.Text.has("REL") &&
               L.Text.Operands.size() > 1 && !L.Text.Operands[0].isPredicate();
      }))
    return;
  std::set<uint64_t> Routines;
  for (const uint32_t Symbol : File.symbolsIn(F.Old.Of.Section))
    Routines.insert(File.Symbols[Symbol].st_value);
  for (Constants &C : Copies)
    for (size_t At = 0; At + 1 < C.Words.size(); At += 2)
      if (Routines.contains(C.Words[At]) && C.Words[At + 1] == 0)
        storeWords(File, C, At, {static_cast<uint32_t>(M.place(C.Words[At]))});
}

} // namespace

void moveJumpTables(CubinEditor &File, const EditedFunction &F,
                    const cubin::Moves &M,
                    std::vector<cubin::Attribute> &Attributes,
                    Messages &Problems) {
  std::map<uint32_t, JumpTable> Old;
  for (const cubin::Attribute &A : Attributes)
    if (A.Of == cubin::Attribute::JumpTables)
      for (const JumpTable &T : cubin::readJumpTables(A))
        Old[T.Branch] = T;

  const sass::LabelTable Labels = sass::labelsOf(F.Code);
  std::vector<JumpTable> New;
  // The longest first, since one may be a part of another.
  std::multimap<size_t, std::pair<const JumpTable *, size_t>, std::greater<>>
      BySize;
  for (uint32_t Index = 0; Index < F.Code.Lines.size(); ++Index) {
    const sass::Line &L = F.Code.Lines[Index];
    const auto Was = M.Origins[Index] ? Old.find(*M.Origins[Index]) : Old.end();
    if (L.Text.Targets.empty() && (Was == Old.end() || !L.Text.is("BRX*")))
      continue;
    if (Was == Old.end() ||
        (!L.Text.Targets.empty() &&
         Was->second.Targets.size() != L.Text.Targets.size())) {
      Problems.add(L.Number, Messages::Error,
                   "a jump table can get other targets, but tables cannot be "
                   "added or change their length");
      continue;
    }
    JumpTable &T = New.emplace_back(Was->second);
    T.Branch = Index * sass::Word::Bytes;
    for (size_t Entry = 0; Entry < T.Targets.size(); ++Entry)
      T.Targets[Entry] =
          L.Text.Targets.empty()
              ? M.place(T.Targets[Entry])
              : Labels.at(L.Text.Targets[Entry]) * sass::Word::Bytes;
    BySize.emplace(T.Targets.size(), std::pair(&Was->second, New.size() - 1));
  }
  std::vector<Constants> Copies = constantsOf(File, F.Old.Of);
  for (const auto &[Size, Pair] : BySize)
    if (!replaceTable(File, Copies, Pair.first->Targets,
                      New[Pair.second].Targets))
      Problems.add(
          F.Code.Lines[New[Pair.second].Branch / sass::Word::Bytes].Number,
          Messages::Error,
          "this jump's table is not among the function's constants, so its "
          "targets cannot move");
  moveRoutinePointers(File, F, M, Copies);

  for (cubin::Attribute &A : Attributes)
    if (A.Of == cubin::Attribute::JumpTables)
      A.Words = cubin::writeJumpTables(std::exchange(New, {}));
}

} // namespace cf::rewrite
