// The mouse, fingers and the keyboard.
const TAP_PIXELS = 10;

function pixelAt(event) {
  const { left, top } = map.getBoundingClientRect();
  return [event.clientX - left - map.clientLeft, event.clientY - top - map.clientTop];
}

function groundAt(event) {
  const [x, y] = pixelAt(event);
  return [view.x + (x - view.width / 2) / view.scale, view.y - (y - view.height / 2) / view.scale];
}

const pointers = new Map();
const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
// A press is a tap until it has moved some way, or a second finger has come.
let isTap = false;
canvas.onpointerdown = (event) => {
  pointers.set(event.pointerId, event);
  canvas.setPointerCapture(event.pointerId);
  isTap = pointers.size === 1;
};
canvas.onpointermove = (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return showTip(rowNear(groundAt(event), 10), ...pixelAt(event));
  if ((isTap &&= apart(event, last) < TAP_PIXELS)) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  if (other) zoom(apart(event, other) / (apart(last, other) || 1), groundAt(other));
  else pan(event.clientX - last.clientX, event.clientY - last.clientY);
};
canvas.onpointerup = (event) => {
  if (!isTap) return;
  const row = rowNear(groundAt(event), event.pointerType === "touch" ? 24 : 10);
  row < 0 ? forget() : read(row, true);
  showTip(row, ...pixelAt(event));
};
canvas.onlostpointercapture = (event) => pointers.delete(event.pointerId);
canvas.onpointerleave = (event) => event.pointerType === "touch" || (tip.hidden = true);
canvas.ondblclick = (event) => zoom(2, groundAt(event));
map.onwheel = (event) => {
  // Until the map is clicked, the wheel scrolls the page.
  if (!event.ctrlKey && !map.matches(":focus-within")) return;
  event.preventDefault();
  zoom(2 ** (-event.deltaY / (event.deltaMode ? 8 : 250)), groundAt(event));
};

// With the whole city in view there is nowhere to go, so an arrow key zooms in a little first.
function nudge(dx, dy) {
  if (!map.matches(".zoomed")) zoom(1.2);
  pan(dx, dy);
}
map.onkeydown = (event) => {
  const step = event.shiftKey ? 10 : 50;
  const action = {
    ArrowLeft: () => nudge(step, 0),
    ArrowRight: () => nudge(-step, 0),
    ArrowUp: () => nudge(0, step),
    ArrowDown: () => nudge(0, -step),
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(0.5),
    Escape: forget,
    Enter: event.target === map && (() => read(rowNear([view.x, view.y], Infinity), true)),
  }[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) (event.preventDefault(), action());
};

function onClick(key, action) {
  for (const target of document.querySelectorAll(`[data-${key}]`)) target.onclick = () => action(+target.dataset[key]);
}
onClick("zoom", (factor) => zoom(factor));
onClick("type", (type) => pick(type === pickedType ? 0 : type));
onClick("row", (row) => read(row, false));
onClick("show", (type) => {
  forget();
  pick(type);
  zoom(0);
  document.getElementById("atlas").scrollIntoView();
});

document.body.dataset.drawn = "map";
reasons = await inflate(data.reasons).json();
document.body.dataset.drawn = "all";
