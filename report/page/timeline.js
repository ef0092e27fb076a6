// The launches of each stream along time. A slice is its track, start and end
// in nanoseconds, kernel, launch number, and how many launches it stands for.
// That of an NVTX range has 0 launches, and the range in place of the kernel.

function showTimeline() {
  const canvas = byId("timeline");
  const [margin, axis, rowHeight, mostTracks] = [150, 22, 22, 256];
  const height = axis + rowHeight * Math.min(profile.tracks.length, mostTracks);
  byId("timelineNote").textContent = `${isTimed ? "true" : "instrumented"} times; drag to zoom and double-click to reset, or use the arrows, +, \u2212 and 0`;
  const whole = [
    profile.slices.reduce((first, slice) => Math.min(first, slice[1]), Infinity),
    largest(profile.slices.map((slice) => slice[2])) + 1,
  ];
  let [start, end] = whole;
  const inOrder = profile.slices.filter(([track]) => track < mostTracks).sort((a, b) => a[1] - b[1]);
  let current = 0;
  const isRange = (slice) => slice[5] === 0;
  const toX = (time) => margin + ((time - start) / (end - start)) * (canvas.clientWidth - margin);
  const toTime = (x) => start + ((x - margin) / (canvas.clientWidth - margin)) * (end - start);
  const span = ([, from, to]) => [Math.max(toX(from), margin), Math.max(toX(to), toX(from) + 1.5)];

  function draw() {
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    pen.fillStyle = getComputedStyle(canvas).color;
    profile.tracks.forEach((name, track) => pen.fillText(name, 0, axis + track * rowHeight + 14, margin - 10));
    for (let tick = 0; tick < 8; tick++) {
      const offset = ((end - start) * tick) / 8;
      pen.fillRect(toX(start + offset), 2, 1, 15);
      pen.fillText(tick ? `+${duration(offset / 1000)}` : duration(start / 1000), toX(start + offset) + 4, 13);
    }
    const ink = getComputedStyle(document.body).color;
    for (const slice of profile.slices) {
      const [left, right] = span(slice);
      if (right <= left) continue;
      const top = axis + slice[0] * rowHeight + 2;
      pen.fillStyle = isRange(slice) ? "#8892a466" : colour(slice[3]);
      pen.fillRect(left, top, right - left - (isRange(slice) && right - left > 3), rowHeight - 5);
      const name = isRange(slice) && right - left > 20 && profile.ranges[slice[3]].range;
      pen.fillStyle = ink;
      if (name && pen.measureText(name).width < right - left - 6) pen.fillText(name, left + 3, top + 13);
    }
    if (!canvas.matches(":focus-visible")) return;
    const [left, right] = span(inOrder[current]);
    pen.strokeStyle = ink;
    pen.strokeRect(left - 1.5, axis + inOrder[current][0] * rowHeight + 0.5, right - left + 3, rowHeight - 2);
  }

  const sliceAt = ({ offsetX, offsetY }) => profile.slices.find((slice) => {
    const [left, right] = span(slice);
    return slice[0] === Math.floor((offsetY - axis) / rowHeight) && left - 1 <= offsetX && offsetX <= right + 1;
  });

  function describe([, from, to, kernel, number, launches]) {
    if (!launches) return `${profile.ranges[kernel].path}: ${duration((to - from) / 1000)}`;
    const what = profile.shortNames[kernel] + (number ? `, launch ${count(number)}` : "");
    return `${launches > 1 ? `${count(launches)} launches, the longest ${what}` : what}: ${duration((to - from) / 1000)}`;
  }

  function pick(slice) {
    if (!isRange(slice)) return pickKernel(slice[3], { isAfar: true });
    pickRange(slice[3]);
    byId("ranges").querySelector(".picked").focus();
  }

  /** Goes to a slice, and shows that part of the time. */
  function moveTo(index, width = end - start) {
    current = Math.max(0, Math.min(index, inOrder.length - 1));
    const [, from, to] = inOrder[current];
    width = Math.max(1, Math.min(width, whole[1] - whole[0]));
    if (width !== end - start || to < start || from > end) {
      start = Math.max(whole[0], Math.min((from + to - width) / 2, whole[1] - width));
      end = start + width;
    }
    byId("hovered").textContent = describe(inOrder[current]);
    draw();
  }

  canvas.onfocus = () => canvas.matches(":focus-visible") && moveTo(current);
  canvas.onblur = draw;
  onKeys(canvas, {
    ArrowLeft: () => moveTo(current - 1),
    ArrowRight: () => moveTo(current + 1),
    Home: () => moveTo(0),
    End: () => moveTo(Infinity),
    "+": () => moveTo(current, (end - start) / 2),
    "-": () => moveTo(current, (end - start) * 2),
    0: () => moveTo(current, Infinity),
    Enter: () => pick(inOrder[current]),
  });

  let pressed = 0;
  canvas.onmousedown = (event) => { pressed = event.offsetX; };
  canvas.onmouseup = (event) => {
    if (Math.abs(event.offsetX - pressed) > 4) {
      [start, end] = [toTime(pressed), toTime(event.offsetX)].sort((a, b) => a - b);
      draw();
    } else if (sliceAt(event)) {
      current = inOrder.indexOf(sliceAt(event));
      pick(sliceAt(event));
    }
  };
  canvas.onmousemove = (event) => {
    const slice = sliceAt(event);
    byId("hovered").textContent = slice ? describe(slice) : "\u00a0";
  };
  canvas.ondblclick = () => { [start, end] = whole; draw(); };
  addEventListener("resize", draw);
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  draw();
}
