// The map's state: what is in view, which class is isolated and which lines are selected.
const MAX_PIXELS_PER_METRE = 8;
const SEARCH_BOX_PIXELS = 50;
const MAX_SCALE_BAR_PIXELS = 140;
const [viewport, tip, scaleBar] = [".viewport", ".tip", ".scale"].map((selector) => root.querySelector(selector));
const canvas = viewport.querySelector("canvas");
viewport.hidden = false;

function viewOfAll() {
  // A hidden page has no size.
  const [width, height] = [viewport.clientWidth || 130, viewport.clientHeight || 130];
  const [mapWidth, mapHeight] = basemap.size;
  return { x: mapWidth / 2, y: mapHeight / 2, scale: 0.95 * Math.min(width / mapWidth, height / mapHeight), width, height };
}

let fullView = viewOfAll();
let view = fullView;
let drawnView, drawnMarkers, drawTimer;
let isolatedClass = 0;
let selectedLines = [];

function paint(target, pixelRatio) {
  [target.width, target.height] = [view.width * pixelRatio, view.height * pixelRatio];
  const context = Object.assign(target.getContext("2d"), { textAlign: "center", textBaseline: "middle" });
  context.scale(pixelRatio, pixelRatio);
  drawLand(context, view);
  drawStreets(context, view, isolatedClass, selectedLines);
  drawnMarkers = drawMarkers(context, view);
  drawNames(context, view, drawnMarkers);
  return context;
}

function scaleBarSize() {
  const power = 10 ** Math.floor(Math.log10(MAX_SCALE_BAR_PIXELS / view.scale));
  const metres = power * [5, 2, 1].find((step) => step * power * view.scale <= MAX_SCALE_BAR_PIXELS);
  return { pixels: metres * view.scale, label: metres >= 1000 ? `${metres / 1000} km` : `${metres} m` };
}

function draw() {
  paint(canvas, devicePixelRatio);
  canvas.style.transform = "";
  drawnView = view;
  const { pixels, label } = scaleBarSize();
  scaleBar.style.width = `${pixels}px`;
  scaleBar.textContent = label;
}

// During a gesture the last picture is moved and stretched, which stays smooth however large the city.
function update(changes = {}) {
  view = { ...view, ...changes };
  const isZoomed = view.scale > 1.001 * fullView.scale;
  const clamp = (value, most) => Math.min(most, Math.max(0, value));
  view = isZoomed ? { ...view, x: clamp(view.x, basemap.size[0]), y: clamp(view.y, basemap.size[1]) } : fullView;
  viewport.classList.toggle("zoomed", isZoomed);
  root.classList.toggle("changed", isZoomed || isolatedClass > 0 || selectedLines.length > 0);

  const stretch = view.scale / drawnView.scale;
  const dx = (drawnView.x - view.x) * view.scale + (view.width * (1 - stretch)) / 2;
  const dy = (view.y - drawnView.y) * view.scale + (view.height * (1 - stretch)) / 2;
  canvas.style.transform = `translate(${dx}px, ${dy}px) scale(${stretch})`;
  tip.hidden = true;
  clearTimeout(drawTimer);
  drawTimer = setTimeout(draw, 100);
}

// The point (x, y) stays where it is on the screen. A factor of 0 shows the whole map.
function zoom(factor, [x, y] = [view.x, view.y]) {
  const scale = Math.max(fullView.scale, Math.min(view.scale * factor, MAX_PIXELS_PER_METRE));
  const shrink = view.scale / scale;
  update({ scale, x: x + (view.x - x) * shrink, y: y + (view.y - y) * shrink });
}

const pan = (dx, dy) => update({ x: view.x - dx / view.scale, y: view.y + dy / view.scale });

// Shows all of the selected lines, with a few blocks around a short one.
function zoomToSelection() {
  if (!selectedLines.length) return;
  const [low, high] = [[Infinity, Infinity], [-Infinity, -Infinity]];
  for (const line of selectedLines) {
    for (let i = starts[line]; i < starts[line + 1]; i++) {
      [low[i % 2], high[i % 2]] = [Math.min(low[i % 2], xy[i]), Math.max(high[i % 2], xy[i])];
    }
  }
  const scale = Math.min(view.width / (1.25 * (high[0] - low[0]) + 300), (view.height - SEARCH_BOX_PIXELS) / (1.25 * (high[1] - low[1]) + 300));
  update({ x: (low[0] + high[0]) / 2, y: (low[1] + high[1]) / 2 + SEARCH_BOX_PIXELS / 2 / scale, scale });
}

// Shows one class alone, or with 0 all of them.
function isolate(number) {
  isolatedClass = number;
  for (const button of root.querySelectorAll("[data-class]")) button.setAttribute("aria-pressed", +button.dataset.class === number);
  update();
}

draw();
new ResizeObserver(() => {
  // The viewport is hidden while the page is printed, and must then keep its view.
  const resized = viewOfAll();
  if (!viewport.clientWidth || (resized.width === view.width && resized.height === view.height)) return;
  view = { ...resized, x: view.x, y: view.y, scale: (view.scale / fullView.scale) * resized.scale };
  fullView = resized;
  draw();
}).observe(viewport);

addEventListener("beforeprint", () => {
  if (!root.matches(".changed")) return;
  const context = paint(root.querySelector(".printed"), 2.5);
  const { pixels, label } = scaleBarSize();
  context.strokeText(label, 10 + pixels / 2, view.height - 20);
  context.fillText(label, 10 + pixels / 2, view.height - 20);
  context.fillRect(10, view.height - 12, pixels, 2);
});
