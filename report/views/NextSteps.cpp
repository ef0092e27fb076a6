// What to tell of a kernel that matters, and in which no rule finds a fault.

#include "report/model/LineCosts.h"
#include "report/views/Findings.h"
#include "support/Formatting.h"

#include <fmt/format.h>

namespace cf::report {
namespace {

struct LineWork {
  uint64_t Instructions = 0;
  uint64_t Arithmetic = 0;
  bool HasTensorWork = false;
  Demand Asked;
};

std::string_view adviceFor(const LineWork &Line) {
  if (Line.HasTensorWork)
    return "The tensor cores work here: keep them fed, with larger tiles or "
           "more stages of loads.";
  if (2 * Line.Arithmetic >= Line.Instructions)
    return "Most are arithmetic: use fewer operations, a lower precision or "
           "the tensor cores.";
  return "Start here: hoist what does not change, and reuse what is loaded.";
}

} // namespace

std::optional<Finding> findHottestLine(const Inspection &In) {
  if (!In.Model)
    return std::nullopt;
  const KernelProfile &K = In.K;
  const std::vector<CountedFunction> Functions = K.functions();
  const UserLines Users(*K.Unit, Functions);
  OwnLineSums Sums(In.Owned);
  std::map<SourceLine, LineWork> Lines;
  size_t Next = 0;
  for (size_t Index = 0; Index < Functions.size(); ++Index)
    Functions[Index].forEachCost(
        [&](const profile::Instruction &I, uint64_t Count, const Work &Cost) {
          const Demand &Own = In.Model->instruction(Next++).Own;
          if (Count == 0)
            return;
          LineWork &Line =
              Lines[Sums.add(I.Position, Users.of(Index, I.Position), Count)];
          Line.Instructions += Count;
          Line.Asked.add(Own);
          Line.Arithmetic += Cost.flops().value_or(0) != 0 ? Count : 0;
          Line.HasTensorWork |= Cost.flops(Precision::Tensor).value_or(0) != 0;
        });
  const auto [Where, Inside, Instructions] = Sums.top();
  if (!Where.File)
    return std::nullopt;
  return Finding{
      "hottest-line",
      &K,
      Where,
      formatPercent(percentOf(Instructions, K.Totals.Instructions)) +
          " of its instructions are on this line" +
          describeInside(Where, Inside),
      Where == launchLine(K)
          ? "The kernel is a library's: call it less often, or on less data."
          : adviceFor(Lines[Where]),
      In.Model->gainOf(Demand().add(Lines[Where].Asked, 0.5), Shortens::Any)};
}

std::optional<Finding> findNextCollection(const Inspection &In,
                                          SourceLine Where, double Percent,
                                          bool IsTrueTime) {
  const KernelProfile &K = In.K;
  const Collected Has({&K});
  // No collection but CUPTI's reaches a kernel that runs untouched.
  const bool LacksMemory =
      !Has.Memory && K.Totals.launches(profile::LaunchStatus::Untouched) == 0;
  if (Has.Stalls && !LacksMemory)
    return std::nullopt;
  return Finding{
      "unexplained",
      &K,
      Where,
      fmt::format("it takes {} of the {}time, and its {} were not collected",
                  formatPercent(Percent), IsTrueTime ? "" : "instrumented ",
                  LacksMemory ? "accesses and branches" : "stalls"),
      "Find the cause with: counterflow run --collect memory,time,stalls -- "
      "PROGRAM",
      In.Model && K.Totals.Timed != 0 ? In.Model->gainOfNoWaits()
                                      : std::nullopt};
}

} // namespace cf::report
