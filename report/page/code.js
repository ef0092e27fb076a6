// A kernel's PTX, SASS and control flow.

const mostGraphBlocks = 2000;
const leftOut = (what) => html("p", { class: "faint" },
  `To keep the page small, this kernel's ${what} is left out. counterflow html --kernel NAME shows it.`);
const lanesOf = (threads, warps) => (warps ? `${real(threads / warps)} lanes` : "");
const weighed = (row, weight) => Object.assign(row, { weight });

/** As data-ptx counts them. */
function numberInstructions(functions) {
  let next = 0;
  for (const block of functions.flatMap((code) => code.blocks)) {
    block.firstInstruction = next;
    next += block.code.length;
  }
}

function showPtx(functions) {
  const rows = [];
  const most = largest(functions.flatMap((code) => code.counts));
  functions.forEach((code, number) => code.blocks.forEach((block, index) => {
    const threads = code.counts[index];
    const kind = threads === 0 ? "row never" : "row";
    const label = number ? `${code.name}: ${block.label}` : block.label;
    rows.push(html("div", { class: `${kind} title`, style: heat(threads, most) },
      html("span", { title: label }, label),
      html("span", {}, threads === undefined ? "" : count(threads)),
      html("span", {}, lanesOf(block.threads, block.warps))));
    for (const [at, [file, line, text]] of block.code.entries())
      rows.push(weighed(html("div", { class: kind, "data-place": placeOf(file, line), "data-ptx": block.firstInstruction + at }, `  ${text}`), threads));
  }));
  fillPane(byId("ptx"), functions.length ? rows : [leftOut("PTX")]);
}

function showSass({ sass, sassProblem }, kernel) {
  const [hasWarps, hasSamples] = [kernel.sass_warp_instructions, kernel.stall_samples];
  byId("sassUnits").textContent = [hasWarps && "warps", hasSamples && "samples"].filter(Boolean).join(", ");
  const weight = ([, , , , , , warps, , samples]) => (hasSamples ? samples : warps);
  const most = largest(sass.map(weight));
  const rows = sassProblem ? [html("p", { class: "faint" }, `Instructions lack their text: ${sassProblem}.`)] : [];
  for (const row of sass) {
    const [file, line, ptx, offset, label, text, warps, threads, samples, stall] = row;
    const address = `0x${offset.toString(16).padStart(4, "0")}`;
    if (label) rows.push(html("div", { class: "row title" }, html("span", {}, label)));
    rows.push(weighed(html("div", {
      class: hasWarps && !warps ? "row never" : "row",
      style: heat(weight(row), most),
      title: [address, warps && `${count(warps)} warps, ${lanesOf(threads, warps)}`, samples && `${count(samples)} samples, most ${stall}`]
        .filter(Boolean).join("\n"),
      "data-place": placeOf(file, line),
      "data-ptx": ptx < 0 ? undefined : ptx,
    },
    hasWarps ? html("span", { class: "figure" }, scaled(warps)) : "",
    hasSamples ? html("span", { class: "figure" }, samples ? percent((100 * samples) / hasSamples) : "") : "",
    ` ${text || address}`), weight(row)));
  }
  fillPane(byId("sass"), sass.length ? rows : [leftOut("SASS")]);
}

function showGraph(functions) {
  const menu = byId("function");
  setChildren(menu, functions.map((code) => html("option", {}, code.name)));
  menu.hidden = functions.length < 2;
  menu.onchange = () => {
    const code = functions[menu.selectedIndex];
    byId("graph").replaceChildren(code && code.blocks.length <= mostGraphBlocks && (code.edges.length || code.blocks.length < 2)
      ? drawGraph(code)
      : html("p", { class: "faint" }, "The graph is too large to draw, or the profile has no branches."));
    offerItems(byId("graph"), "g", ({ dataset }) => {
      const block = code.blocks[dataset.block];
      const first = block.code.find(([file]) => file >= 0);
      pickPlace(first && placeOf(...first), {}, block.firstInstruction);
    });
  };
  menu.onchange();
}
