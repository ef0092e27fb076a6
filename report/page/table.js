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
  const titles = columns.map(([title, , format]) =>
    html("th", { scope: "col", class: isText(format) ? "text" : undefined }, html("button", {}, title)));
  // The order is kept on the table, and so outlasts its rows.
  const sortBy = (at, isUp) => {
    table.order = { title: columns[at][0], isUp };
    for (const node of titles) node.ariaSort = node !== titles[at] ? null : isUp ? "ascending" : "descending";
    const compare = isText(columns[at][2]) ? byText : (a, b) => a - b;
    // What is missing comes last, both ways.
    arrange([...lines].sort(({ values: { [at]: a } }, { values: { [at]: b } }) =>
      (a === null) - (b === null) || (isUp ? compare(a, b) : compare(b, a))));
  };
  titles.forEach((node, at) => {
    node.onclick = () => sortBy(at, node.ariaSort ? node.ariaSort === "descending" : isText(columns[at][2]));
  });
  const sorted = columns.findIndex(([title]) => title === table.order?.title);
  if (sorted < 0) arrange(lines);
  else sortBy(sorted, table.order.isUp);
  table.replaceChildren(html("thead", {}, html("tr", {}, ...titles)), body);
  if (onPick) offerItems(body, "tr", (row) => onPick(Number(row.dataset.number)));
  return lines.map((line) => line.node);
}
