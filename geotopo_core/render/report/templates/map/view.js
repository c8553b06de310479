// What the map shows now, and how it moves.
const MAX_PIXELS_PER_METRE = 8;
const [map, tip, scaleBar] = ["map", "tip", "scale"].map((id) => document.getElementById(id));
const canvas = map.querySelector("canvas");
map.hidden = false;

function wholeView() {
  // A hidden page has no size.
  const [width, height] = [map.clientWidth || 130, map.clientHeight || 130];
  const scale = 0.95 * Math.min(width / data.size[0], height / data.size[1]);
  return { x: data.size[0] / 2, y: data.size[1] / 2, scale, width, height };
}

let whole = wholeView();
let view = whole;
let drawnView, drawTimer;
let pickedType = 0;
let markedLines = [];

function draw() {
  [canvas.width, canvas.height] = [view.width * devicePixelRatio, view.height * devicePixelRatio];
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  drawStreets(context, view, pickedType, markedLines);
  drawNames(context, view);
  canvas.style.transform = "";
  drawnView = view;

  const power = 10 ** Math.floor(Math.log10(140 / view.scale));
  const length = power * [5, 2, 1].find((step) => step * power * view.scale <= 140);
  scaleBar.style.width = `${length * view.scale}px`;
  scaleBar.textContent = length >= 1000 ? `${length / 1000} km` : `${length} m`;
}

// During a gesture the last picture is slid and stretched, which stays smooth however large the city.
function moveTo(changes) {
  view = { ...view, ...changes };
  const zoomed = view.scale > 1.001 * whole.scale;
  const within = (value, most) => Math.min(most, Math.max(0, value));
  view = zoomed ? { ...view, x: within(view.x, data.size[0]), y: within(view.y, data.size[1]) } : whole;
  map.classList.toggle("zoomed", zoomed);

  const stretch = view.scale / drawnView.scale;
  const dx = (drawnView.x - view.x) * view.scale + (view.width * (1 - stretch)) / 2;
  const dy = (view.y - drawnView.y) * view.scale + (view.height * (1 - stretch)) / 2;
  canvas.style.transform = `translate(${dx}px, ${dy}px) scale(${stretch})`;
  tip.hidden = true;
  clearTimeout(drawTimer);
  drawTimer = setTimeout(draw, 100);
}

function zoom(factor, [x, y] = [view.x, view.y]) {
  const scale = Math.max(whole.scale, Math.min(view.scale * factor, MAX_PIXELS_PER_METRE));
  const shrink = view.scale / scale;
  moveTo({ scale, x: x + (view.x - x) * shrink, y: y + (view.y - y) * shrink });
}

const pan = (dx, dy) => moveTo({ x: view.x - dx / view.scale, y: view.y + dy / view.scale });

// Shows all of some lines, with a few blocks around a short one.
function frame(lines) {
  const [low, high] = [[Infinity, Infinity], [-Infinity, -Infinity]];
  for (const line of lines) {
    for (let i = starts[line]; i < starts[line + 1]; i++) {
      [low[i % 2], high[i % 2]] = [Math.min(low[i % 2], xy[i]), Math.max(high[i % 2], xy[i])];
    }
  }
  const scale = Math.min(view.width / (1.25 * (high[0] - low[0]) + 300), view.height / (1.25 * (high[1] - low[1]) + 300));
  moveTo({ x: (low[0] + high[0]) / 2, y: (low[1] + high[1]) / 2, scale });
}

function pick(type) {
  pickedType = type;
  for (const button of document.querySelectorAll("[data-type]")) button.setAttribute("aria-pressed", +button.dataset.type === type);
  moveTo({});
}

draw();
new ResizeObserver(() => {
  const magnified = view.scale / whole.scale;
  whole = wholeView();
  if (whole.width === view.width && whole.height === view.height) return;
  view = { ...whole, x: view.x, y: view.y, scale: magnified * whole.scale };
  draw();
}).observe(map);
