import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readDataFile } from "../../src/data/read-file.js";
import { sampleDataset } from "../../src/data/sample/sample-dataset.js";
import { BASELINE_NAMES, fitBaseline, isBaseline, loadBaseline } from "../../src/detectors/linear/baselines.js";
import { CODE_COUNT_NAMES, countCode } from "../../src/detectors/linear/code-counts.js";
import { fitLogisticRegression } from "../../src/detectors/linear/logistic-regression.js";
import { c as cLanguage } from "../../src/languages/c/c.js";
import { rocAuc } from "../../src/metrics/ranking.js";
import { margins } from "../../src/records/logits.js";
import { InputError } from "../../src/support/errors.js";
import { Random } from "../../src/support/random.js";
import { fixture, scratch, TEST_DATA } from "../harness/files.js";

const sklearn = JSON.parse(readFileSync(fixture("baselines", "sklearn.json"), "utf8"));
const { train, valid, test } = sklearn.tokens;

const largestGap = (a, b) => Math.max(...Array.from(b, (value, i) => Math.abs(value - a[i])));
const labelsOf = (rows) => rows.map((row) => row.label);
const scoresOf = (baseline, rows) => margins(baseline.score(rows));

function sparse(dense) {
  const entries = dense.map((row) => [...row.entries()].filter(([, value]) => value !== 0));
  return {
    width: dense[0].length,
    offsets: Int32Array.from([...dense.keys(), dense.length], (row) => entries.slice(0, row).flat().length),
    columns: Int32Array.from(entries.flat(), ([column]) => column),
    values: Float64Array.from(entries.flat(), ([, value]) => value),
  };
}

async function saved(baseline) {
  const folder = scratch();
  await baseline.save(folder);
  const path = join(folder, "baseline.json");
  return { folder, path, json: JSON.parse(readFileSync(path, "utf8")) };
}

describe("logistic regression", () => {
  it.each(sklearn.solver)("finds scikit-learn's weights: $name", ({ x, labels, fits }) => {
    const farOff = new Float64Array(x[0].length + 1).fill(1);
    for (const { c, weights } of fits) {
      for (const start of [undefined, farOff]) {
        const fitted = fitLogisticRegression({ x: sparse(x), labels: Uint8Array.from(labels), c, start });
        expect(largestGap(fitted, weights)).toBeLessThan(1e-3);
      }
    }
  });
});

describe("tokens", () => {
  it("gives scikit-learn's log-odds, with the C that is best on validation", async () => {
    const baseline = await fitBaseline("tokens", train, valid);
    expect(largestGap(scoresOf(baseline, test), sklearn.tokens.tuned)).toBeLessThan(1e-3);
    expect((await saved(baseline)).json.c).toBe(sklearn.tokens.c);
  });

  it.each([
    ["empty", []],
    ["of one class", valid.filter((row) => row.label === 0)],
  ])("takes C = 1 when validation is %s", async (_, rows) => {
    const baseline = await fitBaseline("tokens", train, rows);
    expect(largestGap(scoresOf(baseline, test), sklearn.tokens.untuned)).toBeLessThan(1e-3);
  });

  it("reads no comment", async () => {
    const baseline = await fitBaseline("tokens", train, valid);
    const [comment, blank, code] = ["if /*memcpy*/", "if           ", "if   memcpy  "].map((func) => ({ func }));
    expect(scoresOf(baseline, [comment])).toEqual(scoresOf(baseline, [blank]));
    expect(scoresOf(baseline, [code])[0]).toBeGreaterThan(scoresOf(baseline, [blank])[0]);
  });

  it("learns the sample's bugs, and nothing from shuffled labels", async () => {
    const [train, valid, test] = Object.values(sampleDataset().splits).map((split) => split.full.rows);
    const auc = async (rows) => rocAuc(labelsOf(test), scoresOf(await fitBaseline("tokens", rows, valid), test));
    expect(await auc(train)).toBeGreaterThan(0.9);
    const shuffled = new Random("shuffled labels").shuffle(labelsOf(train));
    expect(await auc(train.map((row, i) => ({ ...row, label: shuffled[i] })))).toBeLessThan(0.6);
  });
});

describe("length", () => {
  const ofLength = (length, label) => ({ func: "x".repeat(length), label });

  it.each([
    ["longer", 1],
    ["shorter", 0],
  ])("ranks strictly by length when the %s functions are vulnerable", async (_, longLabel) => {
    const rows = [10, 20, 30, 100, 200].map((length) => ofLength(length, length > 50 ? longLabel : 1 - longLabel));
    const probes = [0, 1, 50, 51, 500_000, 500_001].map((length) => ofLength(length));
    const scores = scoresOf(await fitBaseline("length", rows, []), probes);
    for (let i = 1; i < scores.length; i++) expect(Math.sign(scores[i] - scores[i - 1])).toBe(longLabel ? 1 : -1);
  });

  it("answers the prevalence when all lengths are equal", async () => {
    const rows = [1, 0, 0, 0].map((label) => ofLength(7, label));
    const scores = scoresOf(await fitBaseline("length", rows, rows), [ofLength(7), ofLength(900)]);
    expect(largestGap(scores, [Math.log(1 / 3), Math.log(1 / 3)])).toBeLessThan(1e-4);
  });

  it.skipIf(!TEST_DATA)("has the reference ROC-AUC on PrimeVul's test functions", async () => {
    const read = (split) => readDataFile(join(TEST_DATA, "primevul-rebuilt", `primevul_${split}.jsonl.gz`));
    const [{ rows: fitted }, { rows }] = [await read("valid"), await read("test")];
    expect(rocAuc(labelsOf(rows), scoresOf(await fitBaseline("length", fitted, []), rows))).toBeCloseTo(0.812, 3);
  });
});

describe("metrics", () => {
  it("counts code, not what comments and strings hold", () => {
    const { counts } = countCode(
      [
        "int f(char *s) {",
        "  /* if (x) goto y; */",
        "  for (int i = 0; i < 4; i++) {",
        '    if (s[i] == 0) strcpy(s, "while (1);");',
        "  }",
        "  return g(s);",
        "}",
      ].join("\n"),
      cLanguage,
    );
    const found = Object.fromEntries(CODE_COUNT_NAMES.map((name, i) => [name, counts[i]]).filter(([, n]) => n > 0));
    expect(found).toEqual({
      branches: 1,
      loops: 1,
      returns: 1,
      statements: 4,
      blocks: 2,
      subscripts: 1,
      stars: 1,
      arithmetic: 1,
      comparisons: 1,
      equalities: 1,
      assignments: 1,
      integerTypes: 3,
      copies: 1,
      lines: 6,
      tokens: 47,
      distinctNames: 5,
      calls: 2,
      numbers: 3,
      strings: 1,
      comments: 1,
      depth: 2,
    });
  });

  it("learns from a count where length says nothing", async () => {
    const call = (name, label) => ({ func: `void f() { ${name}(a, b); }`, label });
    const baseline = await fitBaseline("metrics", [call("strcpy", 1), call("lookup", 0), call("update", 0)], []);
    const [copy, other] = scoresOf(baseline, [call("memcpy"), call("remove")]);
    expect(copy).toBeGreaterThan(other);
  });
});

describe.each(BASELINE_NAMES)("%s as a detector", (name) => {
  it("predicts the training prevalence on average", async () => {
    const scores = scoresOf(await fitBaseline(name, train, valid), train);
    const expected = scores.reduce((sum, margin) => sum + 1 / (1 + Math.exp(-margin)), 0);
    expect(expected).toBeCloseTo(train.filter((row) => row.label === 1).length, 1);
  });

  it("gives the same logits when fitted again and when loaded", async () => {
    const baseline = await fitBaseline(name, train, valid);
    const loaded = await loadBaseline((await saved(baseline)).folder);
    expect(loaded.name).toBe(name);
    expect(loaded.score(test)).toEqual(baseline.score(test));
    expect((await fitBaseline(name, train, valid)).score(test)).toEqual(baseline.score(test));
  });

  it("gives any text a finite score that other rows do not change", async () => {
    const baseline = await fitBaseline(name, train, valid);
    const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(..."{}(;'\"/* \nif") }));
    fc.assert(
      fc.property(fc.array(text), (funcs) => {
        const rows = funcs.map((func) => ({ func }));
        const together = [...scoresOf(baseline, rows)];
        expect(together.every(Number.isFinite)).toBe(true);
        expect(together).toEqual(rows.map((row) => scoresOf(baseline, [row])[0]));
      }),
      { seed: 1 },
    );
  });

  it("refuses a training split of one class", async () => {
    const benign = train.filter((row) => row.label === 0);
    await expect(fitBaseline(name, benign, valid)).rejects.toThrow(InputError);
  });
});

describe("saved baselines", () => {
  it("are told from other models", async () => {
    expect(["tokens", "tiny", "constructor"].map(isBaseline)).toEqual([true, false, false]);
    expect(await loadBaseline(scratch())).toBeNull();
  });

  it.each([
    ["a later format", (json) => ({ ...json, formatVersion: 3 }), /format versions up to 2/],
    ["a missing weight", (json) => ({ ...json, weights: json.weights.slice(1) }), /do not fit/],
    ["another baseline's features", (json) => ({ ...json, name: "metrics" }), /do not fit/],
  ])("are refused with %s", async (_, damage, cause) => {
    const { folder, path, json } = await saved(await fitBaseline("tokens", train, valid));
    writeFileSync(path, JSON.stringify(damage(json)));
    const error = await loadBaseline(folder).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(cause);
    expect(error.message).toContain(path);
  });
});
