// The page that compares two runs, by one metric at a time.

const signed = (format) => (value) => `${value > 0 ? "+" : value < 0 ? "\u2212" : ""}${format(Math.abs(value))}`;

/** Amounts gives a row's old and new figure. */
function changeColumns(amounts) {
  const ofBoth = (compute) => (row) => (amounts(row).includes(null) ? null : compute(...amounts(row)));
  return [
    ["old", (row) => amounts(row)[0], count],
    ["new", (row) => amounts(row)[1], count],
    ["change", ofBoth((before, after) => after - before), signed(count)],
    ["%", ofBoth((before, after) => (before ? (100 * (after - before)) / before : null)), signed(percent)],
  ];
}

/** Shows the rows that pass the filter, the largest change first. */
function showChanges(table, rows, columns, amounts) {
  const growth = (row) => (amounts(row).includes(null) ? 0 : amounts(row)[1] - amounts(row)[0]);
  const shown = rows.filter((row) => passesFilter(row.text)).sort((a, b) => Math.abs(growth(b)) - Math.abs(growth(a)));
  showTable(table, shown, columns).forEach((node, index) => {
    if (growth(shown[index])) node.className = growth(shown[index]) > 0 ? "grew" : "shrank";
  });
  return shown.length;
}

const kernels = profile.kernels.map((row, number) =>
  ({ ...row, name: profile.shortNames[number], text: `${profile.shortNames[number]} ${row.kernel}` }));
const lines = profile.lines.map((row) => {
  const name = row.file ? `${row.file.split("/").pop()}:${row.line ?? `${row.old_line} (old)`}` : "(no line)";
  return { ...row, name, text: `${name} ${row.source}` };
});

document.title = `${profile.new[0]}, against an earlier run \u2013 Counterflow`;
byId("title").textContent = "Two runs compared";
byId("old").textContent = `Old: ${profile.old.join(", ")}`;
byId("new").textContent = `New: ${profile.new.join(", ")}`;
setChildren(byId("notes"), profile.notes.map((note) => html("li", {}, `Note: ${note}`)));
byId("findingsSection").hidden = !profile.verdict;
byId("verdict").textContent = profile.verdict;
setChildren(byId("findings"), profile.reasons.map((reason) => html("li", {}, reason)));
const metricRows = showTable(byId("metrics"), profile.metrics,
  [["metric", ([, title]) => title, String], ...changeColumns((row) => row.slice(2))],
  (number) => go({ metric: profile.metrics[number][0] }));

followAddress({ metric: profile.first }, () => {
  const picked = Math.max(0, profile.metrics.findIndex(([name]) => name === view.metric));
  const [metric, title] = profile.metrics[picked];
  metricRows.forEach((row, number) => row.classList.toggle("picked", number === picked));
  byId("metricTitle").textContent = title;
  const amounts = (row) => [row[`old_${metric}`] ?? null, row[`new_${metric}`] ?? null];
  const columns = (first, last) => [[first, (row) => row.name, asName], ...changeColumns(amounts), [last, (row) => row[last], asName]];
  byId("noKernels").hidden = showChanges(byId("changedKernels"), kernels, columns("kernel", "remark"), amounts) > 0 || !view.filter;
  const changed = lines.filter((row) => amounts(row)[0] !== amounts(row)[1]);
  byId("noLines").hidden = showChanges(byId("changedLines"), changed, columns("line", "source"), amounts) > 0;
});
