#include "profile/model/Linking.h"

#include "support/Errors.h"

#include "abi/Abi.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace cf::profile {
namespace {

bool isCounted(const FlowEdge &Edge) {
  return Edge.Counter < FlowEdge::EveryThread;
}

class ListingJoiner {
public:
  explicit ListingJoiner(uint32_t FirstSharedCounter)
      : NextCounter(FirstSharedCounter) {
    Out.Joined.Positions.emplace_back();
  }

  void add(Listing Unit) {
    Listing &All = Out.Joined;
    const auto FirstFunction = static_cast<uint32_t>(All.Functions.size());
    if (Out.Shifts.empty()) {
      All.Unit = Unit.Unit;
      All.Target = Unit.Target;
    }
    Out.Shifts.push_back(
        {NextCounter, static_cast<uint32_t>(All.TracePoints.size())});
    for (TracePoint Point : Unit.TracePoints) {
      Point.Function += FirstFunction;
      All.TracePoints.push_back(Point);
    }
    addKernels(Unit, FirstFunction);
    addFunctions(Unit, FirstFunction, addPositions(Unit));
    for (Linkage::Target &Target : Unit.Links.Targets) {
      Target.Function += FirstFunction;
      Targets.push_back(std::move(Target));
    }
    NextCounter += Unit.Links.SharedCounters;
  }

  JoinedListing finish() {
    for (const Linkage::Target &Target : Targets)
      for (const uint32_t Index : Target.Import.empty()
                                      ? std::vector{Target.Function}
                                      : Exports[Target.Import])
        BySignature[Target.Signature].push_back(Index);
    for (uint32_t Caller = 0; Caller < Nodes.size(); ++Caller) {
      for (const std::string &Name : Nodes[Caller].Imports)
        addCalls(Caller, Exports[Name]);
      for (const uint64_t Signature : Nodes[Caller].PointerCalls)
        addCalls(Caller, BySignature[Signature]);
    }
    for (Kernel &K : Out.Joined.Kernels)
      complete(K);
    return std::move(Out);
  }

private:
  /// Returns what to add to the unit's positions, other than 0.
  uint32_t addPositions(Listing &Unit) {
    Listing &All = Out.Joined;
    std::vector<uint32_t> Files;
    for (SourceFile &File : Unit.Files) {
      const auto Known = std::ranges::find(All.Files, File);
      Files.push_back(Known - All.Files.begin());
      if (Known == All.Files.end())
        All.Files.push_back(std::move(File));
      else if (Known->Text.empty())
        Known->Text = std::move(File.Text);
    }
    const auto Shift = static_cast<uint32_t>(All.Positions.size() - 1);
    for (size_t Index = 1; Index < Unit.Positions.size(); ++Index) {
      SourcePosition Position = Unit.Positions[Index];
      Position.File = Files[Position.File];
      Position.Function += All.SourceFunctions.size();
      Position.InlinedAt += Position.InlinedAt == 0 ? 0 : Shift;
      All.Positions.push_back(Position);
    }
    std::ranges::move(Unit.SourceFunctions,
                      std::back_inserter(All.SourceFunctions));
    return Shift;
  }

  void addKernels(const Listing &Unit, uint32_t FirstFunction) {
    for (const Kernel &K : Unit.Kernels) {
      if (K.Functions.empty())
        continue;
      KernelBodies.insert(FirstFunction + K.Functions.front());
      if (crossesUnits(Unit, K) && KernelNames.insert(K.Name).second)
        Out.Joined.Kernels.emplace_back(K).Functions = {FirstFunction +
                                                        K.Functions.front()};
    }
  }

  void addFunctions(Listing &Unit, uint32_t FirstFunction,
                    uint32_t PositionShift) {
    Unit.Links.Nodes.resize(Unit.Functions.size());
    for (Function &F : Unit.Functions) {
      const auto Index = static_cast<uint32_t>(Nodes.size());
      for (Block &B : F.Blocks)
        for (Instruction &I : B.Instructions)
          I.Position += I.Position == 0 ? 0 : PositionShift;
      for (ProbeSite &Site : F.Sites)
        Site.Position += Site.Position == 0 ? 0 : PositionShift;
      // Sites number the hooks and counters of one probe.
      if (Out.Joined.Probing.Path.empty())
        Out.Joined.Probing = Unit.Probing;
      if (!F.Sites.empty() && Unit.Probing.Image != Out.Joined.Probing.Image)
        throw FormatError("relocatable files were built with different probes");
      for (uint32_t &Callee : F.Callees)
        Callee += FirstFunction;
      for (FlowEdge &Edge : F.Flow.Edges)
        if (isCounted(Edge) && !KernelBodies.contains(Index))
          Edge.Counter += NextCounter;
      for (Tally &T : F.Tallies)
        T.Counter += KernelBodies.contains(Index) ? 0 : NextCounter;
      Nodes.push_back(std::move(Unit.Links.Nodes[Index - FirstFunction]));
      // The linker picks any of several weak definitions, so all are listed.
      if (Nodes.back().IsExported)
        Exports[F.Name].push_back(Index);
      Out.Joined.Functions.push_back(std::move(F));
    }
  }

  void addCalls(uint32_t Caller, const std::vector<uint32_t> &More) {
    std::vector<uint32_t> &Callees = Out.Joined.Functions[Caller].Callees;
    for (const uint32_t Callee : More) {
      if (std::ranges::count(Callees, Callee) != 0)
        continue;
      Callees.push_back(Callee);
      if (Nodes[Callee].CanExit)
        UnforeseenExits[Caller] = Callee;
    }
  }

  /// Taking away the functions that nothing calls leaves only recursions.
  [[nodiscard]] bool hasCycle(const std::vector<uint32_t> &Reached) const {
    const std::vector<Function> &Functions = Out.Joined.Functions;
    std::unordered_map<uint32_t, size_t> Callers;
    for (const uint32_t Index : Reached)
      for (const uint32_t Callee : Functions[Index].Callees)
        ++Callers[Callee];
    std::vector<uint32_t> Taken{Reached.front()};
    for (size_t Next = 0; Next < Taken.size(); ++Next)
      for (const uint32_t Callee : Functions[Taken[Next]].Callees)
        if (--Callers[Callee] == 0)
          Taken.push_back(Callee);
    return Taken.size() != Reached.size();
  }

  void complete(Kernel &K) const {
    const Listing &All = Out.Joined;
    K.Functions = withCallees(All, K.Functions);
    for (const uint32_t Index : K.Functions) {
      for (const FlowEdge &Edge : All.Functions[Index].Flow.Edges)
        if (isCounted(Edge))
          K.CounterCount = std::max(K.CounterCount, Edge.Counter + 1);
      for (const Tally &T : All.Functions[Index].Tallies)
        K.CounterCount = std::max(K.CounterCount, T.Counter + 1);
      K.HasUnboundedStack |=
          Nodes[Index].IsWeak || !Nodes[Index].PointerCalls.empty();
      // This caller was compiled in the belief that every call returns.
      if (const auto Exit = UnforeseenExits.find(Index);
          Exit != UnforeseenExits.end() && K.Refusal.empty())
        K.Refusal = "a thread can exit inside " +
                    All.Functions[Exit->second].Name +
                    ", which another file calls";
    }
    K.HasUnboundedStack = K.HasUnboundedStack || hasCycle(K.Functions);
    if (All.TracePoints.size() > abi::MostTracePoints)
      K.Refusal = "its program has more blocks than a trace can name";
  }

  JoinedListing Out;
  uint32_t NextCounter;
  std::vector<Linkage::Node> Nodes;
  std::vector<Linkage::Target> Targets;
  std::unordered_set<uint32_t> KernelBodies;
  std::unordered_set<std::string> KernelNames;
  std::unordered_map<std::string, std::vector<uint32_t>> Exports;
  std::unordered_map<uint64_t, std::vector<uint32_t>> BySignature;
  /// From a caller to a callee of another unit in which a thread can exit.
  std::unordered_map<uint32_t, uint32_t> UnforeseenExits;
};

} // namespace

bool crossesUnits(const Listing &Unit, const Kernel &K) {
  const std::vector<Linkage::Node> &Nodes = Unit.Links.Nodes;
  return !Nodes.empty() && std::ranges::any_of(K.Functions, [&](uint32_t F) {
    return !Nodes[F].Imports.empty() || !Nodes[F].PointerCalls.empty();
  });
}

JoinedListing joinListings(std::vector<Listing> Units) {
  uint32_t KernelCounters = abi::EscapeCounter + 1;
  for (const Listing &Unit : Units)
    for (const Kernel &K : Unit.Kernels)
      if (crossesUnits(Unit, K))
        KernelCounters = std::max(KernelCounters, K.CounterCount);
  ListingJoiner Joiner(KernelCounters);
  for (Listing &Unit : Units)
    Joiner.add(std::move(Unit));
  return Joiner.finish();
}

} // namespace cf::profile
