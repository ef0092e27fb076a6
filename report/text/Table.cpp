// Names and source are the user's text, and stay text in each form.

#include "report/text/Table.h"

#include "support/Formatting.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <fmt/format.h>
#include <utility>

namespace cf::report {
namespace {

constexpr size_t WidestText = 60;
/// A kernel's short name is unique only as a whole.
constexpr std::string_view NeverClipped = "kernel";

std::optional<std::string_view> textOf(const Cell &C) {
  if (const auto *View = std::get_if<std::string_view>(&C))
    return *View;
  if (const auto *Owned = std::get_if<std::string>(&C))
    return *Owned;
  return std::nullopt;
}

std::string formatNumber(double Number, Look Style) {
  switch (Style) {
  case Look::Scaled:
    return formatScaled(Number);
  case Look::Bytes:
    return formatScaled(Number, "B");
  case Look::BinaryBytes:
    return formatBinaryBytes(Number);
  case Look::Percent:
    return formatPercent(Number);
  case Look::PercentChange:
    return (Number > 0   ? "+"
            : Number < 0 ? "-"
                         : "") +
           formatPercent(std::abs(Number));
  case Look::Microseconds:
    return formatDuration(Number);
  default:
    return formatReal(Number);
  }
}

std::string formatCell(const Cell &C, const Column &Of) {
  const Look Style = Of.Style;
  if (const auto Text = textOf(C))
    return clip(printable(*Text),
                Of.Title == NeverClipped ? SIZE_MAX : WidestText);
  if (const auto *Real = std::get_if<double>(&C))
    return formatNumber(*Real, Style);
  if (const auto *Change = std::get_if<int64_t>(&C))
    return *Change < 0 ? "-" + formatCount(-static_cast<uint64_t>(*Change))
                       : (*Change > 0 ? "+" : "") + formatCount(*Change);
  if (const auto *Count = std::get_if<uint64_t>(&C))
    return Style == Look::Number
               ? formatCount(*Count)
               : formatNumber(static_cast<double>(*Count), Style);
  return "";
}

void writeCsvText(Output &Out, std::string_view Text) {
  // A spreadsheet would run a cell that starts like a formula.
  const bool IsFormula =
      !Text.empty() &&
      std::string_view("=+-@\t\r").find(Text[0]) != std::string_view::npos;
  if (!IsFormula && std::none_of(Text.begin(), Text.end(), [](char C) {
        return C == ',' || C == '"' || C == '\n' || C == '\r';
      })) {
    Out << Text;
    return;
  }
  Out << (IsFormula ? "\"'" : "\"");
  for (size_t At = Text.find('"'); At != std::string_view::npos;
       At = Text.find('"')) {
    Out << Text.substr(0, At + 1) << "\"";
    Text.remove_prefix(At + 1);
  }
  Out << Text << "\"";
}

void writeCsvCell(Output &Out, const Cell &C) {
  if (const auto *Count = std::get_if<uint64_t>(&C))
    Out << *Count;
  else if (const auto Text = textOf(C))
    writeCsvText(Out, *Text);
  else if (const auto *Real = std::get_if<double>(&C))
    Out.writeReal(*Real);
  else if (const auto *Change = std::get_if<int64_t>(&C))
    Out << fmt::format_int(*Change).c_str();
}

/// Calls Write with the index of each column that has a key.
void writeCsvLine(Output &Out, const Table &T, auto &&Write) {
  std::string_view Separator;
  for (size_t Index = 0; Index < T.Columns.size(); ++Index) {
    if (T.Columns[Index].Key.empty())
      continue;
    Out << std::exchange(Separator, ",");
    Write(Index);
  }
  Out << "\n";
}

Row rowAt(const Table &T, size_t Index) {
  Row Cells = T.RowAt(Index);
  assert(Cells.size() == T.Columns.size() &&
         "a row has a cell for each column");
  return Cells;
}

void writeCsv(Output &Out, const Table &T, size_t Limit) {
  writeCsvLine(Out, T, [&](size_t At) { Out << T.Columns[At].Key; });
  for (size_t Index = 0; Index < std::min(Limit, T.RowCount); ++Index) {
    const Row Cells = rowAt(T, Index);
    writeCsvLine(Out, T, [&](size_t At) { writeCsvCell(Out, Cells[At]); });
  }
}

/// 0 for a column that is not shown. Rows are made once for this and once to be
/// written, so that none has to be kept.
std::vector<size_t> widthsOf(const Table &T, size_t Shown) {
  std::vector<size_t> Widths(T.Columns.size());
  for (size_t Index = 0; Index < Shown; ++Index) {
    const Row Cells = rowAt(T, Index);
    for (size_t At = 0; At < Cells.size(); ++At)
      if (const Column &C = T.Columns[At]; !C.Title.empty())
        if (const std::string Text = formatCell(Cells[At], C); !Text.empty())
          Widths[At] = std::max({Widths[At], width(Text), C.Title.size()});
  }
  return Widths;
}

std::string markdownCell(const Cell &C, const Column &Of) {
  const std::string Text = formatCell(C, Of);
  if (Of.Style != Look::Text)
    return Text.empty() ? "-" : Text;
  // A bar ends a cell even inside a code span.
  const std::vector<std::string_view> Parts = split(Text, '|');
  return markdownCode(join({Parts.begin(), Parts.end()}, "\\|"));
}

void writeMarkdown(Output &Out, const Table &T, size_t Limit) {
  const size_t Shown = std::min(Limit, T.RowCount);
  if (Shown == 0)
    return writeText(Out, T);
  const std::vector<size_t> Widths = widthsOf(T, Shown);
  const auto WriteLine = [&](auto &&TextAt) {
    for (size_t At = 0; At < Widths.size(); ++At)
      if (Widths[At] != 0)
        Out << "| " << TextAt(At) << " ";
    Out << "|\n";
  };
  WriteLine([&](size_t At) { return T.Columns[At].Title; });
  WriteLine([&](size_t At) {
    return T.Columns[At].Style == Look::Text ? "---" : "--:";
  });
  for (size_t Index = 0; Index < Shown; ++Index) {
    const Row Cells = rowAt(T, Index);
    WriteLine(
        [&](size_t At) { return markdownCell(Cells[At], T.Columns[At]); });
  }
}

} // namespace

std::string markdownCode(std::string_view Text) {
  if (trim(Text).empty())
    return "";
  std::string Fence = "`";
  while (Text.find(Fence) != std::string_view::npos)
    Fence += Fence;
  return fmt::format("{0}{1}{2}{1}{0}", Fence, Fence.size() > 1 ? " " : "",
                     printable(Text));
}

ColumnList::ColumnList(std::initializer_list<ColumnList> Parts) {
  for (const ColumnList &Part : Parts)
    insert(end(), Part.begin(), Part.end());
}

ColumnList dataColumns(std::initializer_list<std::string_view> Keys) {
  ColumnList Columns = {};
  for (const std::string_view Key : Keys)
    Columns.push_back({Key, ""});
  return Columns;
}

void writeText(Output &Out, const Table &T, size_t Limit) {
  const size_t Shown = std::min(Limit, T.RowCount);
  if (Shown == 0) {
    Out << "(none)\n";
    return;
  }
  const std::vector<size_t> Widths = widthsOf(T, Shown);
  std::string Line;
  const auto WriteLine = [&](auto &&TextAt) {
    Line.clear();
    for (size_t At = 0; At < Widths.size(); ++At) {
      if (Widths[At] == 0)
        continue;
      const std::string Text = TextAt(At);
      if (T.Columns[At].Style == Look::Text)
        Line.append(Text).append(Widths[At] - width(Text), ' ');
      else
        Line += padLeft(Text.empty() ? "-" : Text, Widths[At]);
      Line += "  ";
    }
    Out << Line.erase(Line.find_last_not_of(' ') + 1) << "\n";
  };
  WriteLine([&](size_t At) { return std::string(T.Columns[At].Title); });
  for (size_t Index = 0; Index < Shown; ++Index) {
    const Row Cells = rowAt(T, Index);
    WriteLine([&](size_t At) { return formatCell(Cells[At], T.Columns[At]); });
  }
}

size_t TableOptions::limit() const {
  constexpr size_t Screenful = 40;
  const size_t Rows =
      Top.value_or(Form == Format::Csv || Form == Format::Json ? 0 : Screenful);
  return Rows == 0 ? SIZE_MAX : Rows;
}

void TableOptions::write(Output &Out, const Table &T) const {
  assert(Form != Format::Json && "each command frames its own JSON");
  if (Form == Format::Csv)
    return writeCsv(Out, T, limit());
  const bool IsText = Form == Format::Text;
  (IsText ? writeText : writeMarkdown)(Out, T, limit());
  if (T.RowCount > limit())
    Out << (IsText ? "" : "\n") << "... and "
        << formatCount(T.RowCount - limit()) << " more; --top 0 shows all\n";
}

void TableOptions::writeAlone(Output &Out, const Table &T) const {
  if (Form != Format::Json)
    return write(Out, T);
  JsonWriter Json(Out);
  Json.object([&] { writeJson(Json.key("rows"), T, limit()); });
  Out << "\n";
}

void writeJson(JsonWriter &Json, const Table &T, size_t Limit) {
  const auto WriteValue = [&]<typename V>(const V &Value) {
    if constexpr (std::is_same_v<V, std::monostate>)
      Json.null();
    else
      Json.value(Value);
  };
  Json.array([&] {
    for (size_t Index = 0; Index < std::min(Limit, T.RowCount); ++Index) {
      const Row Cells = rowAt(T, Index);
      Json.newLine().object([&] {
        for (size_t At = 0; At < Cells.size(); ++At) {
          if (T.Columns[At].Key.empty())
            continue;
          Json.key(T.Columns[At].Key);
          std::visit(WriteValue, Cells[At]);
        }
      });
    }
  });
}

} // namespace cf::report
