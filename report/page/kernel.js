// One kernel: its figures, its code, and what its warps waste.

const partColours = new Map();

function showFacts(row, detail) {
  const facts = row.launches ? [countOf(row.launches, "launch", "launches")] : [];
  if (row.not_counted) facts.push(`${row.not_counted}${detail.reason ? ` (${detail.reason})` : ""}`);
  if (row.instructions_per_thread) facts.push(`${real(row.instructions_per_thread)} instructions per thread`);
  if (row.sass_warp_instructions) facts.push(`${scaled(row.sass_warp_instructions)} warp-level SASS instructions`);
  if (row.registers) facts.push(`${row.registers} registers`);
  for (const kind of ["fp16", "fp32", "fp64", "tensor"])
    if (row[`flops_${kind}`]) facts.push(`${scaled(row[`flops_${kind}`])} ${kind} FLOPs`);
  for (const space of ["global", "generic", "shared", "local", "const", "tensor_memory"])
    if (row[`${space}_bytes`]) facts.push(`${bytes(row[`${space}_bytes`])} ${space.replace("_", " ")}`);
  for (const cache of ["l1", "l2"])
    if (row[`${cache}_hit_percent`] !== null) facts.push(`${percent(row[`${cache}_hit_percent`])} ${cache.toUpperCase()} hits`);
  byId("bounds").textContent = detail.bounds;
  byId("signature").textContent = row.kernel;
  byId("kernelFacts").textContent = facts.join(" \u00b7 ");
}

/** A bar of parts, each [name, amount], with the largest named below it. */
function showShares(place, title, parts) {
  place.hidden = !parts.length;
  const total = parts.reduce((sum, [, amount]) => sum + amount, 0);
  const shares = parts.map(([name, amount]) => [name, (100 * amount) / total]).sort((a, b) => b[1] - a[1]);
  for (const [name] of shares) if (!partColours.has(name)) partColours.set(name, colour(partColours.size));
  const paint = (name) => `background:${partColours.get(name)}`;
  place.replaceChildren(
    html("div", { class: "shares" }, ...shares.map(([name, share]) =>
      html("div", { style: `width:${share}%;${paint(name)}`, title: `${name} ${percent(share)}` }))),
    html("p", { class: "legend faint" }, html("b", {}, title), ...shares.slice(0, 5).map(([name, share]) =>
      html("span", {}, html("i", { style: paint(name) }), `${name} ${percent(share)}`))));
}

function showWaste({ accesses, branches }) {
  const lineColumn = ["line", ([file, line]) => briefPlace(file, line), String];
  const pickFrom = (rows, metricOf) => (number) => go(
    { line: nameOfPlace(placeOf(...rows[number])), ptx: rows[number].at(-1), metric: metricOf(rows[number]) }, { isAfar: true });
  byId("accessesPart").hidden = !accesses.length;
  showTable(byId("accesses"), accesses, [
    lineColumn,
    ["access", ([, , access, space]) => `${access}.${space}`, String],
    ["requests", (row) => row[4], count],
    ["sectors or wavefronts each", (row) => (row[5] === null ? null : row[5] / row[4]), real],
    ["ideal", (row) => (row[6] === null ? null : row[6] / row[4]), real],
    ["waste", (row) => (row[5] ? 100 - (100 * row[6]) / row[5] : null), percent],
  ], pickFrom(accesses, ([, , , space]) => (space === "shared" ? "excess_wavefronts" : "excess_sectors")));
  byId("branchesPart").hidden = !branches.length;
  showTable(byId("branches"), branches, [
    lineColumn,
    ["warps", (row) => row[2], count],
    ["split", (row) => (100 * row[3]) / row[2], percent],
    ["instructions that lanes sat out", (row) => row[4], scaled],
  ], pickFrom(branches, () => "split_branches"));
}

/** Shows all but the source, and returns the kernel's data. */
function showKernel(number) {
  const kernel = profile.kernels[number];
  const detail = readData(`kernel${number}`);
  byId("kernelName").textContent = profile.shortNames[number];
  showFacts(kernel, detail);
  showShares(byId("mix"), profile.code, detail.mix.map((part) => [part.class, part.instructions]));
  showShares(byId("stalls"), "Stalls", detail.stalls);

  const isCounted = kernel.counted_launches > 0;
  byId("sourcePane").hidden = !detail.lines.some(([file]) => file >= 0) && !isCounted;
  byId("ptxPane").hidden = kernel.code === "sass" || (!isCounted && !detail.functions);
  byId("sassPane").hidden = !detail.sass;
  byId("graphPane").hidden = !isCounted;
  placeSplitters();
  numberInstructions(detail.functions ?? []);
  showPtx(byId("ptxPane").hidden ? [] : detail.functions ?? []);
  showSass({ sass: [], ...detail }, kernel);
  if (isCounted) showGraph(detail.functions ?? []);
  showWaste(detail);
  showCaches(detail.caches);
  const lacking = [kernel.requests === null && "coalescing, bank conflicts", kernel.lanes === null && "divergence", !detail.sass && "SASS"];
  byId("moreToCollect").textContent = isCounted && lacking.some(Boolean)
    ? `Not in this profile: ${lacking.filter(Boolean).join(", ")}. counterflow run --collect all gets what the machine allows.` : "";
  return detail;
}

/** The view of a kernel from its start. The metric stays. */
const kernelView = (number) => ({ kernel: profile.shortNames[number], line: undefined, ptx: undefined, finding: undefined });
const pickKernel = (number, how) => go(kernelView(number), how);

let shown = {};

/** Draws only what has changed, so that focus and scroll positions stay. */
function showKernelView(number, { from, isAfar }) {
  const place = placeNamed(view.line);
  if (shown.number !== number) shown = { number, detail: showKernel(number) };
  if (shown.metric !== (view.metric ?? "") || (place && !from && !byId("source").querySelector(`[data-place="${place}"]`)))
    Object.assign(shown, { metric: view.metric ?? "", hottest: showSource(shown.detail, place) });
  markPlace(view.line || view.ptx ? place : shown.hottest, view.ptx, from);
  if (!isAfar) return;
  byId("code").scrollIntoView({ block: "nearest" });
  byId("panes").querySelector(':scope > :not([hidden]) .pane [tabindex="0"]')?.focus({ preventScroll: true });
}
