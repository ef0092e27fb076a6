// Joins the figures, which know only positions in the listing, to the source.

#include "report/model/WarpCosts.h"

#include "report/model/Calls.h"
#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "report/model/OwnLines.h"
#include "support/Formatting.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <tuple>

namespace cf::report {
namespace {

using profile::SiteFigures;
using ptx::MemorySpace;

auto siteKey(const SiteFigures &S) {
  return std::tuple(S.Instruction, S.What, S.Space, S.HasAddresses);
}

void addFigures(SiteFigures &Sum, const SiteFigures &Part) {
  Sum.Requests += Part.Requests;
  Sum.Bytes += Part.Bytes;
  Sum.Transactions += Part.Transactions;
  Sum.Excess += Part.Excess;
}

/// For each instruction: whether its sites' bytes can be trusted. A size that
/// is not in the text needs a tally, but a guard does not.
std::vector<bool> findSizedInstructions(const KernelProfile &K) {
  std::vector<bool> IsSized;
  for (const CountedFunction &F : K.functions()) {
    const profile::TallyIndex Tallies(*F.Code);
    F.forEachInstruction([&](const profile::Instruction &I, uint64_t) {
      IsSized.push_back(std::ranges::all_of(
          factsOf(I).Transfers, [&](const ptx::Transfer &Moved) {
            const profile::Measure Of = measureOf(I, Moved.Bytes.Of);
            return fixedValueOf(I, Of) ||
                   (!F.Tallies.empty() && Tallies.find(I, Of));
          }));
    });
  }
  return IsSized;
}

/// Blames the idle lanes of each block on the branch that split most often on
/// the way there, since the warp was last as full as on entering the function.
void blameBranches(std::span<WarpBlock> Blocks) {
  if (Blocks.empty() || Blocks.front().Issues == 0)
    return;
  const double Full = static_cast<double>(Blocks.front().Threads) /
                      static_cast<double>(Blocks.front().Issues);
  const auto IdleIn = [Full](const WarpBlock &B) {
    return (Full * static_cast<double>(B.Issues)) -
           static_cast<double>(B.Threads);
  };
  std::vector<WarpBlock *> Branches;
  for (WarpBlock &B : Blocks)
    if (B.Splits != 0)
      Branches.push_back(&B);
  sortByMost(Branches, [](const WarpBlock *B) { return B->Splits; });

  for (WarpBlock *Branch : Branches) {
    std::vector<uint32_t> ToVisit = Branch->Block->Successors;
    while (!ToVisit.empty()) {
      const uint32_t Index = ToVisit.back();
      ToVisit.pop_back();
      WarpBlock &B = Blocks[Index];
      if (B.Blamed || IdleIn(B) <= 0.01 * static_cast<double>(B.Threads))
        continue;
      B.Blamed = Branch->Position;
      Branch->IdleLanes +=
          IdleIn(B) * static_cast<double>(B.Block->Instructions.size());
      ToVisit.insert(ToVisit.end(), B.Block->Successors.begin(),
                     B.Block->Successors.end());
    }
  }
}

} // namespace

void WarpProfile::add(const profile::WarpFigures &Figures,
                      std::span<const uint64_t> BlockCounts) {
  assert(Figures.Issues.size() == BlockCounts.size() &&
         Figures.Splits.size() == BlockCounts.size() &&
         "the reader checks them");
  ++Launches;
  MemoryLaunches += Figures.HasMemory;
  for (std::vector<uint64_t> *Sums : {&Issues, &Threads, &Splits})
    Sums->resize(BlockCounts.size());
  for (size_t Index = 0; Index < BlockCounts.size(); ++Index) {
    Issues[Index] += Figures.Issues[Index];
    Splits[Index] += Figures.Splits[Index];
    Threads[Index] += BlockCounts[Index];
  }
  for (const SiteFigures &Site : Figures.Sites) {
    const auto At = std::ranges::lower_bound(Sites, siteKey(Site), {}, siteKey);
    if (At != Sites.end() && siteKey(*At) == siteKey(Site))
      addFigures(*At, Site);
    else
      Sites.insert(At, Site);
  }
}

void WarpWork::add(const SiteFigures &Site) {
  Requests += Site.Requests;
  if (Site.Space == MemorySpace::Const)
    return;
  const bool IsShared = Site.Space == MemorySpace::Shared;
  (IsShared ? Wavefronts : Sectors) += Site.Transactions;
  (IsShared ? IdealWavefronts : IdealSectors) +=
      Site.Transactions - Site.Excess;
}

WarpWork &WarpWork::operator+=(const WarpWork &Other) {
  for (const auto Field :
       {&WarpWork::WarpInstructions, &WarpWork::ThreadInstructions,
        &WarpWork::Splits, &WarpWork::Requests, &WarpWork::Sectors,
        &WarpWork::IdealSectors, &WarpWork::Wavefronts,
        &WarpWork::IdealWavefronts})
    this->*Field += Other.*Field;
  return *this;
}

std::optional<double> WarpWork::lanes() const {
  return ratioOf(ThreadInstructions, WarpInstructions);
}

WarpWork measureWarps(const KernelProfile &K) {
  WarpWork Sum;
  if (K.Warps.Launches == 0)
    return Sum;
  size_t Position = 0;
  for (const CountedFunction &F : K.functions())
    for (const profile::Block &B : F.Code->Blocks) {
      const uint64_t Issues = K.Warps.Issues[Position];
      Sum.WarpInstructions += Issues * B.Instructions.size();
      Sum.ThreadInstructions +=
          K.Warps.Threads[Position] * B.Instructions.size();
      Sum.Splits += K.Warps.Splits[Position++];
    }
  for (const SiteFigures &Site : K.Warps.Sites)
    Sum.add(Site);
  return Sum;
}

std::vector<WarpBlock> measureWarpBlocks(const KernelProfile &K) {
  std::vector<WarpBlock> Blocks;
  if (K.Warps.Launches == 0)
    return Blocks;
  const std::vector<SourceLine> Lines = linesOfInstructions(K);
  size_t Instruction = 0;
  for (const CountedFunction &F : K.functions()) {
    const size_t Start = Blocks.size();
    for (const profile::Block &Code : F.Code->Blocks) {
      const size_t At = Blocks.size();
      WarpBlock &B = Blocks.emplace_back(
          WarpBlock{F.Code, &Code, At, K.Warps.Issues[At], K.Warps.Threads[At],
                    K.Warps.Splits[At]});
      for (size_t Left = Code.Instructions.size(); Left != 0; --Left)
        if (const SourceLine Where = Lines[Instruction++]; Where.File) {
          B.First = B.First.File ? B.First : Where;
          B.Last = Where;
        }
      B.LastInstruction = std::max<size_t>(Instruction, 1) - 1;
    }
    blameBranches(std::span(Blocks).subspan(Start));
  }
  return Blocks;
}

std::vector<double> idleLanesWithCallees(const KernelProfile &K,
                                         const std::vector<WarpBlock> &Blocks) {
  std::vector<double> Idle =
      mapped(Blocks, [](const WarpBlock &B) { return B.IdleLanes; });
  if (Blocks.empty())
    return Idle;
  struct Callee {
    const WarpBlock *Entry = nullptr;
    uint64_t WarpInstructions = 0;
    /// Its call with the most issues.
    const WarpBlock *Site = nullptr;
    size_t Caller = 0;
  };
  const std::vector<CountedFunction> Functions = K.functions();
  std::vector<Callee> Callees;
  for (const WarpBlock &B : Blocks) {
    if (B.Block == B.Function->Blocks.data())
      Callees.push_back({&B});
    Callees.back().WarpInstructions += B.Issues * B.Block->Instructions.size();
  }
  if (Callees.size() != Functions.size())
    return Idle;
  for (const CallSite &Call : findCalls(Functions)) {
    if (!Call.Callee)
      continue;
    const WarpBlock *Site =
        &Blocks[Callees[Call.Caller].Entry->Position + Call.Block];
    if (Callee &To = Callees[*Call.Callee];
        Call.Caller != *Call.Callee &&
        Site->Issues > (To.Site ? To.Site->Issues : 0))
      std::tie(To.Site, To.Caller) = std::pair(Site, Call.Caller);
  }

  const auto LanesOf = [](const WarpBlock *B) {
    return ratioOf(static_cast<double>(B->Threads), B->Issues).value_or(0);
  };
  // Each caller on the way answers for the lanes that it lost before its call.
  constexpr int MostDepth = 32;
  for (const Callee &Paying : Callees) {
    const Callee *At = &Paying;
    for (int Depth = 0; At->Site && Depth < MostDepth; ++Depth) {
      const Callee &Caller = Callees[At->Caller];
      if (At->Site->Blamed)
        Idle[*At->Site->Blamed] += (LanesOf(Caller.Entry) - LanesOf(At->Site)) *
                                   static_cast<double>(Paying.WarpInstructions);
      At = &Caller;
    }
  }
  return Idle;
}

std::map<SourceLine, WarpWork> measureWarpLines(const KernelProfile &K) {
  std::map<SourceLine, WarpWork> Sums;
  if (K.Warps.Launches == 0)
    return Sums;
  const std::vector<SourceLine> Lines = linesOfInstructions(K);
  size_t Next = 0;
  for (const WarpBlock &B : measureWarpBlocks(K)) {
    const auto Own =
        std::span(Lines).subspan(Next, B.Block->Instructions.size());
    Next += Own.size();
    if (B.Issues == 0)
      continue;
    for (const SourceLine Where : Own)
      Sums[Where] += {B.Issues, B.Threads};
    if (B.isBranch())
      Sums[B.Last].Splits += B.Splits;
  }
  for (const SiteFigures &Site : K.Warps.Sites)
    Sums[Lines[Site.Instruction]].add(Site);
  return Sums;
}

std::vector<SourceLine> linesOfInstructions(const KernelProfile &K) {
  const std::vector<CountedFunction> Functions = K.functions();
  const UserLines Users(*K.Unit, Functions);
  std::vector<SourceLine> Lines;
  for (size_t Index = 0; Index < Functions.size(); ++Index)
    Functions[Index].forEachInstruction(
        [&](const profile::Instruction &I, uint64_t) {
          Lines.push_back(Users.of(Index, I.Position));
        });
  return Lines;
}

std::vector<uint32_t> positionsOfInstructions(const KernelProfile &K) {
  std::vector<uint32_t> Positions;
  for (const CountedFunction &F : K.functions())
    F.forEachInstruction([&](const profile::Instruction &I, uint64_t) {
      Positions.push_back(I.Position);
    });
  return Positions;
}

std::vector<LineAccesses> measureAccesses(const KernelProfile &K,
                                          bool ByCaller) {
  std::vector<LineAccesses> Result;
  if (K.Warps.Sites.empty())
    return Result;
  const std::vector<SourceLine> Lines = linesOfInstructions(K);
  const std::vector<bool> IsSized = findSizedInstructions(K);
  const std::vector<uint32_t> Positions =
      ByCaller ? positionsOfInstructions(K) : std::vector<uint32_t>();
  std::map<std::tuple<std::vector<SourceLine>, ptx::Access, MemorySpace, bool>,
           size_t>
      Known;
  for (SiteFigures Site : K.Warps.Sites) {
    Site.What = std::min(Site.What, ptx::Access::Atomic);
    const SourceLine Where = Lines[Site.Instruction];
    std::vector<SourceLine> Chain;
    if (ByCaller)
      Chain = callersOf(*K.Unit, Positions[Site.Instruction], Where);
    Chain.push_back(Where);
    const auto [Entry, IsNew] = Known.try_emplace(
        {Chain, Site.What, Site.Space, Site.HasAddresses}, Result.size());
    if (IsNew)
      Result.push_back({Where, Site});
    else
      addFigures(Result[Entry->second].Sum, Site);
    LineAccesses &Line = Result[Entry->second];
    Line.HasBytes &= IsSized[Site.Instruction];
    if (IsNew || Site.Excess > Line.WorstExcess)
      std::tie(Line.WorstInstruction, Line.WorstExcess) =
          std::pair(Site.Instruction, Site.Excess);
  }
  return Result;
}

} // namespace cf::report
