import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { evaluate, evaluateSets, loadModel, predict, runStudy, scan, trainDetector } from "../../src/index.js";
import { scratch } from "../harness/files.js";
import { toyData } from "../harness/toy-data.js";
import { tree } from "../scan/trees.js";

const folder = toyData();
const [trainData, validData, data] = ["train", "valid", "test"].map((split) => join(folder, `${split}.jsonl`));

/** A new kind of detector: it learns which calls occur in vulnerable functions alone. */
function callCounter(identity = 1) {
  const callsIn = (func) => func.match(/\w+(?=\(line\))/g) ?? [];
  const events = [];
  let risky = new Set(["gets"]);
  return {
    name: "calls",
    identity,
    events,
    open: () => void events.push("open"),
    fit({ rows }) {
      events.push("fit");
      const of = (label) => rows.filter((row) => row.label === label).flatMap((row) => callsIn(row.func));
      risky = new Set(of(1).filter((call) => !of(0).includes(call)));
    },
    predict({ rows }) {
      events.push("predict");
      return rows.map(({ func }) => (callsIn(func).some((call) => risky.has(call)) ? 0.9 : 0.2));
    },
    close: () => void events.push("close"),
  };
}

describe("a program's own detector", () => {
  it("is opened once, fitted, asked about validation and each set, and closed", async () => {
    const detector = callCounter();
    const sets = ["one", "two"].map((name) => ({ name, data, detectors: [detector] }));
    const [result] = (await evaluateSets({ sets, validData, trainData })).sets.two.detectors;
    expect(detector.events).toEqual(["open", "fit", "predict", "predict", "predict", "close"]);
    expect(result).toMatchObject({ name: "calls", metrics: { mcc: 1 }, runs: [{ thresholdSource: "validation" }] });
    await expect(evaluate({ predictions: detector, data })).rejects.toThrow(/has to be fitted: add --train-data/);
  });

  it("sees no label, id or message, nor the order of the rows", async () => {
    const seen = [];
    const everyFifth = {
      name: "order",
      predict: ({ rows }) => rows.map((row, at) => seen.push(row) > 0 && at % 5 === 0),
    };
    const { verdict } = await evaluate({ predictions: everyFifth, data });
    expect([seen.length, verdict.level]).toEqual([40, "chance"]);
    expect(new Set(seen.flatMap(Object.keys))).toEqual(new Set(["func", "language"]));
  });

  it("is asked the same, once for each function, however the rows are ordered or repeated", async () => {
    const asked = [];
    const predict = ({ rows }) => {
      asked.push(rows.map(({ func }) => func));
      return rows.map(({ func }) => func.length / 10);
    };
    const model = await loadModel({ name: "length", predict });
    const scoresOf = async (...texts) => [...(await model.predict({ rows: texts.map((func) => ({ func })) })).scores];
    expect(await scoresOf("a", "bb", "ccc")).toEqual([0.1, 0.2, 0.3]);
    expect(await scoresOf("ccc", "a", "bb", "a")).toEqual([0.3, 0.1, 0.2, 0.1]);
    expect(asked[1]).toEqual(asked[0]);
  });

  it("may leave rows unanswered, which count as the caller says", async () => {
    const predictions = {
      name: "shy",
      predict: ({ rows }) => rows.map(({ func }) => (func.includes("gets") ? null : false)),
    };
    await expect(evaluate({ predictions, data })).rejects.toThrow(/unanswered.*--invalid/);
    const result = await evaluate({ predictions, data, format: { invalid: "vulnerable" } });
    expect([result.unanswered, result.metrics.accuracy]).toEqual([8, 1]);
  });

  it("runs in a study beside the baselines, and again only when its identity changes", async () => {
    const flags = { name: "grep", predict: ({ rows }) => rows.map(({ func }) => func.includes("gets")) };
    const [out, first, second] = [scratch(), callCounter(), callCounter()];
    const { best, failed } = await runStudy({ data: folder, detectors: [first, flags], out });
    expect(failed).toEqual([]);
    expect(best.map(({ name, test, verdict }) => [name, test.mcc.mean, verdict.metric])).toEqual([
      ["calls", 1, "balancedAccuracy"],
      ["grep", 1, "balancedAccuracy"],
    ]);
    await runStudy({ data: folder, detectors: [second, flags], out });
    expect([first.events.length, second.events.length]).toEqual([5, 0]);
    const changed = callCounter(2);
    await runStudy({ data: folder, detectors: [changed, flags], out, replace: true });
    expect(changed.events).toEqual(first.events);
  });

  it("is run anew by each study if it has no identity", async () => {
    const out = scratch();
    const mccOf = async (word) => {
      const predict = ({ rows }) => rows.map(({ func }) => func.includes("gets") === (word === "gets"));
      const { best } = await runStudy({ data: folder, detectors: [{ name: "grep", predict }], out });
      return best[0].test.mcc.mean;
    };
    expect([await mccOf("gets"), await mccOf("other")]).toEqual([1, -1]);
  });

  it("predicts a file and scans a tree", async () => {
    const model = callCounter();
    const { probabilities } = await predict({ model, data });
    expect([...probabilities.slice(0, 6)]).toEqual([0.9, 0.2, 0.2, 0.2, 0.2, 0.9]);
    const path = tree({ "a.c": "void safe(char *line) { puts(line); }\nvoid risky(char *line) { gets(line); }\n" });
    expect((await scan({ path, model })).functions).toMatchObject([{ name: "risky", probability: 0.9 }]);
  });
});

it("scans and predicts with a loaded model as it does with its folder", async () => {
  const { model } = await trainDetector({ data: folder, model: "tokens", out: join(scratch(), "run") });
  const loaded = await loadModel(model);
  expect(await predict({ model: loaded, data })).toEqual(await predict({ model, data }));
  const path = tree({ "a.c": "int f(char *line) { gets(line); return 0; }\n" });
  const [byFolder, byObject] = [await scan({ path, model }), await scan({ path, model: loaded })];
  expect(byObject.model).toEqual({ ...byFolder.model, name: "tokens" });
});

it("leaves the calibration and the threshold of hard labels empty in runs.csv", async () => {
  const flagger = { name: "flagger", predict: ({ rows }) => rows.map(({ func }) => func.includes("gets")) };
  const out = join(scratch(), "study");
  await runStudy({ data: folder, detectors: [flagger], out });
  const [run] = parse(readFileSync(join(out, "runs.csv")), { columns: true });
  expect(run).toMatchObject({ model: "flagger", "test.temperature": "", "test.bias": "", "test.threshold": "" });
  expect(run["test.mcc"]).not.toBe("");
});

it("runs a loaded model again in a study once its folder holds another", async () => {
  const [kept, out] = [join(scratch(), "run"), join(scratch(), "study")];
  const runs = [];
  for (const model of ["length", "tokens"]) {
    rmSync(kept, { recursive: true, force: true });
    const loaded = await loadModel((await trainDetector({ data: folder, model, out: kept })).model);
    const { best } = await runStudy({ data: folder, detectors: [{ ...loaded, name: "kept" }], out, replace: true });
    runs.push(best[0].runs[0]);
  }
  expect(runs[1]).not.toBe(runs[0]);
});
