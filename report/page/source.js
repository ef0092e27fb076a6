// A kernel's source, heat-mapped by one figure.

const contextLines = 3;
const briefPlace = (file, line) => (file < 0 ? "(no line)" : `${profile.files[file].path.split("/").pop()}:${line}`);

/** What a line can be mapped by, where its row of detail.lines has that, and its name in the address. */
const measures = [
  [`thread-level ${profile.code} instructions`, 2, "instructions"],
  ["stall samples", 9, "stall_samples"],
  ["warp-level SASS instructions", 8, "sass_warp_instructions"],
  [profile.code === "PTX" ? "warp-level PTX instructions" : "watched warp instructions", 4, "warp_instructions"],
  ["excess sectors", 6, "excess_sectors"],
  ["bank conflicts", 7, "excess_wavefronts"],
  ["split branches", 5, "split_branches"],
];
const executionsAt = 3;
/** A probe's counters come behind those. */
const countersAt = 10;

/** A few words for each line that wastes much of a warp's work. */
function findTags({ accesses, branches }) {
  const tags = new Map();
  const add = (file, line, text) => tags.has(placeOf(file, line)) || tags.set(placeOf(file, line), text);
  const least = largest(accesses.map((row) => row[5] ?? 0)) / 50;
  for (const [file, line, , space, , needed, ideal] of accesses)
    if (needed >= Math.max(1.5 * ideal, least) && ideal)
      add(file, line, `${real(needed / ideal)}\u00d7 ${{ shared: "wavefronts", const: "addresses" }[space] ?? "sectors"}`);
  for (const [file, line, issues, splits] of branches)
    if (splits >= issues / 4) add(file, line, `splits ${real((100 * splits) / issues)}%`);
  return tags;
}

function sourceRows(file, costs, describe) {
  const { path } = profile.files[file];
  const lines = new Map(profile.files[file].lines);
  const shown = new Set(costs.keys());
  for (const line of costs.keys())
    for (let near = line - contextLines; near <= line + contextLines; near++)
      if (lines.has(near)) shown.add(near);

  const remark = lines.size || profile.files[file].isSystem ? "" : " (its text was not found)";
  const rows = [html("div", { class: "row title", title: path }, html("span", {}, path.split("/").pop() + remark))];
  let previous = 0;
  for (const line of [...shown].sort((a, b) => a - b)) {
    if (previous && line > previous + 1 && lines.size) rows.push(html("div", { class: "row never" }, "\u22ef"));
    previous = line;
    const { figure = "", tag, ...attributes } = costs.has(line) ? describe(costs.get(line)) : { class: "row" };
    rows.push(html("div", attributes,
      html("span", { class: "figure" }, figure),
      html("span", { class: "number" }, line),
      lines.get(line) ?? "",
      tag ? html("span", { class: "tag" }, tag) : ""));
  }
  return rows;
}

function drawSource(detail, offered, at, kept) {
  const isCounted = detail.mix.length > 0;
  const amount = (row) => row[at] ?? 0;
  const total = detail.lines.reduce((sum, row) => sum + amount(row), 0);
  const files = new Map();
  for (const row of detail.lines) {
    const [file, line] = row;
    // A library's line matters only if it has much work that no user's line took.
    if (file < 0 || (profile.files[file].isSystem && amount(row) <= total / 200 && placeOf(file, line) !== kept)) continue;
    if (!files.has(file)) files.set(file, { total: 0, costs: new Map() });
    files.get(file).total += amount(row);
    files.get(file).costs.set(line, row);
  }
  const placed = detail.lines.filter(([file]) => file >= 0);
  const most = largest(placed.map(amount));
  const tags = findTags(detail);
  const describe = (row) => {
    const hasRun = !isCounted || row[executionsAt] > 0;
    const facts = offered.map(([name, other]) => `${count(row[other])} ${name}`);
    if (isCounted) facts.push(`${count(row[executionsAt])} executions`);
    return {
      class: hasRun ? "row" : "row never",
      style: heat(amount(row), most),
      title: facts.join("\n"),
      "data-place": placeOf(...row),
      figure: !hasRun ? "never" : amount(row) ? scaled(amount(row)) : "",
      tag: tags.get(placeOf(...row)),
    };
  };
  const rows = [...files].sort((a, b) => b[1].total - a[1].total)
    .flatMap(([file, { costs }]) => sourceRows(file, costs, describe));
  fillPane(byId("source"), rows.length ? rows : [html("p", { class: "faint" }, "The profile has no source lines of this kernel.")]);
  const hottest = placed.find((row) => amount(row) === most);
  return hottest && placeOf(...hottest);
}

/** Shows the view's figure, if this kernel has it. Returns the place of the hottest line. */
function showSource(detail, kept) {
  const offered = [...measures, ...detail.counters.map((name, index) => [name, countersAt + index, `probe:${name}`])]
    .filter(([, at]) => detail.lines.some((row) => row[at]));
  const [, at, key] = offered.find(([, , other]) => other === view.metric) ?? offered[0] ?? measures[0];
  const menu = byId("measure");
  setChildren(menu, offered.map(([name, , value]) => html("option", { value }, name)));
  menu.value = key;
  menu.onchange = () => go({ metric: menu.value });
  return drawSource(detail, offered, at, kept);
}
