#include "passes/lifting/LiftedFlow.h"

#include "isa/ptx/AccessSites.h"
#include "passes/core/CallGraph.h"
#include "passes/core/Debug.h"
#include "passes/core/Fusion.h"
#include "passes/core/InlinePtx.h"
#include "passes/lifting/SharedNames.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <fmt/format.h>

using namespace llvm;

namespace cf::passes {
namespace {

Statistic NumCutStatements("lifting", "asm statements cut at their jumps");

constexpr StringLiteral DeclarationsMark = "// cf.declares\n";
constexpr StringLiteral AccessesAttribute = "cf-accesses-before";

/// Text as the IR spells inline PTX.
std::string asTemplate(StringRef Text) {
  std::string Template;
  while (!Text.empty()) {
    if (Text.consume_front(AsmText::OperandPrefix)) {
      Template += '$';
      continue;
    }
    Template.append(Text.front() == '$' ? 2 : 1, Text.front());
    Text = Text.drop_front();
  }
  return Template;
}

std::string operandNumbered(size_t Number) {
  return (AsmText::OperandPrefix + Twine(Number)).str();
}

std::string lineOf(const ptx::Statement &S) {
  switch (S.Is) {
  case ptx::Statement::Kind::OpenScope:
    return "{\n";
  case ptx::Statement::Kind::CloseScope:
    return "}\n";
  case ptx::Statement::Kind::Note:
    return "";
  default:
    return (S.Name.empty() || S.Is == ptx::Statement::Kind::Instruction
                ? ""
                : S.Name + ": ") +
           (S.Guard.empty() ? "" : "@" + S.Guard + " ") + S.Opcode + " " +
           S.Operands + ";\n";
  }
}

CallInst *addAsm(IRBuilderBase &Builder, StringRef Text, Type *Result,
                 ArrayRef<Value *> Inputs, StringRef Constraints) {
  SmallVector<Type *> Types;
  for (const Value *Input : Inputs)
    Types.push_back(Input->getType());
  return Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Result, Types, false), asTemplate(Text),
                     Constraints, /*hasSideEffects=*/true),
      Inputs);
}

/// A slot outside the entry block would be allocated at run time.
void moveStackSlotsFirst(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  const BasicBlock::iterator Code = Entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : make_early_inc_range(make_range(Code, Entry.end())))
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
      Slot->moveBefore(Code);
}

/// Selection fuses within a block, and the back end then sinks a product that
/// only later blocks use to them, where ptxas may fuse it. Neither may change
/// when the block is cut at Cuts.
void keepFusion(BasicBlock &Block, ArrayRef<CallBase *> Cuts, bool Everywhere) {
  if (Block.getParent()->hasOptNone())
    return;
  if (any_of(Cuts, [](CallBase *Cut) { return standsBetweenFused(*Cut); }))
    fuseMultiplyAdds(Block, Everywhere);
  if (Cuts.back()->isTerminator())
    return;
  for (Instruction &I : make_early_inc_range(reverse(Block)))
    if ((I.getOpcode() == Instruction::FMul || isa<UnaryOperator>(I)) &&
        I.comesBefore(Cuts.back()) && all_of(I.users(), [&](const User *U) {
          const auto *By = cast<Instruction>(U);
          return By->getParent() != &Block ||
                 (By->getOpcode() == Instruction::FNeg &&
                  Cuts.back()->comesBefore(By));
        }))
      I.moveAfter(Cuts.back());
}

class Lifter {
public:
  Lifter(Function &F, AsmText &Text)
      : F(F), Text(Text), Names(shareNames(Text)), Builder(F.getContext()) {}

  LiftedFlow run(bool FusesEverywhere) {
    moveStackSlotsFirst(F);
    MapVector<BasicBlock *, SmallVector<CallBase *, 2>> Cuts;
    for (const AsmStatement &Own : Text.Statements)
      if (Own.IsCut)
        Cuts[Own.Call->getParent()].push_back(Own.Call);
    SmallVector<Instruction *> Ends;
    for (auto &[Block, Calls] : Cuts) {
      keepFusion(*Block, Calls, FusesEverywhere);
      Ends.push_back(Block->getTerminator());
    }

    // Last first, so that an instruction changes its block only a few times.
    for (size_t Index = Text.Statements.size(); Index-- > 0;)
      if (const AsmStatement &Own = Text.Statements[Index]; Own.IsCut)
        cut(Own);
      else if (Names.IsChanged[Index])
        respell(Own);
    for (const Jump &Each : Jumps)
      connect(Each);
    for (auto [Block, End] : zip_equal(Cuts.keys(), Ends))
      Result.Tails.emplace_back(Block, End->getParent());
    Builder.SetInsertPoint(F.front().getFirstNonPHIOrDbgOrAlloca());
    addAsm(Builder, (DeclarationsMark + Names.Declarations).str(),
           Builder.getVoidTy(), {}, "");
    for (const AsmStatement &Own : Text.Statements)
      if (Own.IsCut)
        Own.Call->eraseFromParent();
    return std::move(Result);
  }

private:
  struct Jump {
    InlinePlace Place;
    size_t Index;
    /// Leads to what follows, until all labels have their blocks.
    BranchInst *Placeholder;
    Value *Guard;
    Value *Entry;
  };

  void respell(const AsmStatement &Own) const {
    std::string Lines;
    for (size_t Index = Own.First; Index < Own.End; ++Index)
      if (!Names.IsDropped[Index])
        Lines += lineOf(Text.Code[Index]);
    const auto *Old = cast<InlineAsm>(Own.Call->getCalledOperand());
    Own.Call->setCalledOperand(
        InlineAsm::get(Old->getFunctionType(), asTemplate(Lines),
                       Old->getConstraintString(), Old->hasSideEffects()));
  }

  CallInst *addPiece(StringRef Lines, Type *Gives,
                     ArrayRef<Value *> Inputs = {},
                     StringRef Constraints = "") {
    CallInst *Piece = addAsm(Builder, Lines, Gives, Inputs, Constraints);
    AttrBuilder Attributes(F.getContext(), Cut->getAttributes().getFnAttrs());
    for (Attribute::AttrKind Broken : {Attribute::Memory, Attribute::NoSync})
      Attributes.removeAttribute(Broken);
    Piece->setAttributes(AttributeList::get(
        F.getContext(), AttributeList::FunctionIndex, Attributes));
    Piece->copyMetadata(*Cut, {LLVMContext::MD_dbg});
    return Piece;
  }

  /// Moves the inputs into their registers, or the results out of theirs.
  Value *moveOperands(const AsmStatement &Own, bool AreInputs) {
    std::string Lines;
    SmallVector<std::string> Constraints;
    SmallVector<Value *> Inputs;
    for (const auto &[Name, Class, Input] : Own.Held) {
      if (AreInputs != (Input != nullptr))
        continue;
      const std::string Operand = operandNumbered(Constraints.size());
      Lines += fmt::format("mov.{} {}, {};\n", registerType(Class).str(),
                           Input ? Name : Operand, Input ? Operand : Name);
      Constraints.push_back(std::string(Input ? "" : "=") + Class);
      if (Input)
        Inputs.push_back(Input);
    }
    if (Lines.empty())
      return nullptr;
    return addPiece(Lines, AreInputs ? Builder.getVoidTy() : Cut->getType(),
                    Inputs, join(Constraints, ","));
  }

  Value *fetch(StringRef Operand, Type *T, char Class) {
    return addPiece(fmt::format("mov.{} {}, {};", registerType(Class).str(),
                                operandNumbered(0), Operand.str()),
                    T, {}, std::string("=") + Class);
  }

  /// Ends the block before the statement, and returns its branch to the next.
  BranchInst *endBlock(const Twine &Name) {
    BasicBlock *Head = Cut->getParent();
    Head->splitBasicBlock(Cut, Name);
    Builder.SetInsertPoint(Cut);
    return cast<BranchInst>(Head->getTerminator());
  }

  void cut(const AsmStatement &Own) {
    ++NumCutStatements;
    Cut = Own.Call;
    Builder.SetInsertPoint(Cut);
    moveOperands(Own, /*AreInputs=*/true);

    std::string Lines;
    unsigned Accesses = 0;
    unsigned EarlierAccesses = 0;
    auto EndPiece = [&] {
      if (!Lines.empty())
        addPiece(std::exchange(Lines, ""), Builder.getVoidTy())
            ->addFnAttr(Attribute::get(F.getContext(), AccessesAttribute,
                                       utostr(EarlierAccesses)));
      EarlierAccesses = Accesses;
    };
    InlinePlace Place(Cut, 0);
    bool FollowsJump = false;
    for (size_t Index = Own.First; Index < Own.End; ++Index) {
      const ptx::Statement &S = Text.Code[Index];
      if (Names.IsDropped[Index])
        continue;
      if (partsPieces(S))
        EndPiece();
      if (S.Is == ptx::Statement::Kind::Label) {
        if (!FollowsJump || Cut->getPrevNode())
          endBlock(S.Name);
        Blocks[Index] = Cut->getParent();
        Result.Labels.emplace_back(Place, Cut->getParent());
      } else if (ptx::isJump(S)) {
        addJump(Place, Index);
      } else {
        Lines += lineOf(S);
        Accesses += ptx::accessesOf(S).size();
        if (S.Opcode == ".pragma" && StringRef(S.Operands).contains("nounroll"))
          StaysRolled.insert(Cut->getParent());
        if (partsPieces(S))
          EndPiece();
        continue;
      }
      FollowsJump = ptx::isJump(S);
      ++Place.second;
    }
    EndPiece();
    if (Value *Results = moveOperands(Own, /*AreInputs=*/false))
      Cut->replaceAllUsesWith(Results);
    if (auto *Goto = dyn_cast<CallBrInst>(Cut))
      leaveGoto(Own, *Goto);
  }

  void addJump(InlinePlace Place, size_t Index) {
    const ptx::Statement &S = Text.Code[Index];
    Value *Guard = nullptr;
    if (StringRef Name = S.Guard; !Name.empty())
      Guard = fetch(Name.ltrim('!'), Builder.getInt1Ty(), 'b');
    Value *Entry = nullptr;
    if (S.mnemonic() == "brx")
      Entry = fetch(S.splitOperands().front(), Builder.getInt32Ty(), 'r');
    Jumps.push_back({Place, Index, endBlock("asm.next"), Guard, Entry});
  }

  /// Gives each label of the goto a block that brings its values along.
  void leaveGoto(const AsmStatement &Own, CallBrInst &Goto) {
    BasicBlock *Last = Goto.getParent();
    for (size_t Index : seq(Own.First, Own.End))
      for (size_t Label : Text.Targets.lookup(Index)) {
        BasicBlock *Target = Text.Gotos.lookup(Label);
        if (!Target || Blocks.contains(Label))
          continue;
        Blocks[Label] = BasicBlock::Create(F.getContext(), "goto", &F, Target);
        BranchInst::Create(Target, Blocks[Label]);
        for (PHINode &Phi : Target->phis())
          Phi.addIncoming(Phi.getIncomingValueForBlock(Last), Blocks[Label]);
      }
    for (BasicBlock *Target : Goto.getIndirectDests())
      Target->removePredecessor(Last, /*KeepOneInputPHIs=*/true);
    Builder.CreateBr(Goto.getDefaultDest());
  }

  void connect(const Jump &Each) {
    const ptx::Statement &S = Text.Code[Each.Index];
    BasicBlock *Next = Each.Placeholder->getSuccessor(0);
    const bool IsNegated = S.Guard.starts_with('!');
    LiftedFlow::Decision Made{Each.Place};
    SmallVector<BasicBlock *, 2> Targets;
    for (size_t Label : Text.Targets.lookup(Each.Index))
      Made.Ways.push_back(Targets.emplace_back(Blocks.at(Label)));
    if (Each.Guard)
      Made.Ways.push_back(Next);

    Builder.SetInsertPoint(Each.Placeholder);
    if (Each.Entry) {
      Made.Branch = addTable(Each, IsNegated, Targets, *Next);
    } else if (!Each.Guard) {
      Made.Branch = Targets.empty()
                        ? static_cast<Instruction *>(Builder.CreateRetVoid())
                        : Builder.CreateBr(Targets.front());
    } else {
      if (Targets.empty()) {
        Made.Return = Targets.emplace_back(
            BasicBlock::Create(F.getContext(), "asm.ret", &F, Next));
        ReturnInst::Create(F.getContext(), Targets.front());
      }
      Made.Branch =
          Builder.CreateCondBr(Each.Guard, IsNegated ? Next : Targets.front(),
                               IsNegated ? Targets.front() : Next);
    }
    Each.Placeholder->eraseFromParent();

    // The back end writes the pragma again, ahead of the hooks.
    if (any_of(Targets, [&](auto *To) { return StaysRolled.contains(To); }))
      Made.Branch->setMetadata(
          LLVMContext::MD_loop,
          makePostTransformationMetadata(
              F.getContext(), nullptr, {},
              MDNode::get(
                  F.getContext(),
                  MDString::get(F.getContext(), "llvm.loop.unroll.disable"))));
    if (Each.Guard || Each.Entry)
      Result.Decisions.push_back(std::move(Made));
  }

  SwitchInst *addTable(const Jump &Each, bool IsNegated,
                       ArrayRef<BasicBlock *> Targets, BasicBlock &Next) {
    Value *Entry = Each.Entry;
    if (Value *None = Builder.getInt32(Targets.size()); Each.Guard)
      Entry = Builder.CreateSelect(Each.Guard, IsNegated ? None : Entry,
                                   IsNegated ? Entry : None);
    SwitchInst *Table =
        Builder.CreateSwitch(Entry, Each.Guard ? &Next : Targets.back());
    for (auto [Number, Target] : enumerate(Targets))
      if (Target != Table->getDefaultDest())
        Table->addCase(Builder.getInt32(Number), Target);
    return Table;
  }

  Function &F;
  const AsmText &Text;
  const SharedNames Names;
  IRBuilder<> Builder;
  /// The statement that is being cut. Its pieces go before it.
  CallBase *Cut = nullptr;
  /// The block of each label, by its place in the code.
  DenseMap<size_t, BasicBlock *> Blocks;
  SmallPtrSet<const BasicBlock *, 4> StaysRolled;
  std::vector<Jump> Jumps;
  LiftedFlow Result;
};

} // namespace

Expected<LiftedFlow> liftInlineFlow(Function &F, bool FusesEverywhere) {
  Expected<AsmText> Text = readAsmText(F);
  if (!Text)
    return Text.takeError();
  return Text->Statements.empty() ? LiftedFlow()
                                  : Lifter(F, *Text).run(FusesEverywhere);
}

unsigned accessesBefore(const CallBase &Piece) {
  unsigned Count = 0;
  if (Attribute Tag = Piece.getAttributes().getFnAttr(AccessesAttribute);
      Tag.isValid())
    to_integer(Tag.getValueAsString(), Count);
  return Count;
}

bool declaresForPieces(const Instruction &I) {
  return inlinePtxOf(I).starts_with(DeclarationsMark);
}

void gatherDeclarations(Function &Twin) {
  const SmallVector<CallBase *> Copies = findCalls(Twin, declaresForPieces);
  if (Copies.empty())
    return;
  Copies.front()->moveBefore(Twin.front().begin());
  for (CallBase *Other : drop_begin(Copies))
    Other->eraseFromParent();
}

} // namespace cf::passes
