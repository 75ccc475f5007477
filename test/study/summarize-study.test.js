import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, it } from "vitest";
import { reportStudy } from "../../src/study/finish-study.js";
import { summarizeStudy } from "../../src/study/summarize-study.js";
import { fixture, scratch } from "../harness/files.js";
import { encoder, everyNth, noisyLogits, rowsOf, SCORING, saveStudy } from "../harness/saved-study.js";
import { summaryText } from "../harness/text.js";

const ROWS = {
  valid: rowsOf(everyNth(300, 3)),
  test: rowsOf(everyNth(300, 3)),
  "valid-paired": rowsOf(everyNth(120, 2), { paired: true }),
  "test-paired": rowsOf(everyNth(120, 2), { paired: true }),
};

/** A finished run whose strength on the validation sets and on the others is given apart. */
function planned(settings, onValid, onTest = onValid) {
  const run = Object.values(settings).join("-");
  return {
    run,
    settings: settings.kind ? settings : encoder(settings),
    logits: (set) => noisyLogits(ROWS[set].label, set.startsWith("valid") ? onValid : onTest, run, set),
  };
}
const baseline = (model, ...signal) => planned({ kind: "baseline", model }, ...signal);
const seeds = (settings, ...signal) => [1, 2, 3].map((seed) => planned({ ...settings, seed }, ...signal));
const summarize = async (plan, study) => summarizeStudy(await saveStudy(scratch(), { rows: ROWS, plan, ...study }));
const recordOf = (folder, run) => JSON.parse(readFileSync(join(folder, "runs", run, "run.json"), "utf8"));

const PLAIN = [...seeds({ strategy: "baseline", lr: 1e-5 }, 1, 5), ...seeds({ strategy: "baseline", lr: 2e-5 }, 3)];
const PLAN = [
  ...PLAIN,
  ...PLAIN.map((run) => ({ ...run, settings: { ...run.settings, strategy: "oversample" } })),
  ...seeds({ strategy: "focal" }, 1),
  ...seeds({ strategy: "undersample" }, 0),
  baseline("length", 0.3, 2),
  baseline("tokens", 1.2),
];

describe("a finished study", () => {
  let folder;
  let summary;
  beforeAll(async () => {
    folder = await saveStudy(scratch(), { rows: ROWS, plan: PLAN, synthetic: true, withViews: true });
    summary = await summarizeStudy(folder);
  });

  it("counts the encoders' grid", () => {
    expect(summary.plan).toEqual({ runs: 18, distinct: 12, done: 12, failed: 0, pending: 0 });
    expect(summary.baselines.map((row) => row.model)).toEqual(["length", "tokens", "flag-everything", "prevalence"]);
  });

  it("chooses on validation, and gives the test mean and sample deviation of that choice", () => {
    const [best] = summary.best;
    const mccs = best.runs.map((run) => recordOf(folder, run).scores.sets.test.views.calibratedTuned.metrics.mcc);
    const mean = (mccs[0] + mccs[1] + mccs[2]) / 3;
    expect(best).toMatchObject({ model: "tiny", strategy: "baseline", settings: { lr: 2e-5 }, seeds: [1, 2, 3] });
    expect(best.test.mcc.mean).toBeCloseTo(mean, 12);
    expect(best.test.mcc.sd).toBeCloseTo(Math.hypot(...mccs.map((mcc) => mcc - mean)) / Math.SQRT2, 12);
  });

  it("changes no temperature, threshold, configuration or rival when the test labels change", async () => {
    const flipped = (rows) => ({ ...rows, label: rows.label.map((label) => 1 - label) });
    const rows = { ...ROWS, test: flipped(ROWS.test), "test-paired": flipped(ROWS["test-paired"]) };
    const other = await summarize(PLAN, { rows });
    const choices = ({ best, baselines }) =>
      [...best, ...baselines].flatMap(({ runs, sets }) =>
        Object.values(sets).map((set) => [runs, set.temperature, set.threshold, set.verdict.baseline?.name]),
      );
    expect(choices(other)).toEqual(choices(summary));
    expect(other.best[0].test.rocAuc.mean).toBeCloseTo(1 - summary.best[0].test.rocAuc.mean, 12);
    expect(other.best[0].verdict.level).toBe("inverted");
  });

  it("judges each row against chance and the baseline that is best on validation", () => {
    expect([...summary.best, ...summary.baselines].map((row) => row.verdict.level)).toEqual([
      "better-than-baselines",
      "better-than-baselines",
      "not-better-than-baseline",
      "chance",
      "better-than-chance",
      "better-than-chance",
      "collapsed",
      "collapsed",
    ]);
    expect(summary.best[0].verdict.baseline.name).toBe("tokens");
  });

  it("says which rows are the same runs, and counts them once in Holm's correction", () => {
    expect(summary.best.map((row) => row.sameAs)).toEqual([null, "tiny baseline", null, null]);
    const { p, adjustedP } = summary.best[0].verdict.baseline;
    expect(adjustedP / p).toBeCloseTo(3, 9);
    expect(summaryText(summary).replace(/\s+/g, " ")).toMatch(/† marks the very same runs.* tiny \(oversample †\) /);
  });

  it("scores the constant answers as arithmetic says", () => {
    const [everything, prevalence] = summary.baselines.slice(2);
    expect([everything.test.f1.mean, everything.test.mcc.mean]).toEqual([0.5, 0]);
    expect(everything.sets["test-paired"].pairs).toMatchObject({ count: 60, bothVulnerable: 60 });
    expect(prevalence.test.brier.mean).toBeCloseTo(2 / 9, 12);
  });

  it("holds what the figures need", () => {
    const { loss, sets } = summary.curves[0];
    const { fpr, tpr } = sets.test.roc;
    const area = fpr.slice(1).reduce((sum, x, i) => sum + ((x - fpr[i]) * (tpr[i + 1] + tpr[i])) / 2, 0);
    expect([fpr[0], tpr[0], fpr.at(-1), tpr.at(-1)]).toEqual([0, 0, 1, 1]);
    expect(area).toBeCloseTo(sets.test.rocAuc, 2);
    expect(sets.test.histogram.vulnerable.reduce((a, b) => a + b)).toBe(100);
    expect([loss.step.length, loss.step[0], loss.loss[0]]).toEqual([40, 10, 395.5]);
    const rates = summary.effects.filter((effect) => effect.setting === "lr");
    expect(rates.map(({ value, runs }) => [value, runs])).toEqual([
      [1e-5, 3],
      [2e-5, 3],
    ]);
  });

  it("prints every set, marked as synthetic", () => {
    const text = summaryText(summary);
    expect(text).toContain("Results on the test set (synthetic data). 300 rows, 100 vulnerable.");
    expect(text).toContain("Results on the test pairs (synthetic data). 120 rows, 60 vulnerable, 60 pairs.");
    expect(text).toContain(`${summary.best[0].test.mcc.mean.toFixed(3)} ± ${summary.best[0].test.mcc.sd.toFixed(3)}`);
  });

  it("reads no logits but those of the chosen runs", async () => {
    for (const { run } of PLAIN.slice(0, 3)) {
      const files = readdirSync(join(folder, "runs", run)).filter((name) => name.endsWith(".npy"));
      for (const name of files) rmSync(join(folder, "runs", run, name));
    }
    expect(await summarizeStudy(folder)).toEqual(summary);
  });
});

describe("an unfinished study", () => {
  const stopped = (run, cause) => ({ ...run, logits: undefined, cause });
  const [lucky, ...unlucky] = seeds({ lr: 3e-5 }, 6);
  const plan = [
    lucky,
    stopped(unlucky[0], "=HYPERLINK(1) \x1b[31m"),
    stopped(unlucky[1]),
    ...seeds({ lr: 1e-5 }, 0),
    stopped(planned({ strategy: "focal" })),
  ];

  it("lets no single seed beat a finished configuration, and says what is missing", async () => {
    const summary = await summarize(plan);
    expect(summary.plan).toMatchObject({ done: 4, failed: 1, pending: 2 });
    expect(summary.best).toMatchObject([{ settings: { lr: 1e-5 }, configurations: { planned: 2, finished: 1 } }]);
    expect(summary.notes.join()).toMatch(/1 failed and 2 have yet to finish.*No run has finished for: tiny \(focal\)/);
  });

  it("names the seeds that a row lacks", async () => {
    const summary = await summarize(plan.slice(0, 3));
    expect(summary.best).toMatchObject([{ seeds: [1], missingSeeds: [2, 3], test: { mcc: { sd: null } } }]);
    expect(summaryText(summary)).toContain("1 of 3");
  });

  it("has only the constant answers before any run finishes", async () => {
    const summary = await summarize(plan.slice(1, 3));
    expect([summary.best.length, summary.baselines.length]).toEqual([0, 2]);
    expect(summaryText(summary)).toContain("incomplete");
  });

  it("lists every run in runs.csv, with causes as text and metrics as numbers", async () => {
    const folder = await saveStudy(scratch(), { rows: ROWS, plan, withViews: true });
    await reportStudy(folder);
    const table = parse(readFileSync(join(folder, "runs.csv")), { columns: true });
    expect(table.map((row) => row.state).join()).toBe("done,failed,pending,done,done,done,pending");
    expect(table[1]).toMatchObject({ cause: "'=HYPERLINK(1) \\u001b[31m", "test.mcc": "" });
    for (const row of table.filter(({ state }) => state === "done")) {
      const { metrics } = recordOf(folder, row.run).scores.sets.test.views.calibratedTuned;
      expect([Number(row["test.mcc"]), Number(row["test.brierSkill"])]).toEqual([metrics.mcc, metrics.brierSkill]);
    }
  });
});

it("scores saved runs again when the study's rules have changed", async () => {
  const scoring = { thresholdRule: "f1", thresholds: "scores", calibration: "platt", fprBudget: 0.1 };
  const plan = [planned({ seed: 1 }, 1)];
  expect(await summarize(plan, { scoring, scoredWith: SCORING })).toEqual(await summarize(plan, { scoring }));
});

it("calls constant scores collapsed, and marks commit context", async () => {
  const run = { ...planned({ commitContext: true }), logits: (set) => new Float64Array(2 * ROWS[set].label.length) };
  const summary = await summarize([run]);
  expect(summary.best).toMatchObject([{ name: "tiny baseline +context", verdict: { level: "collapsed" } }]);
  expect(summary.notes.join()).toMatch(/does not exist at detection time/);
});

it("refuses a logit that is not a number, in a run that recorded no checksum", async () => {
  const folder = scratch();
  cpSync(fixture("released", "study"), folder, { recursive: true });
  const path = join(folder, "runs", "length_8acee505622c", "logits.test.npy");
  writeFileSync(path, readFileSync(path).fill(0xff, 128, 136));
  await expect(summarizeStudy(folder)).rejects.toThrow(`${path} is damaged`);
});
