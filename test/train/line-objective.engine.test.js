import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { batchesOf } from "../../src/train/inputs.js";
import { distance, inEngine } from "../harness/engine.js";
import { fixture, scratch } from "../harness/files.js";
import { inputsOf } from "../harness/token-inputs.js";

const run = inEngine(new URL("./lines-in-engine.js", import.meta.url));
const { models } = JSON.parse(readFileSync(fixture("line-objective", "expected.json"), "utf8"));

describe.each(Object.entries(models))("a line scorer on %s", (name, expected) => {
  it.each([1000, 30])("has PyTorch's gradients, in pieces of %d tokens", async (microBatchTokens) => {
    const actual = await run("gradients", name, Object.keys(expected.gradients), microBatchTokens);
    expect(distance(actual, Object.values(expected.gradients).flat())).toBeLessThan(1e-4);
  });

  it.each([{ microBatchTokens: 1000 }, { microBatchTokens: 30 }, { microBatchTokens: 150, attention: "padded" }])(
    "trains, scores and ranks as PyTorch does with %j",
    async (options) => {
      const { losses, margins, rankings, leaked } = await run("trace", name, options);
      expect(distance(losses, expected.losses)).toBeLessThan(1e-4);
      expect(distance(margins, expected.margins)).toBeLessThan(1e-4);
      expect({ rankings, leaked }).toEqual({ rankings: expected.rankings, leaked: 0 });
    },
  );

  it.each(["bf16", "fp16"])("stays close in %s", async (precision) => {
    const { losses } = await run("trace", name, { microBatchTokens: 1000, precision });
    expect(distance(losses, expected.losses)).toBeLessThan(0.1);
  });
});

describe("the objective lines", () => {
  const linesOf = (count, tokens) => Array.from({ length: count * tokens }, (_, at) => 1 + Math.floor(at / tokens));

  it.each([
    ["more lines", linesOf(300, 2)],
    ["longer lines", linesOf(1, 200)],
    ["no code", []],
  ])("gives no higher score for %s, in scoring or in training", async (_, longer) => {
    const { margins, loss } = await run("underEqualScores", 0.75, [longer, linesOf(1, 2)]);
    expect(distance(margins, [0.75, 0.75])).toBeLessThan(1e-6);
    expect(loss).toBeCloseTo((Math.log1p(Math.exp(-0.75)) + Math.log1p(Math.exp(0.75))) / 2, 5);
  });

  it("resumes to the very same losses, scores and lines", async () => {
    const whole = await run("resumed", join(scratch(), "state"));
    const notes = ["stopped", "resuming after step 3 of 6"];
    expect(await run("resumed", join(scratch(), "state"), 3)).toEqual({ ...whole, notes });
  });

  it("trains on windows that hold a true line, at the same places in both halves", () => {
    const sizes = [fc.integer({ min: 1, max: 300 }), fc.nat(), fc.integer({ min: 1, max: 9 }), fc.nat(1), fc.nat()];
    const holds = fc.property(...sizes, (count, pick, trainWindows, half, seed) => {
      const [lines, line] = [linesOf(count, 2), 1 + (pick % count)];
      const inputs = {
        ...inputsOf([lines, lines], { maxLength: 10, reading: "windows" }),
        lines: Int32Array.from([...lines, ...lines]),
        truth: half ? [[], [line]] : [[line], []],
      };
      const [[pair]] = batchesOf(
        inputs,
        Int32Array.of(0, 1),
        { objective: "lines", batchSize: 2, trainWindows, seed },
        1,
      );
      const [first, second] = pair.map((windows) => windows.flatMap((window) => [...window.lines]));
      expect(pair[0].length).toBeLessThanOrEqual(trainWindows);
      expect(first).toContain(line);
      expect(second).toEqual(first);
    });
    fc.assert(holds, { seed: 1, numRuns: 300 });
  });
});
