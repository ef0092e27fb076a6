// A function's control flow. Blocks stand in the order of the listing; jumps
// forward run down the right, and jumps back up the left.

const box = { width: 150, height: 37, pitch: 60, lane: 9, label: 52 };

/** Gives each arc the innermost lane that is free along its span. */
function assignLanes(arcs) {
  const lanes = [];
  arcs.sort((a, b) => a.last - a.first - (b.last - b.first));
  for (const arc of arcs) {
    const isFree = (lane) => lane.every((other) => other.last < arc.first || other.first > arc.last);
    arc.lane = lanes.findIndex(isFree);
    if (arc.lane < 0) arc.lane = lanes.push([]) - 1;
    lanes[arc.lane].push(arc);
  }
  return lanes.length;
}

function drawGraph(code) {
  const arcs = code.edges.map(([from, to, taken]) => ({
    from, to, taken, first: Math.min(from, to), last: Math.max(from, to),
  }));
  const left = box.label + box.lane * assignLanes(arcs.filter((arc) => arc.to <= arc.from));
  const right = left + box.width;
  const width = right + box.label + box.lane * assignLanes(arcs.filter((arc) => arc.to > arc.from + 1));
  const top = (block) => 10 + block * box.pitch;
  const picture = svg("svg", { width, height: top(code.blocks.length) },
    svg("marker", { id: "tip", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" },
      svg("path", { d: "M0 0L8 4L0 8z" })));

  const labels = [];
  for (const { from, to, taken, lane } of arcs) {
    const isBack = to <= from;
    let path, label;
    if (to === from + 1) {
      const x = left + box.width / 2;
      path = `M${x} ${top(from) + box.height}V${top(to)}`;
      label = { x: x + 7, y: top(to) - 9 };
    } else {
      const [side, outward] = isBack ? [left, -1] : [right, 1];
      const y = top(from) + box.height - 8;
      path = `M${side} ${y}h${outward * (16 + lane * box.lane)}V${top(to) + 8}H${side}`;
      label = { x: side + outward * 4, y: isBack ? y + 12 : y - 4, "text-anchor": isBack ? "end" : "start" };
    }
    const figure = taken === null ? "?" : scaled(taken);
    picture.append(svg("path", { d: path, "marker-end": "url(#tip)", class: taken === 0 ? "never" : isBack ? "back" : "" },
      svg("title", {}, `${code.blocks[from].label} to ${code.blocks[to].label}: ${figure}`)));
    // The ways out of a jump table would be labelled on top of each other.
    if (!labels.some((other) => other.x === label.x && other.y === label.y))
      labels.push({ ...label, figure });
  }
  for (const { figure, ...place } of labels) picture.append(svg("text", { ...place, class: "edge" }, figure));

  const costs = code.blocks.map((block, index) => block.code.length * code.counts[index]);
  const most = largest(costs);
  code.blocks.forEach((block, index) => {
    const name = block.label.length > 21 ? `${block.label.slice(0, 20)}\u2026` : block.label;
    const node = svg("g", { class: code.counts[index] ? "" : "never", "data-block": index, role: "button", style: heat(costs[index], most) },
      svg("title", {}, `${block.label}: ${count(code.counts[index])} threads${block.warps ? `, ${count(block.warps)} warps` : ""}`),
      svg("rect", { x: left, y: top(index), width: box.width, height: box.height, rx: 5 }),
      svg("text", { x: left + 6, y: top(index) + 14, "font-weight": 700 }, name),
      svg("text", { x: left + 6, y: top(index) + 28 }, `${scaled(code.counts[index])} \u00d7 ${block.code.length} instr.`));
    if (block.warps)
      node.append(svg("rect", { class: "lanes", x: left + 2, y: top(index) + box.height - 4, height: 3, width: ((box.width - 4) * block.threads) / block.warps / 32 },
        svg("title", {}, lanesOf(block.threads, block.warps))));
    picture.append(node);
  });
  return picture;
}
