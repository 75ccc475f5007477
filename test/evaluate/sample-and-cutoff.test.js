import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { takeSample } from "../../src/datasets/take-sample.js";
import { evaluate, predict, readDataFile, reportStudy, runStudy } from "../../src/index.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { toyData, toyRows } from "../harness/toy-data.js";

const findsGets = {
  name: "gets",
  identity: 1,
  predict: ({ rows }) => rows.map(({ func }) => (func.includes("gets(") ? 0.9 : 0.1)),
};

describe("a sample", () => {
  it("has whole pairs and commits, enough of them, and every smaller sample", () => {
    const commits = fc.array(fc.option(fc.constantFrom("a", "b", "c", "d", "e", "f")), { minLength: 1, maxLength: 30 });
    const property = fc.property(commits, fc.integer({ min: 1, max: 30 }), fc.nat(9), (ofPair, sample, sampleSeed) => {
      const rows = ofPair.flatMap((commit, pair) => [0, 1].map((half) => ({ idx: `${pair}.${half}`, pair, commit })));
      const [small, large] = [sample, sample + 3].map(
        (size) => takeSample({ rows, paired: true }, { sample: size, sampleSeed }).rows,
      );
      const byCommit = new Set(ofPair.filter(Boolean)).size > 1;
      const belongs = (row) =>
        small.some(
          ({ idx, commit }) => idx.split(".")[0] === `${row.pair}` || (byCommit && commit && commit === row.commit),
        );
      expect(small.map(({ idx }) => idx)).toEqual(rows.filter(belongs).map(({ idx }) => idx));
      expect(small.length).toBeGreaterThanOrEqual(Math.min(2 * sample, rows.length));
      expect(large.map(({ idx }) => idx)).toEqual(expect.arrayContaining(small.map(({ idx }) => idx)));
    });
    fc.assert(property, { seed: 1 });
  });

  it("is the same for predict and evaluate, also without ids", async () => {
    const data = writeJsonl(
      join(scratch(), "rows.jsonl"),
      toyRows("test", 60, 2).map(({ idx, ...row }) => row),
    );
    const out = join(scratch(), "p.txt");
    await predict({ model: findsGets, data, out, sample: 20 });
    expect(await evaluate({ data, predictions: out, sample: 20 })).toMatchObject({ rows: 20, metrics: { mcc: 1 } });
    await expect(evaluate({ data, predictions: out, sample: 20, sampleSeed: 2 })).rejects.toThrow(
      /same --sample and --sample-seed/,
    );
    await expect(evaluate({ data, predictions: out })).rejects.toThrow(/the same --sample/);
    await predict({ model: findsGets, data, out, overwrite: true });
    expect(await evaluate({ data, predictions: out, sample: 20 })).toMatchObject({ rows: 20, metrics: { mcc: 1 } });
  });

  /** A perfect detector's results, so that any prediction on the wrong row shows. Every third row is in part b. */
  const perfectResults = () =>
    writeJsonl(
      join(scratch(), "results.jsonl"),
      toyRows("test", 120, 2).map(({ func, target }, row) => ({
        func,
        target,
        part: row % 3 === 0 ? "b" : "a",
        probability: 0.2 + 0.6 * target,
      })),
    );

  it.each([{}, { where: "part=a" }])("keeps each prediction of a results file with its row, under %o", async (read) => {
    const results = perfectResults();
    const result = await evaluate({ predictions: results, validPredictions: results, read, sample: 30, resamples: 0 });
    expect(result).toMatchObject({ rows: 30, metrics: { accuracy: 1, rocAuc: 1 } });
  });

  it("matches predictions of a whole file to rows that a program has filtered again", async () => {
    const results = perfectResults();
    const [all, some] = [await readDataFile(results), await readDataFile(results, { where: "part=a" })];
    const data = { ...some, rows: some.rows.slice(5) };
    const result = await evaluate({ data, predictions: all.rows.map(({ label }) => label), resamples: 0 });
    expect(result).toMatchObject({ rows: 75, metrics: { accuracy: 1 } });
  });

  it("holds for every detector of a study, and is never mixed with another", async () => {
    const options = { detectors: [findsGets], data: toyData(undefined, 2), out: join(scratch(), "study"), sample: 16 };
    const { data, baselines, judgements } = await runStudy(options);
    expect([data.inputs.train.rows, judgements.test.baselines[0].rows, baselines.length]).toEqual([160, 16, 5]);
    await expect(runStudy({ ...options, sampleSeed: 2 })).rejects.toThrow(/another --sample/);
  });
});

describe("a cutoff", () => {
  const DATES = ["2023-01-05", "2024-06-30T23:59:00Z", "2024-07-01", null];
  const dated = (rows) => rows.map((row, place) => ({ ...row, date: DATES[(place >> 1) % 4] }));

  it.each(["2024-06", "2024-06-30"])("%s parts what a model remembers from what it cannot", async (cutoff) => {
    const rows = dated(toyRows("test", 160, 2));
    const data = writeJsonl(join(scratch(), "rows.jsonl"), rows);
    const predictions = rows.map(({ target, date }) => (date < "2024-07" ? 0.2 + 0.6 * target : 0.5));
    const { periods } = await evaluate({ data, predictions, cutoff });
    expect(periods).toMatchObject({
      before: { rows: 80, metrics: { rocAuc: 1 } },
      after: { rows: 40, metrics: { rocAuc: 0.5 } },
      change: { estimate: -0.5 },
      undated: 40,
    });
  });

  it("cuts the interval of the change to what is possible, when two seeds change in opposite ways", async () => {
    const rows = dated(toyRows("test", 160, 2));
    const data = writeJsonl(join(scratch(), "rows.jsonl"), rows);
    const rightOnly = (early) =>
      rows.map(({ target, date }) => (date < "2024-07" === early ? 0.2 + 0.6 * target : 0.5));
    const { periods } = await evaluate({ data, predictions: [rightOnly(true), rightOnly(false)], cutoff: "2024-06" });
    expect(periods.change).toMatchObject({ estimate: 0, interval: [-1, 1] });
  });

  it("can be given to a finished study, and stays in its report", async () => {
    const options = { detectors: [findsGets], data: toyData(dated, 2), out: join(scratch(), "study") };
    await runStudy(options);
    await runStudy({ ...options, cutoff: "2023-12" });
    const { best, baselines } = await reportStudy(options.out);
    for (const { sets } of [best[0], baselines[0]])
      expect(sets.test.periods).toMatchObject({ before: { rows: 10 }, after: { rows: 20 } });
  });

  it("needs dates, and a date", async () => {
    await expect(runStudy({ model: "length", data: toyData(), cutoff: "2024-06" })).rejects.toThrow(/needs dated rows/);
    await expect(runStudy({ model: "length", cutoff: "2024-02-30" })).rejects.toThrow(/a day or a month/);
  });
});
