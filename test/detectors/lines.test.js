import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { fileOfCode } from "../../src/detectors/detector.js";
import { slopesOf } from "../../src/detectors/linear/fit-lines.js";
import { lineFeatures } from "../../src/detectors/linear/line-features.js";
import { lineDetector } from "../../src/detectors/linear/lines.js";
import { loadModel } from "../../src/detectors/load-model.js";
import { trainDetector } from "../../src/study/train-detector.js";
import { Random } from "../../src/support/random.js";
import { expectRefusal, folderOf, jsonl } from "../data/write.js";
import { scratch } from "../harness/files.js";

/** Both halves have a long line that no fix touches, and the fix replaces `take` with `give`. */
function pairsOf(split, count) {
  const random = new Random(split);
  return Array.from({ length: count }, (_, pair) => {
    const body = Array.from({ length: 8 }, () => `  ${split}${random.int(1e6)} = step(${random.int(1e6)});`);
    const place = random.int(body.length);
    const half = (call) =>
      [
        `int f${pair}(void) {`,
        ...body.toSpliced(place, 0, `  ${call}(p);`),
        "  decoy(a, very, long, line, in, every, one);",
        "}",
      ].join("\n");
    return [
      { func: half("take"), target: 1, planted: place + 2 },
      { func: half("give"), target: 0 },
    ];
  }).flat();
}

const [train, valid, test] = ["train", "valid", "test"].map((split) => pairsOf(split, 40));
const files = { "train.jsonl": jsonl(train), "valid.jsonl": jsonl(valid), "test.jsonl": jsonl(test) };
const paired = { "train_paired.jsonl": jsonl(train), "test_paired.jsonl": jsonl(test) };
const codeOf = (funcs) => fileOfCode("code", funcs);

async function trained(contents) {
  const warnings = [];
  const onProgress = ({ type, message }) => type === "warning" && warnings.push(message);
  const options = { model: ["lines"], data: folderOf(contents), out: join(scratch(), "run"), onProgress };
  return { ...(await trainDetector(options)), warnings };
}

describe("--model lines", () => {
  let run;
  let model;
  beforeAll(async () => {
    run = await trained({ ...files, ...paired });
    model = await loadModel(run.model);
  });

  it("learns from the paired view of a full file, and names the planted line once it is loaded", async () => {
    const vulnerable = test.filter(({ target }) => target === 1);
    const { lines } = await model.predict(codeOf(vulnerable.map(({ func }) => func)));
    expect(lines.map(([first]) => first)).toEqual(vulnerable.map(({ planted }) => planted));
    expect(lines[0].toSorted((a, b) => a - b)).toEqual(Array.from({ length: 12 }, (_, i) => i + 1));
    expect(run.warnings).toEqual([]);
    expect(run.judgements.test.detectors[0].metrics.rocAuc).toBeGreaterThan(0.95);
  });

  it("is another run without that view, and warns that it has labels alone", async () => {
    const alone = await trained(files);
    expect(alone.id).not.toBe(run.id);
    expect(alone.warnings).toContainEqual(expect.stringMatching(/neither pairs nor flaw lines/));
  });

  it("reads no whitespace and no comment", async () => {
    const { func } = test[0];
    const spaced = func.replaceAll("\n", " /* take */\r\n\r\n\t").replaceAll("(", " (  ");
    const { scores, lines } = await model.predict(codeOf([func, spaced, "", "// nothing"]));
    expect(scores[1]).toBe(scores[0]);
    expect(lines.slice(1)).toEqual([lines[0].map((line) => 2 * line - 1), [], []]);
    expect(scores.every(Number.isFinite)).toBe(true);
  });

  it("refuses weights that were cut short", async () => {
    const folder = scratch();
    const saved = JSON.parse(readFileSync(join(run.model, "line-model.json"), "utf8"));
    writeFileSync(join(folder, "line-model.json"), JSON.stringify({ ...saved, weights: saved.weights.slice(8) }));
    await expect(loadModel(folder)).rejects.toThrow(/weights are incomplete/);
    await expectRefusal(loadModel("lines"), /must be trained first/);
  });
});

it("gives a fitted model the training file's prevalence, though an epoch takes only some benign rows", () => {
  const file = codeOf(Array(500).fill("int f() {\n  return 0;\n}"));
  const rows = file.rows.map((row) => ({ ...row, label: Number(row.position < 25) }));
  const detector = lineDetector();
  detector.fit({ ...file, rows });
  expect(1 / (1 + Math.exp(-detector.predict(file).scores[0]))).toBeCloseTo(0.05, 1.7);
});

it("numbers the lines of any text, and of a token that spans several", () => {
  expect(lineFeatures({ func: '\n/* a\nb */ x = R"(\n)";\n\n// c\ny;' }).lines).toEqual([3, 4, 7]);
  const texts = fc.string({ unit: fc.constantFrom(..."a1 \n\r\t\"'/*#\\{}=") });
  const property = fc.property(texts, fc.constantFrom("c", "python", "go", "cobol"), (func, language) => {
    const { lines } = lineFeatures({ func, language });
    expect(lines.every((line, i) => line > (lines[i - 1] ?? 0) && line <= func.split("\n").length)).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

it("has the slopes of its loss", () => {
  const sumOfExp = (scores) => scores.reduce((sum, score) => sum + Math.exp(score), 0);
  const scores = [0.3, -1, 2, 0.5];
  for (const { label, truth } of [
    { label: 1, truth: [1, 3] },
    { label: 1, truth: [] },
    { label: 0, truth: [] },
  ]) {
    const loss = (at, bias) => {
      const odds = Math.exp(bias) * sumOfExp(at);
      const share = truth.length > 0 ? sumOfExp(truth.map((place) => at[place])) / sumOfExp(at) : 1;
      return -Math.log((label ? odds : 1) / (1 + odds)) - Math.log(share);
    };
    const { byLine, byBias } = slopesOf(Float64Array.from(scores), -2, { label, truth });
    for (const [i, score] of scores.entries())
      expect(byLine[i]).toBeCloseTo((loss(scores.with(i, score + 1e-6), -2) - loss(scores, -2)) / 1e-6, 4);
    expect(byBias).toBeCloseTo((loss(scores, -2 + 1e-6) - loss(scores, -2)) / 1e-6, 4);
  }
});
