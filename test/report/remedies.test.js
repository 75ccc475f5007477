import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeAll, expect, it } from "vitest";
import { fromLogits } from "../../src/detectors/detector.js";
import { planText } from "../../src/report/views/plan.js";
import { publishedTable } from "../../src/report/views/study/published-table.js";
import { reportStudy } from "../../src/study/finish-study.js";
import { summarizeStudy } from "../../src/study/summarize-study.js";
import { Random } from "../../src/support/random.js";
import { scratch } from "../harness/files.js";
import { encoder, everyNth, rowsOf, SCORING, saveStudy, scoreRun } from "../harness/saved-study.js";
import { summaryText } from "../harness/text.js";

const MODEL = "sentence-transformers/all-MiniLM-L6-v2";
const label = everyNth(300, 2);
/** Four fixes in five are longer. */
const paired = rowsOf(label, { paired: true, length: label.map((y, row) => (y === Number(row % 10 < 2) ? 110 : 100)) });
const ROWS = { valid: paired, test: paired, "extra-other-test": rowsOf(everyNth(100, 4)) };

function logitsOf(run, { signal = 0, shortness = 0 }) {
  return (set) => {
    const random = new Random(run, set);
    const { label, length } = ROWS[set];
    const margin = (y, row) => signal * (y - 0.5) - (shortness * (length[row] - 104)) / 10 + random.normal();
    return Float64Array.from(label.flatMap((y, row) => [0, margin(y, row)]));
  };
}

function seeds(settings, knows = {}) {
  return [1, 2, 3].map((seed) => {
    const run = ["run", ...Object.values(settings), seed].join("-");
    return { run, settings: encoder({ model: MODEL, ...settings, seed }), logits: logitsOf(run, knows) };
  });
}

const baseline = (model, knows) => ({
  run: model,
  settings: { kind: "baseline", model },
  logits: logitsOf(model, knows),
});
const PLAN = [
  ...seeds({}),
  ...seeds({ reading: "windows", trainWindows: 2 }, { signal: 1 }),
  ...seeds({ reading: "windows", trainWindows: 4 }, { signal: 3 }),
  ...seeds({ text: "compact" }),
  ...seeds({ objective: "pairwise" }, { shortness: 3 }),
  baseline("length", { shortness: 9 }),
  baseline("tokens", { signal: 0.5 }),
];
const summarize = async (plan) => summarizeStudy(await saveStudy(scratch(), { rows: ROWS, plan }));
const oneLine = (text) => text.replace(/\s+/g, " ");

let folder;
let summary;
const read = (...path) => readFileSync(join(folder, ...path), "utf8");
const tableIn = (name) => parse(read("tables", `${name}.csv`), { columns: true });
beforeAll(async () => {
  folder = await saveStudy(scratch(), { rows: ROWS, plan: PLAN });
  summary = await reportStudy(folder);
});

it("gives each remedy a row of its own, and tunes the training windows within it", () => {
  const labels = ["baseline", "baseline +windows", "baseline +compact", "baseline +pairwise"];
  expect(summary.best.map(({ name }) => name)).toEqual(labels.map((label) => `${MODEL} ${label}`));
  expect(summary.best[1]).toMatchObject({ settings: { trainWindows: 4 }, configurations: { planned: 2 } });
  expect(tableIn("chosen").map((row) => row["Training windows"])).toEqual(["", "4", "", ""]);
  const shown = labels.map((label) => label.replace("baseline", "no rebalancing"));
  expect([...new Set(tableIn("runs").map((row) => row.Strategy))]).toEqual([...shown, "length", "tokens"]);
  for (const label of shown) expect(read("figures", "mcc.svg")).toContain(`>${label}<`);
  expect(JSON.parse(read("summary.json"))).toEqual({ ...summary, judgements: undefined });
});

it("credits the row that knows the label beyond length, and not the one that knows length", () => {
  const [, windows, , pairwise] = summary.best.map((row) => row.sets.test.beyondLength);
  expect([windows.aboveZero, pairwise.aboveZero]).toEqual([["atThreshold", "byScore"], []]);
  expect(pairwise.all.byScore.interval[0]).toBeGreaterThan(0.3);
  expect(pairwise.fixShorter.byScore.interval[1]).toBeLessThan(-0.5);
  expect(pairwise.all.atThreshold.estimate).toBeCloseTo(summary.best[3].test.pairCorrectMinusReversed.mean, 12);
  const finding = `Only ${MODEL} (no rebalancing +windows) clearly tells functions from their fixes once length is balanced.`;
  for (const text of [summaryText(summary), read("report.html")]) expect(oneLine(text)).toContain(finding);
  const rows = tableIn("beyond-length-by-score");
  expect(Number(rows[3]["Fix shorter high"])).toBe(pairwise.fixShorter.byScore.interval[1]);
  expect(rows.at(-1)).toMatchObject({ Strategy: "shorter is vulnerable", "All pairs": "0.6", "All pairs low": "" });
});

it("gives each remedy's difference from the row without it, on every set", () => {
  const [plain, windows] = summary.best;
  expect(summary.remedies.map(({ value, against, sets }) => [value, against, sets.test.raised])).toEqual([
    ["windows", plain.name, ["rocAuc", "atThreshold", "byScore"]],
    ["compact", plain.name, []],
    ["pairwise", plain.name, ["rocAuc"]],
  ]);
  const { test, "extra-other-test": extra } = summary.remedies[0].sets;
  const onShorter = (row) => row.sets.test.beyondLength.fixShorter.byScore.estimate;
  expect(test.rocAuc.estimate).toBeCloseTo(windows.test.rocAuc.mean - plain.test.rocAuc.mean, 12);
  expect(test.pairs.fixShorter.byScore.estimate).toBeCloseTo(onShorter(windows) - onShorter(plain), 12);
  expect(extra).toMatchObject({ pairs: null, raised: ["rocAuc"] });
  expect(Number(tableIn("remedies.extra-other-test")[0]["ROC-AUC low"])).toBe(extra.rocAuc.interval[0]);
  expect(tableIn("remedies")[2]["Clear change"]).toBe("raised ROC-AUC, though not clearly beyond length");
  for (const name of ["remedies", "remedies-pairs", "remedies-pairs-by-score", "beyond-length"]) {
    expect(read("tables", `${name}.tex`)).not.toMatch(/\(U\+|undefined|NaN/);
  }
});

it("sets generalised cross-entropy against the plain loss, and no strategy of the paper", async () => {
  const { remedies } = await summarize(["baseline", "focal", "gce"].flatMap((strategy) => seeds({ strategy })));
  expect(remedies).toMatchObject([{ remedy: "strategy", value: "gce", against: `${MODEL} baseline` }]);
});

it("gives the lead over every baseline, not only the best", () => {
  const [, windows] = summary.best;
  const tokens = summary.baselines.find(({ name }) => name === "tokens");
  expect(windows.verdict.baseline).toMatchObject({ name: "length", ...windows.sets.test.overBaselines.length });
  expect(Number(tableIn("over-baselines")[1]["Minus tokens"])).toBeCloseTo(
    windows.test.rocAuc.mean - tokens.test.rocAuc.mean,
    12,
  );
});

it("compares a setting's values only among runs that are otherwise alike", () => {
  expect(summary.effects.map(({ setting, value, runs }) => `${setting} ${value} ${runs}`)).toEqual([
    ...["reading head 3", "reading windows 6", "text raw 3", "text compact 3"],
    ...["objective pointwise 3", "objective pairwise 3", "trainWindows 2 3", "trainWindows 4 3"],
  ]);
});

it("fits a terminal of 100 columns, and says how rows read", () => {
  const text = summaryText(summary);
  expect(text.split("\n").filter((line) => line.length > 100)).toEqual([]);
  expect(oneLine(text)).toContain("+windows reads the whole function");
  const methods = read("tables", "methods.md");
  for (const words of ["at most 2 or 4 of a function's windows", "without comments", "ranking loss", "one factor"]) {
    expect(methods).toContain(words);
  }
  expect(methods).toContain("We also scored extra-other-test (100 functions, 25 vulnerable)");
  expect(methods).not.toMatch(/cut to|encoder-only/);
});

it("appends the new settings to runs.csv, after every other column", () => {
  const [header, , , , fourth] = parse(read("runs.csv"));
  expect(header.slice(0, 6)).toEqual(["run", "kind", "model", "strategy", "lr", "maxLength"]);
  expect(header.slice(-8)).toEqual([
    "reading",
    "text",
    "objective",
    "prefix",
    "trainWindows",
    "lora",
    "prompt",
    "context",
  ]);
  expect(fourth.slice(-8, -1)).toEqual(["windows", "raw", "pointwise", "none", "2", "0", ""]);
});

it("sets no row with a remedy beside a published one", () => {
  const best = summary.best.map((row) => ({ ...row, model: "codebert" }));
  const lines = publishedTable({ ...summary, preset: "paper", best }).rows.map((row) => row[1].text);
  expect(lines.slice(0, 5)).toEqual([
    "no rebalancing +windows",
    "no rebalancing +compact",
    "no rebalancing +pairwise",
    "no rebalancing",
    "no rebalancing",
  ]);
});

it("contrasts only rows that differ in one remedy, and the same runs once", async () => {
  const distinct = [{ text: "compact" }, { text: "compact", reading: "windows" }, { objective: "pairwise" }].map(
    (settings) => seeds(settings)[0],
  );
  const same = distinct.map((run) => ({ ...run, settings: { ...run.settings, strategy: "oversample" } }));
  const { remedies } = await summarize([...distinct, ...same, seeds({ strategy: "gce" })[0]]);
  expect(remedies).toMatchObject([
    { remedy: "reading", row: `${MODEL} baseline +windows +compact`, against: `${MODEL} baseline +compact` },
  ]);
});

it("says nothing of remedies in a study without any", async () => {
  const plain = await saveStudy(scratch(), { rows: ROWS, plan: [seeds({})[0]] });
  const text = summaryText(await reportStudy(plain));
  expect(text).not.toMatch(/remed|windows/i);
  expect(readFileSync(join(plain, "report.html"), "utf8")).not.toMatch(/remed/i);
  expect(readdirSync(join(plain, "tables")).filter((name) => name.startsWith("remedies"))).toEqual([]);
});

it("records a pairwise run's own figures beside the length rule", () => {
  const predictions = Object.fromEntries(Object.keys(ROWS).map((set) => [set, fromLogits(PLAN[12].logits(set))]));
  const { aboveZero, lengthRule } = scoreRun(ROWS, predictions, SCORING).sets.test.beyondLength;
  expect([aboveZero, lengthRule]).toEqual([[], { all: 0.6, fixShorter: -1, balanced: 0 }]);
});

it("lists in a plan only the remedies that it uses", () => {
  const grid = { reading: ["head"], trainWindows: [1], text: ["raw", "compact"], prefix: ["encoder-only"] };
  const text = planText({ ...summary, grid, sameStrategies: [], baselineNames: [] });
  expect(text.match(/^(reading|train-windows|text|prefix)\b/gm)).toEqual(["text", "prefix"]);
});
