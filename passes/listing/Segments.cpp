#include "passes/listing/Segments.h"

#include "isa/ptx/Scopes.h"
#include "passes/core/CallGraph.h"

using namespace llvm;

namespace cf::passes {
namespace {

using ptx::Statement;
using Ending = Segment::Ending;

class Segmenter {
public:
  Segmenter(StringRef Body, const MachineRecord &Record, const Module &M)
      : Body(Body), Record(Record), M(M), Code(ptx::parseStatements(Body)),
        Braces(Code) {
    for (auto [Index, Block] : enumerate(Record.Printed))
      PrintedByLabel[Block.Label] = Index;
  }

  SegmentedFunction run() {
    for (auto [Index, S] : enumerate(Code)) {
      if (S.Is == Statement::Kind::Note)
        readNote(S);
      else if (S.Is == Statement::Kind::Label)
        readLabel(Index);
      else if (S.Is == Statement::Kind::Instruction)
        readInstruction(Index);
    }
    if (Result.Segments.empty())
      open();
    link();
    return std::move(Result);
  }

private:
  /// How a segment ends, before labels are known.
  struct Exits {
    /// Indices of statements.
    std::vector<size_t> Labels;
    bool FallsThrough = true;
    uint32_t LastPrinted = 0;
  };

  void readNote(const Statement &S) {
    size_t Index = 0;
    if (StringRef(S.Name).getAsInteger(10, Index) ||
        Index >= Record.Notes.size())
      return;
    Note = Record.Notes[Index];
    if (!Note.IsInlinePtx)
      return;
    EndOfAsm = Body.find("// end inline asm", S.Offset);
    Place = {Note.AccessId ? Record.Accesses[Note.AccessId - 1].Asm : nullptr,
             0};
  }

  /// Call it once for each label and jump of inline PTX.
  SelectedId nextInlineId() {
    if (!Place.first)
      return NoSelected;
    const SelectedId New = Record.Selected.size() + Result.InlineIds.size();
    return Result.InlineIds.try_emplace({Place.first, Place.second++}, New)
        .first->second;
  }

  void readLabel(size_t Index) {
    const Statement &S = Code[Index];
    if (isDebugLabel(S.Name))
      return;
    if (Note.IsInlinePtx && S.Offset < EndOfAsm) {
      open().Origin = nextInlineId();
    } else if (auto Printed = PrintedByLabel.find(S.Name);
               Printed != PrintedByLabel.end()) {
      Note = {Printed->second, nullptr, false};
      open();
    } else {
      return;
    }
    SegmentByLabel[Index] = Result.Segments.size() - 1;
  }

  Segment &open() {
    bool StartsBlock = Ends.empty() || Ends.back().LastPrinted != Note.Block;
    Segment &Opened = Result.Segments.emplace_back();
    Opened.Printed = Note.Block;
    if (StartsBlock)
      Opened.Origin = Record.Printed[Note.Block].Origin;
    Ends.emplace_back().LastPrinted = Note.Block;
    IsOpen = true;
    return Opened;
  }

  void readInstruction(size_t Index) {
    if (!IsOpen) {
      bool AfterCut =
          !Ends.empty() && Result.Segments.back().Ends == Ending::Cut;
      open().Resumes = AfterCut;
    }
    Segment &Current = Result.Segments.back();
    Ends.back().LastPrinted = Note.Block;
    IsOpen = !readEnding(Index, Current, Ends.back());
    if (Note.IsInlinePtx && Code[Index].mnemonic() == "call" &&
        (!IsOpen || callsThroughRegister(Code[Index])))
      Result.Obstacle = "it has inline PTX with a 'call' in it";
    Current.Lines.push_back({std::move(Code[Index]), Note});
  }

  /// Such a call names a prototype or its targets behind its arguments.
  static bool callsThroughRegister(const Statement &Call) {
    return count_if(Call.splitOperands(),
                    [](StringRef Part) { return !Part.starts_with("("); }) > 1;
  }

  /// Returns whether the instruction ends its segment.
  bool readEnding(size_t Index, Segment &Current, Exits &End) {
    const Statement &S = Code[Index];
    if (ptx::isJump(S))
      readJump(Index, Current, End);
    else if (S.mnemonic() == "exit" ||
             (S.mnemonic() == "call" && readCall(S, Current)))
      Current.Ends = Ending::Cut;
    else
      return false;
    return true;
  }

  void readJump(size_t Index, Segment &Current, Exits &End) {
    const Statement &S = Code[Index];
    // Selection makes no negated guards. A negated one would mean that a pass
    // has swapped the two ways since.
    SelectedId Decision = NoSelected;
    if (Note.IsInlinePtx)
      Decision = nextInlineId();
    else if (!S.Guard.starts_with('!'))
      Decision = Record.Printed[Note.Block].Decision;

    End.FallsThrough = !S.Guard.empty();
    if (S.mnemonic() == "ret")
      Current.Ends = Ending::Return;
    else if (auto Labels = Braces.targetsOf(Index))
      End.Labels = std::move(*Labels);
    else
      Result.Obstacle = "its PTX branches to the unknown label " + S.Operands;
    if (End.FallsThrough || S.mnemonic() == "brx") {
      Current.Ends = Ending::Decision;
      Current.Decision = Decision;
    }
  }

  /// Returns whether the call leads to listed code.
  bool readCall(const Statement &S, Segment &Current) const {
    const StringRef Target = ptx::callTarget(S.Operands);
    if (Target.empty() || Target.starts_with("%"))
      return true;
    const GlobalValue *Named = M.getNamedValue(Target);
    const auto *Callee =
        Named ? dyn_cast_or_null<Function>(Named->getAliaseeObject()) : nullptr;
    if (!Callee || (Callee->isDeclarationForLinker() && !isImported(*Callee)))
      return false;
    Current.Callee = Callee;
    return true;
  }

  void link() {
    for (auto [Id, Current, End] : enumerate(Result.Segments, Ends)) {
      for (size_t Label : End.Labels) {
        auto Target = SegmentByLabel.find(Label);
        if (Target != SegmentByLabel.end())
          Current.Successors.push_back(Target->second);
        else if (!Result.Obstacle)
          Result.Obstacle =
              "its PTX branches to the unknown label " + Code[Label].Name;
      }
      if (!End.FallsThrough || Id + 1 == Result.Segments.size())
        continue;
      if (Result.Segments[Id + 1].Printed == End.LastPrinted ||
          Record.Printed[End.LastPrinted].HasSuccessors)
        Current.Successors.push_back(Id + 1);
    }
  }

  StringRef Body;
  const MachineRecord &Record;
  const Module &M;
  std::vector<Statement> Code;
  const ptx::Scopes Braces;
  StringMap<uint32_t> PrintedByLabel;
  DenseMap<size_t, SegmentId> SegmentByLabel;
  InstructionNote Note;
  /// If the note is of inline PTX: its next label or jump, and where it ends.
  InlinePlace Place;
  size_t EndOfAsm = 0;
  bool IsOpen = false;
  std::vector<Exits> Ends;
  SegmentedFunction Result;
};

} // namespace

bool isDebugLabel(StringRef Name) {
  return Name.starts_with("$L__tmp") || Name.starts_with("$L__func_");
}

SegmentedFunction cutIntoSegments(StringRef Body, const MachineRecord &Record,
                                  const Module &M) {
  return Segmenter(Body, Record, M).run();
}

} // namespace cf::passes
