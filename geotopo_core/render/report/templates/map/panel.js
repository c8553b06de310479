// Describe streets: in a tip under the pointer, and in a panel for a whole street or a numbered place.
const MIN_LISTED_PERCENT = 5;
const SHARES_PER_ROW = layer.shareClasses.length / layer.strokeOf.length;
const panel = root.querySelector(".panel");
// A large city has megabytes of notes, so they are unpacked after the map is drawn.
let notes = [];

const strokeOf = (row) => layer.strokes[layer.strokeOf[row]];
const mainPercent = (row) => layer.sharePercents[SHARES_PER_ROW * row];
const metresOf = (row) => basemap.lengths[row] / basemap.unitsPerMetre;
const totalMetres = (rows) => rows.reduce((sum, row) => sum + metresOf(row), 0);

// As wording.distance writes it.
function formatLength(metres) {
  if (!basemap.hasLengths) return "";
  if (metres >= 995) return `${(metres / 1000).toFixed(metres < 1e5 ? 1 : 0)} km`;
  return `${metres < 100 ? Math.round(metres) : 10 * Math.round(metres / 10)} m`;
}

function classText(row) {
  const { number } = strokeOf(row);
  return layer.labels[number] + (number && layer.hasShares ? ` (${mainPercent(row)}%)` : "");
}

// Children that are strings become text, never markup.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// The row nearest to a point on the ground, or -1 if none lies within so many pixels.
function nearestRow([x, y], pixels) {
  let nearest = -1;
  let best = (pixels / view.scale) ** 2;
  for (let line = 0; line < rowOf.length; line++) {
    for (let i = starts[line] + 2; i < starts[line + 1]; i += 2) {
      const ax = x - xy[i - 2], ay = y - xy[i - 1];
      const dx = xy[i] - xy[i - 2], dy = xy[i + 1] - xy[i - 1];
      const along = Math.min(1, Math.max(0, (ax * dx + ay * dy) / (dx * dx + dy * dy) || 0));
      const squared = (ax - along * dx) ** 2 + (ay - along * dy) ** 2;
      if (squared < best) [best, nearest] = [squared, rowOf[line]];
    }
  }
  return nearest;
}

function showTip(row, x, y) {
  tip.hidden = row < 0;
  if (tip.hidden) return;
  [names[streetOf[row]], classText(row), notes[row]].forEach((text, index) => (tip.children[index].textContent = text ?? ""));
  tip.style.left = `${Math.min(x, view.width - tip.offsetWidth)}px`;
  tip.style.top = `${y + 16 + tip.offsetHeight < view.height ? y + 16 : y - tip.offsetHeight - 16}px`;
}

// The classes of some rows by their share of the length, each with the note of its longest and boldest row.
function classShares(rows) {
  const classes = layer.labels.map((label, number) => ({ label, number, percent: 0, weight: -1 }));
  const total = totalMetres(rows) || 1;
  for (const row of rows) {
    const main = classes[strokeOf(row).number];
    const weight = metresOf(row) * mainPercent(row) * strokeOf(row).width ** 2;
    if (weight > main.weight) Object.assign(main, { weight, note: notes[row] });
    if (!main.number) main.percent += (100 * metresOf(row)) / total;
    for (let at = SHARES_PER_ROW * row; main.number && at < SHARES_PER_ROW * (row + 1); at++) {
      classes[layer.shareClasses[at]].percent += (layer.sharePercents[at] * metresOf(row)) / total;
    }
  }
  return classes.filter(({ percent, weight }) => percent >= MIN_LISTED_PERCENT || weight >= 0).sort((a, b) => b.percent - a.percent);
}

function classList(rows) {
  const list = Object.assign(element("div"), { className: "legend" });
  const add = (label, percent, colour) => {
    list.append(element("div", element("i"), element("bdi", label), element("b", percent < 0.5 ? "<1%" : `${Math.round(percent)}%`)));
    list.lastChild.style.setProperty("--colour", colour);
  };
  let rest = 100;
  for (const { label, number, percent, note } of classShares(rows)) {
    add(label, percent, layer.colours[number]);
    if (note) list.append(element("p", rows.length > 1 ? `On one stretch: ${note}` : note));
    rest -= Math.round(percent);
  }
  if (rest >= MIN_LISTED_PERCENT) add("Others", rest, "none");
  return list;
}

function select(rows, title, ...paragraphs) {
  const chosen = new Set(rows);
  selectedLines = [...rowOf.keys()].filter((line) => chosen.has(rowOf[line]));
  const close = Object.assign(element("button", "×"), { onclick: () => (deselect(), viewport.focus()) });
  close.setAttribute("aria-label", "Close");
  const size = [formatLength(totalMetres(rows)), rows.length > 1 && `${rows.length} segments`].filter(Boolean).join(" in ");
  panel.replaceChildren(element("h3", element("bdi", title)), ...paragraphs, element("p", size), classList(rows), close);
  panel.parentNode.scrollTop = panel.scrollTop = 0;
  update();
  // On a phone the panel lies below the map.
  panel.scrollIntoView({ block: "nearest" });
}

// Selects the whole street that a row is part of. A row that was pointed at is also described by itself.
function selectStreet(row, isPointedAt) {
  const street = streetOf[row];
  const rows = street ? [...streetOf.keys()].filter((other) => streetOf[other] === street) : [row];
  const here = isPointedAt && rows.length > 1 ? [element("p", element("b", `Here: ${classText(row)}. `), notes[row] ?? "")] : [];
  select(rows, names[street] || "A street without a name", ...here);
  if (!isPointedAt) zoomToSelection();
}

function selectPlace(number) {
  const { name, rows, note } = layer.places[number - 1];
  select(rows, `${number}. ${name}`, element("p", note));
  zoomToSelection();
}

function deselect() {
  panel.replaceChildren();
  selectedLines = [];
  update();
}
