// The top of the page, which also starts the rest.

const isTimed = profile.kernels.some((kernel) => kernel.timed_launches);
const isCounted = profile.kernels.some((kernel) => kernel.counted_launches);
const gpuTime = profile.kernels.reduce((sum, kernel) => sum + kernel.gpu_time_us, 0);
const totalColumns = [
  ["launches", (row) => row.launches, count],
  ["time", (row) => row.time_us, duration],
  ["share", (row) => row.time_percent, percent],
  ["instructions", (row) => row.instructions || null, count],
  ["share", (row) => (isTimed || gpuTime || !row.instructions ? null : row.percent), percent],
  ["GPU time", (row) => (isTimed ? null : row.gpu_time_us), duration],
  ["share", (row) => (isTimed || !row.gpu_time_us ? null : (100 * row.gpu_time_us) / gpuTime), percent],
  ["CPU time", (row) => row.cpu_time_us, duration],
];
const dramColumn = ["DRAM", (row) => (row.dram_read_bytes === null || row.dram_write_bytes === null ? null : row.dram_read_bytes + row.dram_write_bytes), bytes];
const uncountedColumn = ["not counted", (row) => row.not_counted, String];

function showKernels() {
  const rows = showTable(byId("kernels"), profile.kernels, [
    ["kernel", (row, number) => profile.shortNames[number], asName],
    ...totalColumns,
    ["FLOPs", (row) => row.flops, scaled],
    [profile.kernels.some((row) => row.generic_bytes) ? "global+generic" : "global",
      (row) => (row.global_bytes === null || row.generic_bytes === null ? null : row.global_bytes + row.generic_bytes), bytes],
    dramColumn,
    ["FLOP/B", (row) => row.flops_per_byte, real],
    ["lanes", (row) => row.lanes, real],
    ["warp SASS", (row) => (isCounted ? null : row.sass_warp_instructions), scaled],
    ["top stall", (row) => row.top_stall, String],
    uncountedColumn,
  ], (number) => {
    pickKernel(number);
    byId("kernelName").scrollIntoView({ block: "nearest" });
  });
  rows.forEach((row, number) => fill(row.firstChild, { title: profile.kernels[number].kernel, style: `--kernel:${colour(number)}` }, []));
  return rows;
}

function filterKernels(picked) {
  kernelRows.forEach((row, number) => {
    const { kernel, symbol } = profile.kernels[number];
    row.hidden = !passesFilter(`${profile.shortNames[number]} ${kernel} ${symbol}`);
    row.classList.toggle("picked", number === picked);
  });
  const passed = kernelRows.filter((row) => !row.hidden);
  setTabStop(byId("kernels"), passed.find((row) => row.matches(".picked")) ?? passed[0]);
  byId("matches").textContent = !view.filter?.trim() ? ""
    : passed.length ? `${count(passed.length)} of ${count(kernelRows.length)}` : "No kernel's name matches the filter.";
}

const describeFinding = (finding, place) =>
  [place, `: ${finding.figure}. `, html("b", { class: "gain" }, finding.gain), html("p", { class: "faint" }, finding.cure)];

function showFindings() {
  byId("findingsSection").hidden = !profile.findings.length;
  setChildren(byId("findings"), profile.findings.map((finding, index) => {
    const [kernel, file, line, metric, ptx] = profile.findingPlaces[index];
    if (kernel < 0) return html("li", {}, ...describeFinding(finding, html("b", {}, finding.place)));
    const target = { ...kernelView(kernel), line: nameOfPlace(placeOf(file, line)), ptx, metric, finding: finding.kind };
    const link = html("a", { href: addressOf(target) }, finding.place);
    link.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go(target, { isAfar: true });
    };
    return html("li", {}, ...describeFinding(finding, link));
  }));
}

/** The finding that was followed stays beside the code. */
function showAdvice(number) {
  const finding = profile.findings.find(({ kind }, index) => kind === view.finding && profile.findingPlaces[index][0] === number);
  byId("advice").hidden = !finding;
  if (finding) byId("advice").replaceChildren(...describeFinding(finding, html("b", {}, finding.place)));
}

function showView(how) {
  const named = profile.shortNames.indexOf(view.kernel);
  const number = named < 0 ? firstKernel : named;
  byId("unknownKernel").hidden = named >= 0;
  byId("unknownKernel").textContent = `The address names the kernel ${view.kernel}, which this page does not have.`;
  filterKernels(number);
  showRangeKernels(rangeRows);
  if (how.isStep === false) return;
  showAdvice(number);
  showKernelView(number, named < 0 ? {} : how);
}

document.title = `${profile.heading[0]} \u2013 Counterflow`;
[byId("title").textContent, byId("totals").textContent] = profile.heading;
setChildren(byId("notes"), profile.notes.map((note) => html("li", {}, `Note: ${note}`)));
const kernelRows = showKernels();
showFindings();
const rangeRows = showRanges();
byId("runsSection").hidden = profile.runs.length < 2;
showTable(byId("runs"), profile.runs, [
  ["run", (row) => (row.rank === null ? `run ${row.run}` : `rank ${row.rank}`), String],
  ...totalColumns,
  ["\u00d7 mean", (row) => row.ratio_to_mean, real],
  uncountedColumn,
]);
byId("kernelSection").hidden = !profile.kernels.length;
byId("timelineSection").hidden = !profile.slices.length;
showRoofline();
if (profile.slices.length) showTimeline();
// A library's kernel may take longest, but has the least to show.
const firstKernel = Math.max(0, profile.kernels.findIndex((kernel) => kernel.unit));
if (profile.kernels.length) followAddress({ kernel: profile.shortNames[firstKernel] }, showView);
