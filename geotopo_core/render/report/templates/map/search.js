// The box that finds a street by any part of its name, whatever the case and the accents.
const MOST_FOUND = 8;
const box = document.querySelector("#search input");
const list = document.getElementById("found");
box.parentNode.hidden = names.length < 2;

const PLAIN = { ß: "ss", ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", ı: "i" };
const folded = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f'’]/g, "").replace(/[ßøłđæœı]/g, (letter) => PLAIN[letter])
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").replace(/\b0+(?=\d)/g, "").trim();

let index;
function indexStreets() {
  const streets = names.map((name) => ({ name, key: ` ${folded(name)} `, length: 0 }));
  streetOf.forEach((street, row) => Object.assign(streets[street], { row, length: streets[street].length + metres[row] }));
  return streets.slice(1).sort((a, b) => b.length - a.length);
}

// The best match first: the name itself, its start, the starts of its words, any part, and then a name that
// is cut shorter than it was typed, as "Valencia St" is for "Valencia Street".
function find(text) {
  const query = folded(text);
  const words = query.split(" ");
  const abridges = (own, word) => own && own[0] === word[0] && new RegExp([...own].join(".*"), "u").test(word);
  const tests = [
    (key) => key === ` ${query} `,
    (key) => key.startsWith(` ${query} `),
    (key) => key.startsWith(` ${query}`),
    (key) => words.every((word) => key.includes(` ${word}`)),
    (key) => key.includes(query),
    (key) => key.includes(` ${words[0]} `) && words.every((word) => key.split(" ").some((own) => abridges(own, word))),
  ];
  index ??= indexStreets();
  return [...new Set(tests.flatMap((test) => index.filter(({ key }) => test(key)).slice(0, MOST_FOUND)))].slice(0, MOST_FOUND);
}

function open(options) {
  list.replaceChildren(...options);
  list.hidden = !options.length;
  box.setAttribute("aria-expanded", !list.hidden);
  select(0);
}

let selected = 0;
function select(place) {
  selected = (place + list.children.length) % list.children.length;
  [...list.children].forEach((option, at) => {
    option.id = `found-${at}`;
    option.setAttribute("role", "option");
    option.setAttribute("aria-selected", at === selected);
  });
  box.setAttribute("aria-activedescendant", list.children[selected]?.id ?? "");
}

box.oninput = () => {
  if (!folded(box.value)) return open([]);
  const options = find(box.value).map(({ name, length, row }) =>
    Object.assign(element("li", "", element("bdi", name), element("span", distance(length))), {
      onclick: () => ((box.value = name), open([]), read(row, false)),
    }),
  );
  open(options.length ? options : [element("li", "No street has that name.")]);
};
box.onkeydown = (event) => {
  if (list.hidden && event.key === "Enter") box.oninput();
  const action = {
    ArrowDown: () => select(selected + 1),
    ArrowUp: () => select(selected - 1),
    Enter: () => list.children[selected]?.click(),
    Escape: () => (list.hidden ? forget() : open([])),
  }[event.key];
  if (action && !event.isComposing) (event.preventDefault(), action());
};
box.onblur = () => open([]);
// Otherwise the box would lose the focus, and close the list, before the click arrives.
list.onmousedown = (event) => event.preventDefault();
