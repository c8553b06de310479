// A table that is wider than the window says so, and can be scrolled with the keyboard.
const tableSizes = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    const isWide = target.scrollWidth > target.clientWidth + 1;
    target.previousElementSibling.hidden = !isWide;
    target.tabIndex = isWide ? 0 : -1;
  }
});
for (const scroller of document.querySelectorAll(".scroller")) tableSizes.observe(scroller);

// Closed sections are opened for printing, and closed again afterwards.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint.push(...document.querySelectorAll("details:not([open])"));
  for (const section of openedForPrint) section.open = true;
});
addEventListener("afterprint", () => {
  for (const section of openedForPrint.splice(0)) section.open = false;
});
