const FIRST_ROWS = 25;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @returns {T[]}
 */
function all(selector, kind) {
  return [...document.querySelectorAll(selector)].flatMap((element) => (element instanceof kind ? [element] : []));
}

const clusters = all(".scenarios button", HTMLButtonElement);
const figures = all(".scenarios figure", HTMLElement);
for (const chosen of clusters) {
  chosen.addEventListener("click", () => {
    clusters.forEach((button, index) => {
      button.ariaPressed = String(button === chosen);
      figures[index].hidden = button !== chosen;
    });
  });
}

const [filters] = all(".filters", HTMLFormElement);
const [count] = all(".filters output", HTMLOutputElement);
const [more] = all("#more", HTMLButtonElement);
const rows = all("#gaps tbody tr", HTMLTableRowElement);
let limit = FIRST_ROWS;

function filter() {
  const wanted = new FormData(filters);
  const words = String(wanted.get("text")).toLowerCase().split(/\s+/);
  let matching = 0;
  for (const row of rows) {
    const text = (row.cells[1].textContent ?? "").toLowerCase();
    const matches =
      wanted.has(row.dataset.kind ?? "") &&
      (wanted.has("accepted") || !("accepted" in row.dataset)) &&
      words.every((word) => text.includes(word));
    row.hidden = !matches || ++matching > limit;
  }
  count.value = `${Math.min(matching, limit)} of ${matching} shown`;
  more.hidden = matching <= limit;
}

filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => {
  limit *= 4;
  filter();
});
filter();

const boxes = all("#gaps tbody input", HTMLInputElement);
const [picked] = all("#picked", HTMLElement);
const [flag] = all("#picked input", HTMLInputElement);
for (const box of boxes) {
  box.addEventListener("change", () => {
    const ids = new Set(boxes.filter((one) => one.checked).map((one) => one.value));
    flag.value = `--pick ${[...ids].join(",")}`;
    picked.hidden = ids.size === 0;
  });
}
flag.addEventListener("focus", () => flag.select());
