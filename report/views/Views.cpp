// The list of views. The command line, its help and its errors follow from it.

#include "report/views/Views.h"
#include "report/views/Figures.h"

#include <fmt/format.h>

namespace cf::report {
namespace {

constexpr auto Views = std::to_array<View>({
    {"kernel", kernelView, Needs::Nothing, View::Findings},
    {"launch", launchView, Needs::Nothing, View::Launches},
    {"range", rangeView, Needs::Ranges},
    {"bound", boundView},
    {"hardware", hardwareView, Needs::Hardware},
    {"function", functionView, Needs::Counts, View::SumsKernels},
    {"line", lineView, Needs::Nothing, View::SumsKernels | View::Lines},
    {"block", blockView, Needs::Counts},
    {"opcode", opcodeView, Needs::Counts, View::SumsKernels},
    {"mix", mixView, Needs::Counts, View::SumsKernels},
    {"loop", loopView, Needs::Source},
    {"never-run", neverRunView, Needs::Source,
     View::SumsKernels | View::NeverLaunched},
    {"memory", memoryView, Needs::Memory},
    {"reuse", reuseView, Needs::Addresses, View::Launches, describeCacheModel},
    {"cache", cacheView, Needs::Addresses, View::Launches, describeCacheModel},
    {"warps", warpsView, Needs::Warps},
    {"branch", branchView, Needs::Warps},
    {"sass", sassView, Needs::MachineCode, 0, describeSassMix},
    {"sass-opcode", sassOpcodeView, Needs::MachineCode, View::SumsKernels},
    {"stall", stallView, Needs::Stalls, View::SumsKernels},
    {"run", runView},
});

void requireFigures(const View &V, const Profile &P) {
  const std::string Option = fmt::format("--by {}", V.Name);
  const std::string Why = P.Notes.empty() ? "" : " (" + P.Notes.front() + ")";
  const Collected Has(P.Kernels);
  switch (V.Figures) {
  case Needs::Nothing:
    return;
  case Needs::Ranges:
    if (P.Ranges.empty())
      throw Error(Option + " needs NVTX ranges, and no launch was in one; mark "
                           "them with nvtxRangePush or torch.cuda.nvtx.range");
    return;
  case Needs::Hardware:
    if (P.Totals.Hardware.measuredLaunches() == 0)
      throw Error(fmt::format(
          "{} needs the GPU's counters, and the profile has none{}; collect "
          "them with `counterflow run --collect time,hardware`",
          Option, Why));
    return;
  case Needs::Source:
    P.requireSource(Option);
    [[fallthrough]];
  case Needs::Counts:
  case Needs::Addresses:
    return P.requireCounts(Option);
  case Needs::Warps:
  case Needs::Memory:
    P.requireCounts(Option);
    if (const bool IsMemory = V.Figures == Needs::Memory;
        !P.Kernels.empty() && !(IsMemory ? Has.Memory : Has.Warps))
      throw Error(fmt::format("{} needs figures that this run did not collect; "
                              "run the program again with CF_COLLECT={}",
                              Option, IsMemory ? "memory" : "warps"));
    return;
  case Needs::MachineCode:
    if (!Has.Sass && !Has.Stalls)
      throw Error(fmt::format(
          "{} needs figures of the machine code, and the profile has none{}; "
          "collect them with `counterflow run --collect counts,sass`, or list "
          "the code with `counterflow sass`",
          Option, Why));
    return;
  case Needs::Stalls:
    if (!Has.Stalls)
      throw Error(
          fmt::format("{} needs samples, and the profile has none{}; collect "
                      "them with `counterflow run --collect counts,stalls`",
                      Option, Why));
  }
}

/// The view of each kernel alone, one after another.
Table splitByKernel(View::OfKernels Make, const KernelList &Kernels) {
  std::vector<Row> Rows;
  for (const KernelProfile *K : Kernels) {
    const Table Part = Make({K});
    for (size_t Index = 0; Index < Part.RowCount; ++Index)
      Rows.push_back(makeRow(kernelCells(*K), Part.RowAt(Index)));
  }
  return Table::fromRows({kernelColumns(), Make({}).Columns}, std::move(Rows));
}

} // namespace

Table View::makeTable(const Profile &P, bool PerKernel) const {
  requireFigures(*this, P);
  if (const auto *Whole = std::get_if<OfProfile>(&Make))
    return (*Whole)(P);
  const OfKernels Of = std::get<OfKernels>(Make);
  const KernelList Kernels =
      Traits & NeverLaunched ? P.allKernels() : P.Kernels;
  return PerKernel && Traits & SumsKernels ? splitByKernel(Of, Kernels)
                                           : Of(Kernels);
}

std::span<const View> allViews() { return Views; }

} // namespace cf::report
