import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { sampleDataset } from "../../src/data/sample/sample-dataset.js";
import { Random } from "../../src/support/random.js";
import { cli, cliJson } from "../harness/cli.js";
import { scratch, writeJsonl } from "../harness/files.js";
import { QUICK, toyData } from "../harness/toy-data.js";

const recordsIn = (folder) =>
  readdirSync(join(folder, "runs")).map((run) =>
    JSON.parse(readFileSync(join(folder, "runs", run, "run.json"), "utf8")),
  );

describe("a study of balanced data", () => {
  const [data, out] = [toyData(undefined, 2), scratch()];
  const grid = [...QUICK, "--seed", "1,2", "--lr", "1e-7,2e-3"];
  const command = ["study", "--data", data, ...grid, "--out", out];
  let summary;
  beforeAll(async () => {
    summary = await cliJson(command);
  });

  it("trains four of the five strategies as one, and fits the baselines", () => {
    expect(summary.plan).toMatchObject({ runs: 20, distinct: 8, done: 8 });
    expect(recordsIn(out)).toHaveLength(8 + 3);
    expect(summary.best.filter((row) => row.sameAs).map((row) => row.strategy)).toEqual([
      "class-weights",
      "undersample",
      "oversample",
    ]);
    expect(readFileSync(join(out, "runs.csv"), "utf8").trim().split("\n")).toHaveLength(1 + 20 + 3);
  });

  it("selects the rate that learns, and gives the mean and sample deviation over its seeds", () => {
    const [row] = summary.best;
    const [a, b] = recordsIn(out)
      .filter(({ settings }) => settings.strategy === "baseline" && settings.lr === 2e-3)
      .map(({ scores }) => scores.sets.test.views.calibratedTuned.metrics.brier);
    expect(row.settings.lr).toBe(2e-3);
    expect(row.test.brier.mean).toBeCloseTo((a + b) / 2, 12);
    expect(row.test.brier.sd).toBeCloseTo(Math.abs(a - b) / Math.SQRT2, 12);
  });

  it("skips finished runs, with no engine, and prints the table", async () => {
    const before = recordsIn(out);
    const { code, stdout } = await cli(command, { env: { VULNASSAY_TORCH: "/no/such/torch" } });
    expect(code).toBe(0);
    expect(stdout).toMatch(/same run/i);
    expect(recordsIn(out)).toEqual(before);
  });

  it("is not overwritten by another grid or other data", async () => {
    const before = readFileSync(join(out, "summary.json"), "utf8");
    for (const other of [
      ["--data", data, ...QUICK, "--seed", 9],
      ["--data", toyData(), ...grid],
    ]) {
      expect(await cli(["study", ...other, "--out", out])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("--out"),
      });
    }
    expect(readFileSync(join(out, "summary.json"), "utf8")).toBe(before);
  });

  it("chooses no temperature, threshold or configuration by test labels", async () => {
    const flip = (rows, split) => rows.map((row) => (split === "test" ? { ...row, target: 1 - row.target } : row));
    const flipped = await cliJson(["study", "--data", toyData(flip, 2), ...grid, "--out", scratch()]);
    const choices = ({ best }) =>
      best.map(({ settings, sets }) => [settings, sets.test.temperature, sets.test.threshold]);
    expect(choices(flipped)).toEqual(choices(summary));
    expect(flipped.best[0].test.mcc.mean).toBeCloseTo(-summary.best[0].test.mcc.mean, 12);
  });
});

describe("the controls", () => {
  const recipe = ["--model", "tiny", "--strategy", "oversample", "--seed", 1, "--epochs", 3];

  it("learn the bugs of the sample, which length does not show", async () => {
    const { best, baselines } = await cliJson(["study", ...recipe, "--out", scratch()]);
    expect(best[0].test.mcc.mean).toBeGreaterThan(0.6);
    expect(baselines.find(({ model }) => model === "length").test.mcc.mean).toBeLessThan(0.2);
  });

  it("find no signal once its training labels are shuffled", async () => {
    const folder = scratch();
    for (const [split, { full }] of Object.entries(sampleDataset().splits)) {
      const labels = full.rows.map((row) => row.label);
      if (split === "train") new Random("control").shuffle(labels);
      writeJsonl(
        join(folder, `${split}.jsonl`),
        full.rows.map(({ func }, row) => ({ func, target: labels[row] })),
      );
    }
    const { best } = await cliJson(["study", "--data", folder, ...recipe, "--out", scratch()]);
    expect(Math.abs(best[0].test.mcc.mean)).toBeLessThan(0.15);
    expect(best[0].verdict.level).toBe("chance");
  });
});

it("estimates a time that grows with the epochs", async () => {
  const data = toyData();
  const seconds = async (epochs) =>
    (await cliJson(["study", "--data", data, "--model", "tiny", "--epochs", epochs, "--dry-run", "--estimate"]))
      .estimate.seconds;
  expect(await seconds(10_000)).toBeGreaterThan(20 * (await seconds(1)));
});
