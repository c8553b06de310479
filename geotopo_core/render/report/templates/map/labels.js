// Draw the numbered markers of places, and the street names.
const NAME_PIXELS = 11.5;
const MARKER_PIXELS = 20;
const MAX_NAMES_TRIED = 3000;

// Each marker takes the first free spot on a spiral around its place. Returns where they were drawn.
function drawMarkers(context, view) {
  const [left, top] = origin(view);
  const anchors = layer.places
    .map(({ point }, index) => ({ number: index + 1, x: left + point[0] * view.scale, y: top - point[1] * view.scale }))
    .filter(({ x, y }) => x > 0 && y > 0 && x < view.width && y < view.height);
  const markers = [];
  const clamp = (value, size) => Math.min(size - MARKER_PIXELS / 2, Math.max(MARKER_PIXELS / 2, value));
  const isFree = (spot) => [...anchors, ...markers].every(({ x, y }) => Math.hypot(x - spot.x, y - spot.y) > MARKER_PIXELS - 1);
  Object.assign(context, { font: "600 11px system-ui, sans-serif", strokeStyle: INK, lineWidth: 1 });
  for (const { number, x, y } of anchors) {
    const spots = Array.from({ length: 40 }, (_, turn) => {
      const [radius, angle] = [MARKER_PIXELS * (1 + turn / 12), 1 + 2.4 * turn];
      return { number, x: clamp(x + radius * Math.cos(angle), view.width), y: clamp(y - radius * Math.sin(angle), view.height) };
    });
    markers.push(spots.find(isFree) ?? spots[0]);
    context.stroke(new Path2D(`M${x} ${y}L${markers.at(-1).x} ${markers.at(-1).y}`));
  }
  for (const { number, x, y } of markers) {
    context.beginPath();
    context.arc(x, y, MARKER_PIXELS / 2 - 1, 0, 2 * Math.PI);
    context.fillStyle = INK;
    context.fill();
    context.fillStyle = "white";
    context.fillText(number, x, y + 0.5);
  }
  return markers;
}

// The middle, angle and length of the part of a straight run that lies in the view, or null.
function visiblePart(run, view, [left, top]) {
  const ends = basemap.runs.xy;
  const x = left + ends[4 * run] * view.scale;
  const y = top - ends[4 * run + 1] * view.scale;
  const dx = left + ends[4 * run + 2] * view.scale - x;
  const dy = top - ends[4 * run + 3] * view.scale - y;
  const [x0, x1, y0, y1] = [(20 - x) / dx, (view.width - 20 - x) / dx, (55 - y) / dy, (view.height - 20 - y) / dy];
  const from = Math.max(0, Math.min(x0, x1), Math.min(y0, y1));
  const to = Math.min(1, Math.max(x0, x1), Math.max(y0, y1));
  if (!(from < to)) return null;
  const middle = (from + to) / 2;
  return { x: x + dx * middle, y: y + dy * middle, angle: Math.atan(dy / dx), length: (to - from) * Math.hypot(dx, dy) };
}

// Each name is written once, above a straight run that it fits along. The runs come most important first.
// To keep labels apart, each takes the cells of a coarse grid that it passes, and their neighbours.
function drawNames(context, view, markers) {
  const [per, least, most] = basemap.nameClearance;
  const cellSize = 0.7 * NAME_PIXELS * Math.min(most, Math.max(least, mapScale(view) / per));
  const [corner, lift, written, taken] = [origin(view), 1.5 * unitPixels(view) + 7, new Set(), new Set()];
  const cellAt = (x, y) => Math.floor(x / cellSize) * 4096 + Math.floor(y / cellSize);
  const take = (cell) => [-4096, 0, 4096].forEach((x) => [-1, 0, 1].forEach((y) => taken.add(cell + x + y)));
  for (const { x, y } of markers) take(cellAt(x, y));
  Object.assign(context, {
    font: `${NAME_PIXELS}px system-ui, sans-serif`, fillStyle: INK, strokeStyle: "#ffffffe0", lineWidth: 3, lineJoin: "round",
  });
  for (let run = 0, tried = 0; run < basemap.runStreets.length && tried < MAX_NAMES_TRIED; run++) {
    const name = names[basemap.runStreets[run]];
    const part = basemap.runTolerances[run] * view.scale <= NAME_PIXELS && !written.has(name) && visiblePart(run, view, corner);
    if (!part || part.length < 4 * name.length) continue;
    tried++;
    const width = context.measureText(name).width;
    if (width > 1.2 * part.length) continue;
    const [cos, sin] = [Math.cos(part.angle), Math.sin(part.angle)];
    const cellAlong = (along) => cellAt(part.x + along * cos + lift * sin, part.y + along * sin - lift * cos);
    const cellsOf = (shift) => Array.from({ length: width / 6 + 2 }, (_, step) => cellAlong(shift - width / 2 + 6 * step));
    // Where the middle is taken, there may be room towards either end.
    const slack = Math.max(0, (part.length - width) / 2);
    const shift = [0, 0.5 * slack, -0.5 * slack, slack, -slack].find((at) => !cellsOf(at).some((cell) => taken.has(cell)));
    if (shift === undefined) continue;
    cellsOf(shift).forEach(take);
    written.add(name);
    context.save();
    context.translate(part.x, part.y);
    context.rotate(part.angle);
    context.strokeText(name, shift, -lift);
    context.fillText(name, shift, -lift);
    context.restore();
  }
}
