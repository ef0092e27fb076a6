// Each kernel's FLOPs per second against its FLOPs per byte, under the device's
// peaks. A kernel that ran on the CPU has no time, and sits on the roof above it.

function showRoofline() {
  const { roofs } = profile;
  const roofAt = (intensity, peak) => Math.min(peak, intensity * roofs.bytes);
  const points = profile.kernels.flatMap((kernel, number) => {
    const intensity = kernel.flops_per_byte;
    // A true time is of use only if it covers the launches that were counted.
    const isTrue = kernel.timed_launches === kernel.counted_launches;
    const microseconds = isTrue ? kernel.time_us : kernel.gpu_time_us;
    if (!intensity || !(microseconds || roofs)) return [];
    const rate = microseconds ? (kernel.flops / microseconds) * 1e6
      : roofAt(intensity, kernel.flops_fp64 > kernel.flops / 2 ? roofs.fp64 : roofs.fp32);
    return [{ number, intensity, rate, time: !microseconds ? "none" : isTrue ? "true" : "instrumented" }];
  });
  byId("rooflineSection").hidden = !points.length;
  if (!points.length) return;

  const [width, height, left, bottom] = [520, 250, 52, 214];
  const decades = (values) => [
    Math.floor(Math.log10(values.reduce((a, b) => Math.min(a, b))) - 0.2), Math.ceil(Math.log10(largest(values)) + 0.1)];
  const across = decades([...points.map((point) => point.intensity), ...(roofs ? [roofs.fp32 / roofs.bytes * 2, 1] : [])]);
  const up = decades([...points.map((point) => point.rate), ...(roofs ? [roofs.fp32, roofAt(10 ** across[0], roofs.fp64) * 2] : [])]);
  const toX = (value) => left + ((Math.log10(value) - across[0]) / (across[1] - across[0])) * (width - left - 16);
  const toY = (value) => bottom - ((Math.log10(value) - up[0]) / (up[1] - up[0])) * (bottom - 8);

  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Roofline" },
    svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, "FLOPs per byte asked of global memory"),
    svg("text", { transform: `translate(9 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, "FLOP/s"));
  for (let power = across[0]; power <= across[1]; power++)
    picture.append(svg("path", { class: "grid", d: `M${toX(10 ** power)} 8V${bottom}` }),
      svg("text", { x: toX(10 ** power), y: bottom + 14, "text-anchor": "middle" }, onAxis(10 ** power)));
  for (let power = up[0]; power <= up[1]; power++)
    picture.append(svg("path", { class: "grid", d: `M${left} ${toY(10 ** power)}H${width - 16}` }),
      svg("text", { x: left - 5, y: toY(10 ** power) + 4, "text-anchor": "end" }, onAxis(10 ** power)));

  for (const kind of roofs ? ["fp32", "fp64"] : []) {
    const corners = [10 ** across[0], Math.max(10 ** across[0], roofs[kind] / roofs.bytes), 10 ** across[1]];
    picture.append(
      svg("polyline", { class: `roof ${kind}`, points: corners.map((at) => `${toX(at)},${toY(roofAt(at, roofs[kind]))}`).join(" ") }),
      svg("text", { x: width - 20, y: toY(roofs[kind]) + (kind === "fp32" ? -4 : 13), "text-anchor": "end" }, `${kind} ${onAxis(roofs[kind])}`));
  }

  const named = [];
  for (const { number, intensity, rate, time } of points) {
    const [x, y, name] = [toX(intensity), toY(rate), profile.shortNames[number]];
    const dot = svg("circle", { "data-number": number, role: "button", cx: x, cy: y, r: 5, stroke: colour(number), fill: time === "none" ? "transparent" : colour(number) },
      svg("title", {}, `${name}: ${real(intensity)} FLOP/B, ${time === "none" ? "at most " : ""}${onAxis(rate)}FLOP/s`));
    // The heaviest come first, and stay on top.
    picture.insertBefore(dot, picture.querySelector("circle"));
    if (named.length < 6 && named.every(([otherX, otherY]) => Math.abs(otherY - y) > 12 || Math.abs(otherX - x) > 110)) {
      named.push([x, y]);
      picture.append(svg("text", { x: x + 8, y: y + 11, class: "name" }, name.length > 18 ? `${name.slice(0, 17)}\u2026` : name));
    }
  }
  byId("roofline").replaceChildren(picture);
  offerItems(picture, "circle", ({ dataset }) => pickKernel(Number(dataset.number), { isAfar: true }), true);
  byId("rooflineDevice").textContent = roofs ? `${roofs.device}, ${bytes(roofs.bytes)}/s` : "";
  const has = (time) => points.some((point) => point.time === time);
  byId("rooflineNote").textContent = [
    has("none") && "A ring has no GPU time, and marks the roof above its kernel.",
    has("instrumented") && "Times are instrumented; collect time for true ones.",
    points.some(({ number }) => profile.kernels[number].generic_bytes)
      && "The bytes include generic accesses, so a kernel whose pointers lead to shared or local memory belongs further right.",
    roofs && "Caches can lift a kernel above the slope.",
  ].filter(Boolean).join(" ");
}
