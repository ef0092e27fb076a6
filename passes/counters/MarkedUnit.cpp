#include "passes/counters/MarkedUnit.h"

#include "abi/Abi.h"
#include "isa/ptx/Module.h"
#include "isa/ptx/ModuleEdits.h"
#include "passes/codegen/Backend.h"
#include "passes/core/Debug.h"
#include "passes/core/Fusion.h"
#include "passes/core/Markers.h"
#include "passes/core/Options.h"
#include "passes/counters/CounterPlan.h"
#include "passes/counters/TallyMarks.h"
#include "passes/listing/FunctionTexts.h"
#include "passes/matching/MatchedFlow.h"
#include "passes/probes/ProbeCalls.h"
#include "support/Demangle.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace cf::passes {
namespace {

Statistic NumKernels("counters", "kernels listed");
Statistic NumRefused("counters", "kernels refused");
Statistic NumPoints("counters", "trace points");

/// Without its compile units a module prints no debug information, while its
/// instructions keep their locations.
std::string generatePlainCode(Module &M, TargetMachine &Target,
                              MachineObserver &Observer) {
  NamedMDNode *Units = M.getNamedMetadata("llvm.dbg.cu");
  SmallVector<MDNode *, 1> Hidden;
  if (Units && options::DropLineTables) {
    append_range(Hidden, Units->operands());
    Units->clearOperands();
  }
  std::string Ptx = runBackend(M, Target, Stages::All, &Observer);
  for (MDNode *Unit : Hidden)
    Units->addOperand(Unit);
  return Ptx;
}

/// PTX 8.1 raised the limit on a kernel's parameters.
bool hasRoomForLaunchArgs(const Function &Kernel, StringRef Ptx) {
  const DataLayout &Layout = Kernel.getDataLayout();
  uint64_t Size = 0;
  for (const Argument &A : Kernel.args()) {
    Type *Held = A.hasByValAttr() ? A.getParamByValType() : A.getType();
    Align Alignment = Layout.getABITypeAlign(Held);
    if (A.hasByValAttr())
      Alignment = std::max(Alignment, A.getParamAlign().valueOrOne());
    Size = alignTo(Size, Alignment) + Layout.getTypeAllocSize(Held);
  }
  VersionTuple Version;
  bool IsOld = Version.tryParse(ptx::moduleDirective(Ptx, ".version")) ||
               Version < VersionTuple(8, 1);
  return alignTo(Size, 8) + sizeof(abi::LaunchArgs) <= (IsOld ? 4096 : 32764);
}

/// A probe's hooks can change what the branches depend on, and they bring
/// counters of their own.
void renewInvariance(Function &Kernel, uint32_t FirstOfProbe) {
  const CtaInvariance Invariance(Kernel);
  const auto Markers = findCalls(Kernel, isMarker);
  for (CallBase *Marker : Markers)
    if (std::optional<CountMarker> Count = CountMarker::match(*Marker)) {
      Count->IsCtaInvariant =
          (Count->IsCtaInvariant || Count->Counter >= FirstOfProbe) &&
          Invariance.holdsFor(*Marker->getParent()) &&
          Invariance.holdsFor(*Count->Amount);
      IRBuilder<> Builder(Marker);
      Count->insert(Builder);
      Marker->eraseFromParent();
    }
}

class UnitMarker {
public:
  UnitMarker(Module &M, TargetMachine &Target, AddressFinder ForCpu)
      : M(M), Target(Target), ForCpu(ForCpu),
        Annotated(generatePlainCode(M, Target, Observer)), Calls(M),
        Positions(Unit.Listing) {}

  MarkedUnit run() {
    Unit.Ptx = ptx::removeNotes(Annotated);
    Unit.Listing.Unit = M.getSourceFileName();
    Unit.Listing.Target = Target.getTargetCPU();
    for (Function &F : M)
      if (isKernel(F))
        addKernel(F);
    if (options::Relocatable)
      addEntries();
    else if (!ForCpu)
      addCastTargets();
    listFunctions();
    // The main file may have no device code, and yet launch a library's
    // kernels.
    for (const DICompileUnit *Main : M.debug_compile_units())
      Positions.addFile(Main->getFile());
    if (options::Relocatable)
      describeLinks();
    NumKernels += Kernels.size();
    for (auto [Kernel, Listed] : zip_equal(Kernels, Unit.Listing.Kernels))
      if (llvm::Error Refusal = checkCountable(*Kernel, Listed)) {
        Listed.Refusal = toString(std::move(Refusal));
        ++NumRefused;
      }

    if (!options::Probe.empty() && !Functions.empty())
      Unit.Listing.Probing =
          Probe.emplace(M, Target, static_cast<bool>(ForCpu)).Info;
    // A shared function takes the same counters in all its kernels, so those
    // are given out before the kernels' own.
    for (bool KernelsNow : {false, true})
      for (auto &[F, State] : Functions)
        if (isKernel(*F) == KernelsNow)
          mark(*F, State);
    return std::move(Unit);
  }

private:
  struct FunctionState {
    uint32_t Index = 0;
    /// Indices of the kernels that reach it.
    SmallVector<uint32_t, 1> Kernels;
    /// Kernels of other units can reach the function.
    bool IsShared = false;
    MatchedFlow Matched;
    /// Why the function cannot be counted, if so.
    std::optional<std::string> Obstacle;
    /// A trace point for each segment.
    std::vector<profile::TracePoint> Points;
  };

  FunctionState &stateOf(Function &F) {
    auto [Entry, IsNew] = Functions.try_emplace(&F);
    if (IsNew)
      Entry->second.Index = Functions.size() - 1;
    return Entry->second;
  }

  void addKernel(Function &Kernel) {
    profile::Kernel &Listed = Unit.Listing.Kernels.emplace_back();
    Listed.Name = Kernel.getName();
    Listed.ParameterCount = Kernel.arg_size();
    Listed.CounterCount = abi::EscapeCounter + 1;
    Listed.NeedsCollector = Calls.canExit(Kernel);
    for (Function *F : Calls.reach(Kernel)) {
      FunctionState &State = stateOf(*F);
      State.Kernels.push_back(Kernels.size());
      Listed.Functions.push_back(State.Index);
      Listed.HasUnboundedStack |=
          !Calls.of(*F).PointerCalls.empty() || Calls.of(*F).IsRecursive;
    }
    Kernels.push_back(&Kernel);
  }

  /// A cast lets a pointer lead to a function of any type. No kernel counts
  /// those, but a watching twin needs their PTX to call them.
  void addCastTargets() {
    if (all_of(Functions.keys(),
               [&](Function *F) { return Calls.of(*F).PointerCalls.empty(); }))
      return;
    for (Function *Target : Calls.addressed())
      if (!isImported(*Target))
        for (Function *Reached : Calls.reach(*Target))
          stateOf(*Reached);
  }

  /// Every unit that calls an inline function has its own copy.
  static bool isExported(const Function &F) {
    return !F.isDeclarationForLinker() && !F.isDiscardableIfUnused() &&
           !isKernel(F);
  }

  void addEntries() {
    for (Function &F : M)
      if (isExported(F) || (Calls.addressed().contains(&F) && !isImported(F))) {
        Entries.push_back(&F);
        for (Function *Reached : Calls.reach(F))
          stateOf(*Reached);
      }
  }

  /// An entry that cannot be counted is left out, so that a call to it escapes.
  void describeLinks() {
    profile::Linkage &Links = Unit.Listing.Links;
    Links.SharedCounters = abi::EscapeCounter + 1;
    for (const auto &[F, State] : Functions) {
      profile::Linkage::Node &Node = Links.Nodes.emplace_back();
      for (const Function *Import : Calls.of(*F).Imports)
        Node.Imports.push_back(Import->getName().str());
      Node.PointerCalls = Calls.of(*F).PointerCalls.getArrayRef();
      Node.CanExit = Calls.canExit(*F);
    }
    for (Function *Entry : Entries) {
      std::vector<Function *> Reached = Calls.reach(*Entry);
      if (any_of(Reached, [&](Function *F) {
            return Functions[F].Obstacle.has_value();
          }))
        continue;
      for (Function *F : Reached)
        Functions[F].IsShared = true;
      uint32_t Index = Functions[Entry].Index;
      Links.Nodes[Index].IsExported = isExported(*Entry);
      Links.Nodes[Index].IsWeak =
          isExported(*Entry) && Entry->isWeakForLinker();
      if (Calls.addressed().contains(Entry))
        Links.Targets.push_back({signatureOf(*Entry), "", Index});
    }
    for (const Function *F : Calls.addressed())
      if (isImported(*F))
        Links.Targets.push_back({signatureOf(*F), F->getName().str()});
  }

  void listFunctions() {
    TextCollector FunctionTexts(M, Annotated, Target);
    auto Switches = findSwitchPaths(M, Target, Observer);

    for (auto &[F, State] : Functions) {
      assert(Observer.recordOf(*F) && "every function with a body has PTX");
      const MachineRecord &Record = *Observer.recordOf(*F);
      SegmentedFunction Code =
          cutIntoSegments(FunctionTexts.bodyOf(*F), Record, M);
      std::vector<profile::AddressSource> Sources;
      if (ForCpu)
        Sources = ForCpu(*F, Record, Code);
      const bool FusesAll = Target.Options.AllowFPOpFusion == FPOpFusion::Fast;
      // A probe's hooks would stand between products and their sums.
      for (BasicBlock &Block : *F)
        if (!options::Probe.empty() && !F->hasOptNone())
          fuseMultiplyAdds(Block, FusesAll);
      if (auto Matched = matchFlow(*F, Record, Code, Calls, Switches, FusesAll))
        State.Matched = std::move(*Matched);
      else
        State.Obstacle = toString(Matched.takeError());
      if (options::Relocatable && F->isInterposable() && !isKernel(*F))
        State.Obstacle = "it is weak, so that another file may replace it";

      profile::Function &Listed = Unit.Listing.Functions.emplace_back();
      Listed.Name = F->getName();
      for (Function *Callee : Calls.of(*F).Callees)
        Listed.Callees.push_back(Functions[Callee].Index);
      State.Points =
          listBlocks(Listed, Code.Segments, State.Matched.ExitingSegments,
                     Record, Positions);
      SegmentCount += State.Points.size();
      Listed.Text.Sources = std::move(Sources);
      if (!ForCpu && !State.Obstacle)
        FunctionTexts.addText(*F, Listed);
    }
    Unit.SymbolTable = FunctionTexts.table();
  }

  llvm::Error checkCountable(const Function &Kernel,
                             const profile::Kernel &Listed) const {
    if (!hasRoomForLaunchArgs(Kernel, Unit.Ptx))
      return createStringError(
          "its parameters leave no room for those of a twin");
    if (SegmentCount > abi::MostTracePoints)
      return createStringError(
          "its file has more blocks than a trace can name");
    for (uint32_t Index : Listed.Functions) {
      const auto &[F, State] = Functions.begin()[Index];
      if (!options::Relocatable && !Calls.of(*F).Imports.empty())
        return createStringError(
            fmt::format("it calls {}, which is defined in another file",
                        demangled(Calls.of(*F).Imports.front()->getName())));
      if (State.Obstacle)
        return createStringError(F == &Kernel
                                     ? *State.Obstacle
                                     : fmt::format("it calls {}, and {}",
                                                   demangled(F->getName()),
                                                   *State.Obstacle));
    }
    return llvm::Error::success();
  }

  void mark(Function &F, FunctionState &State) {
    SmallVector<profile::Kernel *> Users;
    uint32_t FirstCounter = 0;
    for (uint32_t Index : State.Kernels)
      if (profile::Kernel &User = Unit.Listing.Kernels[Index];
          User.Refusal.empty()) {
        Users.push_back(&User);
        FirstCounter = std::max(FirstCounter, User.CounterCount);
      }
    if (Users.empty() && !State.IsShared)
      return State.Matched.rejoin();
    // Any of a relocatable unit's functions may meet in one kernel.
    bool MayMeet = options::Relocatable && !isKernel(F);
    uint32_t &Shared = Unit.Listing.Links.SharedCounters;
    if (MayMeet)
      FirstCounter = Shared;
    std::optional<ProbeCalls> Hooks = callProbe(F, State, Users);
    uint32_t End = FirstCounter + markCounts(F, State, FirstCounter);
    markPoints(State);
    State.Matched.rejoin();
    if (Hooks) {
      const uint32_t FirstOfProbe = End;
      End += Hooks->inlineAll(FirstOfProbe);
      if (isKernel(F) && State.Matched.ExitingBlocks.empty())
        renewInvariance(F, FirstOfProbe);
    }
    for (profile::Kernel *User : Users)
      User->CounterCount = End;
    if (MayMeet)
      Shared = End;
  }

  std::optional<ProbeCalls> callProbe(Function &F, const FunctionState &State,
                                      ArrayRef<profile::Kernel *> Users) {
    if (!Probe)
      return std::nullopt;
    std::vector<ProbeCalls::Anchor> Starts;
    for (auto [Segment, Block] : State.Matched.Anchors)
      if (State.Points[Segment].First == 0)
        Starts.emplace_back(State.Points[Segment].Block, Block);
    std::vector<std::string> Names(State.IsShared ? 1 : 0);
    for (const profile::Kernel *User : Users)
      Names.push_back(User->Name);
    return ProbeCalls(*Probe, F, Unit.Listing, State.Index, Positions, Starts,
                      Names);
  }

  /// Returns the number of counters.
  uint32_t markCounts(Function &F, const FunctionState &State,
                      uint32_t FirstCounter) {
    CounterPlan Plan(F, State.Matched.ExitingBlocks, FirstCounter);
    profile::Function &Listed = Unit.Listing.Functions[State.Index];
    Listed.Flow = Plan.graph();
    for (auto [Segment, Block] : State.Matched.Anchors)
      if (const profile::TracePoint &Point = State.Points[Segment];
          Point.First == 0)
        Listed.Blocks[Point.Block].FlowNodes.push_back(Plan.nodeOf(*Block));
    Plan.apply();
    markTallies(F, Listed, State.Matched.ExitingBlocks, Positions,
                FirstCounter + Plan.counterCount());
    return Plan.counterCount() + Listed.Tallies.size();
  }

  void markPoints(const FunctionState &State) {
    std::vector<profile::TracePoint> &Points = Unit.Listing.TracePoints;
    uint32_t FirstPoint = Points.size();
    NumPoints += State.Points.size();
    for (profile::TracePoint Point : State.Points) {
      Point.Function = State.Index;
      Points.push_back(Point);
    }
    for (auto [Segment, Block] : reverse(State.Matched.Anchors)) {
      IRBuilder<> Builder(Block, Block->getFirstNonPHIOrDbgOrAlloca());
      PointMarker{FirstPoint + Segment}.insert(Builder);
    }
  }

  Module &M;
  TargetMachine &Target;
  AddressFinder ForCpu;
  MachineObserver Observer{/*RecordsAccesses=*/static_cast<bool>(ForCpu)};
  /// The plain PTX, with the observer's notes.
  std::string Annotated;
  CallGraph Calls;
  MarkedUnit Unit;
  SourcePositions Positions;
  std::vector<Function *> Kernels;
  /// The functions that other units can call.
  std::vector<Function *> Entries;
  /// The functions that a kernel or an entry can reach, in the listing's order.
  MapVector<Function *, FunctionState> Functions;
  uint64_t SegmentCount = 0;
  std::optional<ProbeModule> Probe;
};

} // namespace

MarkedUnit markUnit(Module &M, TargetMachine &Target, AddressFinder ForCpu) {
  return UnitMarker(M, Target, ForCpu).run();
}

} // namespace cf::passes
