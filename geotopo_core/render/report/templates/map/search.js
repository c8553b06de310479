// The search box, and its list of the streets found.
const searchBox = root.querySelector(".search input");
const foundList = root.querySelector(".search ul");
searchBox.parentNode.hidden = names.length < 2;

// Every named street with its length and one of its rows, the longest first.
function indexStreets() {
  const streets = names.map((name) => ({ name, keys: searchKeys(name), metres: 0 }));
  streetOf.forEach((street, row) => Object.assign(streets[street], { row, metres: streets[street].metres + metresOf(row) }));
  return streets.slice(1).sort((a, b) => b.metres - a.metres);
}

let activeOption = 0;
function activateOption(index) {
  activeOption = (index + foundList.children.length) % foundList.children.length;
  [...foundList.children].forEach((option, at) => {
    option.id = `${foundList.id}-${at}`;
    option.setAttribute("role", "option");
    option.setAttribute("aria-selected", at === activeOption);
  });
  searchBox.setAttribute("aria-activedescendant", foundList.children[activeOption]?.id ?? "");
}

function showOptions(options) {
  foundList.replaceChildren(...options);
  foundList.hidden = !options.length;
  searchBox.setAttribute("aria-expanded", !foundList.hidden);
  activateOption(0);
}

searchBox.oninput = () => {
  if (!fold(searchBox.value)) return showOptions([]);
  const options = findStreets((basemap.searchIndex ??= indexStreets()), searchBox.value).map(({ name, metres, row }) => {
    const option = element("li", element("bdi", name), element("span", formatLength(metres)));
    option.onclick = () => {
      searchBox.value = name;
      showOptions([]);
      // A phone's keyboard would cover the answer.
      if (matchMedia("(pointer: coarse)").matches) searchBox.blur();
      selectStreet(row, false);
    };
    return option;
  });
  showOptions(options.length ? options : [element("li", "No street has that name.")]);
};
searchBox.onkeydown = (event) => {
  if (foundList.hidden && event.key === "Enter") searchBox.oninput();
  const action = {
    ArrowDown: () => activateOption(activeOption + 1),
    ArrowUp: () => activateOption(activeOption - 1),
    Enter: () => foundList.children[activeOption]?.click(),
    Escape: () => (foundList.hidden ? deselect() : showOptions([])),
  }[event.key];
  if (action && !event.isComposing) (event.preventDefault(), action());
};
searchBox.onblur = () => showOptions([]);
// Otherwise the box would lose the focus, and close the list, before the click arrives.
foundList.onmousedown = (event) => event.preventDefault();
