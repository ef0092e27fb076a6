// The panes of source, PTX and SASS: their widths, and the rows that belong
// together. Those share a data-place, and a row of SASS shares a data-ptx with
// the row that it was made for.

const codePanes = ["source", "ptx", "sass"].map(byId);
const pickableRows = "[data-place], [data-ptx]";
const placeOf = (file, line) => (file < 0 ? undefined : `${file}:${line}`);

/** For the address: the least of each file's path that tells it from the others. */
const fileNames = (() => {
  const files = profile.files.map(({ path }) => ({ path, name: path.split("/").pop() }));
  const [byName, byPath] = ["name", "path"].map((key) => {
    const groups = new Map(files.map((file) => [file[key], []]));
    for (const file of files) groups.get(file[key]).push(file);
    return groups;
  });
  return files.map((file) => {
    const version = byPath.get(file.path).indexOf(file);
    return byName.get(file.name).length === 1 ? file.name : version ? `${file.path}~${version}` : file.path;
  });
})();
const nameOfPlace = (place) => place?.replace(/^\d+/, (file) => fileNames[file]);

function placeNamed(name) {
  const [, file, line] = /^(.*):(\d+)$/s.exec(name ?? "") ?? [];
  return placeOf(fileNames.indexOf(file), line);
}

const pickPlace = (place, how, ptx) => go({ line: nameOfPlace(place), ptx }, how);

/** The browser lays out only the runs of rows that are in sight, so a pane can hold any number. */
function fillPane(pane, rows) {
  const [runLength, rowHeight] = [256, 18];
  pane.replaceChildren();
  for (let first = 0; first < rows.length; first += runLength) {
    const run = rows.slice(first, first + runLength);
    pane.append(rows.length <= runLength ? html("div", {}, ...run)
      : html("div", { class: "run", style: `contain-intrinsic-height:${run.length * rowHeight}px` }, ...run));
  }
  offerItems(pane, pickableRows, ({ dataset }) => pickPlace(dataset.place, { from: pane }, dataset.ptx));
}

/** Marks a line, and maybe one instruction of it. Each pane but `from` scrolls to the heaviest row. */
function markPlace(place, ptx, from) {
  for (const pane of codePanes) {
    for (const row of pane.querySelectorAll(".picked, .exact")) row.classList.remove("picked", "exact");
    const rows = [...pane.querySelectorAll(`[data-place="${place}"]`)];
    const exact = [...pane.querySelectorAll(`[data-ptx="${Number(ptx)}"]`)];
    for (const row of rows) row.classList.add("picked");
    for (const row of exact) row.classList.add("exact");
    const choice = exact.length ? exact : rows;
    if (pane === from || !choice.length) continue;
    const heaviest = choice.reduce((best, row) => (row.weight > best.weight ? row : best));
    setTabStop(pane, heaviest);
    pane.scrollTop += heaviest.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
  }
}

/** Puts a handle between each two panes that are shown. */
function placeSplitters() {
  const [leastWidth, step] = [80, 40];
  for (const old of byId("panes").querySelectorAll(".splitter")) old.remove();
  const columns = [...byId("panes").children].filter((column) => !column.hidden);
  columns.slice(1).forEach((right, at) => {
    const left = columns[at];
    const splitter = html("div", { class: "splitter", role: "separator", "aria-orientation": "vertical", "aria-label": "Resize the panes", tabindex: 0 });
    const moveBy = (wanted) => {
      const [leftWidth, rightWidth] = [left.offsetWidth, right.offsetWidth];
      const change = Math.max(leastWidth - leftWidth, Math.min(wanted, rightWidth - leastWidth));
      const both = [left, right].reduce((sum, column) => sum + Number(getComputedStyle(column).flexGrow), 0);
      left.style.flexGrow = (both * (leftWidth + change)) / (leftWidth + rightWidth);
      right.style.flexGrow = both - left.style.flexGrow;
    };
    onKeys(splitter, { ArrowLeft: () => moveBy(-step), ArrowRight: () => moveBy(step) });
    splitter.onpointerdown = ({ pointerId }) => splitter.setPointerCapture(pointerId);
    splitter.onpointermove = ({ pointerId, clientX }) => {
      const { x, width } = splitter.getBoundingClientRect();
      if (splitter.hasPointerCapture(pointerId)) moveBy(clientX - x - width / 2);
    };
    left.after(splitter);
  });
}
