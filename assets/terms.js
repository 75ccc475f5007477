// Makes each use of a term on a report's page open its explanation in place. The page's glossary lists the terms.

/** @typedef {{ entry: HTMLElement, pattern: RegExp }} Term */

/** Section titles, text that may quote a dataset, and text that already does something when it is pressed. */
const UNEXPLAINED = "h2, pre, code, .diff, .entries, td.prose, a, summary, .controls, button, .glossary";

const explanation = /** @type {HTMLElement} */ (document.getElementById("explanation"));

/** @type {Term[]} */
const terms = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".glossary li"))].map((entry) => ({
  entry,
  pattern: new RegExp(entry.dataset.pattern ?? "", `${entry.dataset.flags}g`),
}));

/** The term of each use. @type {Map<Element, Term>} */
const termAt = new Map();

/** The uses in a text, in order. Of two that overlap, the earlier or else the longer one counts. @param {string} text */
function usesIn(text) {
  const found = terms.flatMap((term) =>
    Array.from(text.matchAll(term.pattern), ({ 0: words, index }) => ({
      term,
      start: index,
      end: index + words.length,
    })),
  );
  // The end of a name, as in `primevul-pairs`, is no use.
  const uses = found.filter(({ start }) => !/\w[-./]$/.test(text.slice(0, start)));
  uses.sort((a, b) => a.start - b.start || b.end - a.end);
  return uses.filter((use, place) => uses.slice(0, place).every(({ end }) => end <= use.start));
}

/** A baseline's bare name, such as `length`, is a term only in a figure that says that it has that baseline. @param {Text} node */
function usesInNode({ data, parentElement }) {
  const mentions = parentElement?.closest("figure")?.dataset.mentions?.split("\t") ?? [];
  if (!mentions.includes(`${data} baseline`)) return usesIn(data);
  return usesIn(`${data} baseline`)
    .slice(0, 1)
    .map(({ term }) => ({ term, start: 0, end: data.length }));
}

/** @param {Text} node */
function markUses(node) {
  const isInChart = node.parentElement instanceof SVGElement;
  // From the last to the first, so that the offsets of the others stay true.
  for (const { term, start, end } of usesInNode(node).reverse()) {
    const use = isInChart
      ? document.createElementNS("http://www.w3.org/2000/svg", "tspan")
      : document.createElement("span");
    use.classList.add("term");
    Object.assign(use, { role: "button", tabIndex: 0 });
    node.splitText(end);
    use.append(node.splitText(start));
    node.after(use);
    termAt.set(use, term);
  }
}

/** The uses that a press asks about. On a phone, a table's cell stands under its own copy of its header. @param {Element} target */
function usesAt(target) {
  if (termAt.has(target)) return [target];
  const cell = target.closest("td");
  if (!cell || getComputedStyle(cell, "::before").content === "none") return [];
  return [...(cell.closest("table")?.rows[0].cells[cell.cellIndex].querySelectorAll(".term") ?? [])];
}

/** Opens the explanation under what was pressed, or above it at the foot of the screen. @param {Event} event */
function explain(event) {
  const target = /** @type {Element} */ (event.target);
  const entries = usesAt(target).flatMap((use) => termAt.get(use)?.entry.cloneNode(true) ?? []);
  if (entries.length === 0) return;
  event.preventDefault();
  explanation.showPopover();
  explanation.replaceChildren(...entries);
  const { left, top, bottom } = target.getBoundingClientRect();
  const { offsetWidth, offsetHeight } = explanation;
  explanation.style.left = `${scrollX + Math.min(left, document.documentElement.clientWidth - offsetWidth - 8)}px`;
  explanation.style.top = `${scrollY + (bottom + offsetHeight + 8 < innerHeight ? bottom + 4 : top - offsetHeight - 4)}px`;
}

function markAllUses() {
  const walker = document.createTreeWalker(
    /** @type {HTMLElement} */ (document.querySelector("main")),
    NodeFilter.SHOW_TEXT,
  );
  const nodes = [];
  while (walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  for (const node of nodes) if (/\p{L}/u.test(node.data) && !node.parentElement?.closest(UNEXPLAINED)) markUses(node);
  for (const header of document.querySelectorAll("th")) {
    if (!header.querySelector(".term")) continue;
    for (const { cells } of header.closest("table")?.tBodies[0].rows ?? [])
      cells[header.cellIndex].classList.add("explained");
  }
  const used = new Set(termAt.values());
  for (const term of terms) if (!used.has(term)) term.entry.remove();
}

markAllUses();
addEventListener("click", explain);
addEventListener("keydown", (event) => {
  if (event.key === "Enter" || event.key === " ") explain(event);
  if (event.key === "Tab") explanation.hidePopover();
});
