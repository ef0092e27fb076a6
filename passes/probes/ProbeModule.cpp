#include "passes/probes/ProbeModule.h"

#include "passes/codegen/Backend.h"
#include "passes/core/CallGraph.h"
#include "passes/core/Options.h"
#include "support/Demangle.h"
#include "support/FileSystem.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cf::passes {
namespace {

using namespace probe::abi;
using Offsets = MapVector<GlobalVariable *, uint64_t>;

constexpr std::array<StringLiteral, 2> Prefixes = {"__cf_hook_",
                                                   "__cf_generic_"};

/// Empty if all are zero.
std::string firstBytesOf(GlobalVariable &Variable, uint64_t Bytes) {
  std::string Start;
  Constant *Whole = Variable.getInitializer();
  Type *Byte = Type::getInt8Ty(Variable.getContext());
  for (uint64_t At = 0; At < Bytes && !Whole->isNullValue(); ++At) {
    const Constant *Part = ConstantFoldLoadFromConst(Whole, Byte, APInt(64, At),
                                                     Variable.getDataLayout());
    if (!isa_and_nonnull<ConstantInt, UndefValue>(Part))
      throw Error("its variable " + demangled(Variable.getName()) +
                  " starts with an address; set that in a hook");
    const auto *Known = dyn_cast<ConstantInt>(Part);
    Start.push_back(Known ? Known->getZExtValue() : 0);
  }
  return Start;
}

Offsets placeVariables(Module &Probe, rewrite::ProbeDeclarations &Declared) {
  Offsets Placed;
  for (GlobalVariable &Variable : Probe.globals()) {
    const std::string Name = Variable.getName().str();
    if (Variable.isDeclaration() && Variable.use_empty())
      continue;
    if (Variable.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST &&
        Variable.isConstant() && !Variable.isExternallyInitialized()) {
      Variable.setName("__cf_probe_" + Name);
      Variable.setLinkage(GlobalValue::InternalLinkage);
      continue;
    }
    if (Variable.isDeclaration() ||
        Variable.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_GLOBAL)
      throw Error(demangled(Name) +
                  " must be a __device__ variable of its own");
    const uint64_t Bytes =
        Probe.getDataLayout().getTypeAllocSize(Variable.getValueType());
    Placed[&Variable] =
        Declared.addVariable(Name, Bytes, firstBytesOf(Variable, Bytes))
            .value_or(0);
  }
  convertUsersOfConstantsToInstructions(
      to_vector_of<Constant *>(Placed.keys()));
  return Placed;
}

/// Replaces the calls with which a hook reaches its site.
void takeWords(Function &F, ArrayRef<AllocaInst *> Results,
               rewrite::ProbeWords &Read, rewrite::ProbeWords &Written) {
  for (CallBase *Call : findCalls(F, IsaPred<CallBase>)) {
    const StringRef Name = calleeName(*Call);
    if (Name == "llvm.nvvm.activemask" && Call->use_empty()) {
      Call->eraseFromParent();
      continue;
    }
    if (Name.starts_with("llvm.nvvm.barrier"))
      throw Error("a hook waits at a barrier, which not all threads may reach");
    if (Name == "vprintf")
      throw Error("a hook calls std::printf; write printf alone");
    if (Call->isInlineAsm() || isa<IntrinsicInst>(Call) ||
        Name == ProbeModule::AddName)
      continue;
    if (!is_contained({"__cf_input", "__cf_latest", "__cf_output"}, Name))
      throw Error("a hook calls " +
                  (Name.empty() ? "through a pointer" : demangled(Name)) +
                  ", which cannot be inlined");
    const uint64_t Word =
        cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue();
    if (Word >= ValuesEnd)
      throw Error("a hook asks for a register, which only machine code has; "
                  "use `counterflow run --probe`");
    IRBuilder<> Builder(Call);
    if (Name == "__cf_output") {
      Written.set(Word);
      Builder.CreateStore(Call->getArgOperand(1), Results[Word - Result]);
    } else {
      Read.set(Word);
      Value *Given = F.getArg(1 + Word);
      if (Name == "__cf_latest")
        Given = Builder.CreateLoad(Call->getType(), Results[Word - Result]);
      Call->replaceAllUsesWith(Given);
    }
    Call->eraseFromParent();
  }
}

/// Gives Old's name and body to a function as ProbeModule.h describes it.
void takeParameters(Function &Old, const Offsets &Variables, bool IsForCpu,
                    rewrite::ProbeWords &Read, rewrite::ProbeWords &Written) {
  IRBuilder<> Builder(Old.getContext());
  SmallVector<Type *> Parameters(1 + ValuesEnd, Builder.getInt32Ty());
  Parameters[0] = Builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL);
  Type *Returned = ArrayType::get(Builder.getInt32Ty(), WordsOfValue);
  Function &F =
      *Function::Create(FunctionType::get(Returned, Parameters, false),
                        Function::ExternalLinkage, "", Old.getParent());
  F.takeName(&Old);
  F.splice(F.begin(), &Old);
  BasicBlock *Entry = &F.front();
  BasicBlock *Body =
      Entry->splitBasicBlock(Entry->getFirstNonPHIOrDbgOrAlloca());
  BasicBlock *End = BasicBlock::Create(F.getContext(), "", &F);
  for (BasicBlock &Block : F)
    if (isa_and_nonnull<ReturnInst>(Block.getTerminator()))
      ReplaceInstWithInst(Block.getTerminator(), BranchInst::Create(End));

  Builder.SetInsertPoint(Entry->getTerminator());
  SmallVector<AllocaInst *> Results;
  for (unsigned Word = 0; Word < WordsOfValue; ++Word) {
    Results.push_back(Builder.CreateAlloca(Builder.getInt32Ty()));
    Builder.CreateStore(F.getArg(1 + Result + Word), Results.back());
  }
  for (auto [Variable, Offset] : Variables)
    Variable->replaceUsesWithIf(
        Builder.CreatePtrAdd(F.getArg(0), Builder.getInt64(Offset)),
        [&](const Use &U) {
          const auto *By = dyn_cast<Instruction>(U.getUser());
          return By && By->getFunction() == &F;
        });
  // The CPU has no untouched code for a launch that is not selected.
  if (IsForCpu)
    ReplaceInstWithInst(
        Entry->getTerminator(),
        BranchInst::Create(End, Body, Builder.CreateIsNull(F.getArg(0))));
  Builder.SetInsertPoint(End);
  Value *All = PoisonValue::get(Returned);
  for (auto [Word, Slot] : enumerate(Results))
    All = Builder.CreateInsertValue(
        All, Builder.CreateLoad(Builder.getInt32Ty(), Slot), Word);
  Builder.CreateRet(All);
  takeWords(F, Results, Read, Written);
  DominatorTree Dominators(F);
  PromoteMemToReg(Results, Dominators);
}

} // namespace

ProbeModule::ProbeModule(Module &M, TargetMachine &Target, bool IsForCpu)
    : IsForCpu(IsForCpu), M(M) {
  try {
    load(Target);
  } catch (const Error &Why) {
    throw Error("the probe " + Info.Path + " cannot be used: " + Why.what());
  }
}

void ProbeModule::load(TargetMachine &Target) {
  Info.Path = options::Probe;
  SMDiagnostic Problem;
  std::unique_ptr<Module> Probe =
      parseIRFile(options::Probe, Problem, M.getContext());
  if (!Probe)
    throw Error(Problem.getMessage().str());
  Info.Path = Probe->getSourceFileName();
  StripDebugInfo(*Probe);
  for (GlobalVariable &Variable : make_early_inc_range(Probe->globals()))
    if (Variable.getName().starts_with("llvm."))
      Variable.eraseFromParent();
  runBackend(*Probe, Target, Stages::All);

  const Offsets Variables = placeVariables(*Probe, Declared);
  if (!options::ProbeHost.empty())
    Declared.Image.HostCode = readFile(options::ProbeHost);
  Info = Declared.describe(Info.Path);
  SmallVector<Function *> Old;
  for (Function &F : *Probe)
    if (!F.isDeclaration())
      Old.push_back(&F);
  for (const rewrite::ProbeHook &Each : Declared.Hooks) {
    Hook &Own = Hooks.emplace_back(&Each);
    rewrite::ProbeWords Written;
    for (const StringRef Prefix : Prefixes)
      takeParameters(*Probe->getFunction(Prefix.str() + Each.Name), Variables,
                     IsForCpu, Own.Read, Written);
    Each.checkUses(Own.Read, Written);
    Own.ChangesResult = Written.any();
    Own.Read |= Written;
  }
  for (Function *F : Old)
    F->dropAllReferences();
  for (Function *F : Old)
    F->eraseFromParent();
  for (GlobalVariable *Variable : Variables.keys()) {
    Variable->removeDeadConstantUsers();
    Variable->eraseFromParent();
  }
  for (NamedMDNode &Named : make_early_inc_range(Probe->named_metadata()))
    Named.eraseFromParent();
  Probe->setDataLayout(M.getDataLayout());
  if (Linker::linkModules(M, std::move(Probe)))
    throw Error("the program has a name of its hooks");

  for (Hook &Each : Hooks)
    for (auto [Code, Prefix] : zip_equal(Each.Code, Prefixes))
      Code = M.getFunction(Prefix.str() + Each.Declared->Name);
  auto *Address =
      PointerType::get(M.getContext(), NVPTXAS::ADDRESS_SPACE_GLOBAL);
  State = new GlobalVariable(
      M, Address, /*isConstant=*/false, GlobalValue::WeakAnyLinkage,
      Constant::getNullValue(Address), rewrite::stateSymbolOf(Info.Image),
      nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_GLOBAL,
      /*isExternallyInitialized=*/true);
}

ProbeModule::~ProbeModule() {
  for (const Hook &Each : Hooks)
    for (Function *F : Each.Code)
      if (F->use_empty())
        F->eraseFromParent();
}

} // namespace cf::passes
