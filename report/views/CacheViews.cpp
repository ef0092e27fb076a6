// The views of the cache model, which need CF_COLLECT=addresses.

#include "report/views/Views.h"

#include "report/model/Lists.h"
#include "report/model/WarpCosts.h"
#include "report/traces/CacheModel.h"
#include "report/views/Figures.h"

namespace cf::report {
namespace {

std::vector<ModelledKernel> modelAll(const Profile &P, const char *Option) {
  const TracedLaunches Traced(P, "addresses");
  Traced.require(Option);
  return modelCaches(P, Traced.All);
}

ColumnList cacheColumns() {
  return {{"sectors", "sectors"},
          {"l1_reuse_bytes", "L1 reuse", Look::BinaryBytes},
          {"modelled_l1_hit_percent", "L1 hits*", Look::Percent},
          {"modelled_l2_sectors", ""},
          {"l2_reuse_bytes", "L2 reuse", Look::BinaryBytes},
          {"modelled_l2_hit_percent", "L2 hits*", Look::Percent},
          {"modelled_dram_read_bytes", "DRAM read*", Look::Bytes},
          {"modelled_dram_write_bytes", "written*", Look::Bytes}};
}

Row cacheCells(const ModelledCaches &C) {
  return makeRow(C.L1.Sectors, C.L1.medianReuseBytes(), C.L1.hitPercent(),
                 C.L2.Sectors, C.L2.medianReuseBytes(), C.L2.hitPercent(),
                 C.DramReadBytes, C.DramWriteBytes);
}

auto weightOf(const ModelledCaches &C) {
  return std::pair(C.DramReadBytes + C.DramWriteBytes, C.L2.Sectors);
}

} // namespace

std::string describeCacheModel(const KernelList &) {
  return "* Modelled, not measured. A reuse is the median distance, as the "
         "size of a cache that spans it.\n";
}

Table cacheView(const Profile &P) {
  return Table::of({kernelColumns(),
                    {"launches", "launches"},
                    cacheColumns(),
                    {"l1_bytes", "L1 size", Look::BinaryBytes},
                    {"l2_bytes", "L2 size", Look::BinaryBytes}},
                   modelAll(P, "--by cache"), [](const ModelledKernel &K) {
                     return makeRow(kernelCells(*K.Kernel), K.Launches,
                                    cacheCells(K.total()), K.L1Bytes,
                                    K.L2Bytes);
                   });
}

Table reuseView(const Profile &P) {
  struct Line {
    const KernelProfile *Kernel;
    SourceLine Where;
    ModelledCaches Sum;
  };
  std::vector<Line> Lines;
  for (const ModelledKernel &K : modelAll(P, "--by reuse")) {
    const std::vector<SourceLine> Places = linesOfInstructions(*K.Kernel);
    std::map<SourceLine, ModelledCaches> Sums;
    for (const auto &[Instruction, Site] : K.Sites)
      Sums[Places[Instruction]] += Site;
    for (const auto &[Where, Sum] : Sums)
      Lines.push_back({K.Kernel, Where, Sum});
  }
  sortByMost(Lines, [](const Line &L) { return weightOf(L.Sum); });
  return Table::of({kernelColumns(),
                    lineColumns(),
                    cacheColumns(),
                    {"", "source", Look::Text}},
                   std::move(Lines),
                   [Text = SourceText()](const Line &L) mutable {
                     return makeRow(kernelCells(*L.Kernel), lineCells(L.Where),
                                    cacheCells(L.Sum), Text.at(L.Where));
                   });
}

} // namespace cf::report
