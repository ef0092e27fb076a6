// The rules for costly instructions and for ranks, and the order of all
// findings. The other rules are in ShapeFindings.cpp, WarpFindings.cpp,
// MachineViews.cpp and NextSteps.cpp.

#include "report/views/Findings.h"

#include "isa/ptx/Operands.h"
#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "report/views/Figures.h"
#include "support/Formatting.h"
#include "support/Strings.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <utility>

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
  /// Roughly how many simple instructions one of these is worth. It decides
  /// what is worth a finding.
  double Price;
  /// The cure saves this each time that a warp issues one,
  Demand Saves;
  /// and that part of its accesses.
  double AccessesSaved;
  bool (*Matches)(const Instruction &I, const OpcodeFacts &Facts);
};

bool isDivision(const Instruction &I) {
  return I.Opcode.starts_with("div.") || I.Opcode.starts_with("rem.");
}

bool reaches(const OpcodeFacts &Facts, MemorySpace Where) {
  return std::ranges::count(Facts.Transfers, Where, &ptx::Transfer::Space) != 0;
}

constexpr std::array<OpcodeRule, 6> OpcodeRules = {{
    {"local-memory",
     "local-memory accesses",
     "Index small arrays by constants (unroll their loops), so that they stay "
     "in registers.",
     4,
     {.Steps = 3},
     1,
     [](const Instruction &, const OpcodeFacts &Facts) {
       return reaches(Facts, MemorySpace::Local);
     }},
    {"float-to-double",
     "conversions between float and double",
     "If float is enough, write constants as 1.0f and call sqrtf, expf and the "
     "like.",
     8,
     {.Steps = 1, .Special = 2, .Double = 1},
     0,
     [](const Instruction &I, const OpcodeFacts &Facts) {
       return Facts.Class == InstructionClass::Convert &&
              (I.Opcode.ends_with(".f64.f32") ||
               I.Opcode.ends_with(".f32.f64") ||
               isAmong(I.Opcode, "F2F.F64.F32* F2F.F32.F64*"));
     }},
    {"integer-division",
     "integer divisions",
     "Make the divisor a compile-time constant, or divide once outside the "
     "loop.",
     15,
     {.Steps = 15, .Special = 6},
     0,
     [](const Instruction &I, const OpcodeFacts &Facts) {
       // In machine code, each starts by rounding the divisor up.
       if (I.Opcode.starts_with("I2F") && I.Opcode.ends_with(".RP"))
         return true;
       // ptxas turns a division by an immediate into a multiplication.
       return Facts.Class == InstructionClass::Integer && isDivision(I) &&
              (I.Operands.empty() ||
               ptx::splitOperands(I.Operands).back().starts_with('%'));
     }},
    {"exact-division",
     "exact divisions or square roots",
     "Multiply by a reciprocal, or use __fdividef and rsqrtf where accuracy "
     "allows.",
     8,
     {.Steps = 6, .Special = 2},
     0,
     [](const Instruction &I, const OpcodeFacts &) {
       return I.Opcode == "FCHK" || I.Opcode.starts_with("div.rn") ||
              I.Opcode.starts_with("sqrt.rn") || I.Opcode.starts_with("rcp.rn");
     }},
    {"global-atomics",
     "global atomics",
     "Combine values in the warp or in shared memory first, then add once per "
     "block.",
     12,
     {},
     0.9,
     [](const Instruction &, const OpcodeFacts &Facts) {
       return Facts.Class == InstructionClass::Atomic &&
              !reaches(Facts, MemorySpace::Shared);
     }},
    {"generic-access",
     "accesses through generic pointers",
     "Inline the functions that take these pointers, and let each pointer lead "
     "to one space only.",
     1,
     {.Steps = 1},
     0,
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

/// A smaller gain is within the model's error.
bool isWorthwhile(const Finding &F) {
  return F.Estimate && F.Estimate->speedup() >= 1.05;
}

/// Each kernel below this percentage of the run is passed over.
constexpr double LeastKernelPercent = 0.5;

bool isSignificant(const KernelProfile &K, const Profile &P) {
  if (const uint64_t Ns = K.Totals.bestNs(P.Totals); Ns != 0)
    return percentOf(Ns, P.Totals.bestNs(P.Totals)) >= LeastKernelPercent;
  return P.Totals.Instructions == 0 ||
         percentOf(K.Totals.Instructions, P.Totals.Instructions) >=
             LeastKernelPercent;
}

void checkOpcodes(Inspection &In, const TimeModel &Model) {
  const KernelProfile &K = In.K;
  const std::vector<CountedFunction> Functions = K.functions();
  const UserLines Users(*K.Unit, Functions);
  for (const OpcodeRule &Rule : OpcodeRules) {
    uint64_t Total = 0;
    uint64_t OnStack = 0;
    OwnLineSums ByLine(In.Owned);
    Demand Saved;
    size_t Next = 0;
    for (size_t Index = 0; Index < Functions.size(); ++Index) {
      Functions[Index].forEachInstruction([&](const Instruction &I,
                                              uint64_t Count) {
        const auto &[Warps, Own] = Model.instruction(Next++);
        if (Count == 0 || !Rule.Matches(I, factsOf(I)))
          return;
        Total += Count;
        Saved.add(Rule.Saves, Warps).Memory += Rule.AccessesSaved * Own.Memory;
        OnStack += I.Operands.find("[%SP") != std::string::npos ? Count : 0;
        ByLine.add(I.Position, Users.of(Index, I.Position), Count);
      });
    }
    const double Weight = Rule.Price * static_cast<double>(Total);
    if (Weight < LeastShare * static_cast<double>(K.Totals.Instructions))
      continue;
    const OwnLineSums::Top Worst = ByLine.top();
    In.Findings.push_back(
        {Rule.Kind, &K, Worst.Where,
         formatPercent(percentOf(Total, K.Totals.Instructions)) +
             " of its instructions are " + Rule.What +
             describeInside(Worst.Where, Worst.Users),
         Rule.Kind == "generic-access" && 2 * OnStack > Total ? UnoptimisedCure
                                                              : Rule.Cure,
         Model.gainOf(Saved, Rule.AccessesSaved != 0 ? Shortens::Memory
                                                     : Shortens::Arithmetic)});
  }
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
                        Gain{1 - (1 / Ratio), true},
                        "instructions",
                        std::nullopt,
                        // First of all, since ranks are joined to compare them.
                        1e30});
}

/// A kernel that takes much of the run, and has no weighty finding, gets a next
/// step. The top kernel gets its hottest line in any case.
void addNextSteps(const Profile &P, Inspection &In, bool IsTopCounted) {
  constexpr double MajorPercent = 20;
  constexpr double ExplainedShare = 0.25;
  std::vector<Finding> &Own = In.Findings;
  const uint64_t WholeNs = P.Totals.bestNs(P.Totals);
  const double Percent = percentOf(In.K.Totals.bestNs(P.Totals), WholeNs);
  const bool IsTop = &In.K == P.Kernels.front();
  const auto Weightiest = std::ranges::max_element(Own, {}, &Finding::Weight);
  const bool IsUnexplained =
      WholeNs != 0 && (IsTop || Percent >= MajorPercent) &&
      (Own.empty() || Weightiest->Weight < ExplainedShare);
  if (!IsUnexplained && !IsTopCounted)
    return;
  std::optional<Finding> Hottest = findHottestLine(In);
  if (IsUnexplained) {
    std::optional<Finding> Next =
        findNextCollection(In, Hottest ? Hottest->Where : SourceLine(), Percent,
                           P.Totals.Timed != 0);
    // A stall says where the time goes, and so comes before more collecting.
    if (!Own.empty() && (!Next || Own.back().Kind == "stall") &&
        (!Hottest || isWorthwhile(*Weightiest) || !isWorthwhile(*Hottest))) {
      Weightiest->Weight = ExplainedShare;
      if (Next && IsTop)
        Own.push_back(*Next);
    } else if (Next || Hottest) {
      Own.push_back(Next ? *Next : *std::exchange(Hottest, {}));
      Own.back().Weight = ExplainedShare;
    }
  }
  if (Hottest && IsTopCounted)
    Own.push_back(*Hottest);
}

std::vector<Finding> inspect(const Profile &P, const KernelProfile &K,
                             bool IsTopCounted) {
  Inspection In(K);
  if (const std::optional<TimeModel> &Model = In.Model) {
    checkOpcodes(In, *Model);
    checkShape(In, *Model);
    checkWarps(In, *Model);
  }
  checkStalls(In);
  for (Finding &F : In.Findings)
    F.Weight = F.Weight.value_or(F.Estimate.value_or(Gain()).Share);
  addNextSteps(P, In, IsTopCounted);

  const uint64_t WholeNs = P.Totals.bestNs(P.Totals);
  const double Size =
      WholeNs != 0 ? static_cast<double>(K.Totals.bestNs(P.Totals))
      : P.Totals.Instructions == 0 ? static_cast<double>(K.MachineTotal.Samples)
      : In.Model                   ? In.Model->nanoseconds()
                                   : 0;
  for (Finding &F : In.Findings) {
    F.Weight = F.Weight.value_or(0) * Size;
    if (P.Totals.Timed != 0)
      F.KernelPercent = percentOf(K.Totals.TrueNs, WholeNs);
  }
  return std::move(In.Findings);
}

} // namespace

Inspection::Inspection(const KernelProfile &K) : K(K), Owned(K) {
  if (K.Totals.Instructions != 0)
    Model.emplace(K);
}

std::string Finding::describeGain() const {
  if (!Estimate)
    return "";
  const double Speedup = Estimate->speedup();
  std::string Text = Kind == "hottest-line"
                         ? "Estimated gain at half the work: "
                         : "Estimated gain: ";
  if (!isWorthwhile(*this))
    return Text + "under 5%.";
  Text += fmt::format("{}{:.{}f}x", Estimate->IsBound ? "up to " : "", Speedup,
                      Speedup < 9.95 ? 1 : 0);
  if (const double Percent = KernelPercent.value_or(0) * Estimate->Share;
      Percent >= 0.5)
    Text += fmt::format(", {:.0f}% of the GPU time", std::min(Percent, 99.0));
  return Text + ".";
}

std::string Finding::place() const {
  if (!Kernel)
    return "the run";
  return (Where.File ? Where.brief() + " in " : "") + Kernel->ShortName;
}

std::vector<Finding> findFindings(const Profile &P) {
  std::vector<Finding> Findings;
  const auto Top = std::ranges::find_if(
      P.Kernels, [](const auto *K) { return K->Totals.Instructions != 0; });
  for (const KernelProfile *K : P.Kernels)
    if (const bool IsTopCounted = Top != P.Kernels.end() && K == *Top;
        IsTopCounted || K == P.Kernels.front() || isSignificant(*K, P))
      std::ranges::move(inspect(P, *K, IsTopCounted),
                        std::back_inserter(Findings));
  checkRanks(P, Findings);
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
      const auto Estimated = [&F](std::optional<double> Whole) {
        return F.Estimate && Whole ? std::optional(F.Estimate->Share * *Whole)
                                   : std::nullopt;
      };
      Json.key("gain").value(F.describeGain());
      Json.key("estimated_speedup")
          .value(F.Estimate ? std::optional(F.Estimate->speedup())
                            : std::nullopt);
      Json.key("estimated_saving_us")
          .value(Estimated(
              F.Kernel && F.Kernel->Totals.Timed != 0
                  ? std::optional(microseconds(F.Kernel->Totals.TrueNs))
                  : std::nullopt));
      Json.key("estimated_saving_percent").value(Estimated(F.KernelPercent));
    });
  });
}

} // namespace cf::report
