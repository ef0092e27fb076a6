// A view's result, and its forms: text, CSV, JSON and Markdown.

#pragma once

#include "report/text/Json.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <variant>
#include <vector>

namespace cf::report {

/// The empty state is a figure that is missing, which is not zero. A
/// string_view's text must outlive the row.
struct Cell : std::variant<std::monostate, uint64_t, int64_t, double,
                           std::string_view, std::string> {
  using variant::variant;
  Cell(const char *Literal) : variant(std::string_view(Literal)) {}
  Cell(uint32_t Number) : variant(uint64_t{Number}) {}
  template <typename T>
  Cell(const std::optional<T> &Maybe) : Cell(Maybe ? Cell(*Maybe) : Cell()) {}
};
using Row = std::vector<Cell>;

/// Quicker than a list in braces, which copies every cell. A value that is a
/// temporary Row stands for its cells.
template <typename... Ts> Row makeRow(Ts &&...Values) {
  Row Cells;
  Cells.reserve(sizeof...(Values));
  const auto Add = [&Cells]<typename T>(T &&Value) {
    if constexpr (std::is_same_v<T, Row>)
      std::ranges::move(Value, std::back_inserter(Cells));
    else
      Cells.emplace_back(std::forward<T>(Value));
  };
  (Add(std::forward<Ts>(Values)), ...);
  return Cells;
}

template <typename T> Cell cellIf(bool IsKnown, T Value) {
  return IsKnown ? Cell(std::move(Value)) : Cell();
}

/// How a cell looks as text. CSV and JSON give every number in full.
enum class Look : uint8_t {
  Text,
  Number,
  Scaled,
  Bytes,
  /// In powers of 1,024.
  BinaryBytes,
  Percent,
  PercentChange,
  Microseconds
};

struct Column {
  /// In CSV and JSON; empty for a column that only text has.
  std::string_view Key;
  /// In text; empty for a column that text leaves out.
  std::string_view Title;
  Look Style = Look::Number;
};

/// Written in braces as one column, or as a list of columns and of other lists.
struct ColumnList : std::vector<Column> {
  ColumnList(std::string_view Key, std::string_view Title,
             Look Style = Look::Number)
      : vector(1, {Key, Title, Style}) {}
  ColumnList(std::initializer_list<ColumnList> Parts);
};

/// Columns that only CSV and JSON have.
ColumnList dataColumns(std::initializer_list<std::string_view> Keys);

/// Rows are made on demand, so that a long table takes no memory.
struct Table {
  ColumnList Columns;
  size_t RowCount = 0;
  std::function<Row(size_t Index)> RowAt;

  /// A row for each item. The table keeps the items and RowOf.
  template <typename T>
  static Table of(ColumnList Columns, std::vector<T> Items, auto RowOf) {
    return {std::move(Columns), Items.size(),
            [Items = std::move(Items), RowOf = std::move(RowOf)](
                size_t Index) mutable -> Row { return RowOf(Items[Index]); }};
  }
  static Table fromRows(ColumnList Columns, std::vector<Row> Rows) {
    return of(std::move(Columns), std::move(Rows), std::identity());
  }
};

enum class Format : uint8_t { Text, Csv, Json, Markdown };

/// --format and --top.
struct TableOptions {
  Format Form = Format::Text;
  /// 0 is all. Without it, text and Markdown stop after a screenful.
  std::optional<size_t> Top;

  [[nodiscard]] size_t limit() const;
  /// In any form but JSON. Those for people say how many rows were left out.
  void write(Output &Out, const Table &T) const;
  /// In any form, for a command that prints nothing else.
  void writeAlone(Output &Out, const Table &T) const;
};

/// Writes the first Limit rows, without the columns that are empty in them.
void writeText(Output &Out, const Table &T, size_t Limit = SIZE_MAX);
/// A user's text as a code span, in which nothing is markup, a link or a
/// mention.
std::string markdownCode(std::string_view Text);
/// Writes the first Limit rows, as an array of objects.
void writeJson(JsonWriter &Json, const Table &T, size_t Limit = SIZE_MAX);

} // namespace cf::report
