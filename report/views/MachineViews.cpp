// A sample names the instruction that a warp could not issue. So the wait for a
// load shows on the first instruction that needs its value.

#include "report/views/Views.h"

#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "report/model/Names.h"
#include "report/views/Figures.h"
#include "report/views/Findings.h"
#include "support/Formatting.h"

#include <algorithm>
#include <fmt/format.h>

namespace cf::report {
namespace {

struct StallReason {
  std::string_view Name;
  std::string_view Meaning;
  /// Empty where there is nothing to change.
  std::string_view Cure = {};
};

constexpr auto StallReasons = std::to_array<StallReason>({
    {"long_scoreboard", "waiting for global or local memory",
     "Load earlier and more at a time, coalesce, or keep reused data in shared "
     "memory."},
    {"short_scoreboard", "waiting for shared memory or a special function",
     "Remove bank conflicts, and keep values that are used again in "
     "registers."},
    {"barrier", "waiting for other warps at a barrier",
     "Give the warps of a block equal work before the barrier, or use smaller "
     "blocks."},
    {"membar", "waiting for a memory fence",
     "Use fewer fences, or ones of a narrower scope."},
    {"lg_throttle", "the queue to global memory is full",
     "Make fewer and wider accesses, and coalesce them."},
    {"mio_throttle", "the queue to shared memory and special functions is full",
     "Make fewer and wider shared accesses, remove bank conflicts, or call "
     "fewer special functions."},
    {"tex_throttle", "the texture queue is full",
     "Make fewer and wider fetches."},
    {"math_pipe_throttle", "an arithmetic pipe is busy",
     "Use fewer operations of this kind, or a lower precision."},
    {"no_instructions", "waiting for code to be fetched",
     "Unroll and inline less, or give a very short kernel more work."},
    {"branch_resolving", "waiting for a branch's target",
     "Branch less often: unroll short loops, or select instead."},
    {"wait", "waiting for a result of fixed latency",
     "Give each thread independent work, or keep more warps resident."},
    {"imc_miss", "waiting for the constant cache"},
    {"drain", "ending, with stores in flight"},
    {"dispatch_stall", "held back by the dispatcher"},
    {"sleeping", "asleep or yielded"},
    {"not_selected", "ready, while another warp issued"},
    {"selected", "issuing"},
});

StallReason reasonNamed(std::string_view Name) {
  const auto *Found = std::ranges::find(StallReasons, Name, &StallReason::Name);
  return Found == StallReasons.end() ? StallReason{Name, {}} : *Found;
}

/// The last reason why one of the kernels' functions has no text, if any.
std::optional<std::string> whyNoText(const KernelList &Kernels) {
  std::optional<std::string> Last;
  for (const KernelProfile *K : Kernels)
    for (const MachineFunction &F : K->Machine)
      if (auto Why = F.whyNoText())
        Last = std::move(Why);
  return Last;
}

/// By the opcode's first part: `LDG` for `LDG.E.64`.
auto measureSassOpcodes(const KernelList &Kernels) {
  std::map<std::string_view, MachineCost> Sums;
  for (const KernelProfile *K : Kernels)
    for (const MachineFunction &F : K->Machine)
      for (const MachineInstruction &I : listInstructions(F, nullptr))
        if (I.Cost->Warps != 0 || I.Cost->Samples != 0)
          Sums[split(I.Text->Opcode, '.').front()] += *I.Cost;
  return entriesByMost(Sums, [](const MachineCost &Cost) {
    return std::pair(Cost.Warps, Cost.Samples);
  });
}

Shares sortedStalls(const MachineCost &Cost) {
  return entriesByMost(Cost.Stalls, std::identity());
}

/// The line on which warps stood most often for a reason.
SourceLine worstLine(const std::vector<LineCost> &Lines,
                     std::string_view Reason) {
  SourceLine Worst;
  uint64_t Most = 0;
  for (const LineCost &L : Lines)
    if (const auto Found = L.Machine.Stalls.find(Reason);
        L.Where.File && Found != L.Machine.Stalls.end() && Found->second > Most)
      std::tie(Worst, Most) = std::pair(L.Where, Found->second);
  return Worst;
}

OwnLineSums::Top worstOwnLine(const KernelProfile &K, const OwnLines &Owned,
                              const std::string &Reason) {
  if (!K.Unit)
    return {};
  OwnLineSums Samples(Owned);
  const MachineLines Lines(K);
  for (const MachineFunction &F : K.Machine)
    for (const auto &[Offset, Cost] : F.Costs)
      if (const auto Found = Cost.Stalls.find(Reason);
          Found != Cost.Stalls.end()) {
        const PtxPlace From = F.placeOf(Offset, K.Unit);
        Samples.add(From.Position, Lines.users(From), Found->second);
      }
  return Samples.top();
}

} // namespace

std::string describeShares(const Shares &Sorted, uint64_t Total, size_t Most) {
  std::vector<std::string> Parts;
  for (const auto &[Name, Amount] : Sorted)
    if (Parts.size() < Most && Amount != 0)
      Parts.push_back(formatPercent(percentOf(Amount, Total)) + " " +
                      printable(Name));
  return join(Parts, ", ");
}

std::string ptxText(const profile::Instruction *I) {
  return I ? instructionText(I->Guard, I->Opcode, I->Operands) : "";
}

void noteMissingText(const KernelList &Kernels) {
  if (const auto Why = whyNoText(Kernels))
    printMessage("note", "instructions lack their text: " + *Why);
}

Table sassView(const KernelList &Kernels) {
  std::vector<PlacedInstruction> Code = listMachineCode(Kernels);
  noteMissingText(Kernels);
  sortByMost(Code, [](const PlacedInstruction &E) {
    return std::pair(E.I.Cost->Samples, E.I.Cost->Warps);
  });

  const auto RowOf = [Total = totalMachineCost(Kernels)](const auto &Placed) {
    const auto &[K, I, Own, Users] = Placed;
    const bool HasSass = K->MachineTotal.Warps != 0;
    const bool HasStalls = K->MachineTotal.Samples != 0;
    return makeRow(
        kernelCells(*K), readableName(I.Routine), I.Offset,
        profile::offsetLabel(I.Offset), Own.path(), Own.Line, Users.path(),
        Users.Line, Users.brief(), cellIf(HasSass, I.Cost->Warps),
        cellIf(HasSass, I.Cost->Threads),
        cellIf(K->MachineTotal.GuardedThreads != 0, I.Cost->GuardedThreads),
        I.Cost->threadsPerWarp(), cellIf(HasStalls, I.Cost->Samples),
        cellIf(HasStalls, percentOf(I.Cost->Samples, Total.Samples)),
        I.Cost->topStall(), I.Text->Guard, I.Text->Opcode, I.Text->Operands,
        I.Text->whole(), ptxText(I.From.Code));
  };
  return Table::of(
      {kernelColumns(),
       dataColumns({"function", "offset"}),
       {"", "offset", Look::Text},
       dataColumns({"file", "line", "user_file", "user_line"}),
       {"", "line", Look::Text},
       {"warp_instructions", "warps"},
       dataColumns({"thread_instructions", "guarded_thread_instructions"}),
       {"lanes", "lanes"},
       {"stall_samples", ""},
       {"stall_percent", "samples", Look::Percent},
       {"top_stall", "top stall", Look::Text},
       dataColumns({"guard", "opcode", "operands"}),
       {"", "instruction", Look::Text},
       {"ptx", ""}},
      std::move(Code), RowOf);
}

Table sassOpcodeView(const KernelList &Kernels) {
  const MachineCost Total = totalMachineCost(Kernels);
  if (const auto Why = whyNoText(Kernels))
    throw Error("--by sass-opcode needs the instructions' text: " + *Why);
  std::vector<Row> Rows;
  for (const auto &[Opcode, Cost] : measureSassOpcodes(Kernels))
    Rows.push_back(
        {Opcode, cellIf(Total.Warps != 0, Cost.Warps),
         cellIf(Total.Warps != 0, percentOf(Cost.Warps, Total.Warps)),
         cellIf(Total.Warps != 0, Cost.Threads), Cost.threadsPerWarp(),
         cellIf(Total.Samples != 0, Cost.Samples)});
  return Table::fromRows({{"opcode", "opcode", Look::Text},
                          {"warp_instructions", "warps"},
                          {"percent", "share", Look::Percent},
                          {"thread_instructions", "threads"},
                          {"lanes", "lanes"},
                          {"stall_samples", "samples"}},
                         std::move(Rows));
}

Table stallView(const KernelList &Kernels) {
  const MachineCost Total = totalMachineCost(Kernels);
  const std::vector<LineCost> Lines = measureLines(Kernels);
  std::vector<Row> Rows;
  for (const auto &[Name, Samples] : sortedStalls(Total))
    Rows.push_back(makeRow(Name, Samples, percentOf(Samples, Total.Samples),
                           lineCells(worstLine(Lines, Name)),
                           reasonNamed(Name).Meaning));
  return Table::fromRows({{"reason", "reason", Look::Text},
                          {"stall_samples", "samples"},
                          {"percent", "share", Look::Percent},
                          lineColumns("most at"),
                          {"meaning", "the warp is", Look::Text}},
                         std::move(Rows));
}

std::string describeSassMix(const KernelList &Kernels) {
  Shares Opcodes;
  for (const auto &[Opcode, Cost] : measureSassOpcodes(Kernels))
    Opcodes.emplace_back(Opcode, Cost.Warps);
  const std::string Mix =
      describeShares(Opcodes, totalMachineCost(Kernels).Warps, 6);
  return Mix.empty() || whyNoText(Kernels) ? ""
                                           : "Warp-level SASS: " + Mix + "\n";
}

std::string describeStalls(const KernelList &Kernels) {
  const MachineCost Total = totalMachineCost(Kernels);
  return describeShares(sortedStalls(Total), Total.Samples, 3);
}

void checkStalls(Inspection &In) {
  const KernelProfile &K = In.K;
  constexpr double LeastPercent = 30;
  const MachineCost &Total = K.MachineTotal;
  if (!Total.hasEnoughSamples() || K.IsMachinePartial)
    return;
  for (const auto &[Name, Samples] : sortedStalls(Total)) {
    const double Percent = percentOf(Samples, Total.Samples);
    const StallReason Reason = reasonNamed(Name);
    if (Percent < LeastPercent || Reason.Cure.empty())
      continue;
    const OwnLineSums::Top Worst = worstOwnLine(K, In.Owned, Name);
    const auto OfNoWaits = In.Model ? In.Model->gainOfNoWaits() : std::nullopt;
    Gain Most{std::min(Percent / 100, OfNoWaits.value_or(Gain{0.9}).Share),
              true};
    const double Weight = std::min(Percent / 1000, Most.Share);
    // Its cure includes those of its causes.
    for (const Finding &Cause : In.Findings)
      Most.Share = std::max(Most.Share, Cause.Estimate.value_or(Gain()).Share);
    // A stall is a symptom, so a finding that names a cause comes before it.
    In.Findings.push_back(
        {"stall", &K, Worst.Where,
         fmt::format("{} of its samples are {}{}: {}", formatPercent(Percent),
                     Name, describeInside(Worst.Where, Worst.Users),
                     Reason.Meaning),
         Reason.Cure, Most, "stall_samples", std::nullopt, Weight});
    return;
  }
}

} // namespace cf::report
