// Handle the mouse, touch, the keyboard, and the page's links to this map.
const TAP_PIXELS = 10;

function pixelAt(event) {
  const { left, top } = viewport.getBoundingClientRect();
  return [event.clientX - left - viewport.clientLeft, event.clientY - top - viewport.clientTop];
}

function groundAt(event) {
  const [x, y] = pixelAt(event);
  return [view.x + (x - view.width / 2) / view.scale, view.y - (y - view.height / 2) / view.scale];
}

const pointers = new Map();
const pixelsBetween = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
// A press is a tap until it has moved some way, or a second finger has come.
let isTap = false;
canvas.onpointerdown = (event) => {
  pointers.set(event.pointerId, event);
  canvas.setPointerCapture(event.pointerId);
  isTap = pointers.size === 1;
};
canvas.onpointermove = (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return showTip(nearestRow(groundAt(event), 10), ...pixelAt(event));
  if ((isTap &&= pixelsBetween(event, last) < TAP_PIXELS)) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  if (other) zoom(pixelsBetween(event, other) / (pixelsBetween(last, other) || 1), groundAt(other));
  else pan(event.clientX - last.clientX, event.clientY - last.clientY);
};
canvas.onpointerup = (event) => {
  if (!isTap) return;
  const [x, y] = pixelAt(event);
  const marker = drawnMarkers.find((drawn) => Math.hypot(drawn.x - x, drawn.y - y) < MARKER_PIXELS / 2 + 2);
  if (marker) return selectPlace(marker.number);
  const row = nearestRow(groundAt(event), event.pointerType === "touch" ? 24 : 10);
  row < 0 ? deselect() : selectStreet(row, true);
  showTip(row, x, y);
};
canvas.onlostpointercapture = (event) => pointers.delete(event.pointerId);
canvas.onpointerleave = (event) => event.pointerType === "touch" || (tip.hidden = true);
canvas.ondblclick = (event) => zoom(2, groundAt(event));
viewport.onwheel = (event) => {
  // Until the map is clicked, the wheel scrolls the page.
  if (!event.ctrlKey && !viewport.matches(":focus-within")) return;
  event.preventDefault();
  zoom(2 ** (-event.deltaY / (event.deltaMode ? 8 : 250)), groundAt(event));
};

// With the whole city in view there is nothing to pan, so an arrow key zooms in a little first.
function panByKey(dx, dy) {
  if (!viewport.matches(".zoomed")) zoom(1.2);
  pan(dx, dy);
}
viewport.onkeydown = (event) => {
  const step = event.shiftKey ? 10 : 50;
  const action = {
    ArrowLeft: () => panByKey(step, 0),
    ArrowRight: () => panByKey(-step, 0),
    ArrowUp: () => panByKey(0, step),
    ArrowDown: () => panByKey(0, -step),
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(0.5),
    Escape: deselect,
    Enter: event.target === viewport && (() => selectStreet(nearestRow([view.x, view.y], Infinity), true)),
  }[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) (event.preventDefault(), action());
};

for (const button of root.querySelectorAll("[data-zoom]")) button.onclick = () => zoom(+button.dataset.zoom);
for (const button of root.querySelectorAll("[data-class]")) {
  button.onclick = () => isolate(+button.dataset.class === isolatedClass ? 0 : +button.dataset.class);
}

// A link takes the keyboard's focus to the map, and the browser's Back button returns to the link.
for (const link of document.querySelectorAll(`a[href="#${root.id}"]`)) {
  link.onclick = (event) => {
    event.preventDefault();
    history.pushState(null, "");
    addEventListener("popstate", () => link.focus(), { once: true });
    const { row, place, only } = link.dataset;
    if (only) (deselect(), isolate(+only), zoom(0));
    else place ? selectPlace(+place) : selectStreet(+row, false);
    root.scrollIntoView();
    viewport.focus({ preventScroll: true });
  };
}

root.classList.add("started");
document.body.dataset.drawn = "map";
notes = await decompress(layer.notes).json();
