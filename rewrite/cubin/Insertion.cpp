#include "rewrite/cubin/Insertion.h"

#include "isa/sass/analysis/FlowGraph.h"
#include "rewrite/cubin/HazardMessages.h"
#include "rewrite/cubin/JumpTables.h"
#include "rewrite/cubin/Resources.h"
#include "rewrite/cubin/StaleTwins.h"

namespace cf::rewrite {
namespace {

using cubin::Attribute;
using cubin::CubinEditor;
using sass::Word;

/// A place goes with its label, or else with the first instruction from there
/// on that is left.
cubin::Moves movesOf(const EditedFunction &F) {
  cubin::Moves M;
  const size_t OldCount = F.Old.Words.size();
  std::vector<std::optional<uint32_t>> Destinations(OldCount);
  for (uint32_t Index = 0; Index < F.Origins.size(); ++Index) {
    M.Origins.emplace_back();
    if (const auto Origin = F.Origins[Index]) {
      M.Origins.back() = *Origin * Word::Bytes;
      Destinations[*Origin] = Index;
    }
  }
  const sass::LabelTable Labels = sass::labelsOf(F.Code);
  M.Places.resize(OldCount + 1, F.Words.size() * Word::Bytes);
  for (size_t Index = OldCount; Index-- != 0;) {
    for (const std::string &Label : F.Old.Code.Lines[Index].Labels)
      if (const auto Found = Labels.find(Label); Found != Labels.end())
        Destinations[Index] = Found->second;
    M.Places[Index] = Destinations[Index] ? *Destinations[Index] * Word::Bytes
                                          : M.Places[Index + 1];
  }
  M.Places[0] = 0;
  return M;
}

/// An entry stays while its instruction does, and has the same mnemonic.
void moveOffsetLists(const EditedFunction &F,
                     std::vector<Attribute> &Attributes) {
  std::map<uint32_t, uint32_t> Destinations;
  std::vector<uint32_t> Exits;
  for (uint32_t Index = 0; Index < F.Origins.size(); ++Index) {
    const sass::Instruction &I = F.Code.Lines[Index].Text;
    if (const auto Origin = F.Origins[Index];
        Origin && F.Old.Code.Lines[*Origin].Text.mnemonic() == I.mnemonic())
      Destinations[*Origin * Word::Bytes] = Index * Word::Bytes;
    if (I.is("EXIT"))
      Exits.push_back(Index * Word::Bytes);
  }
  const auto Masks =
      std::ranges::find(Attributes, Attribute::GroupMasks, &Attribute::Of);
  for (Attribute &A : Attributes) {
    const cubin::OffsetList *List = cubin::offsetListOf(A);
    if (!List)
      continue;
    checkFormat(A.Words.size() % List->WordsPerEntry == 0,
                "a cubin lists instructions in a way that is not known");
    const bool HasMasks = A.Of == Attribute::GroupInstructions &&
                          Masks != Attributes.end() &&
                          Masks->Words.size() == A.Words.size();
    // The old entries' starts, by their new offsets.
    std::multimap<uint32_t, size_t> Kept;
    for (size_t At = 0; At < A.Words.size(); At += List->WordsPerEntry)
      if (const auto Found = Destinations.find(A.Words[At + List->OffsetAt]);
          Found != Destinations.end())
        Kept.emplace(Found->second, At);
    const std::vector<uint32_t> Old = std::exchange(A.Words, {});
    const auto OldMasks =
        HasMasks ? std::exchange(Masks->Words, {}) : std::vector<uint32_t>();
    for (const auto &[Offset, At] : Kept) {
      A.Words.insert(A.Words.end(), &Old[At], &Old[At] + List->WordsPerEntry);
      A.Words[A.Words.size() - List->WordsPerEntry + List->OffsetAt] = Offset;
      if (HasMasks)
        Masks->Words.push_back(OldMasks[At]);
    }
    if (A.Of == Attribute::Exits)
      A.Words = Exits;
  }
  if (!Exits.empty() &&
      std::ranges::count(Attributes, Attribute::Exits, &Attribute::Of) == 0)
    Attributes.push_back({Attribute::List, Attribute::Exits, 0, Exits});
}

class CubinInserter {
public:
  CubinInserter(const std::string &Bytes, Messages &Problems)
      : File(Bytes), CallGraph(Bytes, File), Problems(Problems) {}

  void add(const EditedFunction &F) try {
    const CubinEditor::Function &Of = F.Old.Of;
    cubin::Moves M = movesOf(F);
    for (size_t Index = 0;
         Index < F.Old.Words.size() && !F.Old.WhyFixed.empty(); ++Index)
      if (M.Places[Index] != Index * Word::Bytes)
        throw Error("instructions of this function can be changed but not "
                    "moved, since " +
                    F.Old.WhyFixed);
    if (!Of.IsKernel && File.Elf.Header.e_type == llvm::ELF::ET_REL &&
        hasListing(File))
      throw Error(
          "twins in other files would go on calling their old copy of this "
          "function; "
          "insert it into the linked program, or build with --cf-plain");

    std::vector<Attribute> Attributes = File.attributes(Of);
    moveOffsetLists(F, Attributes);
    const std::vector<CubinEditor::Function> CalledBy = CallGraph.of(Of.Symbol);
    moveJumpTables(File, F, M, CalledBy, Attributes, Problems);
    std::erase_if(Attributes, [](const Attribute &A) {
      return A.Is == Attribute::List && A.Words.empty();
    });
    File.setAttributes(Of, Attributes);
    const auto Registers = File.registers(Of);
    reserveResources(File, F, CalledBy);
    File.Elf.Sections[Of.Section].Bytes = sass::encode(F.Words);
    File.setRelocations(Of.Section, F.Relocations);

    Moved[Of.Section] = std::move(M);
    Affected.insert(Of.Name);
    for (const CubinEditor::Function &Caller : CalledBy)
      Affected.insert(Caller.Name);
    Result.Changes.push_back({Of.Name,
                              {F.Old.Words.size(), F.Words.size()},
                              {Registers, File.registers(Of)}});
  } catch (const FormatError &) {
    throw;
  } catch (const Error &Why) {
    Problems.add(F.Number, Messages::Error, Why.what());
  }

  Inserted finish() {
    if (Moved.empty() || Problems.Errors != 0)
      return {};
    cubin::followMoves(File, Moved);
    std::ranges::copy(retireTwins(File, Affected),
                      std::back_inserter(Result.Uncounted));
    Result.Bytes = File.write();
    return std::move(Result);
  }

  CubinEditor File;

private:
  Callers CallGraph;
  Messages &Problems;
  cubin::MovesOfCubin Moved;
  /// The edited functions, and all that can call them.
  std::set<std::string> Affected;
  Inserted Result;
};

} // namespace

Inserted insert(const std::string &Cubin, std::span<const FunctionText> Texts,
                sass::Assembler &Tool, bool NotesBankConflicts,
                Messages &Problems) {
  CubinInserter Inserter(Cubin, Problems);
  const CubinEditor &File = Inserter.File;
  std::map<std::string, const CubinEditor::Function *> ByName;
  for (const CubinEditor::Function &F : File.functions())
    ByName.emplace(sass::escapeName(F.UniqueName), &F);
  std::vector<CubinEditor::Function> Wanted;
  for (const FunctionText &Text : Texts)
    Wanted.push_back(*ByName.at(Text.Name));

  for (const auto Batch : inBatches(File, Wanted)) {
    const std::span Own =
        Texts.subspan(Batch.data() - Wanted.data(), Batch.size());
    const size_t Before = Problems.Errors;
    std::vector<sass::Function> Read;
    for (const FunctionText &Text : Own)
      Read.push_back(readFunction(Text, Problems));
    if (Problems.Errors != Before || Problems.isFull())
      continue;
    const std::vector<StoredFunction> Old = extract(File, Batch, Tool);
    std::vector<EditedFunction> Edited;
    Edited.reserve(Own.size());
    for (size_t Index = 0; Index < Own.size(); ++Index)
      Edited.push_back({Old[Index], std::move(Read[Index]), Own[Index].Number});
    assemble(File, Edited, Tool, Problems);
    if (Problems.Errors != Before)
      continue;
    for (const EditedFunction &F : Edited) {
      if (F.IsChanged)
        Inserter.add(F);
      if (NotesBankConflicts)
        for (auto &[Index, Text] : describeBankConflicts(F.Code, Tool))
          Problems.add(F.Code.Lines[Index].Number, Messages::Note,
                       std::move(Text));
    }
  }
  return Inserter.finish();
}

Inserted insert(const std::string &Cubin,
                std::span<const EditedFunction> Edited, Messages &Problems) {
  CubinInserter Inserter(Cubin, Problems);
  for (const EditedFunction &F : Edited)
    if (F.IsChanged)
      Inserter.add(F);
  return Inserter.finish();
}

} // namespace cf::rewrite
