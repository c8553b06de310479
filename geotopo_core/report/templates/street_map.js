const data = JSON.parse(document.getElementById("data").textContent);
const map = document.getElementById("map");
const canvas = map.querySelector("canvas");
const tip = document.getElementById("tip");
const BACKDROP = "#dfe3e8";
const MAX_PIXELS_PER_METRE = 8;

async function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Int32Array(await new Response(stream).arrayBuffer());
}

// A line is one part of a street. A street's kind is twice its type, plus one if it is mixed.
const [steps, sizes, streetOf, kinds, percents, nameCodes, basisCodes] = await Promise.all(
  [data.steps, data.sizes, data.streetSteps, data.kinds, data.percents, data.names.codes, data.basis.codes].map(unpack),
);
const xy = new Float64Array(steps.length);
const starts = new Int32Array(sizes.length + 1);
const linesOfKind = data.colours.map(() => []);
for (let i = 0; i < xy.length; i++) xy[i] = (i > 1 ? xy[i - 2] : 0) + steps[i] / data.unitsPerMetre;
for (let line = 0; line < sizes.length; line++) {
  starts[line + 1] = starts[line] + 2 * sizes[line];
  if (line) streetOf[line] += streetOf[line - 1];
  linesOfKind[kinds[streetOf[line]]].push(line);
}
// Untyped streets lie lowest, then mixed ones, and rare types above common ones.
const level = (kind) => (kind < 2 ? -1 : 2 - (kind % 2) - linesOfKind[kind].length / sizes.length);
const drawingOrder = [...linesOfKind.keys()].sort((a, b) => level(a) - level(b));

// A view is a window of `width` by `height` pixels, centred on (x, y), at `scale` pixels per metre.
function wholeView(element) {
  // A hidden page has no size.
  const [width, height] = [element.clientWidth || 130, element.clientHeight || 130];
  const scale = 0.95 * Math.min(width / data.size[0], height / data.size[1]);
  return { x: data.size[0] / 2, y: data.size[1] / 2, scale, width, height };
}

function prepare(target, { width, height }) {
  const density = window.devicePixelRatio;
  target.width = width * density;
  target.height = height * density;
  const context = target.getContext("2d");
  context.scale(density, density);
  return context;
}

function stroke(context, { x, y, scale, width, height }, lines, colour, lineWidth) {
  const left = width / 2 - x * scale;
  const top = height / 2 + y * scale;
  // Round ends cannot be seen on thin lines, and are several times slower.
  const ends = lineWidth > 1.5 ? ["round", "round"] : ["butt", "bevel"];
  Object.assign(context, { strokeStyle: colour, lineWidth, lineCap: ends[0], lineJoin: ends[1] });
  context.beginPath();
  let pending = 0;
  for (const line of lines) {
    const end = starts[line + 1];
    let penDown = false;
    let ax = left + xy[starts[line]] * scale;
    let ay = top - xy[starts[line] + 1] * scale;
    for (let i = starts[line] + 2; i < end; i += 2) {
      const bx = left + xy[i] * scale;
      const by = top - xy[i + 1] * scale;
      if (i + 2 < end && Math.abs(bx - ax) + Math.abs(by - ay) < 1.5) continue;
      const outside = (ax < 0 && bx < 0) || (ay < 0 && by < 0) || (ax > width && bx > width) || (ay > height && by > height);
      if (!outside) {
        if (!penDown) context.moveTo(ax, ay);
        context.lineTo(bx, by);
        pending++;
      }
      [penDown, ax, ay] = [!outside, bx, by];
    }
    // The cost of a path grows faster than its length.
    if (pending > 200) {
      context.stroke();
      context.beginPath();
      pending = 0;
    }
  }
  context.stroke();
}

function strokeType(context, view, type, lineWidth) {
  for (const kind of [2 * type + 1, 2 * type]) stroke(context, view, linesOfKind[kind], data.colours[kind], lineWidth);
}

const widthIn = (view) => Math.min(5, Math.max(0.6, 0.27 * data.typicalLength * view.scale));
const linesOf = (street) => [...streetOf.keys()].filter((line) => streetOf[line] === street);

let whole = wholeView(map);
let view = whole;
let drawnView, drawTimer;
let pickedType = 0;
let markedLines = [];

function draw() {
  const context = prepare(canvas, view);
  const width = widthIn(view);
  stroke(context, view, markedLines, "#ffe14d", width + 12);
  for (const kind of drawingOrder) {
    const faint = pickedType || kind < 2;
    stroke(context, view, linesOfKind[kind], pickedType ? BACKDROP : data.colours[kind], faint ? 0.6 * width : width);
  }
  if (pickedType) strokeType(context, view, pickedType, 1.3 * width);
  canvas.style.transform = "";
  drawnView = view;

  const power = 10 ** Math.floor(Math.log10(140 / view.scale));
  const metres = power * [5, 2, 1].find((step) => step * power * view.scale <= 140);
  const bar = document.getElementById("scale");
  bar.style.width = `${metres * view.scale}px`;
  bar.textContent = metres >= 1000 ? `${metres / 1000} km` : `${metres} m`;
}

// During a gesture the last picture is slid and stretched, which stays smooth however large the city.
function moveTo(changes) {
  view = { ...view, ...changes };
  const stretch = view.scale / drawnView.scale;
  const dx = (drawnView.x - view.x) * view.scale + (view.width * (1 - stretch)) / 2;
  const dy = (view.y - drawnView.y) * view.scale + (view.height * (1 - stretch)) / 2;
  canvas.style.transform = `translate(${dx}px, ${dy}px) scale(${stretch})`;
  tip.hidden = true;
  clearTimeout(drawTimer);
  drawTimer = setTimeout(draw, 100);
}

function groundAt(event) {
  const box = map.getBoundingClientRect();
  return [
    view.x + (event.clientX - box.left - box.width / 2) / view.scale,
    view.y - (event.clientY - box.top - box.height / 2) / view.scale,
  ];
}

function zoom(factor, [x, y] = [view.x, view.y]) {
  const scale = Math.min(view.scale * factor, MAX_PIXELS_PER_METRE);
  const shrink = view.scale / scale;
  moveTo(scale <= whole.scale ? whole : { scale, x: x + (view.x - x) * shrink, y: y + (view.y - y) * shrink });
}

const pan = (dx, dy) => moveTo({ x: view.x - dx / view.scale, y: view.y + dy / view.scale });

function pick(type, lines = []) {
  [pickedType, markedLines] = [type, lines];
  for (const button of document.querySelectorAll("[data-type]")) button.setAttribute("aria-pressed", +button.dataset.type === type);
  moveTo({});
}

function streetNear([x, y], reach) {
  let nearest = -1;
  let best = reach * reach;
  for (let line = 0; line < sizes.length; line++) {
    for (let i = starts[line] + 2; i < starts[line + 1]; i += 2) {
      const ax = x - xy[i - 2], ay = y - xy[i - 1];
      const dx = xy[i] - xy[i - 2], dy = xy[i + 1] - xy[i - 1];
      const along = Math.min(1, Math.max(0, (ax * dx + ay * dy) / (dx * dx + dy * dy) || 0));
      const squared = (ax - along * dx) ** 2 + (ay - along * dy) ** 2;
      if (squared < best) [best, nearest] = [squared, streetOf[line]];
    }
  }
  return nearest;
}

function describe(event) {
  const street = streetNear(groundAt(event), 10 / view.scale);
  tip.hidden = street < 0;
  if (tip.hidden) return;
  const type = kinds[street] >> 1;
  tip.children[0].textContent = data.names.values[nameCodes[street]];
  tip.children[1].textContent = data.labels[type] + (type ? ` (${percents[street]}%)` : "");
  tip.children[2].textContent = data.basis.values[basisCodes[street]];
  const box = map.getBoundingClientRect();
  const below = event.clientY - box.top + 16;
  tip.style.left = `${Math.min(event.clientX - box.left, view.width - tip.offsetWidth)}px`;
  tip.style.top = `${below + tip.offsetHeight < view.height ? below : below - tip.offsetHeight - 32}px`;
}

const pointers = new Map();
const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
canvas.onpointerdown = (event) => {
  pointers.set(event.pointerId, event);
  canvas.setPointerCapture(event.pointerId);
  describe(event);
};
canvas.onlostpointercapture = (event) => pointers.delete(event.pointerId);
canvas.onmouseleave = () => (tip.hidden = true);
canvas.ondblclick = (event) => zoom(2, groundAt(event));
canvas.onpointermove = (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return describe(event);
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  if (other) zoom(apart(event, other) / apart(last, other), groundAt(other));
  else pan(event.clientX - last.clientX, event.clientY - last.clientY);
};
map.onwheel = (event) => {
  // Until the map is clicked, the wheel scrolls the page.
  if (!event.ctrlKey && !map.matches(":focus-within")) return;
  event.preventDefault();
  zoom(2 ** (-event.deltaY / (event.deltaMode ? 8 : 250)), groundAt(event));
};
map.onkeydown = (event) => {
  const step = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[event.key];
  if (!step) return;
  event.preventDefault();
  pan(...step);
};

function onClick(key, action) {
  for (const element of document.querySelectorAll(`[data-${key}]`)) element.onclick = () => action(+element.dataset[key]);
}
onClick("zoom", (factor) => zoom(factor));
onClick("type", (type) => pick(type === pickedType ? 0 : type));
onClick("show", (type) => {
  pick(type);
  zoom(0);
  document.getElementById("atlas").scrollIntoView();
});
onClick("street", (street) => {
  pick(0, linesOf(street));
  if (!markedLines.length) return;
  const middle = starts[markedLines[0]] + 2 * (sizes[markedLines[0]] >> 1);
  const scale = Math.max(view.scale, 60 / Math.max(data.typicalLength, 30));
  moveTo({ x: (xy[middle - 2] + xy[middle]) / 2, y: (xy[middle - 1] + xy[middle + 1]) / 2, scale });
});

function drawCardMaps() {
  const canvases = document.querySelectorAll("article canvas");
  const small = wholeView(canvases[0]);
  const backdrop = document.createElement("canvas");
  stroke(prepare(backdrop, small), small, sizes.keys(), BACKDROP, widthIn(small));
  canvases.forEach((target, index) => {
    const context = prepare(target, small);
    context.drawImage(backdrop, 0, 0, small.width, small.height);
    strokeType(context, small, index + 1, 1.4 * widthIn(small));
  });
}

draw();
new ResizeObserver(() => {
  const magnified = view.scale / whole.scale;
  whole = wholeView(map);
  if (whole.width === view.width && whole.height === view.height) return;
  view = { ...whole, x: view.x, y: view.y, scale: magnified * whole.scale };
  draw();
}).observe(map);
setTimeout(() => {
  drawCardMaps();
  document.body.dataset.drawn = "all";
});
