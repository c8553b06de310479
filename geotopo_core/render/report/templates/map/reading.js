// What is told of a street: a tip under the pointer, and a panel for the whole street.
const LEAST_PERCENT = 5;
const panel = document.getElementById("street");

function element(tag, text, ...children) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  made.append(...children);
  return made;
}

function rowNear([x, y], pixels) {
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

const typeText = (row) => data.labels[typeOf(row)] + (typeOf(row) ? ` (${percentOf(row)}%)` : "");

function showTip(row, x, y) {
  tip.hidden = row < 0;
  if (tip.hidden) return;
  [names[streetOf[row]], typeText(row), reasons[row]].forEach((text, index) => (tip.children[index].textContent = text));
  tip.style.left = `${Math.min(x, view.width - tip.offsetWidth)}px`;
  tip.style.top = `${y + 16 + tip.offsetHeight < view.height ? y + 16 : y - tip.offsetHeight - 16}px`;
}

const lengthOf = (rows) => rows.reduce((sum, row) => sum + metres[row], 0);

// The types of some rows, by their shares of the length. Each has the reason of the row that shows it best.
function mixOf(rows) {
  const types = data.labels.map((label, type) => ({ label, type, held: 0, weight: -1 }));
  for (const row of rows) {
    const main = types[typeOf(row)];
    const weight = metres[row] * percentOf(row) * (10 + activity[row]);
    if (weight > main.weight) Object.assign(main, { weight, reason: reasons[row] });
    if (!main.type) main.held += 100 * metres[row];
    else for (let at = MIXED * row; at < MIXED * (row + 1); at++) types[mixTypes[at]].held += mixPercents[at] * metres[row];
  }
  const mix = Object.assign(element("div", ""), { className: "legend" });
  const length = lengthOf(rows) || 1;
  let rest = 100;
  for (const { label, type, held, weight, reason } of types.sort((a, b) => b.held - a.held)) {
    const [percent, sample] = [Math.round(held / length), element("i", "")];
    if (percent < LEAST_PERCENT && weight < 0) continue;
    rest -= percent;
    sample.style.setProperty("--colour", data.colours[type]);
    mix.append(element("div", "", sample, element("bdi", label), element("b", percent ? `${percent}%` : "<1%")));
    if (reason) mix.append(element("p", rows.length > 1 ? `On one stretch: ${reason}` : reason));
  }
  if (rest >= LEAST_PERCENT) mix.append(element("div", "", element("i", ""), element("bdi", "Other types"), element("b", `${rest}%`)));
  return mix;
}

// Marks the whole street that a row is part of. A row that was pointed at is also told by itself.
function read(row, pointedAt) {
  const street = streetOf[row];
  const rows = street ? [...streetOf.keys()].filter((other) => streetOf[other] === street) : [row];
  markedLines = [...rowOf.keys()].filter((line) => (street ? streetOf[rowOf[line]] === street : rowOf[line] === row));
  const close = Object.assign(element("button", "×"), { onclick: () => (forget(), map.focus()) });
  close.setAttribute("aria-label", "Close");
  const count = rows.length > 1 ? ` in ${rows.length} segments. Its types, and why:` : "";
  const here = pointedAt && count ? [element("p", "", element("b", `Here: ${typeText(row)}. `), reasons[row] ?? "")] : [];
  const title = element("h3", "", element("bdi", names[street] || "A street without a name"));
  panel.replaceChildren(title, ...here, element("p", distance(lengthOf(rows)) + count), mixOf(rows), close);
  panel.parentNode.scrollTop = 0;
  pick(0);
  if (!pointedAt && markedLines.length) frame(markedLines);
}

function forget() {
  panel.replaceChildren();
  markedLines = [];
  moveTo({});
}
