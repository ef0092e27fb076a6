// NVTX ranges, and the kernels of the one that is picked.

/** For the address: its path, with a mark for each earlier one that reads the same. */
const rangeKeys = [...profile.ranges.reduce((keys, { path }) => {
  let key = path || "/";
  while (keys.has(key)) key += "'";
  return keys.add(key);
}, new Set())];
const pickRange = (number) => go({ range: rangeKeys[number] }, { isStep: false });

function showRanges() {
  byId("rangesSection").hidden = !profile.ranges.length;
  byId("rangesNote").textContent = profile.moreRanges
    ? `each includes those within it; ${count(profile.moreRanges)} small ones are left out` : "each includes those within it";
  const rows = showTable(byId("ranges"), profile.ranges, [
    ["range", (row) => row.range || "(in no range)", asName],
    ["calls", (row) => row.calls, count],
    ...totalColumns,
    ["FLOPs", (row) => row.flops, scaled],
    dramColumn,
    uncountedColumn,
  ], pickRange);
  rows.forEach((row, number) => {
    const { path, depth } = profile.ranges[number];
    fill(row.firstChild, { title: path, style: `padding-left:${8 + 16 * Math.max(0, depth - 1)}px` }, []);
  });
  return rows;
}

let shownRange;

function showRangeKernels(rangeRows) {
  const number = Math.max(0, rangeKeys.indexOf(view.range));
  if (!rangeRows.length || number === shownRange) return;
  shownRange = number;
  rangeRows.forEach((row, at) => row.classList.toggle("picked", at === number));
  setTabStop(byId("ranges"), rangeRows[number]);
  const kernels = profile.rangeKernels[number];
  showTable(byId("rangeKernels"), kernels, [
    [`top kernels in ${profile.ranges[number].range || "no range"}`, ([kernel]) => profile.shortNames[kernel], asName],
    ["launches", (row) => row[1], count],
    ["share", (row) => row[2], percent],
  ], (at) => pickKernel(kernels[at][0], { isAfar: true }));
}
