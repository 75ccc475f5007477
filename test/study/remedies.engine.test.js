import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { cli, cliJson } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";

const train = (...flags) => cliJson(["train", "--model", "tiny", "--threads", 1, "--out", scratch(), ...flags]);
const viewOf = (run, set) => run.scores.sets[set].views.calibratedTuned;
const probabilities = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => Number(line.split("\t")[2]));

describe("bugs planted past the window", () => {
  const flags = ["--data", "sample-long", "--strategy", "oversample", "--max-length", 64];

  it("are the same input as their fixes to a head", async () => {
    const { metrics, pairs } = viewOf(await train(...flags, "--epochs", 1), "test-paired");
    expect([metrics.rocAuc, pairs.correct, pairs.reversed]).toEqual([0.5, 0, 0]);
  });

  it("are learnt by windows", async () => {
    // After fewer epochs some seeds are still learning, and a CPU's rounding decides whether they pass.
    const { metrics, pairs } = viewOf(await train(...flags, "--epochs", 5, "--reading", "windows"), "test-paired");
    expect(metrics.rocAuc).toBeGreaterThan(0.8);
    expect(pairs.correctMinusReversed).toBeGreaterThan(pairs.count / 2);
  });
});

describe("a model of compact windows, trained on pairs", () => {
  const data = scratch();
  /** Either half comes first, and the call that tells them apart lies past the first window. */
  const pairsOf = (split, count) =>
    Array.from({ length: 2 * count }, (_, row) => {
      const [pair, target] = [row >> 1, (row + (row >> 1)) % 2];
      const body = `${"n += 1;\n".repeat(4 + (pair % 7))}${target ? "gets" : "puts"}(line);`;
      return { func: `void f${pair}_${split.length}(char *line) {\n${body}\n}`, target };
    });
  const recipe = ["--data", data, "--reading", "windows", "--text", "compact", "--objective", "pairwise"];
  const sizes = ["--max-length", 24, "--batch-size", 8, "--epochs", 6, "--train-windows", 3];
  let run;
  beforeAll(async () => {
    for (const [split, count] of Object.entries({ train: 60, valid: 15, test: 15 })) {
      writeJsonl(join(data, `${split}_paired.jsonl`), pairsOf(split, count));
    }
    run = await train(...recipe, ...sizes);
  });

  async function predicted(rows, ...flags) {
    const [file, out] = [writeJsonl(join(scratch(), "code.jsonl"), rows), join(scratch(), "scores.txt")];
    const { code, stderr } = await cli(["predict", "--model", run.model, "--data", file, "--out", out, ...flags]);
    expect(code).toBe(0);
    return { stderr, scores: probabilities(out) };
  }

  it("learns from sampled windows", () => {
    expect(viewOf(run, "test").pairs.correct).toBeGreaterThan(12);
    expect(run.training).toMatchObject({ rows: 120, steps: 90 });
  });

  it("remembers how it reads, and scores a function without its partner", async () => {
    const commented = pairsOf("test", 15).map(({ func }) => ({ func: func.replaceAll("\n", " // gets\r\n\t") }));
    const { scores } = await predicted(commented.toReversed().slice(0, 7));
    const { temperature, bias } = run.scores.sets.valid.calibration;
    const own = probabilities(join(run.folder, "predictions.test.txt")).toReversed();
    expect(scores).toHaveLength(7);
    for (const [row, p] of scores.entries()) {
      expect(p).toBeCloseTo(1 / (1 + Math.exp(Math.log((1 - own[row]) / own[row]) / temperature - bias)), 3);
    }
  });

  it("reads otherwise when told to, and warns of it", async () => {
    const { scores, stderr } = await predicted(pairsOf("test", 1), "--reading", "head");
    expect(scores[0]).toBe(scores[1]);
    expect(stderr).toContain("was trained with --reading windows");
  });

  it("refuses a prefix that its vocabulary lacks, before training", async () => {
    const result = await cli(["train", "--model", "tiny", ...recipe, "--prefix", "encoder-only", "--out", scratch()]);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("has no <encoder-only>") });
  });
});
