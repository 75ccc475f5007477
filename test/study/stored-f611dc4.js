import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { expect } from "vitest";
import { fixture, scratch } from "../harness/files.js";
import { filesIn } from "../harness/studies.js";

// The fixture's README says what it holds. It is never regenerated.
export const stored = (...path) => fixture("f611dc4", ...path);
export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
export const summaryOf = (study) => JSON.parse(gunzipSync(readFileSync(stored("studies", study, "summary.json.gz"))));

/** A folder with the fixture's files as the commit wrote them. */
export function copy() {
  const folder = scratch();
  cpSync(stored(), folder, { recursive: true });
  for (const file of filesIn(folder).filter((name) => name.endsWith(".gz"))) {
    writeFileSync(join(folder, file.slice(0, -".gz".length)), gunzipSync(readFileSync(join(folder, file))));
    rmSync(join(folder, file));
  }
  return folder;
}

/** A pattern for `toMatchObject`, in which each number may differ by rounding. */
export function near(value, digits = 9) {
  return JSON.parse(JSON.stringify(value), (_, item) =>
    typeof item === "number" ? expect.closeTo(item, digits) : item,
  );
}

export function pairCounts(pairs) {
  if (!pairs) return pairs;
  const { count, correct, bothVulnerable, bothBenign, reversed, correctMinusReversed } = pairs;
  return { count, correct, bothVulnerable, bothBenign, reversed, correctMinusReversed };
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** What a summary measured. Intervals, tests, verdicts, warnings and slices are judgements, which a release may mend. */
export function pointFigures({ best, baselines, runs, plan, scoring, sets }) {
  const ofSet = (set, name) => ({
    metrics: set.metrics,
    threshold: set.threshold,
    temperature: set.temperature,
    atValidationBudget: set.atValidationBudget,
    unanswered: set.unanswered,
    ownFlags: set.ownFlags?.metrics,
    ...(!sets[name].partOf && {
      pairs: pairCounts(set.pairs),
      pairsAtFullThreshold: pairCounts(set.pairsAtFullThreshold),
    }),
  });
  const ofRow = ({ name, runs, valid, test, sets }) => ({ name, runs, valid, test, sets: mapValues(sets, ofSet) });
  return {
    plan,
    scoring,
    sets: mapValues(sets, ({ rows, vulnerable, pairs }) => ({ rows, vulnerable, pairs })),
    best: best.map(ofRow),
    baselines: baselines.map(ofRow),
    runs: runs.map(({ seconds, ...run }) => run),
  };
}

export function expectSameFigures(summary, study) {
  expect(pointFigures(summary)).toMatchObject(near(pointFigures(summaryOf(study))));
}

export const runsTable = (folder) => parse(readFileSync(join(folder, "runs.csv")), { columns: true, cast: true });

/** The folder of each run that kept a model, and whether that model is a network. */
export const MODELS = readdirSync(stored(), { recursive: true })
  .filter((path) => basename(path) === "vulnassay.json")
  .map((path) => ({ run: dirname(dirname(path)), isNetwork: readJson(stored(path)).settings.kind === "encoder" }));

export const cellsIn = (...path) =>
  readFileSync(join(...path), "utf8")
    .trim()
    .split(/\s/)
    .map(Number);

/** The command that predicted with a run's model. It writes the file `p`. */
export function predictCommand(run) {
  const data = run.startsWith("studies/python") ? "data/python/test.jsonl" : "data/full/test.jsonl";
  return ["predict", "--model", run, "--data", data, "--out", "p"];
}

const NETWORK =
  "--model ./base --lr 1e-2 --epochs 4 --strategy baseline --batch-size 8 --max-length 32 --precision fp32 --threads 1";

/** The command that wrote each folder of `trained/`. */
export const TRAIN = mapValues(
  {
    tokens: "train --data data/pairs --model tokens",
    lines: "train --data data/pairs --model lines",
    adapters: `train --data data/pairs --lora 2 ${NETWORK}`,
    nim: `train --data data/linevul --language nim --text compact ${NETWORK}`,
  },
  (line) => line.split(" "),
);
