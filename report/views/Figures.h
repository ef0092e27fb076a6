// The columns that several tables share, and their cells: a kernel, a line of
// source, and the figures beyond thread-level counts.

#pragma once

#include "report/model/WarpCosts.h"
#include "report/text/Table.h"

namespace cf::report {

/// The whole name in CSV and JSON, and the short one in text.
inline ColumnList kernelColumns() {
  return {{"kernel", ""}, {"", "kernel", Look::Text}};
}
inline Row kernelCells(const KernelProfile &K) {
  return makeRow(std::string_view(K.Name), std::string_view(K.ShortName));
}

/// The file and the line in CSV and JSON, and `saxpy.cu:12` in text.
inline ColumnList lineColumns(std::string_view Title = "line") {
  return {{"file", ""}, {"line", ""}, {"", Title, Look::Text}};
}
inline Row lineCells(SourceLine Where) {
  return makeRow(Where.path(), Where.Line, Where.brief());
}

inline double microseconds(uint64_t Nanoseconds) {
  return static_cast<double>(Nanoseconds) / 1000;
}
/// A time of zero is that of a backend on which nothing ran.
inline Cell timeCell(uint64_t Nanoseconds) {
  return cellIf(Nanoseconds != 0, microseconds(Nanoseconds));
}

/// Text shows only those whose keys are in Shown.
ColumnList figureColumns(std::initializer_list<std::string_view> Shown);
/// A figure that was not collected is missing.
Row figureCells(const Collected &Has, const WarpWork &Warps,
                const MachineCost &Machine);

/// Inserts a column for each of a probe's counters. A key that is taken gets
/// `probe_` before it.
void addProbeColumns(ColumnList &Columns, size_t At,
                     const std::vector<std::string_view> &Counters);

} // namespace cf::report
