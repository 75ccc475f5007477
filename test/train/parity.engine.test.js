import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { distance, inEngine } from "../harness/engine.js";
import { fixture } from "../harness/files.js";

const run = inEngine(new URL("./in-engine.js", import.meta.url));
const reference = JSON.parse(readFileSync(fixture("encoder", "expected.json"), "utf8"));

describe("logits against transformers", () => {
  it.each(Object.keys(reference.checkpoints))("agree for a checkpoint shaped like %s", async (name) => {
    expect(distance(await run("logits", name), reference.checkpoints[name].logits)).toBeLessThan(1e-5);
  });

  it("agree with the padded attention that GPUs fall back to", async () => {
    const logits = await run("logits", "codebert", { attention: "padded" });
    expect(distance(logits, reference.checkpoints.codebert.logits)).toBeLessThan(1e-5);
  });

  it("are not touched by the dropout rates", async () => {
    const logits = await run("logits", "codebert", { dropout: 0.5 });
    expect(distance(logits, reference.checkpoints.codebert.logits)).toBeLessThan(1e-5);
  });

  it("follow their rows through sorting and truncation, and tie where the inputs are the same", async () => {
    const texts = [[5, 6, 7, 8, 9], [9], [5, 6, 7, 8, 30, 31], [11, 12, 13]];
    const together = await run("scoreTexts", texts, 6, 9);
    const alone = [];
    for (const text of texts) alone.push(await run("scoreTexts", [text.slice(0, 4)], 60, 99));
    expect(distance(together, alone.flat())).toBeLessThan(1e-5);
    expect(together.slice(4, 6)).toEqual(together.slice(0, 2));
  });
});

describe("six clipped AdamW steps with warm-up against transformers", () => {
  const agree = async (name, strategy, options, tolerance) => {
    const actual = await run("steps", name, strategy, options);
    const expected = reference.steps[name][strategy];
    expect(distance(actual.losses, expected.losses)).toBeLessThan(tolerance);
    expect(distance(actual.logits, expected.logits)).toBeLessThan(tolerance);
    return actual;
  };

  describe.each(["baseline", "class-weights", "focal"])("with the %s loss", (strategy) => {
    it.each(Object.keys(reference.steps))("agree for %s", (name) => agree(name, strategy, {}, 1e-4));
    it("agree when each batch is split", () => agree("roberta-classifier", strategy, { microBatchTokens: 40 }, 1e-4));
  });

  it("agree with padded attention", () => agree("roberta-classifier", "focal", { attention: "padded" }, 1e-4));
  it("stay close in bf16", () => agree("roberta-classifier", "baseline", { precision: "bf16" }, 0.05));

  it("stay close in fp16 with a scaled loss", async () => {
    const { taken } = await agree("roberta-classifier", "baseline", { precision: "fp16", firstScale: 1024 }, 0.01);
    expect(taken).toBe(6);
  });

  it("skip each fp16 step that overflows, and halve the scale", async () => {
    const options = { precision: "fp16", firstScale: 2 ** 40 };
    const { logits, taken, scale } = await run("steps", "roberta-classifier", "baseline", options);
    expect({ taken, scale }).toEqual({ taken: 0, scale: 2 ** 34 });
    expect(logits).toEqual(await run("logits", "roberta-classifier", options));
  });
});

describe("reading by windows", () => {
  const remedies = JSON.parse(readFileSync(fixture("remedies", "expected.json"), "utf8"));

  describe.each(Object.keys(remedies.steps))("with the %s loss", (loss) => {
    it.each([1000, 30])("trains and scores as PyTorch does, in pieces of %d tokens", async (microBatchTokens) => {
      const { losses, margins } = await run("windowSteps", remedies, ...loss.split(" "), { microBatchTokens });
      expect(distance(losses, remedies.steps[loss].losses)).toBeLessThan(1e-4);
      expect(distance(margins, remedies.steps[loss].margins)).toBeLessThan(1e-4);
    });
  });

  it("scores a short row as its head does, tells late changes apart, and ties equal rows", async () => {
    const long = [5, 6, 7, 8, 9, 10, 11, 12, 13];
    const texts = [[5, 6, 7, 8], long, [...long.slice(0, -1), 30], long];
    const [head, whole] = [await run("scoreTexts", texts, 6, 9), await run("scoreTexts", texts, 6, 9, "windows")];
    expect(distance(whole.slice(0, 2), head.slice(0, 2))).toBeLessThan(1e-6);
    expect(Math.abs(whole[3] - whole[5])).toBeGreaterThan(1e-4);
    expect(whole.slice(6)).toEqual(whole.slice(2, 4));
  });

  it("gives the encoder a bounded number of tokens, however long a function is", async () => {
    expect(await run("largestForward", 20_000, 4)).toEqual({ scoring: 500, training: 200 });
  });
});

describe("tensor lifetimes", () => {
  it.each(["fp32", "bf16", "fp16"])("leak nothing from step to step or from run to run in %s", async (precision) => {
    const [before, ...rest] = await run("liveTensors", { precision, dropout: 0.1, microBatchTokens: 100 });
    const after = rest.pop();
    expect(new Set(rest).size).toBe(1);
    expect(after).toBe(before);
  });

  it("turn misuse into errors, not crashes", async () => {
    expect(await run("bridgeErrors")).toEqual([
      expect.stringContaining("after its release"),
      expect.stringContaining("no_such_operator"),
      expect.stringContaining("is not one of"),
      expect.stringContaining("shapes cannot be multiplied"),
    ]);
  });
});

describe("dropout", () => {
  const [size, p] = [70_000, 0.1];
  const share = (test) => Array.from({ length: size }, (_, index) => test(index)).filter(Boolean).length / size;
  const expectChance = (observed, chance) =>
    expect(Math.abs(observed - chance)).toBeLessThan(4 * Math.sqrt((chance * (1 - chance)) / size));

  it("drops a share p, rescales the rest, and passes gradients through the same mask", async () => {
    const { first, grad } = await run("dropouts", { size, p, seed: 1 });
    expect(new Set(first)).toEqual(new Set([0, Math.fround(1 / 0.9)]));
    expectChance(
      share((i) => first[i] === 0),
      p,
    );
    expect(grad).toEqual(first);
  });

  it("is independent between elements and between calls", async () => {
    const { first, second } = await run("dropouts", { size, p, seed: 2 });
    expectChance(
      share((i) => first[i] === 0 && second[i] === 0),
      p * p,
    );
    for (const lag of [1, 2, 16, 768])
      expectChance(
        share((i) => first[i] === 0 && first[(i + lag) % size] === 0),
        p * p,
      );
  });

  it("follows the seed alone, whatever the threads and the type", async () => {
    const mask = async (options) => (await run("dropouts", { size, p, ...options })).first.map(Math.sign).join("");
    const expected = await mask({ seed: 3 });
    expect(await mask({ seed: 3, threads: 2 })).toBe(expected);
    expect(await mask({ seed: 3, dtype: "bf16" })).toBe(expected);
    expect(await mask({ seed: 4 })).not.toBe(expected);
  });
});
