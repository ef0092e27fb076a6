// The views of what the kernels' code did: by opcode, class, line, block and
// loop, and what never ran.

#include "report/views/Views.h"

#include "report/model/ControlFlow.h"
#include "report/model/LineCosts.h"
#include "report/model/Lists.h"
#include "report/model/Names.h"
#include "report/views/Figures.h"
#include "support/Formatting.h"

#include <algorithm>
#include <map>

namespace cf::report {
namespace {

struct OpcodeSum {
  InstructionClass Class = InstructionClass::Other;
  Work Cost;
};

std::map<std::string_view, OpcodeSum>
measureOpcodes(const KernelList &Kernels) {
  std::unordered_map<std::string_view, OpcodeSum> Sums;
  for (const KernelProfile *K : Kernels)
    K->forEachCost([&](const profile::Instruction &I, const Work &Cost) {
      OpcodeSum &Sum = Sums[I.Opcode];
      Sum.Class = factsOf(I).Class;
      Sum.Cost += Cost;
    });
  return {Sums.begin(), Sums.end()};
}

/// A block of some kernel, and the columns that say which.
struct BlockPlace {
  const KernelProfile *Kernel;
  const profile::Function *Function;
  const profile::Block *Block;

  static ColumnList columns() {
    return {kernelColumns(),
            {"function", ""},
            {"", "in", Look::Text},
            {"label", "label", Look::Text},
            lineColumns()};
  }

  [[nodiscard]] Row cells(SourceLine Where) const {
    const bool IsOwn = Function->Name == Kernel->Listed->Name;
    return makeRow(kernelCells(*Kernel),
                   IsOwn ? Kernel->Name : readableName(Function->Name),
                   IsOwn ? "" : shortenSymbol(Function->Name), Block->Label,
                   lineCells(Where));
  }
};

} // namespace

Table opcodeView(const KernelList &Kernels) {
  const auto Opcodes =
      entriesByMost(measureOpcodes(Kernels),
                    [](const OpcodeSum &Sum) { return Sum.Cost.Instructions; });
  const uint64_t Total = totalInstructions(Kernels);
  std::vector<Row> Rows;
  Rows.reserve(Opcodes.size());
  for (const auto &[Opcode, Sum] : Opcodes)
    Rows.push_back({Opcode, className(Sum.Class), Sum.Cost.Instructions,
                    percentOf(Sum.Cost.Instructions, Total), Sum.Cost.flops(),
                    Sum.Cost.Bytes.value()});
  return Table::fromRows({{"opcode", "opcode", Look::Text},
                          {"class", "class", Look::Text},
                          {"instructions", "instructions"},
                          {"percent", "share", Look::Percent},
                          {"flops", "FLOPs", Look::Scaled},
                          {"bytes", "bytes", Look::Bytes}},
                         std::move(Rows));
}

Shares measureMix(const KernelList &Kernels) {
  std::map<InstructionClass, uint64_t> Sums;
  for (const auto &[Opcode, Sum] : measureOpcodes(Kernels))
    Sums[Sum.Class] += Sum.Cost.Instructions;
  return mapped(entriesByMost(Sums, std::identity()), [](const auto &Entry) {
    return Shares::value_type(className(Entry.first), Entry.second);
  });
}

Table mixView(const KernelList &Kernels) {
  const uint64_t Total = totalInstructions(Kernels);
  std::vector<Row> Rows;
  for (const auto &[Class, Instructions] : measureMix(Kernels))
    Rows.push_back({Class, Instructions, percentOf(Instructions, Total)});
  return Table::fromRows({{"class", "class", Look::Text},
                          {"instructions", "instructions"},
                          {"percent", "share", Look::Percent}},
                         std::move(Rows));
}

Table lineView(const KernelList &Kernels) {
  const RankingMetric Rank(Kernels);
  std::vector<LineCost> Lines = measureLines(Kernels);
  sortByMost(Lines, [&](const LineCost &L) {
    return std::pair(Rank.Of(L), L.Own.Instructions);
  });
  const std::vector<std::string_view> Counters = probeCounters(Kernels);
  ColumnList Columns = {
      lineColumns(),
      {"instructions", "own instr."},
      {"user_instructions", "with library"},
      {"user_percent", "share", Look::Percent},
      {"inclusive_instructions", ""},
      {"executions", "executions"},
      dataColumns({"flops", "global_bytes", "generic_bytes", "shared_bytes",
                   "local_bytes"}),
      figureColumns({"lanes", "sass_warp_instructions", "stall_samples"}),
      {"source", "source", Look::Text}};
  addProbeColumns(Columns, Columns.size() - 1, Counters);
  auto RowOf = [Counters, Total = totalInstructions(Kernels),
                Has = Collected(Kernels),
                Text = SourceText()](const LineCost &L) mutable {
    const auto Counted = [&](auto Value) { return cellIf(Has.Counts, Value); };
    Row Probed = mapped(Counters, [&](std::string_view Name) {
      return L.Probed.contains(Name) ? Cell(L.Probed.at(Name)) : Cell();
    });
    return makeRow(
        L.Where.path(), L.Where.Line,
        L.Where.File ? L.Where.brief() : "(no line)",
        Counted(L.Own.Instructions), Counted(L.Users.Instructions),
        Counted(percentOf(L.Users.Instructions, Total)), Counted(L.Inclusive),
        cellIf(Has.Counts && L.Where.File, L.Executions),
        Counted(L.Own.flops()), Counted(L.Own.bytes(Space::Global)),
        Counted(L.Own.bytes(Space::Generic)),
        Counted(L.Own.bytes(Space::Shared)), Counted(L.Own.bytes(Space::Local)),
        figureCells(Has, L.Warps, L.Machine), std::move(Probed),
        Text.at(L.Where));
  };
  return Table::of(std::move(Columns), std::move(Lines), RowOf);
}

Table neverRunView(const KernelList &Kernels) {
  SourceText Text;
  std::vector<Row> Rows;
  for (const LineCost &L : measureLines(Kernels))
    if (L.Where.isUsers() && L.Executions == 0 && L.Machine.Warps == 0 &&
        L.Machine.Samples == 0)
      Rows.push_back(makeRow(lineCells(L.Where), Text.at(L.Where)));
  return Table::fromRows({lineColumns(), {"source", "source", Look::Text}},
                         std::move(Rows));
}

Table blockView(const KernelList &Kernels) {
  struct Entry {
    BlockPlace Place;
    uint64_t Position;
    uint64_t Count;
  };
  std::vector<Entry> Blocks;
  for (const KernelProfile *K : Kernels) {
    uint64_t Position = 0;
    for (const CountedFunction &F : K->functions())
      for (size_t Index = 0; Index < F.Counts.size(); ++Index)
        Blocks.push_back(
            {{K, F.Code, &F.Code->Blocks[Index]}, Position++, F.Counts[Index]});
  }
  sortByMost(Blocks, [](const Entry &E) {
    return E.Count * E.Place.Block->Instructions.size();
  });

  const auto RowOf = [Total = totalInstructions(Kernels)](const Entry &E) {
    const uint64_t Size = E.Place.Block->Instructions.size();
    const SourceLine Where = firstLine(*E.Place.Kernel->Unit, *E.Place.Block);
    return makeRow(E.Place.cells(Where), E.Position, E.Count, Size,
                   E.Count * Size, percentOf(E.Count * Size, Total));
  };
  return Table::of({BlockPlace::columns(),
                    {"block", ""},
                    {"count", "count"},
                    {"size", "size"},
                    {"instructions", "instructions"},
                    {"percent", "share", Look::Percent}},
                   std::move(Blocks), RowOf);
}

Table loopView(const KernelList &Kernels) {
  std::vector<std::pair<BlockPlace, Loop>> Loops;
  for (const KernelProfile *K : Kernels)
    for (const CountedFunction &F : K->functions())
      for (const Loop &L : findLoops(F))
        Loops.push_back({{K, F.Code, &F.Code->Blocks[L.Header]}, L});
  sortByMost(Loops,
             [](const auto &Entry) { return Entry.second.Instructions; });

  const auto RowOf = [Total = totalInstructions(Kernels)](const auto &Entry) {
    const auto &[Place, L] = Entry;
    // The branch back has the line of the `for`; the header, that of the body.
    SourceLine Where =
        lastLine(*Place.Kernel->Unit, Place.Function->Blocks[L.Latch]);
    if (!Where.File)
      Where = firstLine(*Place.Kernel->Unit, *Place.Block);
    return makeRow(Place.cells(Where), L.Depth, L.Entries, L.Iterations,
                   L.meanTrips(), L.Instructions,
                   percentOf(L.Instructions, Total));
  };
  return Table::of({BlockPlace::columns(),
                    {"depth", "depth"},
                    {"entries", "entries"},
                    {"iterations", "iterations"},
                    {"mean_trips", "trips"},
                    {"instructions", ""},
                    {"percent", "share", Look::Percent}},
                   std::move(Loops), RowOf);
}

} // namespace cf::report
