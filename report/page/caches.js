// A kernel's modelled misses against the size of each cache.

function showCaches(caches) {
  byId("cachesPart").hidden = !caches;
  if (!caches) return;
  const [width, height, left, bottom] = [420, 190, 44, 156];
  const binary = (value) => {
    const power = Math.min(3, Math.floor(Math.log2(value) / 10));
    return `${real(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
  };
  byId("caches").replaceChildren(...caches.levels.filter(({ sectors }) => sectors).map(({ name, size, hits, sectors, misses }) => {
    const [first, last] = [misses[0][0], Math.max(misses.at(-1)[0], size)].map(Math.log2);
    const toX = (value) => left + ((Math.max(Math.log2(value), first) - first) / (last - first)) * (width - left - 30);
    const toY = (missed) => bottom - (missed / sectors) * (bottom - 18);
    const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Modelled ${name} misses against its size` },
      svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, `${name} size; ${scaled(sectors)} sectors ask`));
    for (const share of [0, 25, 50, 75, 100])
      picture.append(svg("path", { class: "grid", d: `M${left} ${toY((sectors * share) / 100)}H${width - 30}` }),
        svg("text", { x: left - 5, y: toY((sectors * share) / 100) + 4, "text-anchor": "end" }, `${share}%`));
    picture.append(
      svg("polyline", { class: "roof", points: misses.map(([at, missed]) => `${toX(at)},${toY(missed)}`).join(" ") }),
      svg("path", { class: "roof fp64", d: `M${toX(size)} 14V${bottom}` }),
      svg("text", { x: toX(size), y: 10, "text-anchor": "end" }, `${binary(size)}: ${percent(100 - (100 * hits) / sectors)} miss`));
    misses.forEach(([at, missed], index) => {
      picture.append(svg("circle", { cx: toX(at), cy: toY(missed), r: 2.5, fill: colour(0) },
        svg("title", {}, `${binary(at)}: ${count(missed)} misses`)));
      if (index % 3 === 0) picture.append(svg("text", { x: toX(at), y: bottom + 14, "text-anchor": "middle" }, binary(at)));
    });
    return html("div", {}, picture);
  }));
  byId("cachesNote").textContent = `modelled, not measured, for ${countOf(caches.launches, "launch", "launches")}`;
}
