// Runs the page for judging labels, whose markup is in src/report/render/judging-page.ts.

/** @typedef {{ answer: string, reason: string }} Answer */
/** @typedef {{ name: string, kind: string, place: number }} Judge */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const start = /** @type {HTMLFormElement} */ (byId("start"));
const reasonField = /** @type {HTMLInputElement} */ (byId("reason"));
const placeField = /** @type {HTMLInputElement} */ (byId("place"));
const { review = "", columns = "" } = byId("judging").dataset;
const items = [...document.querySelectorAll("article")];

/** The id of the button that each key presses. @type {Record<string, string>} */
const KEYS = { r: "right", w: "wrong", c: "cannot-tell", arrowleft: "back", arrowright: "next", s: "save" };

/** What the browser refused to store, which lasts only as long as the page. @type {Map<string, string>} */
const unstored = new Map();

/** @param {"localStorage" | "sessionStorage"} storage @param {string} key @param {unknown} value */
function write(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
    unstored.delete(key);
  } catch {
    unstored.set(key, JSON.stringify(value));
    byId("unstored").hidden = false;
  }
}

/** @param {"localStorage" | "sessionStorage"} storage @param {string} key @returns {unknown} */
function read(storage, key) {
  try {
    return JSON.parse(unstored.get(key) ?? window[storage].getItem(key) ?? "null");
  } catch {
    return null;
  }
}

// Only this tab remembers who is judging, so whoever opens the page next is asked for a name.
const JUDGE_KEY = `vulnassay ${review}`;
const NOBODY = { name: "", kind: "", place: 0 };
let judge = /** @type {Judge | null} */ (read("sessionStorage", JUDGE_KEY)) ?? NOBODY;

/** Each answer has a key of its own, so that two tabs do not overwrite each other's work. @param {HTMLElement} item */
const keyOf = (item) => JSON.stringify(["vulnassay", review, judge.name, item.dataset.item]);
/** @param {HTMLElement} item */
const answerTo = (item) => /** @type {Answer | null} */ (read("localStorage", keyOf(item)));
/** Text on one line, without control characters. @param {string} text */
const tidied = (text) => text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, " ").trim();

/** The answer that the item had when it came on screen, which Escape restores. @type {Answer | null} */
let earlier = null;

function showProgress() {
  const given = answerTo(items[judge.place])?.answer;
  for (const id of ["right", "wrong", "cannot-tell"]) byId(id).ariaPressed = String(id === given);
  const answered = items.filter(answerTo).length;
  byId("progress").textContent = `Item ${judge.place + 1} of ${items.length} · ${answered} answered`;
  byId("finished").hidden = answered < items.length;
}

/** Shows the item at `place`, or the form that asks for a name while there is no judge. @param {number} place */
function show(place) {
  judge = { ...judge, place: Math.max(0, Math.min(place, items.length - 1)) };
  write("sessionStorage", JUDGE_KEY, judge);
  start.hidden = judge.name !== "";
  byId("judging").hidden = judge.name === "";
  byId("judge").textContent = `Judging as ${judge.name}, a ${judge.kind}.`;
  for (const item of items) item.hidden = item !== items[judge.place];
  reasonField.blur();
  earlier = answerTo(items[judge.place]);
  reasonField.value = earlier?.reason ?? "";
  byId("why").hidden = reasonField.value === "";
  showProgress();
  if (judge.name === "") byId("name").focus();
  scrollTo(0, 0);
}

const firstUnanswered = () => items.findIndex((item) => !answerTo(item));

/** After the last item, goes back to any that was skipped. */
function moveOn() {
  const isAtEnd = judge.place === items.length - 1;
  show(isAtEnd && firstUnanswered() >= 0 ? firstUnanswered() : judge.place + 1);
}

/** @param {Answer | null} answer */
function record(answer) {
  write("localStorage", keyOf(items[judge.place]), answer);
  showProgress();
}

/** An apostrophe keeps a spreadsheet from running text as a formula. @param {string} text */
const csvCell = (text) => `"${text.replace(/^[=+\-@＝＋－＠]/, "'$&").replaceAll('"', '""')}"`;

function save() {
  const rows = items.flatMap((item) => {
    const answer = answerTo(item);
    if (!answer) return [];
    /** @type {Record<string, string>} */
    const cells = { review, item: item.dataset.item ?? "", judge: judge.name, judge_kind: judge.kind, ...answer };
    return columns
      .split(",")
      .map((column) => csvCell(cells[column]))
      .join(",");
  });
  // Excel reads a file as UTF-8 only after a byte order mark.
  const file = new Blob([`\ufeff${[columns, ...rows].join("\n")}\n`], { type: "text/csv" });
  const download = `review-${judge.name.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download }).click();
}

start.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = new FormData(start);
  judge = { name: tidied(String(form.get("name"))), kind: String(form.get("kind")), place: 0 };
  start.reset();
  show(firstUnanswered());
});
byId("leave").addEventListener("click", () => {
  judge = NOBODY;
  show(0);
});
for (const answer of ["right", "cannot-tell"]) {
  byId(answer).addEventListener("click", () => {
    record({ answer, reason: "" });
    moveOn();
  });
}
byId("wrong").addEventListener("click", () => {
  byId("why").hidden = false;
  reasonField.focus();
});
// "Wrong" counts as an answer as soon as it has a reason, and is stored while that is typed.
reasonField.addEventListener("input", () => {
  const reason = tidied(reasonField.value);
  record(reason === "" ? null : { answer: "wrong", reason });
});
byId("why").addEventListener("submit", (event) => {
  event.preventDefault();
  moveOn();
});
byId("back").addEventListener("click", () => show(judge.place - 1));
byId("next").addEventListener("click", () => show(judge.place + 1));
placeField.addEventListener("change", () => {
  const place = Math.round(placeField.valueAsNumber) - 1;
  placeField.value = "";
  placeField.blur();
  if (!Number.isNaN(place)) show(place);
});
byId("save").addEventListener("click", save);

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target === reasonField) {
    record(earlier);
    show(judge.place);
  }
  const id = KEYS[event.key.toLowerCase()];
  const isTyping = judge.name === "" || event.target === reasonField || event.target === placeField;
  // A key that is held down would answer items that nobody has read.
  if (!id || isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  byId(id).click();
});

// Finds out whether the browser stores anything, before there is work to lose.
write("localStorage", "vulnassay", true);
show(judge.place);
