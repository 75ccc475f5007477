import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { cliJson } from "../harness/cli.js";
import { fixture, scratch } from "../harness/files.js";
import { measuredIn } from "../harness/point-figures.js";
import { recordsIn } from "../harness/studies.js";

// The fixture is what version 0.1.0 wrote. It is never regenerated.
const stored = (...path) => fixture("released", "study", ...path);
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const runs = readdirSync(stored("runs"));

function copy() {
  const cwd = scratch();
  cpSync(fixture("released"), cwd, { recursive: true });
  return cwd;
}

describe("what version 0.1.0 stored", () => {
  it("is reported with every figure that it had", async () => {
    const cwd = copy();
    await cliJson(["report", "study"], { cwd });
    const { best, baselines, runs, plan } = readJson(stored("summary.json"));
    expect(readJson(join(cwd, "study", "summary.json"))).toMatchObject(measuredIn({ best, baselines, runs, plan }));
  });

  it("is found finished by its own command, with no engine", async () => {
    const [cwd, env] = [copy(), { VULNASSAY_TORCH: "/no/such/torch" }];
    const { plan } = await cliJson([...readJson(stored("study.json")).command.slice(1), "--out", "study"], {
      cwd,
      env,
    });
    expect(plan.done).toBe(1);
    expect(readdirSync(join(cwd, "study", "runs"))).toEqual(runs);
    expect(recordsIn(join(cwd, "study"))).toEqual(recordsIn(stored()));
  });

  it.each(runs.filter((run) => /^(tiny|tokens)/.test(run)))("scores as it did: %s", async (run) => {
    const cwd = copy();
    await cliJson(["predict", "--model", stored("runs", run), "--data", "data/test_paired.jsonl", "--out", "p"], {
      cwd,
    });
    const column = (path) =>
      readFileSync(path, "utf8")
        .match(/[^\t\n]+$/gm)
        .map(Number);
    const { temperature } = readJson(stored("runs", run, "model", "vulnassay.json")).calibration;
    const calibrated = column(stored("runs", run, "predictions.test.txt")).map((p) =>
      expect.closeTo(1 / (1 + ((1 - p) / p) ** (1 / temperature)), 4),
    );
    expect(column(join(cwd, "p"))).toEqual(calibrated);
  });
});
