// Tables that sort both ways.

/** A user's text, which may be long, and so wraps. */
const asName = (text) => String(text);
const isText = (format) => format === String || format === asName;

function tableCell(value, format) {
  if (value === null) return html("td", {}, "\u2013");
  const text = format(value);
  if (format === percent) return html("td", { class: "bar", style: heat(value, 100) }, text);
  if (isText(format)) return html("td", { class: format === asName ? "text name" : "text" }, text);
  return html("td", { title: text.startsWith("\u2248") ? count(value) : undefined }, text);
}

/** Columns are [title, value of a row, format]. Returns the rows' elements, in the order given. */
function showTable(table, rows, allColumns, onPick) {
  const columns = allColumns.filter(([, value]) => rows.some((row, number) => (value(row, number) ?? "") !== ""));
  const lines = rows.map((row, number) => {
    const values = columns.map(([, value]) => value(row, number) ?? null);
    return { values, node: html("tr", { "data-number": number }, ...values.map((value, at) => tableCell(value, columns[at][2]))) };
  });
  const body = html("tbody", { class: onPick && "pickable" });
  const arrange = (order) => setChildren(body, order.map((line) => line.node));
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const titles = columns.map(([title, , format], at) => {
    const node = html("th", { scope: "col", class: isText(format) ? "text" : undefined }, html("button", {}, title));
    node.onclick = () => {
      const isUp = node.ariaSort ? node.ariaSort === "descending" : isText(format);
      for (const other of titles) other.ariaSort = null;
      node.ariaSort = isUp ? "ascending" : "descending";
      const compare = isText(format) ? byText : (a, b) => a - b;
      // What is missing comes last, both ways.
      arrange([...lines].sort(({ values: { [at]: a } }, { values: { [at]: b } }) =>
        (a === null) - (b === null) || (isUp ? compare(a, b) : compare(b, a))));
    };
    return node;
  });
  arrange(lines);
  table.replaceChildren(html("thead", {}, html("tr", {}, ...titles)), body);
  if (onPick) offerItems(body, "tr", (row) => onPick(Number(row.dataset.number)));
  return lines.map((line) => line.node);
}
