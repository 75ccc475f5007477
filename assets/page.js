// Adds sorting and filtering to a report's page, which reads the same without them.

/** A list of more than twice as many items shows this many, until the reader asks for the rest. */
const FIRST_ITEMS = 10;
const FEWEST_SEARCHED = 6;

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
  const order = header.getAttribute("aria-sort");
  // The highest number comes first, since it is usually the best.
  const ascending = order ? order === "descending" : !header.matches(".number");
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const [body] = table.tBodies;
  const keyed = [...body.rows].map((row) => ({ row, key: sortKey(row.cells[header.cellIndex]) }));
  keyed.sort((a, b) => compareKeys(a.key, b.key, ascending ? 1 : -1));
  body.replaceChildren(...keyed.map(({ row }) => row));
  table.dispatchEvent(new Event("change", { bubbles: true }));
}

function makeSortable(header) {
  const button = document.createElement("button");
  button.ariaLabel = `Sort by ${header.textContent}`;
  header.append(button);
  header.addEventListener("click", ({ target }) => target.closest(".term") || sortBy(header));
}

/**
 * A pattern for each word of a search. A whole number matches only itself, so `CWE-78` does not find CWE-787.
 * `row 4` and `idx 4` count as one word, so they do not find a row that has a 4 elsewhere.
 */
function searchPatterns(query) {
  return (query.match(/\b(?:row|idx) +\d+(?!\S)|\S+/g) ?? []).map((word) => {
    const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/ +/, " ");
    const endsInNumber = /(^|[ -])\d+$/.test(word);
    return new RegExp(endsInNumber ? `(?<![\\da-z])${literal}(?!\\d)` : literal);
  });
}

function makeFilterable(browser) {
  const controls = browser.querySelector(".controls");
  const [search, count, more] = ["input", "output", ".more"].map((selector) => browser.querySelector(selector));
  const menus = [...controls.querySelectorAll("select")];
  const items = () => [...browser.querySelectorAll("[data-facets]")];
  const textOf = (item) => Array.from(item.children, (child) => child.textContent.toLowerCase()).join(" ");
  const texts = new Map(items().map((item) => [item, textOf(item)]));
  let wantsAll = false;

  const filter = () => {
    const patterns = searchPatterns(search.value.toLowerCase());
    const matches = (item) =>
      menus.every(({ value, dataset }) => value === "" || value === item.dataset.facets.split("\t")[dataset.facet]) &&
      patterns.every((pattern) => pattern.test(texts.get(item)));
    const found = items().filter(matches);
    const limit = wantsAll || found.length <= 2 * FIRST_ITEMS ? Infinity : FIRST_ITEMS;
    const shown = new Set(found.filter((item, place) => place < limit || item.matches("[aria-current]")));
    for (const item of texts.keys()) item.hidden = !shown.has(item);
    count.value = `${shown.size} of ${texts.size}`;
    count.classList.toggle("filtered", found.length < texts.size);
    more.textContent = `Show the other ${found.length - shown.size}`;
    more.hidden = shown.size === found.length;
  };
  const showAll = () => {
    wantsAll = true;
    filter();
  };

  more.addEventListener("click", showAll);
  addEventListener("beforeprint", showAll);
  browser.addEventListener("reveal", () => {
    for (const control of [search, ...menus]) control.value = "";
    showAll();
  });
  for (const type of ["input", "change"]) browser.addEventListener(type, filter);
  // After Back, a browser puts the controls' values back once this script has run.
  addEventListener("pageshow", () => setTimeout(filter));
  controls.hidden = texts.size < FEWEST_SEARCHED;
  filter();
}

/** Unfolds the section, table or entry that a link leads to or into, and clears a filter that hides it. */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.hidden) target.dispatchEvent(new Event("reveal", { bubbles: true }));
  const section = target.closest("section")?.querySelector(":scope > details");
  const rows = target.querySelector(":scope > .rows");
  for (const fold of [section, target.closest("details"), rows]) if (fold) fold.open = true;
  target.scrollIntoView();
}

for (const header of document.querySelectorAll("th")) makeSortable(header);
for (const browser of document.querySelectorAll(".browser")) makeFilterable(browser);
for (const link of document.querySelectorAll('a[href^="#"]')) link.addEventListener("click", () => reveal(link.hash));
for (const rows of document.querySelectorAll(".rows")) rows.open = !matchMedia("(max-width: 46rem)").matches;
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("section > details, .rows")) fold.open = true;
});
reveal(location.hash);
