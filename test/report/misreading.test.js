import { describe, expect, it } from "vitest";
import { evaluate } from "../../src/index.js";
import { evaluatedFrom } from "../../src/report/json.js";
import { renderText } from "../../src/report/render/text.js";
import { evaluationDocument } from "../../src/report/views/evaluation.js";
import { oneLine } from "../harness/text.js";

const data = Array.from({ length: 400 }, (_, row) => ({ label: row % 2 }));
/** Yes-or-no answers that are wrong on the rows from `first`, `count` of them. */
function wrongOn(first, count, rows = data) {
  const flags = Uint8Array.from(rows, ({ label }, row) => (row >= first && row < first + count ? 1 - label : label));
  return { kind: "hard", scores: Float64Array.from(flags), flags };
}
const judge = (runs, options = { data }) =>
  evaluate({ ...options, detectors: Object.entries(runs).map(([name, run]) => ({ name, predictions: [run] })) });
const shown = (result, options) => oneLine(renderText(evaluationDocument(evaluatedFrom(result)), options));

describe("a lead that only just passes", () => {
  // McNemar's exact test of 18 against 7 gives p = 0.043.
  it("is called a close call, with its p-value", async () => {
    const text = shown(await judge({ a: wrongOn(0, 7), b: wrongOn(100, 18) }));
    expect(text).toMatch(/^a is better than b, and it is a close call\. .* with p = 0\.0[34]/);
  });

  it("is told from a clear one", async () => {
    expect(shown(await judge({ a: wrongOn(0, 7), b: wrongOn(100, 40) }))).not.toContain("close call");
  });
});

describe("yes-or-no answers beside baselines", () => {
  // Longer means vulnerable in the test rows, and the reverse in training, so every baseline runs backwards.
  const rowsOf = (prefix, longer) =>
    Array.from({ length: 200 }, (_, row) => ({
      label: row % 2,
      func: `int ${prefix}${row}(void) { return ${Array.from({ length: row % 2 === longer ? 12 : 4 }, (_, at) => `${prefix}${row}_${at}`).join(" + ")}; }`,
    }));
  const [test, train] = [rowsOf("t", 1), rowsOf("r", 0)];
  const judged = (trainData) =>
    judge({ good: wrongOn(0, 40, test), poor: wrongOn(0, 100, test) }, { data: test, trainData, resamples: 200 });

  it("share one metric with them, and name the rival that has no row", async () => {
    const text = shown(await judged(train));
    expect(text).not.toContain("ROC-AUC");
    expect(text).toMatch(/good 0\.800 \(.*?\) 1\.000 not above baseline/);
    expect(text).toContain('good: It does worse than the rule "longer means vulnerable"');
  });

  it("keep each metric of the unseen rows in its own column, and own up to a validation set from training", async () => {
    const text = shown(await judged([...train, ...test.slice(0, 4)]), { verbose: true });
    expect(text).toContain("Unseen ROC-AUC");
    expect(text).toContain("Unseen bal. acc.");
    expect(text).toContain("we set a fifth of the training set aside");
  });
});

it("never shows an interval above 0.5 beside a verdict of chance, where few pairs decide", async () => {
  // 5 pairs are correct and none reversed: the sign test gives 2 / 2⁵ = 0.0625.
  const pairs = Array.from({ length: 200 }, (_, row) => ({ label: 1 - (row % 2), pair: row >> 1 }));
  const flags = Uint8Array.from(pairs, ({ label }, row) => (row < 10 ? label : 0));
  const few = { kind: "hard", scores: Float64Array.from(flags), flags };
  const result = await judge({ few, all: wrongOn(0, 0, pairs) }, { data: pairs });
  expect(result.detectors[0].verdict).toMatchObject({ level: "chance", chance: { p: 0.0625 } });
  expect(shown(result)).toMatch(/few 0\.525 \(0\.(4\d\d|500) to 0\.5\d\d\) could be chance/);
});
