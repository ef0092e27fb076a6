#include "passes/codegen/MachineObserver.h"

#include "isa/ptx/Statements.h"
#include "passes/core/InlinePtx.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCStreamer.h"

using namespace llvm;

namespace cf::passes {
namespace {

/// The conditional branch or jump table that ends Block, if any.
const MachineInstr *deciderOf(const MachineBasicBlock &Block) {
  const MachineInstr *Found = nullptr;
  for (const MachineInstr &MI : Block.terminators())
    if (MI.isConditionalBranch() || MI.isIndirectBranch())
      Found = &MI;
  return Found;
}

unsigned conditionOf(const MachineInstr &Decider) {
  for (const MachineOperand &Operand : Decider.operands())
    if (Operand.isReg())
      return Operand.getReg();
  return 0;
}

SmallVector<const MachineBasicBlock *, 2>
targetsOf(const MachineBasicBlock &Block) {
  SmallVector<const MachineBasicBlock *, 2> Targets;
  bool FallsThrough = true;
  for (const MachineInstr &MI : Block.terminators()) {
    for (const MachineOperand &Operand : MI.operands())
      if (Operand.isMBB())
        Targets.push_back(Operand.getMBB());
    FallsThrough = MI.isConditionalBranch();
  }
  const MachineBasicBlock *Next = Block.getNextNode();
  if (FallsThrough && Next && Block.isSuccessor(Next))
    Targets.push_back(Next);
  return Targets;
}

/// The asm statements that only their order tells apart, last first.
using AsmKey = std::tuple<const BasicBlock *, StringRef, const DILocation *>;
using AsmCalls = DenseMap<AsmKey, SmallVector<const CallBase *, 1>>;

AsmCalls findAsmCalls(const Function &F) {
  AsmCalls Calls;
  for (const BasicBlock &Block : F)
    for (const Instruction &I : reverse(Block))
      if (StringRef Text = inlinePtxOf(I); !Text.empty())
        Calls[{&Block, Text, I.getDebugLoc().get()}].push_back(
            cast<CallBase>(&I));
  return Calls;
}

/// Numbers inline PTX and, with AlsoLoads, the accesses that do not name their
/// pointer. The number is a heap allocation marker, which only CodeView reads,
/// and which copies keep.
void recordAccesses(MachineFunction &MF, bool AlsoLoads,
                    std::vector<SelectedAccess> &Accesses) {
  LLVMContext &Context = MF.getFunction().getContext();
  AsmCalls Unpaired = findAsmCalls(MF.getFunction());
  for (MachineBasicBlock &Block : MF)
    for (MachineInstr &MI : Block) {
      StringRef Name =
          AlsoLoads ? MF.getSubtarget().getInstrInfo()->getName(MI.getOpcode())
                    : "";
      if (!MI.isInlineAsm() && !Name.starts_with("LD_GLOBAL_NC") &&
          !Name.starts_with("LDU") && !Name.starts_with("CP_ASYNC"))
        continue;
      SelectedAccess &Made = Accesses.emplace_back(
          SelectedAccess{Block.getBasicBlock(), MI.getDebugLoc().get()});
      if (MI.isInlineAsm())
        if (auto &Same = Unpaired[{
                Made.Block,
                MI.getOperand(InlineAsm::MIOp_AsmString).getSymbolName(),
                Made.Location}];
            !Same.empty())
          Made.Asm = Same.pop_back_val();
      MI.setHeapAllocMarker(
          MF, MDNode::get(Context,
                          ConstantAsMetadata::get(ConstantInt::get(
                              Type::getInt32Ty(Context), Accesses.size()))));
    }
}

void notePointer(const MachineInstr &MI, InstructionNote &Note) {
  if (const MDNode *Mark = MI.getHeapAllocMarker())
    Note.AccessId =
        mdconst::extract<ConstantInt>(Mark->getOperand(0))->getZExtValue();
  if (!MI.hasOneMemOperand())
    return;
  const MachineMemOperand &Access = *MI.memoperands().front();
  Note.Pointer = Access.getValue();
  Note.PointerOffset = Access.getOffset();
  Note.IsInFrame =
      isa_and_nonnull<FixedStackPseudoSourceValue>(Access.getPseudoValue());
}

DILocation *createTag(const Function &F, const DILocation *Like) {
  LLVMContext &Context = F.getContext();
  if (Like)
    return DILocation::getDistinct(Context, Like->getLine(), Like->getColumn(),
                                   Like->getScope(), Like->getInlinedAt());
  DISubprogram *Scope = F.getSubprogram();
  if (!Scope)
    Scope = DISubprogram::get(Context, nullptr, "", "", nullptr, 0, nullptr, 0,
                              nullptr, 0, 0, DINode::FlagZero,
                              DISubprogram::SPFlagZero, nullptr);
  return DILocation::getDistinct(Context, 0, 0, Scope);
}

} // namespace

class MachineObserver::NoteWriter : public AsmPrinterHandler {
public:
  NoteWriter(MachineObserver &Observer, AsmPrinter &Printer)
      : Observer(Observer), Printer(Printer) {}

  void beginModule(Module *M) override { Unit = M; }

  void beginFunction(const MachineFunction *MF) override {
    Record = &Observer.Records[&MF->getFunction()];
    Positions.clear();
    for (const MachineBasicBlock &Block : *MF)
      Positions.try_emplace(&Block, Positions.size());
  }

  void beginInstruction(const MachineInstr *MI) override {
    Printer.OutStreamer->emitRawComment(Twine(ptx::NotePrefix) +
                                        Twine(Record->Notes.size()));
    Record->Notes.push_back({Positions.lookup(MI->getParent()),
                             MI->getDebugLoc().get(), MI->isInlineAsm()});
    notePointer(*MI, Record->Notes.back());
  }

  void endFunction(const MachineFunction *) override {}

  /// The printer numbers unnamed globals as it meets them. Pinning those names
  /// lets a second module refer to the same variables.
  void endModule() override {
    for (GlobalValue &Global : Unit->global_values())
      if (!Global.hasName())
        Global.setName(Printer.getSymbol(&Global)->getName());
  }

private:
  MachineObserver &Observer;
  AsmPrinter &Printer;
  Module *Unit = nullptr;
  MachineRecord *Record = nullptr;
  DenseMap<const MachineBasicBlock *, uint32_t> Positions;
};

void MachineObserver::attachTo(AsmPrinter &Printer) {
  Printer.addAsmPrinterHandler(std::make_unique<NoteWriter>(*this, Printer));
}

const MachineRecord *MachineObserver::recordOf(const Function &F) const {
  auto Found = Records.find(&F);
  return Found == Records.end() ? nullptr : &Found->second;
}

void MachineObserver::recordSelected(MachineFunction &MF) {
  Origins.clear();
  Branches.clear();
  Tags.clear();
  Tagged.clear();
  for (const MachineBasicBlock &Block : MF)
    Origins.try_emplace(&Block, Origins.size());

  MachineRecord &Record = Records[&MF.getFunction()];
  assert(Record.Selected.empty() && "a function is generated once");
  recordAccesses(MF, RecordsAccesses, Record.Accesses);
  for (MachineBasicBlock &Block : MF) {
    SelectedId Id = Record.Selected.size();
    SelectedBlock &Selected = Record.Selected.emplace_back();
    Selected.Source = Block.getBasicBlock();
    for (const MachineBasicBlock *Target : targetsOf(Block))
      Selected.Successors.push_back(Origins.lookup(Target));
    const MachineInstr *Decider = deciderOf(Block);
    if (!Decider)
      continue;
    Selected.Decides = true;
    Selected.IsTable = Decider->isIndirectBranch();
    const DILocation *Original = Decider->getDebugLoc().get();
    Tags[Id] = createTag(MF.getFunction(), Original);
    Tagged[Tags[Id]] = {Id, Original};
    Branches[&Block] = {Id, conditionOf(*Decider)};
    tag(Block, Id);
  }
}

/// A pass that rewrites a block's branches gives the new ones the merged
/// location of the old, so all of them must carry the tag for it to survive.
void MachineObserver::tag(MachineBasicBlock &Block, SelectedId Decision) const {
  for (MachineInstr &MI : Block.terminators())
    MI.setDebugLoc(Tags.lookup(Decision));
}

SelectedId MachineObserver::identify(const MachineInstr &Decider) const {
  if (auto Tag = Tagged.find(Decider.getDebugLoc().get()); Tag != Tagged.end())
    return Tag->second.first;

  // The tag was lost in the last pass. Take the decision that tested the same
  // register before that pass, provided that there is just one.
  SelectedId Found = NoSelected;
  for (const auto &[Block, Old] : Branches) {
    if (Old.Condition != conditionOf(Decider))
      continue;
    if (Found != NoSelected && Found != Old.Decision) {
      auto Here = Branches.find(Decider.getParent());
      bool Stayed =
          Here != Branches.end() && Here->second.Condition == Old.Condition;
      return Stayed ? Here->second.Decision : NoSelected;
    }
    Found = Old.Decision;
  }
  return Found;
}

void MachineObserver::follow(MachineFunction &MF) {
  // New maps, since a new block can get the address of a removed one.
  decltype(Origins) NewOrigins(Origins.size());
  decltype(Branches) NewBranches(Branches.size());
  for (MachineBasicBlock &Block : MF) {
    if (auto Origin = Origins.find(&Block); Origin != Origins.end())
      NewOrigins.insert(*Origin);
    const MachineInstr *Decider = deciderOf(Block);
    SelectedId Decision = Decider ? identify(*Decider) : NoSelected;
    if (Decision == NoSelected)
      continue;
    NewBranches[&Block] = {Decision, conditionOf(*Decider)};
    tag(Block, Decision);
  }
  Origins = std::move(NewOrigins);
  Branches = std::move(NewBranches);
}

void MachineObserver::recordPrinted(MachineFunction &MF) {
  MachineRecord &Record = Records[&MF.getFunction()];
  for (MachineBasicBlock &Block : MF) {
    PrintedBlock &Printed = Record.Printed.emplace_back();
    Printed.Label = Block.getSymbol()->getName();
    if (const BasicBlock *Source = Block.getBasicBlock())
      Printed.Name = Source->getName();
    Printed.Origin = Origins.lookup_or(&Block, NoSelected);
    Printed.Decision =
        Branches.lookup_or(&Block, Branch{NoSelected, 0}).Decision;
    Printed.HasSuccessors = !Block.succ_empty();
    for (MachineInstr &MI : Block)
      if (auto Tag = Tagged.find(MI.getDebugLoc().get()); Tag != Tagged.end())
        MI.setDebugLoc(Tag->second.second);
  }
}

} // namespace cf::passes
