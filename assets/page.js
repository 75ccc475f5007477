// Adds sorting and filtering to a report's page, which reads the same without them.

const collator = new Intl.Collator("en", { numeric: true });

/** Null for an undefined number, which sorts last in both directions. */
function sortKey(cell) {
  const { value } = cell.dataset;
  if (value === undefined) return cell.textContent;
  return value === "" ? null : Number(value);
}

function compareKeys(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

function sortBy(header) {
  const table = header.closest("table");
  const ascending = header.getAttribute("aria-sort") !== "ascending";
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const [body] = table.tBodies;
  const keyed = [...body.rows].map((row) => ({ row, key: sortKey(row.cells[header.cellIndex]) }));
  keyed.sort((a, b) => compareKeys(a.key, b.key, ascending ? 1 : -1));
  body.replaceChildren(...keyed.map(({ row }) => row));
}

function makeSortable(header) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sortBy(header));
  header.append(button);
}

function makeFilterable(browser) {
  const controls = browser.querySelector(".controls");
  const search = controls.querySelector("input");
  const menus = [...controls.querySelectorAll("select")];
  const items = [...browser.querySelectorAll("[data-facets]")].map((element) => ({
    element,
    facets: element.dataset.facets.split("\t"),
    text: Array.from(element.children, (child) => child.textContent.toLowerCase()).join(" "),
  }));
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const chosen = menus.filter((menu) => menu.value !== "");
    for (const { element, facets, text } of items) {
      const inFacets = chosen.every((menu) => facets[menu.dataset.facet] === menu.value);
      element.hidden = !(inFacets && words.every((word) => text.includes(word)));
    }
    const shown = items.filter(({ element }) => !element.hidden).length;
    controls.querySelector("output").value = `${shown} of ${items.length}`;
  };
  controls.addEventListener("input", filter);
  controls.hidden = false;
  filter();
}

for (const header of document.querySelectorAll("th")) makeSortable(header);
for (const browser of document.querySelectorAll(".browser")) makeFilterable(browser);
