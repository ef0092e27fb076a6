// The rules for what thread-level counts show: costly instructions, and launch
// shapes. The others are in WarpFindings.cpp, MachineViews.cpp and
// NextSteps.cpp.

#include "report/views/Findings.h"

#include "isa/ptx/Operands.h"
#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "support/Formatting.h"
#include "support/Strings.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace cf::report {
namespace {

using profile::Instruction;
using ptx::MemorySpace;
using ptx::OpcodeFacts;

struct OpcodeRule {
  std::string_view Kind;
  /// What it matches, in the plural.
  const char *What;
  std::string_view Cure;
  /// Roughly how many simple instructions one of these is worth.
  double Price;
  bool (*Matches)(const Instruction &I, const OpcodeFacts &Facts);
};

bool isDivision(const Instruction &I) {
  return I.Opcode.starts_with("div.") || I.Opcode.starts_with("rem.");
}

bool reaches(const OpcodeFacts &Facts, MemorySpace Where) {
  return std::ranges::count(Facts.Transfers, Where, &ptx::Transfer::Space) != 0;
}

constexpr std::array<OpcodeRule, 6> OpcodeRules = {{
    {"local-memory", "local-memory accesses",
     "Index small arrays by constants (unroll their loops), so that they stay "
     "in registers.",
     4,
     [](const Instruction &, const OpcodeFacts &Facts) {
       return reaches(Facts, MemorySpace::Local);
     }},
    {"float-to-double", "conversions between float and double",
     "If float is enough, write constants as 1.0f and call sqrtf, expf and the "
     "like.",
     8,
     [](const Instruction &I, const OpcodeFacts &Facts) {
       return Facts.Class == InstructionClass::Convert &&
              (I.Opcode.ends_with(".f64.f32") ||
               I.Opcode.ends_with(".f32.f64") ||
               isAmong(I.Opcode, "F2F.F64.F32* F2F.F32.F64*"));
     }},
    {"integer-division", "integer divisions",
     "Make the divisor a compile-time constant, or divide once outside the "
     "loop.",
     15,
     [](const Instruction &I, const OpcodeFacts &Facts) {
       // In machine code, each starts by rounding the divisor up.
       if (I.Opcode.starts_with("I2F") && I.Opcode.ends_with(".RP"))
         return true;
       // ptxas turns a division by an immediate into a multiplication.
       return Facts.Class == InstructionClass::Integer && isDivision(I) &&
              (I.Operands.empty() ||
               ptx::splitOperands(I.Operands).back().starts_with('%'));
     }},
    {"exact-division", "exact divisions or square roots",
     "Multiply by a reciprocal, or use __fdividef and rsqrtf where accuracy "
     "allows.",
     8,
     [](const Instruction &I, const OpcodeFacts &) {
       return I.Opcode == "FCHK" || I.Opcode.starts_with("div.rn") ||
              I.Opcode.starts_with("sqrt.rn") || I.Opcode.starts_with("rcp.rn");
     }},
    {"global-atomics", "global atomics",
     "Combine values in the warp or in shared memory first, then add once per "
     "block.",
     12,
     [](const Instruction &, const OpcodeFacts &Facts) {
       return Facts.Class == InstructionClass::Atomic &&
              !reaches(Facts, MemorySpace::Shared);
     }},
    {"generic-access", "accesses through generic pointers",
     "Inline the functions that take these pointers, and let each pointer lead "
     "to one space only.",
     1,
     [](const Instruction &, const OpcodeFacts &Facts) {
       return reaches(Facts, MemorySpace::Generic);
     }},
}};

/// Only unoptimised code reaches most of its variables through the stack
/// pointer.
constexpr std::string_view UnoptimisedCure =
    "Optimise (-O2, and no -G), so that variables stay in registers.";

/// A finding must put a tenth of its kernel's work at stake.
constexpr double LeastShare = 0.1;

/// Each kernel below this percentage of the run is passed over.
constexpr double LeastKernelPercent = 0.5;

bool isSignificant(const KernelProfile &K, const Profile &P) {
  if (const uint64_t Ns = K.Totals.bestNs(P.Totals); Ns != 0)
    return percentOf(Ns, P.Totals.bestNs(P.Totals)) >= LeastKernelPercent;
  return P.Totals.Instructions == 0 ||
         percentOf(K.Totals.Instructions, P.Totals.Instructions) >=
             LeastKernelPercent;
}

SourceLine kernelLine(const KernelProfile &K) {
  if (K.Launcher)
    return launchLine(K);
  return firstLine(*K.Unit, K.Unit->Functions[K.Listed->Functions.front()]);
}

void checkOpcodes(const KernelProfile &K, const OwnLines &Owned,
                  std::vector<Finding> &Findings) {
  const std::vector<CountedFunction> Functions = K.functions();
  const UserLines Users(*K.Unit, Functions);
  for (const OpcodeRule &Rule : OpcodeRules) {
    uint64_t Total = 0;
    uint64_t OnStack = 0;
    OwnLineSums ByLine(Owned);
    for (size_t Index = 0; Index < Functions.size(); ++Index) {
      Functions[Index].forEachInstruction(
          [&](const Instruction &I, uint64_t Count) {
            if (Count == 0 || !Rule.Matches(I, factsOf(I)))
              return;
            Total += Count;
            OnStack += I.Operands.find("[%SP") != std::string::npos ? Count : 0;
            ByLine.add(I.Position, Users.of(Index, I.Position), Count);
          });
    }
    const double Weight = Rule.Price * static_cast<double>(Total);
    if (Weight < LeastShare * static_cast<double>(K.Totals.Instructions))
      continue;
    const OwnLineSums::Top Worst = ByLine.top();
    Findings.push_back({Rule.Kind, &K, Worst.Where,
                        formatPercent(percentOf(Total, K.Totals.Instructions)) +
                            " of its instructions are " + Rule.What +
                            describeInside(Worst.Where, Worst.Users),
                        Rule.Kind == "generic-access" && 2 * OnStack > Total
                            ? UnoptimisedCure
                            : Rule.Cure,
                        Weight});
  }
}

void checkShape(const KernelProfile &K, std::vector<Finding> &Findings) {
  constexpr uint64_t WarpSize = 32;
  const auto Instructions = static_cast<double>(K.Totals.Instructions);
  const uint64_t Threads = K.Heaviest.Block.volume();
  const uint64_t Lanes = (Threads + WarpSize - 1) / WarpSize * WarpSize;
  if (const double Idle = percentOf(Lanes - Threads, Lanes);
      Idle >= 100 * LeastShare)
    Findings.push_back(
        {"partial-warps", &K, kernelLine(K),
         fmt::format("blocks of {} leave {} of the warps' lanes idle",
                     countOf(Threads, "thread", "threads"),
                     formatPercent(Idle)),
         "Make the block size a multiple of 32.", Instructions * Idle / 100});

  const uint64_t Multiprocessors = K.Device ? K.Device->Multiprocessors : 0;
  if (const uint64_t Ctas = K.Heaviest.Grid.volume();
      2 * Ctas <= Multiprocessors && Ctas != 0)
    Findings.push_back(
        {"small-grid", &K, kernelLine(K),
         fmt::format("a grid of {} leaves most of the {} SMs idle",
                     countOf(Ctas, "block", "blocks"),
                     formatCount(Multiprocessors)),
         "Split the work into more blocks, or run other kernels beside it.",
         Instructions * (1 - percentOf(Ctas, Multiprocessors) / 100)});

  constexpr uint64_t ManyLaunches = 1000;
  constexpr uint64_t ShortLaunchNs = 10'000;
  const uint64_t Launches = K.Totals.counted();
  const bool IsTimed = K.Totals.Timed == Launches;
  if (const uint64_t Ns = IsTimed ? K.Totals.TrueNs : K.Totals.GpuNs;
      Launches >= ManyLaunches && Ns != 0 && Ns < Launches * ShortLaunchNs)
    Findings.push_back(
        {"tiny-launches", &K, kernelLine(K),
         fmt::format("{} launches take {} each", formatCount(Launches),
                     formatDuration(percentOf(Ns, Launches) / 1e5)),
         "Give each launch more work, fuse it with its neighbours, or use a "
         "graph.",
         Instructions});
}

void checkRanks(const Profile &P, std::vector<Finding> &Findings) {
  std::map<uint32_t, uint64_t> ByRank;
  uint64_t Total = 0;
  for (const RunProfile &Run : P.Runs) {
    if (Run.Info.Rank == profile::NoRank)
      continue;
    ByRank[Run.Info.Rank] += Run.Totals.Instructions;
    Total += Run.Totals.Instructions;
  }
  if (Total == 0)
    return;
  const auto [Busiest, Most] = entriesByMost(ByRank, std::identity()).front();
  const double Ratio =
      percentOf(Most, Total) / 100 * static_cast<double>(ByRank.size());
  if (Ratio >= 1 + LeastShare)
    Findings.push_back({"rank-imbalance",
                        nullptr,
                        {},
                        fmt::format("rank {} executes {} times the mean of {}",
                                    Busiest, formatReal(Ratio),
                                    countOf(ByRank.size(), "rank", "ranks")),
                        "Share the work more evenly; --by run shows each rank.",
                        // First of all, since ranks are joined to compare them.
                        1e30});
}

/// Turns each weight from First on into a part of the kernel's time. A kernel
/// that takes much of the run, and has no weighty finding, gets a next step.
void weighByTime(const Profile &P, const KernelProfile &K,
                 const OwnLines &Owned, size_t First,
                 std::vector<Finding> &Findings) {
  constexpr double MajorPercent = 20;
  constexpr double ExplainedShare = 0.25;
  const auto Ns = static_cast<double>(K.Totals.bestNs(P.Totals));
  bool IsExplained = false;
  for (Finding &F : std::span(Findings).subspan(First)) {
    F.Weight *= Ns / (F.Weight + static_cast<double>(workOf(K)));
    IsExplained |= F.Weight >= ExplainedShare * Ns;
  }
  const double Percent =
      percentOf(K.Totals.bestNs(P.Totals), P.Totals.bestNs(P.Totals));
  if (IsExplained || (Percent < MajorPercent && &K != P.Kernels.front()))
    return;
  const std::span Own = std::span(Findings).subspan(First);
  std::optional<Finding> Next =
      findNextCollection(K, Owned, Percent, P.Totals.Timed != 0);
  // A stall says where the time goes, and so comes before more collecting.
  if (!Own.empty() && (!Next || Own.front().Kind == "stall")) {
    std::ranges::max_element(Own, {}, &Finding::Weight)->Weight =
        ExplainedShare * Ns;
    if (Next && &K == P.Kernels.front())
      Findings.push_back(*Next);
    return;
  }
  Next = Next ? Next : findHottestLine(K, Owned);
  if (Next)
    Findings.emplace_back(*Next).Weight = ExplainedShare * Ns;
}

} // namespace

uint64_t workOf(const KernelProfile &K) {
  return K.Totals.Instructions != 0 ? K.Totals.Instructions
                                    : K.MachineTotal.Samples;
}

std::string Finding::place() const {
  if (!Kernel)
    return "the run";
  return (Where.File ? Where.brief() + " in " : "") + Kernel->ShortName;
}

std::vector<Finding> findFindings(const Profile &P) {
  std::vector<Finding> Findings;
  for (const KernelProfile *K : P.Kernels) {
    if (K != P.Kernels.front() && !isSignificant(*K, P))
      continue;
    const size_t First = Findings.size();
    const OwnLines Owned(K->Unit);
    checkStalls(*K, Owned, Findings);
    if (K->Totals.Instructions != 0) {
      checkOpcodes(*K, Owned, Findings);
      checkShape(*K, Findings);
      checkWarps(*K, Owned, Findings);
    }
    if (P.Totals.bestNs(P.Totals) != 0)
      weighByTime(P, *K, Owned, First, Findings);
  }
  checkRanks(P, Findings);
  const auto Top = std::ranges::find_if(
      P.Kernels, [](const auto *K) { return K->Totals.Instructions != 0; });
  if (Top != P.Kernels.end() &&
      std::ranges::none_of(Findings, [&](const Finding &F) {
        return F.Kernel == *Top && F.Kind == "hottest-line";
      }))
    if (const std::optional<Finding> Hottest =
            findHottestLine(**Top, OwnLines((*Top)->Unit)))
      Findings.push_back(*Hottest);
  sortByMost(Findings, [](const Finding &F) { return F.Weight; });
  return Findings;
}

void writeFindings(JsonWriter &Json, const std::vector<Finding> &Findings) {
  Json.list(Findings, [&](const Finding &F) {
    Json.newLine().object([&] {
      Json.key("kind").value(F.Kind);
      Json.key("place").value(F.place());
      Json.key("kernel").value(F.Kernel ? F.Kernel->Name : "");
      Json.key("file").value(F.Where.path());
      Json.key("line").value(F.Where.Line);
      Json.key("figure").value(F.Figure);
      Json.key("cure").value(F.Cure);
    });
  });
}

} // namespace cf::report
