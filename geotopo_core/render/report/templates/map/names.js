// Streets' names, each beside a straight run that it fits along. The runs come most important first.
const NAME_PIXELS = 11.5;
const NAMES_TRIED = 3000;

// The part of a run that lies in the view, from left to right, or nothing.
function visiblePart(run, view, [left, top]) {
  const x = left + runs.xy[4 * run] * view.scale;
  const y = top - runs.xy[4 * run + 1] * view.scale;
  const dx = left + runs.xy[4 * run + 2] * view.scale - x;
  const dy = top - runs.xy[4 * run + 3] * view.scale - y;
  const [x0, x1, y0, y1] = [(20 - x) / dx, (view.width - 20 - x) / dx, (55 - y) / dy, (view.height - 20 - y) / dy];
  const from = Math.max(0, Math.min(x0, x1), Math.min(y0, y1));
  const to = Math.min(1, Math.max(x0, x1), Math.max(y0, y1));
  if (!(from < to)) return null;
  const middle = (from + to) / 2;
  return { x: x + dx * middle, y: y + dy * middle, angle: Math.atan(dy / dx), length: (to - from) * Math.hypot(dx, dy) };
}

function drawNames(context, view) {
  const [per, least, most] = data.nameClearance;
  const cell = 0.7 * NAME_PIXELS * Math.min(most, Math.max(least, mapScale(view) / per));
  const [corner, lift, named, taken] = [origin(view), 1.5 * unitIn(view) + 7, new Set(), new Set()];
  Object.assign(context, {
    font: `${NAME_PIXELS}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle",
    fillStyle: "#1f2933", strokeStyle: "#ffffffe0", lineWidth: 3, lineJoin: "round",
  });
  for (let run = 0, tried = 0; run < streetOfRun.length && tried < NAMES_TRIED; run++) {
    const name = names[streetOfRun[run]];
    const part = bendOfRun[run] * view.scale <= NAME_PIXELS && !named.has(name) && visiblePart(run, view, corner);
    if (!part || part.length < 4 * name.length) continue;
    tried++;
    const width = context.measureText(name).width;
    if (width > 1.2 * part.length) continue;
    // The name takes the cells of a coarse grid that it passes, and their neighbours.
    const [cos, sin] = [Math.cos(part.angle), Math.sin(part.angle)];
    const cellAt = (along) => {
      const [x, y] = [part.x + along * cos + lift * sin, part.y + along * sin - lift * cos];
      return Math.floor(x / cell) * 4096 + Math.floor(y / cell);
    };
    // Where the middle is taken, there may be room towards either end.
    const slack = Math.max(0, (part.length - width) / 2);
    const cellsFrom = (shift) => Array.from({ length: width / 6 + 2 }, (_, step) => cellAt(shift - width / 2 + 6 * step));
    const shift = [0, 0.5 * slack, -0.5 * slack, slack, -slack].find((at) => !cellsFrom(at).some((own) => taken.has(own)));
    if (shift === undefined) continue;
    for (const own of cellsFrom(shift)) for (const x of [-4096, 0, 4096]) for (const y of [-1, 0, 1]) taken.add(own + x + y);
    named.add(name);
    context.save();
    context.translate(part.x, part.y);
    context.rotate(part.angle);
    context.strokeText(name, shift, -lift);
    context.fillText(name, shift, -lift);
    context.restore();
  }
}
